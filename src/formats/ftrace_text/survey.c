#include "formats/ftrace_text/survey.h"

#include <inttypes.h>

#include "base/wide.h"
#include "formats/ftrace_text/calls.h"
#include "formats/ftrace_text/index.h"
#include "formats/ftrace_text/scanner.h"

/* Also the longest line. */
#define WINDOW (256 * KIB)
#define SMALLEST_BLOCK (48 * KIB)
/* Blocks grow with the file so that the index does not. */
#define MOST_BLOCKS 65536
#define LONGEST_HEADING (16 * KIB)
#define MAX_TASK_NAMES (1 << 22) /* the most that pid_max can be */
#define LONGEST_TASK_NAME 64
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct survey {
	struct text_file *file;
	struct scanner scanner;
	struct call_census calls;
	struct text heading;

	const char *window;
	uint64_t window_offset;
	uint64_t block_size;
	struct block block;
	bool in_block;
	bool awaits_event; /* the last lines belong in front of it */

	bool is_html, in_markup;
	bool has_events, section_has_events; /* an HTML file may have several sections */
	bool has_heading, by_trace_cmd, has_flags, has_padding;
	bool ends_inside_line;
	uint64_t kept, written, records;
	uint64_t unreadable_before; /* the last event, which was at `time` */
	int64_t time;
	uint64_t unreadable, first_unreadable_line, first_unreadable_offset;
};

static uint64_t offset_of(const struct survey *survey, const char *at)
{
	return survey->window_offset + (uint64_t)(at - survey->window);
}

static struct tl_error *close_block(struct survey *survey)
{
	bool was_open = survey->in_block;

	survey->in_block = survey->awaits_event = false;
	survey->scanner.open_class = NULL;
	return was_open ? index_add_block(survey->file, survey->block) : NULL;
}

/* Ends the block if it is full, and starts one at the line if there is none. */
static struct tl_error *enter_block(struct survey *survey, const struct scanned *scanned)
{
	uint64_t offset = offset_of(survey, scanned->text.data);
	uint64_t limit = survey->block_size + (survey->awaits_event ? WINDOW : 0);

	if (likely(survey->in_block && offset - survey->block.offset < limit))
		return NULL;
	TRY(close_block(survey));
	survey->in_block = true;
	survey->block = (struct block){ .offset = offset,
					.line = survey->scanner.line_number - 1,
					.first_hint = survey->file->hints.count };
	scanner_restart(&survey->scanner, 0);
	return NULL;
}

static void count_unreadable(struct survey *survey, uint64_t offset)
{
	/* systrace puts other data in sections like those of the trace. */
	if (survey->is_html && !survey->section_has_events)
		return;
	if (!survey->unreadable++) {
		survey->first_unreadable_line = survey->scanner.line_number - 1;
		survey->first_unreadable_offset = offset;
	}
}

/* What is copied from a terminal along with a trace: "^C", and "root@box:~# " with any command. */
static bool is_prompt(struct span text)
{
	span_skip(&text, "^C");
	text = span_trim(text);
	struct span word = span_split(&text, ' ');

	if (span_starts(word, "[") && span_contains(word, "@"))
		return span_contains(text, "]#") || span_contains(text, "]$");
	return !word.size || span_is(word, "$") ||
	       (span_contains(word, "@") && (span_ends(word, "#") || span_ends(word, "$")));
}

static void read_heading(struct survey *survey, struct span text)
{
	struct trace *trace = &survey->file->trace;
	struct span counts = text;
	uint64_t cpus;

	if (span_number_after(text, "#P:", &cpus) || span_number_after(text, "cpus=", &cpus))
		trace->cpu_count = MAX(trace->cpu_count, (unsigned)MIN(cpus, MAX_CPUS));
	if (survey->has_events)
		return;
	if (span_contains(text, "cpus=") || span_starts(text, "# tracer: ")) {
		survey->by_trace_cmd = text.data[0] != '#';
		survey->file->is_graph = span_starts(text, "# tracer: function_graph");
		survey->has_heading = true;
		/* What came before it, such as atrace's greeting, is no part of the trace. */
		survey->unreadable = 0;
	}
	if ((span_seek(&counts, "entries-written: ") || span_seek(&counts, " us, #")) &&
	    take_digits(&counts, &survey->kept) && take_char(&counts, '/'))
		take_digits(&counts, &survey->written);
	if (survey->heading.size + text.size < LONGEST_HEADING) {
		text_span(&survey->heading, span_to_nul(text));
		text_char(&survey->heading, '\n');
	}
}

static struct tl_error *save_name(struct survey *survey, int32_t tid, struct span name)
{
	struct trace *trace = &survey->file->trace;
	const char *known = map_get(&trace->saved_names, (uint32_t)tid);
	struct intern_table *names = &survey->file->task_names;

	if (likely(known && span_is(name, known)) || tid <= 0 || !name.size ||
	    span_is(name, "<...>") ||
	    MAX(trace->saved_names.count, names->strings.count) >= MAX_TASK_NAMES)
		return NULL;
	known = intern(names, span_to_nul(span_first(name, LONGEST_TASK_NAME)));
	return known && map_put(&trace->saved_names, (uint32_t)tid, known) ? NULL :
									     error_no_memory();
}

/* atrace writes the readings of two other clocks into the trace. */
static void read_clock_sync(const struct text_file *file, struct clock *clock,
			    const struct line *line)
{
	int64_t own = line->time - file->time.offset, other;
	struct span text = line->message;
	uint64_t millis;

	if (clock->unit != UNIT_NANOSECONDS ||
	    !span_skip(&text, "tracing_mark_write: trace_event_clock_sync: "))
		return;
	if (span_skip(&text, "parent_ts=") && take_seconds(&text, &other))
		clock_relate(clock, BASE_MONOTONIC, other - own);
	else if (span_skip(&text, "realtime_ts=") && take_digits(&text, &millis) &&
		 !__builtin_mul_overflow(millis, NS_PER_MS, &other))
		clock_relate(clock, BASE_EPOCH, other - own);
}

static struct tl_error *note_time(struct survey *survey, int64_t time)
{
	if (unlikely(survey->unreadable != survey->unreadable_before) && survey->has_events)
		TRY(gaps_add(&survey->file->gaps, UNKNOWN_ID, survey->time, time));
	survey->unreadable_before = survey->unreadable;
	survey->time = time;
	return NULL;
}

static struct tl_error *take_record(struct survey *survey, struct scanned *scanned)
{
	struct text_file *file = survey->file;
	struct line *line = &scanned->line;
	struct text_instance *instance = index_find_instance(file, line->label);

	if (unlikely(!instance))
		TRY(index_add_instance(file, line->label, &instance));
	if (unlikely(!instance)) {
		line->kind = LINE_UNREADABLE;
		return NULL;
	}
	TRY(index_cover(file, instance, line));
	if (line->kind != LINE_LOSS)
		TRY(note_time(survey, line->time));
	survey->block.events += line->kind == LINE_LEAF ? 2 : 1;
	survey->records++;
	survey->has_events = survey->section_has_events = true;
	survey->has_flags |= line->has_flags;
	file->trace.knows_processes |= line->has_process_column;
	if (line_is_call(line)) {
		survey->calls.kinds[line->kind] = true;
		survey->calls.results |= line->call.has_result;
		survey->calls.durations |= line->call.duration != 0;
	} else if (line->kind == LINE_EVENT) {
		survey->has_padding |= !line->is_bare && line->message.size &&
				       line->message.data > span_end(line->name) + strlen(": ");
		if (scanned->class->is_print)
			read_clock_sync(file, &instance->instance.clock, line);
		TRY(text_class_learn(file, scanned->class, line->message));
	}
	return save_name(survey, line->tid, line->task);
}

static struct tl_error *take_line(struct survey *survey, struct span *rest)
{
	struct scanned scanned;
	struct line *line = &scanned.line;

	scanner_split(&survey->scanner, rest, &scanned);
	uint64_t offset = offset_of(survey, scanned.text.data);

	if (line->kind <= LINE_DECORATION)
		TRY(enter_block(survey, &scanned));
	TRY(scanner_resolve(&survey->scanner, rest, &scanned));
	if (line->kind <= LINE_LOSS)
		TRY(take_record(survey, &scanned));
	if (line->kind <= LINE_DECORATION)
		survey->awaits_event = line->kind > LINE_EVENT;
	if (line->kind <= LINE_DECORATION || line->kind == LINE_CONTINUATION)
		survey->block.size =
			(uint32_t)(offset_of(survey, rest->data) - survey->block.offset);
	switch (line->kind) {
	case LINE_BANNER:
		TRY(save_name(survey, line->previous.tid, line->previous.task));
		return save_name(survey, line->tid, line->task);
	case LINE_CONTINUATION:
		scanned.class->has_prose |= !scanned.class->is_print && line->message.size;
		return survey->block.size > survey->block_size + WINDOW ? close_block(survey) :
									  NULL;
	case LINE_COMMENT:
		read_heading(survey, scanned.text);
		return NULL;
	case LINE_UNREADABLE:
		if (!is_prompt(scanned.text))
			count_unreadable(survey, offset);
		return NULL;
	default:
		return NULL;
	}
}

/* systrace keeps the text in script elements. Removes the next line if it is no part of one. */
static struct tl_error *skip_markup(struct survey *survey, struct span *rest, bool *skipped)
{
	struct span after = *rest;
	struct span text = span_trim(span_split(&after, '\n'));

	*skipped = survey->in_markup || span_starts(text, "</script>");
	if (!*skipped)
		return NULL;
	*rest = after;
	survey->scanner.line_number++;
	survey->section_has_events = false;
	bool is_escaped = span_starts(text, "var linuxPerfData = \"");

	survey->file->is_escaped |= is_escaped;
	survey->in_markup = !is_escaped && !(span_starts(text, "<script") &&
					     span_contains(text, "class=\"trace-data\""));
	return close_block(survey);
}

static struct tl_error *take_lines(struct survey *survey, struct span rest)
{
	bool skipped = false;

	if (!survey->window_offset) {
		span_skip(&rest, BYTE_ORDER_MARK);
		struct span start = span_trim(rest);

		survey->is_html = survey->in_markup =
			span_starts(start, "<!") || span_starts(start, "<html");
	}
	survey->file->has_returns |= memchr(rest.data, '\r', rest.size) != NULL;
	survey->file->has_nuls |= memchr(rest.data, '\0', rest.size) != NULL;
	while (rest.size) {
		if (unlikely(survey->is_html))
			TRY(skip_markup(survey, &rest, &skipped));
		if (!skipped)
			TRY(take_line(survey, &rest));
	}
	return NULL;
}

/* For a line that is too long, or incomplete. */
static struct tl_error *skip_line(struct survey *survey)
{
	const struct input *input = &survey->file->trace.input;

	survey->scanner.line_number++;
	count_unreadable(survey, survey->window_offset);
	TRY(input_find(input, SPAN("\n"), survey->window_offset, input->size,
		       &survey->window_offset));
	survey->window_offset++;
	return close_block(survey);
}

static struct tl_error *take_windows(struct survey *survey, const struct open_options *options)
{
	const struct input *input = &survey->file->trace.input;
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };

	while (survey->window_offset < input->size) {
		TRY(cancel_check(options->cancel));
		TRY(input_load(input, survey->window_offset, WINDOW, &bytes));
		struct span text = bytes_span(&bytes);
		const char *newline = memrchr(text.data, '\n', text.size);

		if (text.size == WINDOW || options->is_cut)
			text.size = newline ? (size_t)(newline + 1 - text.data) : 0;
		survey->window = text.data;
		survey->ends_inside_line = text.size && span_end(text)[-1] != '\n';
		TRY(text.size ? take_lines(survey, text) : skip_line(survey));
		survey->window_offset += text.size;
	}
	return close_block(survey);
}

/* An excerpt has fewer events than its heading counts, and a pasted text may lack its last newline.
 */
static void check_end(const struct survey *survey)
{
	struct trace *trace = &survey->file->trace;
	bool is_short = survey->records < survey->kept && !survey->file->is_graph;

	if (survey->is_html)
		return;
	if (is_short && survey->ends_inside_line)
		findings_damage(&trace->findings, trace->input.size,
				"it ends inside a line, after %" PRIu64 " of %" PRIu64 " events",
				survey->records, survey->kept);
	else if (is_short && !survey->unreadable)
		findings_notice(&trace->findings,
				"it has %" PRIu64 " of the %" PRIu64
				" events that its heading counts",
				survey->records, survey->kept);
	else if (survey->ends_inside_line)
		findings_notice(&trace->findings, "the last line has no newline, so it may be cut");
}

static struct tl_error *describe(const struct survey *survey)
{
	struct text_file *file = survey->file;
	struct trace *trace = &file->trace;
	bool by_trace_cmd = survey->has_heading ? survey->by_trace_cmd : survey->has_padding;

	trace->layout = survey->is_html ? "systrace's HTML" :
			by_trace_cmd    ? "as trace-cmd prints it" :
					  "as the kernel prints it";
	trace->tool_style = !by_trace_cmd     ? "ftrace" :
			    survey->has_flags ? "trace-cmd" :
						"trace-cmd-3.1";
	if (file->top && survey->written >= survey->kept && survey->written) {
		file->top->instance.has_statistics = true;
		file->top->instance.events_kept = survey->kept;
		file->top->instance.events_lost = survey->written - survey->kept;
	}
	if (survey->unreadable)
		findings_damage(&trace->findings, survey->first_unreadable_offset,
				"%" PRIu64 " line%s cannot be read, %s line %" PRIu64,
				survey->unreadable, survey->unreadable == 1 ? "" : "s",
				survey->unreadable == 1 ? "namely" : "the first being",
				survey->first_unreadable_line);
	if ((survey->calls.kinds[LINE_EXIT] || survey->calls.kinds[LINE_LEAF]) &&
	    !survey->calls.durations)
		findings_notice(&trace->findings, "its calls have no durations, so all count as 0; "
						  "the option funcgraph-duration prints them");
	check_end(survey);
	TRY(text_error(&survey->heading));
	/* The lines show the times that they had. */
	if (file->time.offset || file->time.frequency)
		return NULL;
	trace->heading = arena_string(&trace->arena, text_since(&survey->heading, 0));
	return trace->heading ? NULL : error_no_memory();
}

static void survey_free(struct survey *survey)
{
	scanner_free(&survey->scanner);
	text_free(&survey->heading);
}

struct tl_error *survey_text(struct text_file *file, const struct open_options *options)
{
	CLEANUP(survey_free)
	struct survey survey = {
		.file = file,
		.scanner = { .file = file, .is_surveying = true, .line_number = 1 },
		.block_size =
			MIN(MAX(file->trace.input.size / MOST_BLOCKS, SMALLEST_BLOCK), 4 * MIB),
	};
	struct text_instance *top;

	TRY(take_windows(&survey, options));
	if (!survey.has_events && !survey.has_heading)
		return error_new(ERROR_FOREIGN,
				 "it is text, but no trace: no line is an event as the kernel, "
				 "systrace or trace-cmd prints one");
	if (!survey.has_events)
		TRY(index_add_instance(file, SPAN(""), &top));
	vector_each(class, &file->trace.classes)
		TRY(text_class_finish(file, container_of(*class, struct text_class, class)));
	TRY(calls_finish(file, &survey.calls));
	TRY(index_finish(file));
	return describe(&survey);
}
