/* libtracefs, loaded at its first use, so that other commands start no slower. */
#pragma once

#include "base/error.h"

struct libtracefs {
	const char *(*tracing_dir)(void);
	char **(*instances)(const char *regex);
	int (*filter_functions)(const char *filter, const char *module, char ***list);
	void (*list_free)(char **list);
};

/* The library stays loaded. In a build without recording, the error says so. */
struct tl_error *libtracefs_load(struct libtracefs *library);
