/*
 * The metadata that an agent sends: before it records, the front of a trace.dat, which the host
 * completes; and afterwards, for tracelathe only, an epilogue with what has changed.
 */
#pragma once

#include "formats/tracedat/assembly.h"

#define MAX_HEAD_SIZE (256 * MIB)

/* In version 6, up to the tag that pages would follow. */
void head_append(const struct dat_assembly *assembly, uint32_t page_size, struct text *out);
/* Keeps none of the options by which a guest could move its events in time, or name others. */
struct tl_error *head_load(struct dat_assembly *assembly, struct span head, const char *name);

/* The tables that grow while recording, and the options from number `first_option` on. */
void epilogue_append(const struct dat_assembly *assembly, size_t first_option, struct text *out);
struct tl_error *epilogue_load(struct dat_assembly *assembly, struct span epilogue);

/* Removes all options of one id. */
void assembly_drop_options(struct dat_assembly *assembly, enum option_id id);
/* The option TRACEID. */
struct tl_error *assembly_add_id(struct dat_assembly *assembly, uint64_t id);
uint64_t trace_id_new(void);
