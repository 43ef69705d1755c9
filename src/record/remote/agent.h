/* The agent: it waits in a guest, and records for one host at a time. */
#pragma once

#include "record/plan.h"
#include "record/remote/endpoint.h"

struct agent_settings {
	endpoint_vector peers; /* the only ones that may connect */
	uint32_t port;         /* or ANY_PORT, which agent_listen() replaces */
	int patience;          /* in ms */
	/* Fills a plan from a host's options. */
	struct tl_error *(*parse)(struct plan *plan, size_t count, char *const *words);
	/* Gets a line for the log, from any thread. */
	PRINTF_LIKE(1, 2) void (*say)(const char *format, ...);
};

/* One for each family of addresses among the peers. */
#define MAX_LISTENERS 2

struct agent {
	struct agent_settings settings;
	int listeners[MAX_LISTENERS];
	size_t listener_count;
};

/* Call agent_close() whatever this returns. */
struct tl_error *agent_listen(struct agent *agent);
/* Until `stop` can be read. SIGPIPE must be blocked or ignored. */
struct tl_error *agent_serve(struct agent *agent, int stop);
void agent_close(struct agent *agent);
