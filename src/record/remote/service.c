#include "record/remote/service.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>

#include "record/metadata.h"
#include "record/recording.h"
#include "record/remote/head.h"
#include "record/remote/sync.h"

struct service {
	const struct agent_settings *settings;
	const struct endpoint *host;
	struct link control;
	int trouble; /* can be read once the agent must stop, the host has gone or a CPU has failed
		      */

	struct plan plan;
	struct recording recording; /* without a workload or a file */
	struct dat_buffer *buffer;
	bool wants_epilogue;
	struct trace_response response;

	/* First each listens, and then the connection takes its place. */
	VECTOR(int) cpu_sockets;

	struct sync sync;
	pthread_t follower;
	bool is_following;
};

static int long_patience(const struct service *service)
{
	return WORK_FACTOR * service->settings->patience;
}

static struct tl_error *watch_for_trouble(struct service *service, int fd, uint32_t events)
{
	return epoll_ctl(service->trouble, EPOLL_CTL_ADD, fd, &(struct epoll_event){ events }) ?
		       error_system("cannot watch the connection") :
		       NULL;
}

/* The set-up takes only names that the kernel lists. This is a second lock. `name` may be NULL. */
static struct tl_error *check_name(const char *name)
{
	return name && (*name == '/' || strstr(name, "..")) ?
		       error_usage("'%s' looks like a path", name) :
		       NULL;
}

/* A trigger or a probe that a "!" removes, or that is on a second line, could not be put back. */
static struct tl_error *check_undoable(const char *item)
{
	return span_starts(span_trim(span_of(item)), "!") || strchr(item, '\n') ?
		       error_usage("an agent does not take '%s', as it could not undo that", item) :
		       NULL;
}

/* A host chooses what the top instance traces, and nothing else. */
static struct tl_error *check_wishes(const struct plan *plan)
{
	TRY(plan_check(plan, false));
	const struct instance_plan *instance = plan->instances.items[0];

	if (plan->instances.count > 1 || *instance->name)
		return error_usage("-B: an agent records only the top instance");
	vector_each(event, &instance->events) {
		TRY(check_name(event->pattern));
		vector_each(trigger, &event->triggers)
			TRY(check_undoable(*trigger));
	}
	vector_each(function, &instance->functions)
		TRY(check_undoable(*function));
	vector_each(function, &instance->skipped_functions)
		TRY(check_undoable(*function));
	vector_each(option, &instance->options)
		TRY(check_name(*option));
	TRY(check_name(instance->tracer));
	return check_name(instance->clock);
}

static struct tl_error *set_up(struct service *service, const struct trace_request *request)
{
	string_vector words = request->arguments;

	/* The plan points into its words, and the next message would overwrite them. */
	vector_each(word, &words) {
		if (!(*word = arena_string(&service->plan.arena, span_of(*word))))
			return error_no_memory();
	}
	TRY(service->settings->parse(&service->plan, words.count, (char *const *)words.items));
	TRY(check_wishes(&service->plan));
	struct tl_error *error = recording_set_up(&service->recording, &service->plan);

	vector_each(notice, &service->recording.setup.notices)
		service->settings->say("%s", *notice);
	TRY(error);
	TRY(metadata_add_buffer(&service->recording.assembly, &service->recording.setup.top,
				&service->buffer));
	return metadata_gather(&service->recording.assembly, &service->recording.setup.top, false);
}

static struct tl_error *open_ports(struct service *service)
{
	struct trace_response *response = &service->response;
	struct endpoint here;

	if (response->cpu_count > MAX_GUEST_CPUS)
		return error_failed("the protocol has room for only %d CPUs", MAX_GUEST_CPUS);
	TRY(endpoint_of_socket(service->control.fd, &here));
	for (uint32_t cpu = 0; cpu < response->cpu_count; cpu++) {
		if (!vector_push(&service->cpu_sockets, -1))
			return error_no_memory();
		TRY(endpoint_listen(&here, &response->ports[cpu],
				    vector_last(&service->cpu_sockets)));
	}
	return response->method ?
		       endpoint_listen(&here, &response->sync_port, &service->sync.link.fd) :
		       NULL;
}

/* trace-cmd's host offers KVM's method for any clock, though it fits only the TSC. */
static enum sync_method choose_method(const struct trace_request *request, const char *clock)
{
	if (request->offers[SYNC_KVM] && !strcmp(clock, CYCLE_CLOCK))
		return SYNC_KVM;
	return request->offers[SYNC_PTP] ? SYNC_PTP : SYNC_NONE;
}

/* All that can fail, or take long, comes before the response: the host has no limit until then. */
static struct tl_error *prepare(struct service *service)
{
	CLEANUP(request_free) struct trace_request request = { 0 };
	struct trace_response *response = &service->response;
	struct message message;

	TRY(link_receive(&service->control, service->settings->patience, &message));
	TRY(request_parse(&message, &request));
	TRY(set_up(service, &request));
	service->wants_epilogue = request.wants_epilogue;
	*response = (struct trace_response){ trace_id_new(), service->recording.assembly.cpu_count,
					     service->buffer->page_size,
					     choose_method(&request, service->buffer->clock) };
	TRY(assembly_add_id(&service->recording.assembly, response->trace_id));
	if ((service->sync.method = response->method))
		TRY(stopwatch_open(&service->sync.watch, &service->recording.setup.top,
				   service->buffer->clock));
	return open_ports(service);
}

/* Replaces the listener with the host's connection to it. Anybody else is turned away. */
static struct tl_error *await_host(const struct service *service, int *fd)
{
	int64_t deadline = deadline_in(long_patience(service));

	for (;;) {
		struct endpoint peer;
		int connection;

		TRY(await_socket(*fd, POLLIN, service->trouble, deadline));
		if (!endpoint_accept(*fd, &peer, &connection))
			continue;
		if (endpoint_equal(&peer, service->host)) {
			close_if_open(fd);
			*fd = connection;
			return NULL;
		}
		service->settings->say("%s: not allowed to connect", endpoint_name(&peer).text);
		close_if_open(&connection);
	}
}

static void *follow_sync(void *context)
{
	struct service *service = context;
	struct tl_error *error = NULL;

	for (bool stopped = false; !stopped && !error;)
		error = sync_follow(&service->sync, NO_LIMIT, &stopped);
	/* The host hears of a failure this way, and reports it. */
	shutdown(service->sync.link.fd, SHUT_RDWR);
	error_free(error);
	return NULL;
}

/* The first round comes before the metadata, whose bulk would delay its trips. */
static struct tl_error *start_sync(struct service *service)
{
	bool stopped = false;

	TRY(await_host(service, &service->sync.link.fd));
	for (uint32_t cpu = 0; cpu < service->response.cpu_count && !stopped; cpu++)
		TRY(sync_follow(&service->sync, long_patience(service), &stopped));
	if (!stopped && (errno = pthread_create(&service->follower, NULL, follow_sync, service)))
		return error_system("cannot start a thread");
	service->is_following = !stopped;
	return NULL;
}

static void end_sync(struct service *service, int patience)
{
	if (!service->is_following)
		return;
	error_free(await_socket(service->sync.link.fd, POLLRDHUP, service->trouble,
				deadline_in(patience)));
	shutdown(service->sync.link.fd, SHUT_RDWR);
	pthread_join(service->follower, NULL);
	service->is_following = false;
}

static struct tl_error *send_text(struct service *service, const struct text *text)
{
	TRY(text_error(text));
	return link_send_data(&service->control, text_since(text, 0));
}

/* The host starts its workload when the metadata ends, so tracing must be on by then. */
static struct tl_error *begin(struct service *service)
{
	CLEANUP(text_free) struct text head = { 0 };

	response_append(&service->response, &service->control.out);
	TRY(link_flush(&service->control));
	if (service->sync.method)
		TRY(start_sync(service));
	head_append(&service->recording.assembly, service->buffer->page_size, &head);
	TRY(send_text(service, &head));
	TRY(setup_switch(&service->recording.setup, true));
	return link_send(&service->control, MESSAGE_DATA_END, SPAN(""));
}

static struct tl_error *start_draining(struct service *service)
{
	struct timeval limit = { long_patience(service) / 1000 };

	TRY(drain_new(&(struct drain_settings){ 0 }, &service->recording.drain));
	for (uint32_t cpu = 0; cpu < service->response.cpu_count; cpu++) {
		int *fd = &service->cpu_sockets.items[cpu];

		TRY(await_host(service, fd));
		if (fcntl(*fd, F_SETFL, 0) ||
		    setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)))
			return error_system("cannot set up a socket");
		TRY(drain_add(service->recording.drain,
			      &(struct drain_route){ &service->recording.setup.top, cpu,
						     service->buffer->page_size, .fd = *fd }));
	}
	TRY(recording_hide(&service->recording, &service->plan));
	return watch_for_trouble(service, drain_alarm(service->recording.drain), EPOLLIN);
}

static struct tl_error *await_close(struct service *service)
{
	struct message message;

	/* Whatever the trouble is, the steps that follow name it. */
	error_free(await_socket(service->control.fd, POLLIN, service->trouble, NO_LIMIT));
	if (poll(&(struct pollfd){ drain_alarm(service->recording.drain), POLLIN }, 1, 0) > 0)
		return error_failed("the host takes no more events");
	TRY(link_receive(&service->control, service->settings->patience, &message));
	return message_expect(&message, MESSAGE_CLOSE, "the end of the recording");
}

/* The host sees the end of each CPU's pages when its socket closes. */
static struct tl_error *end_draining(struct service *service, bool is_orderly)
{
	struct tl_error *error = NULL;

	vector_each(fd, &service->cpu_sockets) {
		if (!is_orderly && *fd >= 0)
			shutdown(*fd, SHUT_RDWR);
	}
	if (service->recording.drain)
		error = drain_finish(service->recording.drain);
	drain_free(&service->recording.drain);
	vector_each(fd, &service->cpu_sockets)
		close_if_open(fd);
	return error;
}

static struct tl_error *send_epilogue(struct service *service)
{
	CLEANUP(text_free) struct text epilogue = { 0 };
	size_t known_options = service->recording.assembly.options.count;

	TRY(metadata_conclude(&service->recording.assembly, &service->recording.setup.top));
	epilogue_append(&service->recording.assembly, known_options, &epilogue);
	return send_text(service, &epilogue);
}

static struct tl_error *record(struct service *service)
{
	TRY(begin(service));
	service->settings->say("%s: recording", endpoint_name(service->host).text);
	TRY(start_draining(service));
	TRY(await_close(service));
	TRY(setup_switch(&service->recording.setup, false));
	TRY(end_draining(service, true));
	end_sync(service, long_patience(service));
	return service->wants_epilogue ? send_epilogue(service) : NULL;
}

static struct tl_error *serve(struct service *service, int stop)
{
	if ((service->trouble = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return error_system("cannot watch the connection");
	service->sync.link.cancel = service->trouble;
	TRY(watch_for_trouble(service, stop, EPOLLIN));
	TRY(watch_for_trouble(service, service->control.fd, EPOLLRDHUP));
	TRY(prepare(service));
	return record(service);
}

/* After any outcome. */
static struct tl_error *put_back(struct service *service)
{
	setup_discard(&service->recording.setup);
	error_free(end_draining(service, false));
	end_sync(service, 0);
	link_close(&service->sync.link);
	stopwatch_close(&service->sync.watch);
	return setup_restore(&service->recording.setup);
}

static void service_free(struct service *service)
{
	link_close(&service->control);
	close_if_open(&service->trouble);
	vector_free(&service->cpu_sockets);
	recording_free(&service->recording);
	plan_free(&service->plan);
}

struct tl_error *service_run(const struct agent_settings *settings, const struct endpoint *host,
			     int fd, int stop)
{
	CLEANUP(service_free)
	struct service service = { settings,
				   host,
				   { fd, stop, settings->patience },
				   -1,
				   .sync.link = { -1, -1, settings->patience } };
	struct tl_error *error = serve(&service, stop), *leftover = put_back(&service);

	if (leftover)
		settings->say("%s", leftover->message);
	error_free(leftover);
	if (!error)
		return link_send(&service.control, MESSAGE_CLOSED, SPAN(""));
	if (poll(&(struct pollfd){ fd, POLLRDHUP }, 1, 0) > 0)
		return error_wrap(error, "the host has gone");
	service.control.patience = 0;
	error_free(link_send(&service.control, MESSAGE_REFUSAL, span_of(error->message)));
	return error;
}
