/* Where text goes. All of it passes here, so that nothing from a trace can drive a terminal. */
#pragma once

#include "base/text.h"

struct sink {
	int fd;
	const char *name;
	bool terminal; /* control characters are escaped */
};

struct sink sink_for(int fd, const char *name);
struct tl_error *sink_write(const struct sink *sink, struct span bytes);
/* Writes the text and empties it. */
struct tl_error *sink_flush(const struct sink *sink, struct text *text);

struct tl_error *write_fully(int fd, const char *name, struct span bytes);
