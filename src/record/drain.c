#include "record/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/input.h"
#include "base/sink.h"
#include "base/times.h"

#define PIPE_SIZE (1 * MIB)
#define READ_SIZE (128 * KIB)
/* Also how long an event waits for its page to fill, so that a kill loses little. */
#define USUAL_INTERVAL_US 500000
/* Before Linux 6.1, poll() returns for a single event. */
#define NAP_US 10000
#define TURN_SIZE (4 * MIB)
#define OUTPUT_NAME "the recording"

struct drainer {
	struct drain *drain;
	struct drain_route route;
	pthread_t thread;
	pid_t tid;
	int raw, pipe[2];
	bool splices_in, splices_out;
	size_t batch;     /* the most that is moved at once; whole pages */
	char *pages;      /* that much room */
	uint64_t written; /* to the present file */
	struct tl_error *error;
};

struct drain {
	struct drain_settings settings;
	VECTOR(struct drainer *) drainers;
	size_t joined;
	atomic_bool stopping;
	int stop, alarm; /* eventfds */
	sem_t started;
};

struct tl_error *drain_new(const struct drain_settings *settings, struct drain **result)
{
	struct drain *drain = *result = calloc(1, sizeof(*drain));

	if (!drain)
		return error_no_memory();
	drain->settings = *settings;
	drain->settings.interval_us = settings->interval_us ?: USUAL_INTERVAL_US;
	sem_init(&drain->started, 0, 0);
	drain->stop = eventfd(0, EFD_CLOEXEC);
	drain->alarm = eventfd(0, EFD_CLOEXEC);
	return drain->stop < 0 || drain->alarm < 0 ? error_system("cannot make an eventfd") : NULL;
}

static bool is_refusal(int reason)
{
	return reason == EINVAL || reason == ENOSYS || reason == EPERM || reason == EOPNOTSUPP;
}

/* A CPU that was never online has no buffer. */
static bool means_empty(ssize_t count)
{
	return !count || errno == EAGAIN || errno == ENODEV;
}

static struct tl_error *cannot_read(const struct drainer *drainer)
{
	return error_system("cannot read the buffer of CPU %u", drainer->route.cpu);
}

static struct tl_error *make_room(struct drainer *drainer)
{
	struct drain_route *route = &drainer->route;
	int full = route->fd;

	if (!route->limit || drainer->written < route->limit)
		return NULL;
	route->fd = route->other_fd;
	route->other_fd = full;
	drainer->written = 0;
	if (ftruncate(route->fd, 0) || lseek(route->fd, 0, SEEK_SET))
		return error_system("cannot write to " OUTPUT_NAME);
	return NULL;
}

/* Up to `most` bytes, in whole pages, and no more than the file may still take. */
static size_t allowance(const struct drainer *drainer, size_t most)
{
	const struct drain_route *route = &drainer->route;
	uint64_t left =
		drainer->written < route->limit ? route->limit - drainer->written : route->limit;

	return (size_t)align_up(left ? MIN(left, most) : most, route->page_size);
}

static struct tl_error *empty_pipe(struct drainer *drainer, size_t size)
{
	while (size) {
		ssize_t count = TEMP_FAILURE_RETRY(
			drainer->splices_out ?
				splice(drainer->pipe[0], NULL, drainer->route.fd, NULL, size, 0) :
				read(drainer->pipe[0], drainer->pages, size));

		if (count < 0 && drainer->splices_out && is_refusal(errno)) {
			drainer->splices_out = drainer->splices_in = false;
			continue;
		}
		if (count <= 0)
			return error_system("cannot write to " OUTPUT_NAME);
		if (!drainer->splices_out)
			TRY(write_fully(drainer->route.fd, OUTPUT_NAME,
					(struct span){ drainer->pages, (size_t)count }));
		size -= (size_t)count;
	}
	return NULL;
}

/* The kernel splices only pages that it has finished. Sets `*more` if it may have others. */
static struct tl_error *splice_pages(struct drainer *drainer, size_t *size, bool *more)
{
	size_t wanted = allowance(drainer, drainer->batch);
	ssize_t count = TEMP_FAILURE_RETRY(
		splice(drainer->raw, NULL, drainer->pipe[1], NULL, wanted, SPLICE_F_NONBLOCK));

	*size = (size_t)MAX(count, 0);
	*more = *size == wanted;
	if (count > 0) {
		TRY(make_room(drainer));
		return empty_pipe(drainer, *size);
	}
	if (means_empty(count))
		return NULL;
	drainer->splices_in = false;
	*more = true;
	return is_refusal(errno) ? NULL : cannot_read(drainer);
}

/* The kernel zeroes the rest of a page that it has not finished. */
static bool looks_unfinished(const char *page, size_t size)
{
	const char *half = page + size / 2;

	return !*half && !memcmp(half, half + 1, size / 2 - 1);
}

/* Ends at an unfinished page: to follow the kernel event by event would fill the disk. */
static struct tl_error *read_pages(struct drainer *drainer, size_t most, size_t *size, bool *more)
{
	size_t wanted = allowance(drainer, most), page_size = drainer->route.page_size;

	for (*size = 0, *more = true; *more && *size < wanted;) {
		char *page = drainer->pages + *size;
		ssize_t count = TEMP_FAILURE_RETRY(read(drainer->raw, page, page_size));

		if (count <= 0 && !means_empty(count))
			return cannot_read(drainer);
		if (count > 0) {
			memset(page + count, 0, page_size - (size_t)count);
			*size += page_size;
		}
		*more = count > 0 && !looks_unfinished(page, page_size);
	}
	if (*size)
		TRY(make_room(drainer));
	return write_fully(drainer->route.fd, OUTPUT_NAME, (struct span){ drainer->pages, *size });
}

/* Moves the finished pages, or with `by_reading`, all. Sets `*moved` if there were any. */
static struct tl_error *move_pages(struct drainer *drainer, bool by_reading, bool *moved)
{
	size_t size;

	*moved = false;
	for (bool more = true; more; drainer->written += size) {
		TRY(by_reading || !drainer->splices_in ?
			    read_pages(drainer, MIN(READ_SIZE, drainer->batch), &size, &more) :
			    splice_pages(drainer, &size, &more));
		*moved |= size != 0;
	}
	return NULL;
}

/* Gives what poll() says of `fd`, which may be -1. */
static int await(const struct drain *drain, int fd, uint64_t microseconds)
{
	struct pollfd watched[] = { { fd, POLLIN }, { drain->stop, POLLIN } };
	struct timespec timeout = { (time_t)MIN(microseconds / 1000000, INT32_MAX),
				    (long)(microseconds % 1000000 * 1000) };

	ppoll(watched, ARRAY_SIZE(watched), &timeout, NULL);
	return watched[0].revents;
}

static struct tl_error *drain_cpu(struct drainer *drainer)
{
	const struct drain *drain = drainer->drain;
	uint64_t interval = drain->settings.polls ? 0 : drain->settings.interval_us;
	uint64_t last_move = (uint64_t)now_us(CLOCK_MONOTONIC);
	bool moved;

	while (!atomic_load(&drain->stopping)) {
		int said = await(drain, drainer->raw, interval);
		uint64_t now = (uint64_t)now_us(CLOCK_MONOTONIC);
		bool is_due = said & POLLIN || now - last_move >= USUAL_INTERVAL_US;
		uint64_t before = drainer->written;

		moved = false;
		if (drainer->splices_in || is_due)
			TRY(move_pages(drainer, false, &moved));
		if (!moved && is_due)
			TRY(move_pages(drainer, true, &moved));
		last_move = moved ? now : last_move;
		if (said && drainer->written - before <= drainer->route.page_size)
			await(drain, -1, said & POLLIN ? MIN(interval, NAP_US) : interval);
	}
	TRY(move_pages(drainer, false, &moved));
	/* A page can look unfinished because its events hold zeros. */
	for (moved = true; moved;)
		TRY(move_pages(drainer, true, &moved));
	return NULL;
}

static void *run_drainer(void *context)
{
	struct drainer *drainer = context;

	drainer->tid = gettid();
	sem_post(&drainer->drain->started);
	if ((drainer->error = drain_cpu(drainer)))
		eventfd_write(drainer->drain->alarm, 1);
	return NULL;
}

static void drainer_free(struct drainer **pointer)
{
	struct drainer *drainer = *pointer;

	if (!drainer)
		return;
	close_if_open(&drainer->raw);
	close_if_open(&drainer->pipe[0]);
	close_if_open(&drainer->pipe[1]);
	error_free(drainer->error);
	free(drainer->pages);
	free(drainer);
}

/* A pipe has a slot for each of the machine's pages, and any page of the tracer takes one. */
static struct tl_error *prepare(struct drainer *drainer)
{
	drainer->splices_in = drainer->splices_out =
		!drainer->drain->settings.avoids_splice && !pipe2(drainer->pipe, O_CLOEXEC);
	int size = (int)READ_SIZE;

	if (drainer->splices_in) {
		fcntl(drainer->pipe[0], F_SETPIPE_SZ, (int)PIPE_SIZE);
		size = fcntl(drainer->pipe[0], F_GETPIPE_SZ);
	}
	drainer->batch = (size_t)align_up((uint64_t)MAX(size, 1), drainer->route.page_size);
	drainer->pages = malloc(drainer->batch);
	return drainer->pages ? NULL : error_no_memory();
}

struct tl_error *drain_add(struct drain *drain, const struct drain_route *route)
{
	CLEANUP(drainer_free) struct drainer *drainer = calloc(1, sizeof(*drainer));
	struct sched_param priority = { drain->settings.priority };
	char file[sizeof("per_cpu/cpu4294967295/trace_pipe_raw")];

	if (!drainer)
		return error_no_memory();
	*drainer = (struct drainer){ drain, *route, .raw = -1, .pipe = { -1, -1 } };
	snprintf(file, sizeof(file), "per_cpu/cpu%u/%s", route->cpu,
		 route->takes_snapshot ? "snapshot_raw" : "trace_pipe_raw");
	if (!route->takes_snapshot && !tracing_has(route->dir, file))
		return NULL;
	TRY(tracing_open(route->dir, file, O_RDONLY | O_NONBLOCK, &drainer->raw));
	TRY(prepare(drainer));
	if (!vector_reserve(&drain->drainers, drain->drainers.count + 1))
		return error_no_memory();
	if (!drain->settings.is_manual &&
	    (errno = pthread_create(&drainer->thread, NULL, run_drainer, drainer)))
		return error_system("cannot start a thread");
	pthread_t thread = drainer->thread;

	drain->drainers.items[drain->drainers.count++] = drainer;
	drainer = NULL;
	if (drain->settings.is_manual) {
		drain->joined++;
		return NULL;
	}
	TEMP_FAILURE_RETRY(sem_wait(&drain->started));
	if (priority.sched_priority &&
	    (errno = pthread_setschedparam(thread, SCHED_FIFO, &priority)))
		return error_system("cannot take the real-time priority %d",
				    priority.sched_priority);
	return NULL;
}

struct tl_error *drain_turn(struct drain *drain, bool *more)
{
	*more = false;
	vector_each(drainer, &drain->drainers) {
		bool has_more = true;

		for (size_t total = 0, size; has_more && total < TURN_SIZE; total += size)
			TRY(read_pages(*drainer, (*drainer)->batch, &size, &has_more));
		*more |= has_more;
	}
	return NULL;
}

pid_t drain_thread(const struct drain *drain, size_t index)
{
	return index < drain->drainers.count ? drain->drainers.items[index]->tid : 0;
}

int drain_alarm(const struct drain *drain)
{
	return drain->alarm;
}

struct tl_error *drain_finish(struct drain *drain)
{
	struct tl_error *error = NULL;

	atomic_store(&drain->stopping, true);
	eventfd_write(drain->stop, 1);
	for (; drain->joined < drain->drainers.count; drain->joined++) {
		struct drainer *drainer = drain->drainers.items[drain->joined];

		pthread_join(drainer->thread, NULL);
		error = error_first(error, drainer->error);
		drainer->error = NULL;
	}
	return error;
}

void drain_free(struct drain **pointer)
{
	struct drain *drain = *pointer;

	if (!drain)
		return;
	error_free(drain_finish(drain));
	vector_each(drainer, &drain->drainers)
		drainer_free(drainer);
	vector_free(&drain->drainers);
	close_if_open(&drain->stop);
	close_if_open(&drain->alarm);
	sem_destroy(&drain->started);
	free(drain);
	*pointer = NULL;
}
