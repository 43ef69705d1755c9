#include "base/sink.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

struct sink sink_for(int fd, const char *name)
{
	return (struct sink){ fd, name, isatty(fd) };
}

struct tl_error *write_fully(int fd, const char *name, struct span bytes)
{
	while (bytes.size) {
		ssize_t count = write(fd, bytes.data, bytes.size);

		if (count >= 0)
			bytes = span_from(bytes, (size_t)count);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return error_system("cannot write to %s", name);
	}
	return NULL;
}

struct tl_error *sink_write(const struct sink *sink, struct span bytes)
{
	if (!sink->terminal)
		return write_fully(sink->fd, sink->name, bytes);
	CLEANUP(text_free) struct text harmless = { 0 };

	text_harmless(&harmless, bytes);
	TRY(text_error(&harmless));
	return write_fully(sink->fd, sink->name, text_since(&harmless, 0));
}

struct tl_error *sink_flush(const struct sink *sink, struct text *text)
{
	struct span bytes = text_since(text, 0);

	text->size = 0;
	TRY(text_error(text));
	return sink_write(sink, bytes);
}
