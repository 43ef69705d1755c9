#include "index/lanes/lanes.h"

#include <semaphore.h>

#include "base/inner_cancel.h"
#include "base/pool.h"
#include "index/lanes/density.h"
#include "index/lanes/fields.h"
#include "index/lanes/tracker.h"

#define MOST_FIELD_LANES 256

struct lanes {
	struct index_listener listener;
	struct job second_pass;
	const struct selection *selection;
	struct resources resources; /* their `cancel` is `stop` */
	struct inner_cancel stop;
	struct scan scan, no_scan;
	struct density density;
	struct tracker *tracker;
	pthread_t worker;
	bool has_worker;

	/* Guards what follows, and the scan's stretches. */
	pthread_rwlock_t lock;
	struct lane_store store;
	struct lane *fields[MOST_FIELD_LANES];
	size_t field_count;
	bool is_complete;
	struct tl_error *error;

	/* Posted at the end of the first pass, and from then on for each field; or to stop. */
	sem_t work;
	bool has_passed;
};

static bool has_started(const struct lanes *lanes)
{
	return lanes->store.scan == &lanes->scan;
}

static uint32_t machine_of_trace(const struct scan *scan, const struct trace *trace)
{
	return scan->machine_of[trace->streams.items[0]->index];
}

static void link_guests(struct lane_store *store, const struct trace *host)
{
	vector_each(cpu, &host->virtual_cpus) {
		if (!cpu->guest || !cpu->guest->streams.count || !host->streams.count)
			continue;
		uint32_t machine = machine_of_trace(store->scan, host);

		store_lane(store, LANE_VCPU, machine, cpu->tid)->guest = store_lane(
			store, LANE_CPU, machine_of_trace(store->scan, cpu->guest), cpu->number);
		store_name_task(store, store_lane(store, LANE_TASK, machine, cpu->tid),
				map_get(&host->saved_names, (uint32_t)cpu->tid));
	}
}

/* Not in lanes_new(), as it may have to read the traces. */
static struct tl_error *start(struct lanes *lanes)
{
	TRY(scan_init(&lanes->scan, lanes->selection, lanes->resources, true));
	TRY(tracker_new(&lanes->store, &lanes->scan, &lanes->tracker));
	pthread_rwlock_wrlock(&lanes->lock);
	lanes->store.scan = &lanes->scan;
	vector_each(trace, &lanes->selection->session->traces)
		link_guests(&lanes->store, *trace);
	pthread_rwlock_unlock(&lanes->lock);
	return NULL;
}

static struct tl_error *see(struct index_listener *listener, const struct batch *batch)
{
	struct lanes *lanes = container_of(listener, struct lanes, listener);

	if (unlikely(!has_started(lanes)))
		TRY(start(lanes));
	pthread_rwlock_wrlock(&lanes->lock);
	struct tl_error *error = density_follow(&lanes->density, batch);

	if (!error && !lanes->density.has_met_loss)
		error = tracker_follow(lanes->tracker, batch);
	pthread_rwlock_unlock(&lanes->lock);
	return error;
}

/* With the lock held. */
static void complete(struct lanes *lanes, struct tl_error *error)
{
	lanes->error = error ?: lanes->tracker ? tracker_finish(lanes->tracker) : NULL;
	lanes->is_complete = true;
	/* The passes for fields must not start afresh at a loss that the selection left out. */
	lanes->scan.has_losses = true;
	tracker_free(lanes->tracker);
	lanes->tracker = NULL;
}

static struct tl_error *end(struct index_listener *listener)
{
	struct lanes *lanes = container_of(listener, struct lanes, listener);

	pthread_rwlock_wrlock(&lanes->lock);
	if (!lanes->has_passed) {
		struct tl_error *error = density_finish(&lanes->density);
		bool is_in_doubt = lanes->density.has_met_loss ||
				   (has_started(lanes) && scan_may_have_gaps(&lanes->scan));

		if (error || !is_in_doubt)
			complete(lanes, error);
		lanes->has_passed = true;
		sem_post(&lanes->work);
	}
	pthread_rwlock_unlock(&lanes->lock);
	return NULL;
}

static struct tl_error *see_again(const struct job *job, const struct batch *batch)
{
	struct lanes *lanes = container_of(job, struct lanes, second_pass);

	pthread_rwlock_wrlock(&lanes->lock);
	struct tl_error *error = tracker_follow(lanes->tracker, batch);

	pthread_rwlock_unlock(&lanes->lock);
	return error;
}

static struct tl_error *pass_again(struct lanes *lanes)
{
	tracker_free(lanes->tracker);
	pthread_rwlock_wrlock(&lanes->lock);
	store_forget_spans(&lanes->store);
	pthread_rwlock_unlock(&lanes->lock);
	TRY(tracker_new(&lanes->store, &lanes->scan, &lanes->tracker));
	return pipeline_run(&lanes->second_pass, lanes->selection, lanes->resources);
}

static struct tl_error *add_gaps(struct lanes *lanes, bool *has_any)
{
	struct tl_error *error = NULL;
	gap_vector gaps = { 0 };

	vector_each(stream, &lanes->selection->session->streams) {
		if (error || lanes->stop.cancel.requested)
			break;
		error = scan_find_gaps(&lanes->scan, *stream, &gaps);
		*has_any |= gaps.count > 0;
		pthread_rwlock_wrlock(&lanes->lock);
		error = error ?: scan_add_gaps(&lanes->scan, *stream, &gaps);
		pthread_rwlock_unlock(&lanes->lock);
	}
	vector_free(&gaps);
	return error;
}

/* The first pass may have made spans across losses that were not known yet. */
static void allow_for_losses(struct lanes *lanes)
{
	bool has_losses = lanes->density.has_met_loss;
	struct tl_error *error = add_gaps(lanes, &has_losses);

	if (!error && has_losses)
		error = pass_again(lanes);
	pthread_rwlock_wrlock(&lanes->lock);
	complete(lanes, error);
	pthread_rwlock_unlock(&lanes->lock);
}

static bool fill_field(struct lanes *lanes, size_t index)
{
	pthread_rwlock_rdlock(&lanes->lock);
	struct lane *lane = index < lanes->field_count ? lanes->fields[index] : NULL;

	pthread_rwlock_unlock(&lanes->lock);
	if (!lane)
		return false;
	struct tl_error *error = field_lane_fill(&lanes->store, &lanes->lock, &lanes->scan, lane);

	pthread_rwlock_wrlock(&lanes->lock);
	lane->is_pending = false;
	if (lanes->error)
		error_free(error);
	else
		lanes->error = error;
	pthread_rwlock_unlock(&lanes->lock);
	return true;
}

static void *work(void *state)
{
	struct lanes *lanes = state;

	for (size_t filled = 0;;) {
		if (sem_wait(&lanes->work))
			continue;
		if (lanes->stop.cancel.requested)
			return NULL;
		if (!lanes->is_complete)
			allow_for_losses(lanes);
		while (fill_field(lanes, filled))
			filled++;
	}
}

struct tl_error *lanes_new(const struct selection *selection, struct resources resources,
			   struct lanes **made)
{
	struct lanes *lanes = *made = malloc(sizeof(*lanes));

	if (!lanes)
		return error_no_memory();
	*lanes = (struct lanes){
		.listener = { see, end },
		.second_pass = { { NAMING_CURRENT, .names_addresses = true, .mark_repeats = true },
				 .follow_up = see_again },
		.selection = selection,
		.resources = { resources.threads, resources.memory, .cancel = &lanes->stop.cancel },
		.stop = INNER_CANCEL(resources.cancel),
		.density = { &lanes->store, &lanes->scan },
		.lock = PTHREAD_RWLOCK_INITIALIZER,
	};
	sem_init(&lanes->work, 0, 0);
	store_init(&lanes->store, &lanes->no_scan);
	TRY(store_error(&lanes->store));
	lanes->has_worker = !pool_start_thread(&lanes->worker, work, lanes);
	return lanes->has_worker ? NULL : error_failed("cannot start a thread for the timeline");
}

void lanes_free(struct lanes *lanes)
{
	if (!lanes)
		return;
	lanes->stop.cancel.requested = true;
	sem_post(&lanes->work);
	if (lanes->has_worker)
		pthread_join(lanes->worker, NULL);
	tracker_free(lanes->tracker);
	density_free(&lanes->density);
	store_free(&lanes->store);
	scan_free(&lanes->scan);
	error_free(lanes->error);
	sem_destroy(&lanes->work);
	pthread_rwlock_destroy(&lanes->lock);
	free(lanes);
}

struct index_listener *lanes_listener(struct lanes *lanes)
{
	return &lanes->listener;
}

static struct tl_error *add_field(struct lanes *lanes, struct span name)
{
	uint32_t machine;

	if (!has_started(lanes) || !field_lane_machine(&lanes->scan, name, &machine) ||
	    store_find(&lanes->store, LANE_FIELD, machine, lane_number_of_name(name)))
		return NULL;
	if (lanes->field_count == MOST_FIELD_LANES)
		return error_failed("no more than %d fields can have lanes", MOST_FIELD_LANES);
	struct lane *lane = store_named_lane(&lanes->store, LANE_FIELD, machine, name);

	TRY(store_error(&lanes->store));
	lane->is_pending = true;
	lanes->fields[lanes->field_count++] = lane;
	if (lanes->has_passed)
		sem_post(&lanes->work);
	return NULL;
}

struct tl_error *lanes_request(struct lanes *lanes, struct span id)
{
	if (!span_skip(&id, "field."))
		return NULL;
	pthread_rwlock_wrlock(&lanes->lock);
	struct tl_error *error = add_field(lanes, id);

	pthread_rwlock_unlock(&lanes->lock);
	return error;
}

struct lanes_view lanes_view_open(struct lanes *lanes, struct index *index)
{
	struct index_progress progress = index_progress(index);

	/* What a failed pass has seen is still worth showing. */
	if (progress.error)
		error_free(end(&lanes->listener));
	pthread_rwlock_rdlock(&lanes->lock);
	return (struct lanes_view){ lanes, index, &lanes->store,
				    lanes->is_complete && progress.is_complete,
				    lanes->error ? lanes->error->message : progress.error };
}

void lanes_view_yield(const struct lanes_view *view)
{
	pthread_rwlock_unlock(&view->lanes->lock);
	pthread_rwlock_rdlock(&view->lanes->lock);
}

void lanes_view_close(struct lanes_view *view)
{
	pthread_rwlock_unlock(&view->lanes->lock);
}
