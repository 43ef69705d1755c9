/*
 * Downloads files by build id. The client library brings libcurl and some thirty others with it,
 * so it is loaded only for those who ask.
 */
#pragma once

#include "base/error.h"
#include "model/mapping.h"

struct debuginfod;

struct tl_error *debuginfod_load(struct debuginfod **library);
/* Takes NULL. */
void debuginfod_unload(struct debuginfod *library);
/* The path of the file in the client's cache, for the caller to free; or NULL. */
char *debuginfod_fetch(struct debuginfod *library, const struct build_id *id, bool debug_file);
