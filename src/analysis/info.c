#include "analysis/info.h"

struct census_job {
	struct job job;
	struct info *info;
};

/* A worker's bytes are a count for each class, then a census for each stream. */
static struct stream_census *streams_of(const struct info *info, const void *worker)
{
	return (struct stream_census *)((uint64_t *)worker + info->selection->session->class_count);
}

static void add_census(struct stream_census *sum, struct stream_census part)
{
	if (!sum->events)
		sum->span = part.span;
	else if (part.events)
		time_span_cover(&sum->span, part.span.first, part.span.last);
	sum->events += part.events;
	sum->repeats += part.repeats;
}

static struct tl_error *count_batch(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out)
{
	struct stream_census *streams =
		streams_of(container_of(job, const struct census_job, job)->info, worker);
	uint64_t *counts = worker;

	(void)out;
	for (const struct event *event = batch->events, *end = event + batch->count; event < end;) {
		const struct stream *stream = event->stream;
		struct stream_census run = { .span = EMPTY_SPAN };

		for (; event < end && event->stream == stream; event++) {
			if (class_is_remark(event->class))
				continue;
			counts[event->class->number]++;
			run.events++;
			run.repeats += (event->flags & EVENT_REPEAT) != 0;
			time_span_cover(&run.span, event->time, event->time);
		}
		if (run.events)
			add_census(&streams[stream->index], run);
	}
	return NULL;
}

static void collect(struct job *job, const void *worker)
{
	struct info *info = container_of(job, struct census_job, job)->info;
	const struct session *session = info->selection->session;

	for (size_t i = 0; i < session->class_count; i++)
		info->class_counts[i] += ((const uint64_t *)worker)[i];
	for (size_t i = 0; i < session->streams.count; i++) {
		add_census(&info->streams[i], streams_of(info, worker)[i]);
		add_census(&info->total, streams_of(info, worker)[i]);
	}
}

/* Sets `*done` if everything is selected and the one stream's format can count it without the
 * merge. */
static struct tl_error *tally_directly(struct info *info, bool *done)
{
	const struct selection *selection = info->selection;
	const struct session *session = selection->session;
	struct tally tally = { 0 };

	if (session->streams.count == 1 && selection->instances[0] && !selection->tests_events &&
	    !selection->has_window) {
		const struct stream *stream = session->streams.items[0];

		tally.class_counts = info->class_counts + stream->instance->trace->first_class;
		TRY(stream_tally(stream, &tally));
	}
	if (!(*done = tally.is_done))
		return NULL;
	info->total = info->streams[0] = (struct stream_census){ tally.events, tally.span };
	info->losses.events = tally.lost;

	return NULL;
}

/* A CPU has several streams in an LTTng session with several channels. */
static struct tl_error *join_streams(struct info *info)
{
	CLEANUP(map_free) struct map firsts = { 0 };

	vector_each(stream, &info->selection->session->streams) {
		const struct instance *instance = (*stream)->instance;
		uint64_t key = (uint64_t)instance->trace->index << 32 | instance->index << 16 |
			       (uint16_t)(*stream)->cpu;
		struct stream_census *census = &info->streams[(*stream)->index];
		struct stream_census *first = map_get(&firsts, key);

		if (first) {
			add_census(first, *census);
			*census = (struct stream_census){ .is_moved = true };
		} else if (!map_put(&firsts, key, census)) {
			return error_no_memory();
		}
	}
	return NULL;
}

struct tl_error *info_gather(struct info *info, const struct selection *selection,
			     struct resources resources)
{
	const struct session *session = selection->session;
	struct census_job census = {
		.job.annotate.naming = selection->needs_names ? NAMING_CURRENT : NAMING_SAVED,
		.job.worker_size = session->class_count * sizeof(*info->class_counts) +
				   session->streams.count * sizeof(*info->streams),
		.job.annotate.shows_no_tasks = true,
		.job.annotate.mark_repeats = true,
		.job.ignores_order = true,
		.job.process = count_batch,
		.job.collect = collect,
		.info = info,
	};

	*info = (struct info){ .selection = selection };
	info->class_counts = calloc(session->class_count + 1, sizeof(*info->class_counts));
	info->streams = calloc(session->streams.count + 1, sizeof(*info->streams));
	if (!info->class_counts || !info->streams)
		return error_no_memory();
	bool done;

	TRY(tally_directly(info, &done));
	if (done)
		return NULL;
	TRY(pipeline_run(&census.job, selection, resources));
	info->losses = loss_totals_complete(census.job.losses, selection);
	return join_streams(info);
}

void info_free(struct info *info)
{
	free(info->class_counts);
	free(info->streams);
}

static int compare_names(const void *left, const void *right)
{
	const struct named_count *a = left, *b = right;

	return class_compare(a->class, b->class);
}

static int compare_counts(const void *left, const void *right)
{
	const struct named_count *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : compare_names(a, b);
}

struct tl_error *info_rank_events(const struct info *info, count_vector *counts)
{
	size_t kept = 0;

	vector_each(trace, &info->selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			struct named_count entry = { *class, info->class_counts[(*class)->number] };

			if (entry.count && !vector_push(counts, entry))
				return error_no_memory();
		}
	}
	vector_sort(counts, compare_names);
	vector_each(entry, counts) {
		if (kept && !compare_names(entry, &counts->items[kept - 1]))
			counts->items[kept - 1].count += entry->count;
		else
			counts->items[kept++] = *entry;
	}
	counts->count = kept;
	vector_sort(counts, compare_counts);
	return NULL;
}

struct stream_census info_census(const struct info *info, const struct instance *instance)
{
	struct stream_census sum = { .span = EMPTY_SPAN };

	vector_each(stream, &instance->trace->streams) {
		const struct stream_census *part = &info->streams[(*stream)->index];

		if ((*stream)->instance != instance || !part->events)
			continue;
		sum.events += part->events;
		time_span_cover(&sum.span, part->span.first, part->span.last);
	}
	return sum;
}
