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
	struct job own_pass;
	const struct selection *selection;
	struct selection evidence;  /* only its instances and its window */
	struct resources resources; /* their `cancel` is `stop` */
	struct inner_cancel stop;
	struct scan scan, no_scan;
	struct density density, survey; /* of the index's pass, and of the own first one */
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

static struct tl_error *follow(struct lanes *lanes, struct density *density,
			       const struct batch *batch)
{
	pthread_rwlock_wrlock(&lanes->lock);
	struct tl_error *error = density_follow(density, batch) ?: store_error(&lanes->store);

	if (!error && density->surveys && !density->has_met_loss)
		error = tracker_follow(lanes->tracker, batch);
	pthread_rwlock_unlock(&lanes->lock);
	return error;
}

static struct tl_error *see(struct index_listener *listener, const struct batch *batch)
{
	struct lanes *lanes = container_of(listener, struct lanes, listener);

	if (unlikely(!has_started(lanes)))
		TRY(start(lanes));
	return follow(lanes, &lanes->density, batch);
}

/* With the lock held. */
static void complete(struct lanes *lanes, struct tl_error *error)
{
	lanes->error = error ?: lanes->tracker ? tracker_finish(lanes->tracker) : NULL;
	lanes->is_complete = true;
	/* The passes for fields must not start afresh at a loss outside the window. */
	lanes->scan.has_losses = true;
	tracker_free(lanes->tracker);
	lanes->tracker = NULL;
}

static struct tl_error *end(struct index_listener *listener)
{
	struct lanes *lanes = container_of(listener, struct lanes, listener);

	pthread_rwlock_wrlock(&lanes->lock);
	if (!lanes->has_passed) {
		density_finish(&lanes->density);
		struct tl_error *error = store_error(&lanes->store);
		bool is_in_doubt = has_started(lanes) &&
				   (!lanes->density.surveys || lanes->density.has_met_loss ||
				    scan_may_have_gaps(&lanes->scan));

		if (error || !is_in_doubt)
			complete(lanes, error);
		lanes->has_passed = true;
		sem_post(&lanes->work);
	}
	pthread_rwlock_unlock(&lanes->lock);
	return NULL;
}

static struct tl_error *select_evidence(struct selection *evidence,
					const struct selection *selection)
{
	const struct session *session = selection->session;

	TRY(selection_compile(evidence, session, &(struct selection_options){ 0 }));
	evidence->instances = selection->instances;
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes)
			evidence->rules[(*class)->number].is_listed |=
				tracker_needs_process(selection, *class);
	}
	return selection->has_window ? selection_narrow(evidence, selection->window) : NULL;
}

static struct tl_error *see_evidence(const struct job *job, const struct batch *batch)
{
	struct lanes *lanes = container_of(job, struct lanes, own_pass);

	return follow(lanes, &lanes->survey, batch);
}

static struct tl_error *pass_over_evidence(struct lanes *lanes)
{
	lanes->own_pass.follow_up = see_evidence;
	TRY(pipeline_run(&lanes->own_pass, &lanes->evidence, lanes->resources));
	pthread_rwlock_wrlock(&lanes->lock);
	density_finish(&lanes->survey);
	pthread_rwlock_unlock(&lanes->lock);
	return NULL;
}

static struct tl_error *see_again(const struct job *job, const struct batch *batch)
{
	struct lanes *lanes = container_of(job, struct lanes, own_pass);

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
	lanes->own_pass.follow_up = see_again;
	return pipeline_run(&lanes->own_pass, &lanes->evidence, lanes->resources);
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
static struct tl_error *allow_for_losses(struct lanes *lanes)
{
	bool has_losses = lanes->density.has_met_loss || lanes->survey.has_met_loss;

	TRY(add_gaps(lanes, &has_losses));
	return has_losses ? pass_again(lanes) : NULL;
}

static void make_final_spans(struct lanes *lanes)
{
	struct tl_error *error = select_evidence(&lanes->evidence, lanes->selection);

	if (!error && !lanes->density.surveys)
		error = pass_over_evidence(lanes);
	error = error ?: allow_for_losses(lanes);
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
			make_final_spans(lanes);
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
		.own_pass = { { NAMING_CURRENT, FOLD_IN_INSTANCE, .names_addresses = true,
				.mark_repeats = true } },
		.selection = selection,
		.resources = { resources.threads, resources.memory, .cancel = &lanes->stop.cancel },
		.stop = INNER_CANCEL(resources.cancel),
		.density = { &lanes->store, &lanes->scan, .surveys = !selection->tests_events },
		.survey = { .scan = &lanes->scan, .surveys = true },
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
	density_free(&lanes->survey);
	selection_free(&lanes->evidence);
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
