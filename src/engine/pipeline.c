#include "engine/pipeline.h"

#include "base/pool.h"
#include "engine/batch_text.h"
#include "engine/checkpoints.h"
#include "engine/pull.h"

#define DEFAULT_MEMORY (24 * MIB)
/* Small enough that a batch and its text stay in a core's cache. */
#define BATCH_EVENTS 2048
#define BATCH_CHUNK_BYTES (512 * KIB)
#define LARGEST_CHUNK (64 * KIB)
#define DEEPEST_READ_AHEAD 4
/* What a thread costs: a batch, its text, the chunks that it points into, and the job's bytes. */
#define THREAD_MEMORY (1536 * KIB)
/* A chunk's events take about twice the room of its bytes. */
#define CHUNK_MEMORY_FACTOR 3

struct held_chunk {
	struct chunk chunk;
	struct feed_place place; /* of its first event, in a run that leaves checkpoints */
	struct held_chunk *next;
};

struct lane {
	struct feed feed;
	struct feed_place place; /* of the next chunk; it goes with `feed` */
	size_t save_after;       /* so many more events */
	bool busy;               /* a thread is reading from it, and owns `feed` */
	bool ended;              /* as `feed` last said */
	bool queued;             /* in `hungry` */
	struct lane *next_hungry;
	struct held_chunk *ready, *last_ready;
	unsigned ready_count;
	struct held_chunk *current; /* the merge's */
};

struct slot {
	struct pipeline *pipeline;
	struct batch batch;
	struct text text;
	/* The chunks that the merge used up while it made this batch. Earlier batches use them too.
	 */
	struct held_chunk *retired;
	size_t retired_bytes;
	bool processed;
	struct slot *next;
};

struct worker {
	struct reader_scratch scratch;
	struct text saved;
	void *state;
};

struct pipeline {
	struct job *job;
	struct progress *progress;
	struct cancel *cancel;
	struct tl_error *(*lend)(const struct job *job, struct pipeline *pipeline); /* or NULL */
	struct findings *listener;
	struct annotator *annotator;
	struct feed_plan plan;
	struct merge merge;
	VECTOR(struct lane) lanes;
	struct worker *workers;
	unsigned threads, read_ahead;
	/* Whose turn it is to merge. */
	struct worker *merger;
	struct slot *merging;
	uint64_t rows;               /* so far */
	uint64_t first_row, end_row; /* of those that the job gets */
	struct checkpoints *records; /* the ones that it leaves; or NULL */
	int64_t latest;              /* time so far, if it does */

	pthread_mutex_t lock; /* guards what follows, and the lanes */
	pthread_cond_t changed;
	struct lane *hungry, *last_hungry;
	struct held_chunk *spare_chunks;
	struct slot *spare_slots, *first_slot, *last_slot;
	unsigned slots_in_use;
	bool merged_all, writing;
	struct tl_error *error;
};

static void fail(struct pipeline *pipeline, struct tl_error *error)
{
	if (pipeline->error)
		error_free(error);
	else
		pipeline->error = error;
}

static void queue_if_hungry(struct pipeline *pipeline, struct lane *lane)
{
	if (lane->queued || lane->busy || lane->ended || lane->ready_count >= pipeline->read_ahead)
		return;
	lane->queued = true;
	lane->next_hungry = NULL;
	*(pipeline->hungry ? &pipeline->last_hungry->next_hungry : &pipeline->hungry) = lane;
	pipeline->last_hungry = lane;
}

static struct lane *take_hungry(struct pipeline *pipeline)
{
	for (struct lane *lane; (lane = pipeline->hungry);) {
		pipeline->hungry = lane->next_hungry;
		lane->queued = false;
		if (!lane->busy && !lane->ended && lane->ready_count < pipeline->read_ahead)
			return lane;
	}
	return NULL;
}

static void recycle(struct pipeline *pipeline, struct held_chunk *list)
{
	for (struct held_chunk *next; list; list = next) {
		next = list->next;
		list->next = pipeline->spare_chunks;
		pipeline->spare_chunks = list;
	}
}

/* A chunk whose events were all filtered out was work too. */
#define LEAST_CHUNK_WORK 64

static struct tl_error *save_place(struct pipeline *pipeline, struct text *saved, struct lane *lane)
{
	saved->size = 0;
	if (lane->save_after || !feed_save(&lane->feed, &pipeline->plan, saved))
		return NULL;
	TRY(text_error(saved));
	lane->place =
		(struct feed_place){ checkpoints_keep(pipeline->records, text_since(saved, 0)) };
	lane->save_after = EVENTS_PER_SAVED_BYTE * saved->size;
	return lane->place.saved ? NULL : error_no_memory();
}

static struct tl_error *read_chunk(struct pipeline *pipeline, struct worker *worker,
				   struct lane *lane, struct held_chunk *held)
{
	if (pipeline->records)
		TRY(save_place(pipeline, &worker->saved, lane));
	TRY(feed_read(&lane->feed, &pipeline->plan, &worker->scratch, &held->chunk));
	size_t work = MAX(held->chunk.events.count, LEAST_CHUNK_WORK);

	held->place = lane->place;
	lane->place.skipped += (uint32_t)held->chunk.events.count;
	lane->save_after -= MIN(lane->save_after, work);
	return NULL;
}

/* Reads one chunk. Called with the lock, which it gives up meanwhile, as do the other steps. */
static void read_step(struct pipeline *pipeline, struct worker *worker, struct lane *lane)
{
	struct held_chunk *held = pipeline->spare_chunks;

	if (!held && !(held = calloc(1, sizeof(*held)))) {
		fail(pipeline, error_no_memory());
		return;
	}
	pipeline->spare_chunks = held->next;
	held->next = NULL;
	lane->busy = true;
	pthread_mutex_unlock(&pipeline->lock);
	struct tl_error *error =
		cancel_check(pipeline->cancel) ?: read_chunk(pipeline, worker, lane, held);

	pthread_mutex_lock(&pipeline->lock);
	fail(pipeline, error);
	lane->busy = false;
	lane->ended = lane->feed.ended;
	if (error || !held->chunk.events.count) {
		recycle(pipeline, held);
	} else {
		*(lane->ready ? &lane->last_ready->next : &lane->ready) = held;
		lane->last_ready = held;
		lane->ready_count++;
	}
	queue_if_hungry(pipeline, lane);
	pthread_cond_broadcast(&pipeline->changed);
}

static struct held_chunk *await_chunk(struct pipeline *pipeline, struct lane *lane)
{
	while (!lane->ready && !lane->ended && !pipeline->error) {
		struct lane *readable = lane->busy ? take_hungry(pipeline) : lane;

		if (readable)
			read_step(pipeline, pipeline->merger, readable);
		else
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	}
	struct held_chunk *held = lane->ready;

	if (held) {
		lane->ready = held->next;
		lane->ready_count--;
		held->next = NULL;
		queue_if_hungry(pipeline, lane);
		pthread_cond_broadcast(&pipeline->changed);
	}
	return held;
}

static struct tl_error *refill(void *context, size_t index, struct run *run, bool *pause)
{
	struct pipeline *pipeline = context;
	struct lane *lane = &pipeline->lanes.items[index];
	struct slot *slot = pipeline->merging;

	if (lane->current) {
		lane->current->next = slot->retired;
		slot->retired = lane->current;
		slot->retired_bytes += lane->current->chunk.bytes.count;
	}
	pthread_mutex_lock(&pipeline->lock);
	lane->current = await_chunk(pipeline, lane);
	*pause = slot->retired_bytes >= BATCH_CHUNK_BYTES || pipeline->error;
	pthread_mutex_unlock(&pipeline->lock);
	run->next = run->end = NULL;
	if (lane->current) {
		run->next = lane->current->chunk.events.items;
		run->end = run->next + lane->current->chunk.events.count;
	}
	return NULL;
}

static void slot_free(struct slot *slot)
{
	free(slot->batch.events);
	free(slot->batch.notes);
	text_free(&slot->text);
	free(slot);
}

static struct slot *open_slot(struct pipeline *pipeline)
{
	struct slot *slot = pipeline->spare_slots;

	if (!slot && (slot = calloc(1, sizeof(*slot)))) {
		slot->batch.events = calloc(BATCH_EVENTS, sizeof(*slot->batch.events));
		slot->batch.notes = calloc(BATCH_EVENTS, sizeof(*slot->batch.notes));
		if (!slot->batch.events || !slot->batch.notes) {
			slot_free(slot);
			slot = NULL;
		}
	}
	if (!slot)
		return NULL;
	pipeline->spare_slots = slot->next;
	slot->next = NULL;
	slot->pipeline = pipeline;
	slot->processed = false;
	*(pipeline->first_slot ? &pipeline->last_slot->next : &pipeline->first_slot) = slot;
	pipeline->last_slot = slot;
	pipeline->slots_in_use++;
	return slot;
}

static struct tl_error *leave_checkpoint(struct pipeline *pipeline, struct batch *batch)
{
	size_t count = pipeline->lanes.count;
	struct time_span span = EMPTY_SPAN;

	for (size_t i = 0; i < batch->count; i++)
		time_span_cover(&span, batch->events[i].time, batch->events[i].time);
	batch->span = span;
	pipeline->latest = MAX(pipeline->latest, span.last);
	if (pipeline->rows < pipeline->records->next_row)
		return NULL;
	AUTO_FREE struct feed_place *places = calloc(count, sizeof(*places));

	for (size_t i = 0; places && i < count; i++) {
		const struct held_chunk *held = pipeline->lanes.items[i].current;
		const struct event *next = pipeline->merge.runs[i].next;

		if ((places[i].is_end = !held))
			continue;
		places[i] = held->place;
		places[i].skipped += (uint32_t)(next - held->chunk.events.items);
		places[i].is_folded = next->flags & EVENT_FOLDED;
	}
	return places ? checkpoints_add(pipeline->records, pipeline->rows, pipeline->latest, places,
					count) :
			error_no_memory();
}

/* A batch ends where the job's rows begin and where they end, so it is wanted whole or not at all.
 */
static struct tl_error *make_batch(struct pipeline *pipeline, struct batch *batch, bool *is_last)
{
	bool is_wanted = pipeline->rows >= pipeline->first_row;
	uint64_t left = (is_wanted ? pipeline->end_row : pipeline->first_row) - pipeline->rows;

	TRY(merge_take(&pipeline->merge, batch->events, (size_t)MIN(left, BATCH_EVENTS),
		       &batch->count));
	*is_last = !batch->count;
	TRY(annotate(pipeline->annotator, batch, &pipeline->merge));
	batch->first_row = pipeline->rows;
	pipeline->rows += batch->count;
	batch->count = is_wanted ? batch->count : 0;
	return pipeline->records ? leave_checkpoint(pipeline, batch) : NULL;
}

static void merge_step(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
	bool merged_all = true;

	pipeline->merger = worker;
	pipeline->merging = slot;
	pthread_mutex_unlock(&pipeline->lock);
	struct tl_error *error = make_batch(pipeline, &slot->batch, &merged_all);

	pthread_mutex_lock(&pipeline->lock);
	fail(pipeline, error);
	pipeline->merged_all = merged_all;
	pipeline->merger = NULL;
	pthread_cond_broadcast(&pipeline->changed);
}

static void process_step(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
	const struct job *job = pipeline->job;

	if (job->process && slot->batch.count && !pipeline->error) {
		pthread_mutex_unlock(&pipeline->lock);
		struct tl_error *error =
			job->process(job, worker->state, &slot->batch, &slot->text);

		pthread_mutex_lock(&pipeline->lock);
		fail(pipeline, error);
	}
	slot->processed = true;
}

struct tl_error *pipeline_drain(struct text *out)
{
	struct slot *slot = container_of(out, struct slot, text);
	struct pipeline *pipeline = slot->pipeline;

	if (!pipeline)
		return NULL;
	pthread_mutex_lock(&pipeline->lock);
	while (pipeline->first_slot != slot && !pipeline->error)
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	bool failed = pipeline->error;

	pthread_mutex_unlock(&pipeline->lock);
	/* Nobody else writes while the first batch is unfinished. */
	if (!failed && pipeline->job->sink)
		return sink_flush(pipeline->job->sink, out);
	out->size = 0;
	return NULL;
}

struct tl_error *pipeline_process_apart(const struct job *job, void *worker,
					const struct batch *batch, struct text *out)
{
	TRY(text_error(out));
	struct slot slot = { .text = *out };
	struct tl_error *error = job->process(job, worker, batch, &slot.text);

	if (slot.text.failed)
		text_free(&slot.text);
	*out = slot.text;
	return error ?: text_error(out);
}

struct span pipeline_text_of(const struct batch *batch)
{
	return text_since(&container_of(batch, const struct slot, batch)->text, 0);
}

static struct tl_error *deliver(const struct job *job, struct slot *slot)
{
	struct progress *progress = slot->pipeline->progress;

	if (progress && slot->batch.count)
		progress->reached(progress, slot->batch.events[slot->batch.count - 1].time);
	if (job->follow_up)
		TRY(job->follow_up(job, &slot->batch));
	return job->sink ? sink_flush(job->sink, &slot->text) : NULL;
}

static void close_first_slot(struct pipeline *pipeline)
{
	struct slot *slot = pipeline->first_slot;

	pipeline->writing = false;
	recycle(pipeline, slot->retired);
	slot->retired = NULL;
	slot->retired_bytes = 0;
	pipeline->first_slot = slot->next;
	slot->next = pipeline->spare_slots;
	pipeline->spare_slots = slot;
	pipeline->slots_in_use--;
}

/* Writes the batches whose turn has come, unless another thread is at it and will. */
static void write_step(struct pipeline *pipeline)
{
	struct slot *slot;

	while (!pipeline->lend && !pipeline->writing && !pipeline->error &&
	       (slot = pipeline->first_slot) && slot->processed) {
		pipeline->writing = true;
		pthread_mutex_unlock(&pipeline->lock);
		struct tl_error *error = deliver(pipeline->job, slot);

		pthread_mutex_lock(&pipeline->lock);
		fail(pipeline, error);
		close_first_slot(pipeline);
	}
	pthread_cond_broadcast(&pipeline->changed);
}

static void catch_up_step(struct pipeline *pipeline)
{
	if (!pipeline->job->catch_up || pipeline->error)
		return;
	pthread_mutex_unlock(&pipeline->lock);
	struct tl_error *error = pipeline->job->catch_up(pipeline->job);

	pthread_mutex_lock(&pipeline->lock);
	fail(pipeline, error);
}

/* The thread that merges a batch also processes it, while its events are still in that core's
 * cache. */
static void batch_steps(struct pipeline *pipeline, struct worker *worker)
{
	struct slot *slot = open_slot(pipeline);

	if (slot) {
		merge_step(pipeline, worker, slot);
		process_step(pipeline, worker, slot);
	} else {
		fail(pipeline, error_no_memory());
	}
	write_step(pipeline);
	catch_up_step(pipeline);
}

static void take_step(struct pipeline *pipeline, struct worker *worker)
{
	struct lane *lane;

	if (!pipeline->merger && !pipeline->merged_all &&
	    pipeline->slots_in_use < pipeline->threads + 2)
		batch_steps(pipeline, worker);
	else if ((lane = take_hungry(pipeline)))
		read_step(pipeline, worker, lane);
	else
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
}

const struct batch *pipeline_pull(struct pipeline *pipeline)
{
	struct slot *slot;

	pthread_mutex_lock(&pipeline->lock);
	if (pipeline->writing) {
		close_first_slot(pipeline);
		pthread_cond_broadcast(&pipeline->changed);
	}
	while (!pipeline->error &&
	       ((slot = pipeline->first_slot) ? !slot->processed : !pipeline->merged_all)) {
		take_step(pipeline, pipeline->workers);
		/* Even while it only waits, as a cancel may be for this thread alone to see. */
		pthread_mutex_unlock(&pipeline->lock);
		struct tl_error *error = cancel_check(pipeline->cancel);

		pthread_mutex_lock(&pipeline->lock);
		fail(pipeline, error);
	}
	slot = pipeline->error ? NULL : pipeline->first_slot;
	pipeline->writing = slot;
	pthread_mutex_unlock(&pipeline->lock);
	return slot ? &slot->batch : NULL;
}

static void work(void *context, unsigned index)
{
	struct pipeline *pipeline = context;

	findings_divert(pipeline->listener);
	struct tl_error *error =
		pipeline->lend && !index ? pipeline->lend(pipeline->job, pipeline) : NULL;

	pthread_mutex_lock(&pipeline->lock);
	fail(pipeline, error);
	while (!pipeline->merged_all && !pipeline->error)
		take_step(pipeline, &pipeline->workers[index]);
	pthread_cond_broadcast(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
}

/* Half of the memory is for the threads and half for the streams. Returns the size of a chunk. */
static size_t divide_resources(struct pipeline *pipeline, struct resources resources,
			       size_t streams)
{
	uint64_t half = (resources.memory ? resources.memory : DEFAULT_MEMORY) / 2;
	uint64_t threads = resources.threads ? resources.threads : pool_cores();
	uint64_t share = half / CHUNK_MEMORY_FACTOR / MAX(streams, 1);

	pipeline->threads = (unsigned)MAX(MIN(threads, half / THREAD_MEMORY), 1);
	pipeline->read_ahead = (unsigned)MIN(share / LARGEST_CHUNK, DEEPEST_READ_AHEAD + 1);
	pipeline->read_ahead -= pipeline->read_ahead > 0;
	return (size_t)MIN(share, LARGEST_CHUNK);
}

static bool is_read(const struct pipeline *pipeline, const struct stream *stream)
{
	return selection_may_read(pipeline->plan.selection, stream) ||
	       annotator_needs_stream(pipeline->annotator, stream);
}

static struct tl_error *set_up(struct pipeline *pipeline, const struct selection *selection,
			       const struct annotate_options *options, struct resources resources)
{
	const struct session *session = selection->session;
	size_t count = 0;

	TRY(annotator_new(selection, options, &pipeline->annotator));
	TRY(feed_plan_init(&pipeline->plan, selection, pipeline->annotator));
	vector_each(stream, &session->streams)
		count += is_read(pipeline, *stream);
	size_t chunk_size = divide_resources(pipeline, resources, count);

	vector_each(stream, &session->streams) {
		if (!is_read(pipeline, *stream))
			continue;
		if (!vector_push(&pipeline->lanes, (struct lane){ 0 }))
			return error_no_memory();
		TRY(feed_init(&vector_last(&pipeline->lanes)->feed, &pipeline->plan, *stream,
			      chunk_size));
		vector_last(&pipeline->lanes)->feed.reader->activity = pipeline->job->activity;
	}
	if (!(pipeline->workers = calloc(pipeline->threads, sizeof(*pipeline->workers))))
		return error_no_memory();
	for (unsigned i = 0; i < pipeline->threads; i++) {
		if (!(pipeline->workers[i].state = calloc(1, pipeline->job->worker_size + 1)))
			return error_no_memory();
	}
	pipeline->merge = (struct merge){ .count = count, .refill = refill, .context = pipeline };
	pipeline->merge.is_coarse =
		pipeline->job->ignores_order && !annotator_needs_order(pipeline->annotator);
	return merge_init(&pipeline->merge);
}

static void free_slots(struct pipeline *pipeline, struct slot *list)
{
	for (struct slot *next; list; list = next) {
		next = list->next;
		recycle(pipeline, list->retired);
		slot_free(list);
	}
}

static void tear_down(struct pipeline *pipeline)
{
	free_slots(pipeline, pipeline->first_slot);
	free_slots(pipeline, pipeline->spare_slots);
	vector_each(lane, &pipeline->lanes) {
		recycle(pipeline, lane->ready);
		recycle(pipeline, lane->current);
		feed_free(&lane->feed);
	}
	for (struct held_chunk *held = pipeline->spare_chunks, *next; held; held = next) {
		next = held->next;
		chunk_free(&held->chunk);
		free(held);
	}
	for (unsigned i = 0; pipeline->workers && i < pipeline->threads; i++) {
		reader_scratch_free(&pipeline->workers[i].scratch);
		text_free(&pipeline->workers[i].saved);
		free(pipeline->workers[i].state);
	}
	free(pipeline->workers);
	vector_free(&pipeline->lanes);
	merge_free(&pipeline->merge);
	feed_plan_free(&pipeline->plan);
	if (!pipeline->records)
		annotator_free(pipeline->annotator);
	pthread_cond_destroy(&pipeline->changed);
	pthread_mutex_destroy(&pipeline->lock);
}

static struct pipeline pipeline_for(struct job *job, struct resources resources)
{
	return (struct pipeline){
		.job = job,
		.progress = resources.progress,
		.cancel = resources.cancel,
		.listener = findings_listener(),
		.end_row = UINT64_MAX,
		.latest = INT64_MIN,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
}

static struct tl_error *run(struct pipeline *pipeline)
{
	struct job *job = pipeline->job;

	vector_each(lane, &pipeline->lanes)
		queue_if_hungry(pipeline, lane);
	pool_run(pipeline->threads, work, pipeline);
	job->losses = annotator_losses(pipeline->annotator);
	for (unsigned i = 0; job->collect && i < pipeline->threads; i++)
		job->collect(job, pipeline->workers[i].state);
	return pipeline->error || !job->end ? pipeline->error : job->end(job);
}

struct tl_error *pipeline_run(struct job *job, const struct selection *selection,
			      struct resources resources)
{
	return pipeline_lend(job, selection, resources, NULL);
}

struct tl_error *
pipeline_lend(struct job *job, const struct selection *selection, struct resources resources,
	      struct tl_error *(*lend)(const struct job *job, struct pipeline *pipeline))
{
	CLEANUP(tear_down) struct pipeline pipeline = pipeline_for(job, resources);

	pipeline.lend = lend;
	TRY(set_up(&pipeline, selection, &job->annotate, resources));
	return run(&pipeline);
}

struct tl_error *pipeline_record(struct job *job, struct checkpoints *checkpoints,
				 struct resources resources)
{
	CLEANUP(tear_down) struct pipeline pipeline = pipeline_for(job, resources);

	TRY(set_up(&pipeline, checkpoints->selection, &checkpoints->options, resources));
	pipeline.records = checkpoints;
	checkpoints->annotator = pipeline.annotator;
	annotator_link(pipeline.annotator,
		       (struct journal_link){ &checkpoints->journal, .writes = true });
	return run(&pipeline);
}

static struct tl_error *restore(struct pipeline *pipeline, struct journal *journal,
				const struct checkpoint *checkpoint)
{
	const struct feed_place *place = checkpoint->places;

	pipeline->rows = checkpoint->row;
	annotator_link(pipeline->annotator,
		       (struct journal_link){ journal, .date = checkpoint->date });
	vector_each(lane, &pipeline->lanes) {
		TRY(feed_restore(&lane->feed, &pipeline->plan, *place++));
		lane->ended = lane->feed.ended;
	}
	return annotator_restore(pipeline->annotator, checkpoint->annotator);
}

struct tl_error *pipeline_replay(struct job *job, struct checkpoints *checkpoints, uint64_t first,
				 uint64_t end, struct resources resources)
{
	CLEANUP(tear_down) struct pipeline pipeline = pipeline_for(job, resources);
	const struct checkpoint *checkpoint = checkpoint_for_row(checkpoints, first);

	pipeline.first_row = first;
	pipeline.end_row = MAX(first, end);
	TRY(set_up(&pipeline, checkpoints->selection, &checkpoints->options, resources));
	if (checkpoint)
		TRY(restore(&pipeline, &checkpoints->journal, checkpoint));
	else
		annotator_link(pipeline.annotator, (struct journal_link){ &checkpoints->journal });
	return run(&pipeline);
}
