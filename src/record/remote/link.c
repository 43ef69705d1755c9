#include "record/remote/link.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/times.h"

#define BATCH_SIZE (64 * KIB)

int64_t deadline_in(int ms)
{
	return ms == NO_LIMIT ? NO_LIMIT : now_ms() + ms;
}

struct tl_error *await_socket(int fd, short events, int cancel, int64_t deadline)
{
	struct pollfd wanted[] = { { fd, events }, { cancel, POLLIN } };

	for (;;) {
		int64_t left = deadline == NO_LIMIT ? INT32_MAX : deadline - now_ms();

		if (left <= 0)
			return error_failed("the peer does not answer");
		int ready = poll(wanted, ARRAY_SIZE(wanted), (int)left);

		if (ready < 0 && errno != EINTR)
			return error_system("cannot wait for the peer");
		if (ready > 0)
			return wanted[1].revents ? error_failed("interrupted") : NULL;
	}
}

int watch_for_endings(void)
{
	struct sigaction hangup;
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&endings, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	return signalfd(-1, &endings, SFD_CLOEXEC);
}

static struct tl_error *send_fully(const struct link *link, struct span bytes)
{
	int64_t deadline = deadline_in(WORK_FACTOR * link->patience);

	while (bytes.size) {
		ssize_t sent = send(link->fd, bytes.data, bytes.size, MSG_NOSIGNAL);

		if (sent >= 0)
			bytes = span_from(bytes, (size_t)sent);
		else if (errno == EAGAIN || errno == EINTR)
			TRY(await_socket(link->fd, POLLOUT, link->cancel, deadline));
		else
			return error_system("the connection broke");
	}
	return NULL;
}

struct tl_error *link_flush(struct link *link)
{
	struct span bytes = text_since(&link->out, 0);

	link->out.size = 0;
	TRY(text_error(&link->out));
	return send_fully(link, bytes);
}

struct tl_error *link_send(struct link *link, enum message_type type, struct span payload)
{
	message_append(type, span_first(payload, MAX_DATA_SIZE), &link->out);
	return link_flush(link);
}

/* Reads on from `have` until `in` holds `wanted` bytes. */
static struct tl_error *fill(struct link *link, size_t have, size_t wanted, int64_t deadline)
{
	while (have < wanted) {
		ssize_t got = recv(link->fd, link->in + have, wanted - have, 0);

		if (!got)
			return error_failed("the peer closed the connection");
		if (got > 0) {
			have += (size_t)got;
			continue;
		}
		if (errno != EAGAIN && errno != EINTR)
			return error_system("the connection broke");
		/* trace-cmd sends a message in two parts, and TCP holds the second back until the
		 * first is acknowledged, which would take 40 ms. */
		if (have)
			setsockopt(link->fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
		TRY(await_socket(link->fd, POLLIN, link->cancel, deadline));
	}
	return NULL;
}

struct tl_error *link_receive(struct link *link, int patience, struct message *message)
{
	size_t size;

	TRY(await_socket(link->fd, POLLIN, link->cancel, deadline_in(patience)));
	int64_t deadline = deadline_in(link->patience);

	TRY(fill(link, 0, MESSAGE_HEADER_SIZE, deadline));
	TRY(message_measure((struct span){ link->in, MESSAGE_HEADER_SIZE }, &size));
	TRY(fill(link, MESSAGE_HEADER_SIZE, size, deadline));
	return message_parse((struct span){ link->in, size }, message);
}

void link_close(struct link *link)
{
	close_if_open(&link->fd);
	text_free(&link->out);
}

struct tl_error *link_send_data(struct link *link, struct span bytes)
{
	for (; bytes.size; bytes = span_from(bytes, MAX_DATA_SIZE)) {
		message_append(MESSAGE_DATA, span_first(bytes, MAX_DATA_SIZE), &link->out);
		if (link->out.size >= BATCH_SIZE)
			TRY(link_flush(link));
	}
	return link_flush(link);
}

struct tl_error *link_receive_data(struct link *link, enum message_type end, size_t limit,
				   struct text *bytes)
{
	int patience = WORK_FACTOR * link->patience;
	int64_t deadline = deadline_in(2 * patience);

	while (now_ms() < deadline) {
		struct message message;

		TRY(link_receive(link, patience, &message));
		if (message.type == end)
			return text_error(bytes);
		TRY(message_expect(&message, MESSAGE_DATA, "data"));
		if (bytes->size + message.payload.size > limit)
			return error_failed("the peer sends more than %zu MiB of metadata",
					    limit / MIB);
		text_span(bytes, message.payload);
	}
	return error_failed("the peer's metadata does not end");
}
