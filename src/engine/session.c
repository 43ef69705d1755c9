#include "engine/session.h"

#include "base/path.h"
#include "base/wide.h"
#include "engine/archives.h"
#include "engine/foreign.h"
#include "engine/timeline.h"
#include "model/format.h"

/* Each is a `const struct trace_format NAME_format`. The first that knows a file reads it. */
/* clang-format off */
#define EACH_FORMAT(X) \
	X(tracedat) \
	X(perf) \
	X(ftrace_text) \
	X(ctf) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct trace_format name##_format;
#define LIST(name) &name##_format,

EACH_FORMAT(DECLARE)
static const struct trace_format *const formats[] = { EACH_FORMAT(LIST) };

static struct tl_error *detect(const struct input *input, const struct trace_format **found)
{
	char head[FORMAT_HEAD_SIZE];
	size_t size;

	TRY(input_read(input, 0, head, sizeof(head), &size));
	if (!size)
		return error_new(ERROR_FOREIGN, "%s is empty", input->path);
	array_each(format, formats) {
		if ((*format)->recognise && (*format)->recognise((struct span){ head, size })) {
			*found = *format;
			return NULL;
		}
	}
	return error_new(ERROR_FOREIGN,
			 "%s is not a trace.dat file, nor a trace in another known format",
			 input->path);
}

/* Takes over `input`. A format whose file has companions looks for them beside `location`. */
static struct tl_error *add_input(struct session *session, struct input input, const char *location,
				  const struct open_options *options)
{
	const char *name = input.path;
	const struct trace_format *format = NULL;
	struct trace *trace = NULL;
	struct tl_error *error = detect(&input, &format);

	if (!format) {
		error = name_foreign(&input, error);
		input_close(&input);
		return error;
	}
	input.path = format->file_in_folder ? location : name;
	error = format->open(input, options, &trace);
	/* What is left of it is still read, with the other traces. */
	if (trace) {
		trace->input.path = name;
		error = findings_absorb(&trace->findings, input.size, error);
	}
	if (!error && vector_push(&session->traces, trace))
		return NULL;
	error = error_wrap(error ?: error_no_memory(), "%s", name);
	if (trace)
		error = name_foreign(&trace->input, error);
	trace_close(trace);
	return error;
}

struct tl_error *session_add_file(struct session *session, const char *path,
				  const struct open_options *options, struct origin origin)
{
	struct input input;
	bool is_packed;

	TRY(cancel_check(options->cancel));
	TRY(input_open(&input, path));
	input.path = origin.name ? origin.name : input.path;
	struct tl_error *error = input_is_packed(&input, &is_packed);

	if (error || is_packed) {
		error = error ? error : archive_add(session, &input, options, origin);
		input_close(&input);
		return error;
	}
	error = add_input(session, input, origin.is_optional ? path : input.path, options);
	if (!error || error->kind != ERROR_FOREIGN || !origin.is_optional)
		return error;
	error_free(error);
	return NULL;
}

/* Adds the folder's file of the format's name, if it has one that is of that format. */
static struct tl_error *add_file_in_folder(struct session *session, const char *folder,
					   const struct trace_format *format,
					   const struct open_options *options)
{
	const char *path =
		arena_printf(&session->arena, "%s%s%s", folder,
			     span_ends(span_of(folder), "/") ? "" : "/", format->file_in_folder);
	const struct trace_format *found = NULL;
	struct input input = { .fd = -1 };

	if (!path)
		return error_no_memory();
	if (!is_regular_file(path))
		return NULL;
	TRY(input_open(&input, path));
	error_free(detect(&input, &found));
	input_close(&input);
	return found == format ? session_add_file(session, path, options, (struct origin){ 0 }) :
				 NULL;
}

struct tl_error *session_search_folder(struct session *session, const char *path,
				       const struct open_options *options)
{
	array_each(format, formats) {
		if ((*format)->open_folder)
			TRY((*format)->open_folder(path, options, &session->traces));
	}
	return NULL;
}

static struct tl_error *add_folder(struct session *session, const char *path,
				   const struct open_options *options)
{
	size_t before = session->traces.count;

	array_each(format, formats) {
		if ((*format)->file_in_folder && session->traces.count == before)
			TRY(add_file_in_folder(session, path, *format, options));
	}
	return session->traces.count == before ? session_search_folder(session, path, options) :
						 NULL;
}

struct tl_error *session_add(struct session *session, const char *path,
			     const struct open_options *options)
{
	size_t before = session->traces.count;
	bool names_folder = strcmp(path, "-") != 0 && is_folder(path);

	TRY(names_folder ? add_folder(session, path, options) :
			   session_add_file(session, path, options, (struct origin){ 0 }));
	if (session->traces.count == before)
		return error_failed("there is no trace in %s%s", names_folder ? "the folder " : "",
				    strcmp(path, "-") != 0 ? path : "standard input");
	for (size_t i = before; i < session->traces.count; i++) {
		session->traces.items[i]->argument = session->argument_count;
		session->traces.items[i]->time = options->time;
	}
	session->argument_count++;
	return NULL;
}

static struct tl_error *add_streams(struct session *session, bool named_instances)
{
	vector_each(trace, &session->traces) {
		vector_each(stream, &(*trace)->streams) {
			if (((*stream)->instance->name[0] != '\0') != named_instances)
				continue;
			(*stream)->index = (uint32_t)session->streams.count;
			if (!vector_push(&session->streams, *stream))
				return error_no_memory();
		}
	}
	return NULL;
}

static void find_guests(const struct session *session, struct trace *host)
{
	vector_each(cpu, &host->virtual_cpus) {
		vector_each(guest, &session->traces) {
			if ((*guest)->id && (*guest)->id == cpu->guest_id)
				cpu->guest = *guest;
		}
	}
}

static void compare_units(const struct session *session)
{
	enum clock_unit unit = session_unit(session);

	vector_each(stream, &session->streams) {
		const struct instance *instance = (*stream)->instance;
		const struct instance *first = session->streams.items[0]->instance;

		if (instance->clock.unit != unit)
			findings_notice(
				&instance->trace->findings,
				"the clock %s%s%s does not compare with the clock %s of %s, so the "
				"order between their events means nothing",
				instance->clock.name, *instance->name ? " of instance " : "",
				instance->name, first->clock.name, trace_short_name(first->trace));
	}
}

struct tl_error *session_link(struct session *session)
{
	array_each(format, formats) {
		if ((*format)->link)
			TRY((*format)->link(&session->traces));
	}
	vector_each(trace, &session->traces) {
		(*trace)->index = (uint32_t)(trace - session->traces.items);
		(*trace)->first_class = (uint32_t)session->class_count;
		vector_each(class, &(*trace)->classes)
			(*class)->number = (uint32_t)session->class_count++;
		find_guests(session, *trace);
	}
	/* trace-cmd's order. */
	TRY(add_streams(session, false));
	TRY(add_streams(session, true));
	compare_units(session);
	return timeline_align(session);
}

void session_free(struct session *session)
{
	vector_each(trace, &session->traces)
		trace_close(*trace);
	vector_free(&session->traces);
	vector_free(&session->streams);
	archives_free(session);
	arena_free(&session->arena);
}

/* Covers the events of the stream's first chunk that has any, or of its last ones. */
static struct tl_error *cover_end(const struct stream *stream, bool last, struct time_span *span)
{
	CLEANUP(reader_scratch_free) struct reader_scratch scratch = { 0 };
	CLEANUP(chunk_free) struct chunk chunk = { 0 };
	CLEANUP(reader_free) struct reader *reader = reader_new(stream, 0, NULL);

	if (!reader)
		return error_no_memory();
	if (last)
		TRY(reader_seek(reader, &scratch, INT64_MAX));
	while (!reader->finished && (last || span->first > span->last)) {
		TRY(reader_read(reader, &scratch, &chunk));
		vector_each(event, &chunk.events) {
			if (!class_is_remark(event->class) && !event->class->is_side)
				time_span_cover(span, event->time, event->time);
		}
	}
	return NULL;
}

struct tl_error *stream_span(const struct stream *stream, struct time_span *span)
{
	if (stream->is_carried) {
		*span = (struct time_span){ stream->first_time, stream->last_time };
		if (span->first <= span->last)
			*span = (struct time_span){
				add_saturating(span->first, stream->instance->shift),
				add_saturating(span->last, stream->instance->shift)
			};
		return NULL;
	}
	struct tally tally = { 0 };

	TRY(stream_tally(stream, &tally));
	*span = tally.span;
	if (tally.is_done)
		return NULL;
	TRY(cover_end(stream, false, span));
	return cover_end(stream, true, span);
}

struct tl_error *trace_span(const struct trace *trace, struct time_span *span)
{
	*span = EMPTY_SPAN;
	vector_each(stream, &trace->streams) {
		struct time_span part;

		TRY(stream_span(*stream, &part));
		time_span_cover(span, part.first, part.last);
	}
	return NULL;
}

struct tl_error *session_span(const struct session *session, const bool *included,
			      struct time_span *span)
{
	*span = EMPTY_SPAN;
	vector_each(stream, &session->streams) {
		struct time_span part;

		if (included && !included[(*stream)->index])
			continue;
		TRY(stream_span(*stream, &part));
		time_span_cover(span, part.first, part.last);
	}
	return NULL;
}

enum clock_unit session_unit(const struct session *session)
{
	return session->streams.count ? session->streams.items[0]->instance->clock.unit :
					UNIT_NANOSECONDS;
}
