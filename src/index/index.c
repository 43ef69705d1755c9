#include "index/index.h"

#include "base/inner_cancel.h"
#include "base/pool.h"
#include "base/times.h"
#include "engine/checkpoints.h"
#include "index/census.h"

/* A run over fewer rows would spend more on starting threads than they save. */
#define ROWS_WORTH_THREADS 100000

struct index {
	struct job pass;
	struct resources resources; /* their `cancel` is `stop` */
	struct inner_cancel stop;
	struct index_listener *listener;
	struct checkpoints checkpoints;
	struct census census;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t advanced;
	struct index_progress progress;
	struct time_span seen; /* by the rows so far */
	struct tl_error *error;
};

static struct tl_error *count_batch(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out)
{
	(void)worker;
	(void)out;
	return census_add(&container_of(job, struct index, pass)->census, batch);
}

static struct tl_error *see_batch(const struct job *job, const struct batch *batch)
{
	struct index *index = container_of(job, struct index, pass);

	if (index->listener)
		TRY(index->listener->see(index->listener, batch));
	pthread_mutex_lock(&index->lock);
	index->progress.rows += batch->count;
	if (batch->count) {
		time_span_cover(&index->seen, batch->span.first, batch->span.last);
		time_span_cover(&index->progress.span, batch->span.first, batch->span.last);
		index->progress.reached =
			MAX(index->progress.reached, batch->events[batch->count - 1].time);
	}
	pthread_cond_broadcast(&index->advanced);
	pthread_mutex_unlock(&index->lock);
	return NULL;
}

static void run_pass(struct index *index)
{
	struct tl_error *error =
		pipeline_record(&index->pass, &index->checkpoints, index->resources);

	if (!error && index->listener && index->listener->end)
		error = index->listener->end(index->listener);
	pthread_mutex_lock(&index->lock);
	index->error = error;
	index->progress.error = error ? error->message : NULL;
	index->progress.is_complete = true;
	index->progress.span = index->seen;
	index->progress.reached = index->seen.last;
	pthread_cond_broadcast(&index->advanced);
	pthread_mutex_unlock(&index->lock);
}

/* Beside the pass, as perf.data must be read to its end for it. The pass reports any trouble. */
static void foresee_span(struct index *index)
{
	const struct selection *selection = index_selection(index);
	struct time_span span;
	struct tl_error *error = session_span(selection->session, selection->instances, &span);

	span.first = MAX(span.first, selection->window.first);
	span.last = MIN(span.last, selection->window.last);
	pthread_mutex_lock(&index->lock);
	if (!error && !index->progress.is_complete && span.first <= span.last)
		time_span_cover(&index->progress.span, span.first, span.last);
	pthread_mutex_unlock(&index->lock);
	error_free(error);
}

static void work(void *index, unsigned worker)
{
	(worker ? foresee_span : run_pass)(index);
}

static void *run_thread(void *index)
{
	pool_run(2, work, index);
	return NULL;
}

static void notice_texts(const struct session *session)
{
	vector_each(trace, &session->traces) {
		vector_each(instance, &(*trace)->instances) {
			if ((*instance)->is_text)
				findings_notice(&(*trace)->findings,
						"a latency tracer's finished text is not listed; "
						"'report' prints it");
		}
	}
}

struct tl_error *index_start(const struct selection *selection, struct resources resources,
			     struct index_listener *listener, struct index **made)
{
	struct index *index = *made = malloc(sizeof(*index));

	if (!index)
		return error_no_memory();
	*index = (struct index){
		.pass = { .process = count_batch, .follow_up = see_batch },
		.resources = { resources.threads, resources.memory, .cancel = &index->stop.cancel },
		.stop = INNER_CANCEL(resources.cancel),
		.listener = listener,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.advanced = PTHREAD_COND_INITIALIZER,
		.progress = { .reached = INT64_MIN, .span = EMPTY_SPAN },
		.seen = EMPTY_SPAN,
	};
	checkpoints_init(&index->checkpoints, selection,
			 (struct annotate_options){ NAMING_CURRENT, FOLD_IN_INSTANCE,
						    .guess_depths = true, .names_addresses = true,
						    .mark_repeats = true });
	notice_texts(selection->session);
	TRY(census_init(&index->census, selection->session));
	index->has_thread = !pool_start_thread(&index->thread, run_thread, index);
	return index->has_thread ? NULL : error_failed("cannot start a thread for the index");
}

void index_free(struct index *index)
{
	if (!index)
		return;
	index->stop.cancel.requested = true;
	if (index->has_thread)
		pthread_join(index->thread, NULL);
	error_free(index->error);
	census_free(&index->census);
	checkpoints_free(&index->checkpoints);
	pthread_cond_destroy(&index->advanced);
	pthread_mutex_destroy(&index->lock);
	free(index);
}

const struct selection *index_selection(const struct index *index)
{
	return index->checkpoints.selection;
}

struct census *index_census(struct index *index)
{
	return &index->census;
}

struct index_progress index_await(struct index *index, uint64_t rows)
{
	pthread_mutex_lock(&index->lock);
	while (index->progress.rows < rows && !index->progress.is_complete)
		pthread_cond_wait(&index->advanced, &index->lock);
	struct index_progress progress = index->progress;

	pthread_mutex_unlock(&index->lock);
	return progress;
}

struct index_progress index_progress(struct index *index)
{
	return index_await(index, 0);
}

double index_share(struct index_progress progress, int64_t time)
{
	if (time <= progress.span.first || progress.span.first >= progress.span.last)
		return 0;
	return (double)time_between(progress.span.first, MIN(time, progress.span.last)) /
	       (double)time_between(progress.span.first, progress.span.last);
}

struct tl_error *index_run_rows(struct index *index, struct job *job, uint64_t first, uint64_t end)
{
	struct resources resources = index->resources;

	if (end - first < ROWS_WORTH_THREADS)
		resources.threads = 1;
	return pipeline_replay(job, &index->checkpoints, first, end, resources);
}

uint64_t index_restart_row(struct index *index, uint64_t row)
{
	const struct checkpoint *checkpoint = checkpoint_for_row(&index->checkpoints, row);

	return checkpoint ? checkpoint->row : 0;
}

struct tl_error *index_run_window(struct index *index, struct job *job, struct time_span window)
{
	uint64_t first, end = index_progress(index).rows;

	TRY(index_row_at(index, window.first, &first));
	if (window.last < INT64_MAX)
		TRY(index_row_at(index, window.last + 1, &end));
	return index_run_rows(index, job, first, MAX(first, end));
}

struct time_search {
	struct job job;
	int64_t time;
	uint64_t row;
};

static struct tl_error *look_for_time(const struct job *job, const struct batch *batch)
{
	struct time_search *search = container_of(job, struct time_search, job);

	for (size_t i = 0; i < batch->count; i++) {
		if (batch->events[i].time >= search->time) {
			search->row = batch->first_row + i;
			return index_enough();
		}
	}
	return NULL;
}

struct tl_error *index_row_at(struct index *index, int64_t time, uint64_t *row)
{
	struct index_progress progress = index_progress(index);
	const struct checkpoint *before = checkpoint_for_time(&index->checkpoints, time);
	struct time_search search = { { .follow_up = look_for_time }, time, progress.rows };
	struct resources alone = index->resources;

	alone.threads = 1;
	if (progress.rows)
		TRY(index_unless_enough(pipeline_replay(&search.job, &index->checkpoints,
							before ? before->row : 0, progress.rows,
							alone)));
	*row = search.row;
	return NULL;
}

struct tl_error *index_enough(void)
{
	return error_new(ERROR_CLOSED, "no more rows are needed");
}

struct tl_error *index_unless_enough(struct tl_error *error)
{
	if (!error || error->kind != ERROR_CLOSED)
		return error;
	error_free(error);
	return NULL;
}
