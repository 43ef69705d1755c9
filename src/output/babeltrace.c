/* The style itself: times, warnings about losses, and the job. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/times.h"
#include "base/wide.h"
#include "formats/ctf/trace.h"
#include "output/babeltrace_line.h"
#include "output/style.h"

#define SECOND_ROOM 32

struct babeltrace_job {
	struct job job;
	const struct report *report;
	struct babeltrace_options options;
	struct babeltrace_layout layout;
};

/* What precedes the nanoseconds changes rarely, and is kept. */
struct second_text {
	uint64_t start, length;
	char text[SECOND_ROOM];
	size_t size;
};

struct babeltrace_worker {
	struct second_text second;
	struct arena arena;
	const struct ctf_program *lines[]; /* by class number, compiled on first use */
};

/* The last event that had a time. */
struct previous {
	bool exists;
	int64_t time;
	uint64_t cycles;
};

static NO_INLINE uint32_t second_fill(struct second_text *second,
				      const struct babeltrace_options *options, int64_t time)
{
	uint64_t magnitude = time < 0 ? -(uint64_t)time : (uint64_t)time;
	time_t seconds = (time_t)(magnitude / NS_PER_SECOND);
	struct tm parts;

	if (options->seconds || time < 0 || !localtime_r(&seconds, &parts))
		second->size = (size_t)snprintf(second->text, SECOND_ROOM, "%s%" PRIu64 ".",
						time < 0 ? "-" : "", magnitude / NS_PER_SECOND);
	else
		second->size = strftime(second->text, SECOND_ROOM, options->date ? "%F %T." : "%T.",
					&parts);
	second->start = magnitude - magnitude % NS_PER_SECOND;
	/* Before zero the fraction counts down, so nothing can be reused. */
	second->length = time < 0 ? 0 : NS_PER_SECOND;
	return (uint32_t)(magnitude % NS_PER_SECOND);
}

static ALWAYS_INLINE char *put_time(char *at, struct second_text *second,
				    const struct babeltrace_options *options, int64_t time)
{
	uint64_t offset = (uint64_t)time - second->start;
	uint32_t fraction = likely(offset < second->length) ? (uint32_t)offset :
							      second_fill(second, options, time);

	memcpy(at, second->text, SECOND_ROOM);
	return put_nine_digits(at + second->size, fraction);
}

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))

static ALWAYS_INLINE char *put_delta(char *at, uint64_t delta)
{
	if (likely(delta < NS_PER_SECOND / 10))
		return put_digits(PUT(at, "0.0"), (uint32_t)delta, 8);
	at = PUT(put_unsigned(at, delta / NS_PER_SECOND), ".");
	return put_nine_digits(at, (uint32_t)(delta % NS_PER_SECOND));
}

static char *put_zero_padded(char *at, uint64_t value, unsigned width)
{
	unsigned length = decimal_length(value);

	memset(at, '0', width);
	return put_unsigned(at + width - MIN(length, width), value);
}

static ALWAYS_INLINE void print_time(const struct babeltrace_job *job, struct second_text *second,
				     const struct event *event, struct previous *previous,
				     struct text *out)
{
	const struct babeltrace_options *options = &job->options;
	bool in_cycles = options->cycles || event->stream->instance->clock.unit == UNIT_COUNTS;
	struct previous now = { true, event->time, in_cycles ? event_cycles(event) : 0 };
	bool is_named = job->layout.names & NAME_HEADER;
	char *at = text_room(out);

	at = is_named ? PUT(at, "timestamp = ") : PUT(at, "[");
	at = in_cycles ? put_zero_padded(at, now.cycles, 20) :
			 put_time(at, second, options, now.time);
	if (!options->no_delta) {
		at = is_named ? PUT(at, ", delta = +") : PUT(at, "] (+");
		if (unlikely(!previous->exists))
			at = in_cycles ? PUT(at, "????????????") : PUT(at, "?.?????????");
		else if (in_cycles)
			at = put_zero_padded(at, now.cycles - previous->cycles, 12);
		else
			at = put_delta(at, time_between(previous->time, now.time));
	}
	if (!is_named)
		at = options->no_delta ? PUT(at, "] ") : PUT(at, ") ");
	text_commit(out, at);
	*previous = now;
}

static bool is_ctf(const struct event *event)
{
	return event->class->trace->format == &ctf_format;
}

static struct tl_error *print_batch(const struct job *base, void *state, const struct batch *batch,
				    struct text *out)
{
	const struct babeltrace_job *job = container_of(base, const struct babeltrace_job, job);
	struct previous previous = { batch->has_previous, batch->previous_time,
				     batch->previous_cycles };
	struct babeltrace_worker *worker = state;

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		const struct ctf_program **line = &worker->lines[event->class->number];

		TRY(pipeline_limit_text(out));
		if (unlikely(!*line)) {
			if (event->class->role == ROLE_LOSS)
				continue;
			if (!is_ctf(event)) {
				print_time(job, &worker->second, event, &previous, out);
				babeltrace_print_foreign(job->layout, event, batch->notes[i].name,
							 out);
				continue;
			}
			*line = babeltrace_line_compile(job->layout, event->class, &worker->arena);
			if (!*line)
				return error_no_memory();
		}
		if (ctf_timeline_of(event->stream)->clock)
			print_time(job, &worker->second, event, &previous, out);
		ctf_print(*line, ctf_packet_record(event), event->payload, out);
	}
	return NULL;
}

/* As in Babeltrace, the absolute path; but an archive's files are gone when the user looks. */
static void print_stream_path(const struct trace *trace, const char *file, struct text *out)
{
	AUTO_FREE char *folder = realpath(trace->input.path, NULL);
	AUTO_FREE char *path = realpath(file, NULL);

	if (folder)
		text_string(out, path ? path : file);
	else
		text_printf(out, "%s%s", trace->input.path, strrchr(file, '/'));
}

static void print_place(const struct event *event, struct text *out)
{
	const struct ctf_trace *trace = ctf_trace_of(event->class->trace);
	const struct ctf_stream *stream = ctf_stream_of(event->stream);

	text_printf(out, " in trace \"%s\" (%s%s) within stream \"", trace->name,
		    trace->schema.uid ? "UID: " : "no UID",
		    trace->schema.uid ? trace->schema.uid : "");
	print_stream_path(&trace->trace, stream->files.items[0], out);
	text_printf(out, "\" (stream class ID: %" PRIu64 ", stream ID: %" PRIu64 ").\n",
		    stream->class->id, stream->id);
}

static void print_warning(const struct babeltrace_job *job, const struct event *event,
			  struct text *out)
{
	struct ctf_loss loss = { event_part(event, PART_COUNT) };
	struct second_text second = { 0 };

	if (is_ctf(event))
		memcpy(&loss, event->payload, sizeof(loss));
	loss.begin = add_saturating(loss.begin, event->stream->instance->shift);
	loss.end = add_saturating(loss.end, event->stream->instance->shift);
	uint64_t count = loss.events | loss.packets;

	if (count)
		text_printf(out, "WARNING: Tracer discarded %" PRIu64 " %s%s ", count,
			    loss.packets ? "packet" : "event", count == 1 ? "" : "s");
	else
		text_string(out, "WARNING: Tracer may have discarded events ");
	if (loss.has_times) {
		char *at = put_time(PUT(text_room(out), "between ["), &second, &job->options,
				    loss.begin);

		at = put_time(PUT(at, "] and ["), &second, &job->options, loss.end);
		text_commit(out, PUT(at, "]"));
	} else {
		text_string(out, "(unknown time range)");
	}
	if (is_ctf(event))
		print_place(event, out);
	else
		text_printf(out, " in trace \"%s\" on CPU %d.\n", event->class->trace->input.path,
			    event->cpu);
}

/* They go to standard error, as Babeltrace's do. */
static struct tl_error *warn_of_losses(const struct job *base, const struct batch *batch)
{
	const struct babeltrace_job *job = container_of(base, const struct babeltrace_job, job);
	CLEANUP(text_free) struct text warnings = { 0 };

	for (size_t i = 0; batch->has_losses && i < batch->count; i++) {
		if (batch->events[i].class->role == ROLE_LOSS)
			print_warning(job, &batch->events[i], &warnings);
	}
	if (warnings.size)
		error_free(sink_flush(job->report->warnings, &warnings));
	return NULL;
}

static void release_worker(struct job *job, const void *worker)
{
	(void)job;
	arena_free(&((struct babeltrace_worker *)worker)->arena);
}

static struct tl_error *print_report(struct report *report)
{
	const struct selection *selection = report->selection;
	struct babeltrace_job job = {
		.job.annotate.naming = selection->needs_names ? NAMING_CURRENT : NAMING_SAVED,
		.job.annotate.shows_no_tasks = true,
		.job.worker_size = sizeof(struct babeltrace_worker) +
				   selection->session->class_count * sizeof(void *),
		.job.process = print_batch,
		.job.follow_up = report->warnings ? warn_of_losses : NULL,
		.job.collect = release_worker,
		.job.sink = report->sink,
		.report = report,
		.options = report->options->babeltrace,
	};

	/* Only other formats' events are printed with their task's name. */
	vector_each(trace, &selection->session->traces) {
		if ((*trace)->format != &ctf_format)
			job.job.annotate.naming = NAMING_CURRENT;
	}
	TRY(babeltrace_layout_parse(&job.options, &job.layout));
	tzset();
	TRY(report_run(report, &job.job));
	report->losses = job.job.losses;
	return NULL;
}

const struct style babeltrace_style = { "babeltrace", print_report };
