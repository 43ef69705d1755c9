/* The files of the page. scripts/embed.py defines them from the list in viewer/meson.build. */
#pragma once

#include <stddef.h>

struct asset {
	const char *name;
	const char *type;
	const unsigned char *bytes;
	size_t size;
};

/* Ends with a zeroed entry. */
extern const struct asset assets[];
