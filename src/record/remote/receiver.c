#include "record/remote/receiver.h"

#include <errno.h>

#include "base/sink.h"
#include "base/times.h"
#include "record/remote/link.h"

#define BLOCK_SIZE (256 * KIB)
/* How soon the thread notices that the end is asked for. It matters only if the guest is silent. */
#define GLANCE_MS 250
/* A guest may need this many times the patience to empty its buffers. */
#define EMPTYING_FACTOR 16

struct tl_error *receiver_add(struct receiver *receiver, int socket, int file)
{
	if (vector_push(&receiver->files, file) &&
	    vector_push(&receiver->sockets, ((struct pollfd){ socket, POLLIN })))
		return NULL;
	close_if_open(&socket);
	return error_no_memory();
}

/* A broken connection ends like a closed one: the control connection tells them apart. */
static struct tl_error *move_ready(struct receiver *receiver, char *block, size_t *open)
{
	for (size_t i = 0; i < receiver->sockets.count; i++) {
		struct pollfd *socket = &receiver->sockets.items[i];

		if (!socket->revents)
			continue;
		ssize_t got = recv(socket->fd, block, BLOCK_SIZE, 0);

		if (got > 0) {
			TRY(write_fully(receiver->files.items[i], "its events",
					(struct span){ block, (size_t)got }));
		} else if (!got || (errno != EAGAIN && errno != EINTR)) {
			close_if_open(&socket->fd);
			--*open;
		}
	}
	return NULL;
}

static struct tl_error *receive(struct receiver *receiver)
{
	AUTO_FREE char *block = malloc(BLOCK_SIZE);
	int64_t heard = 0, asked = 0;

	if (!block)
		return error_no_memory();
	for (size_t open = receiver->sockets.count; open;) {
		int ready = poll(receiver->sockets.items, receiver->sockets.count, GLANCE_MS);
		int64_t now = now_ms(), patience = receiver->patience;

		if (ready < 0 && errno != EINTR)
			return error_system("cannot wait for its events");
		if (ready > 0)
			TRY(move_ready(receiver, block, &open));
		heard = ready > 0 || !asked ? now : heard;
		asked = patience && !asked ? now : asked;
		if (open && asked &&
		    (now - heard > patience || now - asked > EMPTYING_FACTOR * patience))
			return error_failed("it does not end its events");
	}
	return NULL;
}

static void close_sockets(struct receiver *receiver)
{
	vector_each(socket, &receiver->sockets)
		close_if_open(&socket->fd);
}

static void *run(void *context)
{
	struct receiver *receiver = context;

	receiver->error = receive(receiver);
	close_sockets(receiver);
	return NULL;
}

struct tl_error *receiver_start(struct receiver *receiver)
{
	errno = pthread_create(&receiver->thread, NULL, run, receiver);
	receiver->is_running = !errno;
	return errno ? error_system("cannot start a thread") : NULL;
}

struct tl_error *receiver_finish(struct receiver *receiver, int patience)
{
	if (!receiver->is_running)
		return NULL;
	receiver->patience = MAX(patience, 1);
	pthread_join(receiver->thread, NULL);
	receiver->is_running = false;
	return receiver->error;
}

void receiver_free(struct receiver *receiver)
{
	error_free(receiver_finish(receiver, 0));
	close_sockets(receiver);
	vector_free(&receiver->sockets);
	vector_free(&receiver->files);
}
