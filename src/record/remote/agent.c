#include "record/remote/agent.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "base/times.h"
#include "record/remote/link.h"
#include "record/remote/service.h"

/* How long a new host waits for the last one's changes to be undone. */
#define HANDOVER_SECONDS 5

/* The host that is being served, on a thread of its own so that others get an answer. */
struct visit {
	const struct agent_settings *settings;
	struct endpoint peer;
	int fd, stop;
	pthread_t thread;
	bool is_running;
};

struct tl_error *agent_listen(struct agent *agent)
{
	struct endpoint places[MAX_LISTENERS];
	size_t count = 0;

	vector_each(peer, &agent->settings.peers) {
		struct endpoint place = endpoint_facing(peer);
		size_t slot = count && places[0].any.sa_family != place.any.sa_family;

		/* Everywhere, unless all peers of the family are on loopback. */
		if (slot == count || !endpoint_equal(&places[slot], &place))
			places[slot] = slot == count ? place : endpoint_anywhere(peer);
		count = MAX(count, slot + 1);
	}
	for (; agent->listener_count < count; agent->listener_count++)
		TRY(endpoint_listen(&places[agent->listener_count], &agent->settings.port,
				    &agent->listeners[agent->listener_count]));
	return NULL;
}

static void *attend(void *context)
{
	struct visit *visit = context;
	struct endpoint_name name = endpoint_name(&visit->peer);
	struct tl_error *error = service_run(visit->settings, &visit->peer, visit->fd, visit->stop);

	visit->settings->say("%s: %s", name.text, error ? error->message : "finished");
	error_free(error);
	return NULL;
}

static bool is_allowed(const struct agent *agent, const struct endpoint *peer)
{
	vector_each(allowed, &agent->settings.peers) {
		if (endpoint_equal(allowed, peer))
			return true;
	}
	return false;
}

static bool is_busy(struct visit *visit)
{
	struct timespec limit = wait_limit(HANDOVER_SECONDS);

	visit->is_running = visit->is_running && pthread_timedjoin_np(visit->thread, NULL, &limit);
	return visit->is_running;
}

/* Takes over `fd`. */
static void turn_away(int fd)
{
	CLEANUP(link_close) struct link link = { fd, -1 };

	/* Closing TCP with unread bytes would discard the answer. */
	(void)!recv(fd, link.in, sizeof(link.in), 0);
	error_free(
		link_send(&link, MESSAGE_REFUSAL, SPAN("the agent is recording for another host")));
}

static void admit(const struct agent *agent, int listener, struct visit *visit)
{
	struct endpoint peer;
	int fd;

	if (!endpoint_accept(listener, &peer, &fd))
		return;
	if (!is_allowed(agent, &peer)) {
		agent->settings.say("%s: not allowed to connect", endpoint_name(&peer).text);
		close_if_open(&fd);
	} else if (is_busy(visit)) {
		agent->settings.say("%s: turned away while busy", endpoint_name(&peer).text);
		turn_away(fd);
	} else {
		visit->peer = peer;
		visit->fd = fd;
		visit->is_running = !pthread_create(&visit->thread, NULL, attend, visit);
		if (!visit->is_running)
			attend(visit);
	}
}

struct tl_error *agent_serve(struct agent *agent, int stop)
{
	struct visit visit = { &agent->settings, .stop = stop };
	struct pollfd wanted[1 + MAX_LISTENERS] = { { stop, POLLIN } };
	struct tl_error *error = NULL;

	for (size_t i = 0; i < agent->listener_count; i++)
		wanted[1 + i] = (struct pollfd){ agent->listeners[i], POLLIN };
	while (!error && !wanted[0].revents) {
		if (TEMP_FAILURE_RETRY(poll(wanted, 1 + agent->listener_count, -1)) < 0)
			error = error_system("cannot wait for hosts");
		for (size_t i = 1; i <= agent->listener_count && !wanted[0].revents; i++) {
			if (wanted[i].revents)
				admit(agent, wanted[i].fd, &visit);
		}
	}
	if (visit.is_running)
		pthread_join(visit.thread, NULL);
	return error;
}

void agent_close(struct agent *agent)
{
	while (agent->listener_count)
		close_if_open(&agent->listeners[--agent->listener_count]);
	vector_free(&agent->settings.peers);
}
