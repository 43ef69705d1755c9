/* Messages over a connection. Every wait has a limit, so no peer can hold the other for ever. */
#pragma once

#include "record/remote/endpoint.h"
#include "record/remote/message.h"

#define USUAL_TIMEOUT_SECONDS 20
/* An answer that takes work may take so many times as long: a slow guest needs many seconds to turn
 * on all its events. */
#define WORK_FACTOR 4
#define NO_LIMIT (-1)

struct link {
	int fd;
	int cancel;   /* every wait fails once this can be read; or -1 */
	int patience; /* for one message, in ms */
	struct text out;
	char in[MAX_MESSAGE_SIZE];
};

/* On the monotonic clock. */
int64_t deadline_in(int ms);
/* Until poll() finds `events` on the descriptor. The deadline may be NO_LIMIT. */
struct tl_error *await_socket(int fd, short events, int cancel, int64_t deadline);

/*
 * Blocks the signals that end a program, and gives a descriptor to cancel waits with, or -1. Nobody
 * takes the signal, so it stays readable for every thread.
 */
int watch_for_endings(void);

/* Sends what was appended to `out`. */
struct tl_error *link_flush(struct link *link);
struct tl_error *link_send(struct link *link, enum message_type type, struct span payload);
/* Waits `patience` ms for it to begin. The message lasts until the next. */
struct tl_error *link_receive(struct link *link, int patience, struct message *message);
void link_close(struct link *link);

/* Any number of bytes, as MESSAGE_DATA. The caller ends them with MESSAGE_DATA_END. */
struct tl_error *link_send_data(struct link *link, struct span bytes);
/* Appends what comes before a message of type `end`. */
struct tl_error *link_receive_data(struct link *link, enum message_type end, size_t limit,
				   struct text *bytes);
