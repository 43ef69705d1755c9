#include "formats/ftrace_text/graph_line.h"

#include "formats/ftrace_text/body.h"
#include "model/trace.h"

#define WIDEST_COLUMN 32
#define INDENT_PER_CALL 2

/* What precedes the next bar, without its blanks. `rest` becomes what follows the bar. */
static ALWAYS_INLINE bool peek_column(struct span text, struct span *column, struct span *rest)
{
	const char *bar = memchr(text.data, '|', MIN(text.size, WIDEST_COLUMN));

	if (!bar)
		return false;
	take_blanks(&text);
	*column = span_between(text.data, bar);
	while (column->size && column->data[column->size - 1] == ' ')
		column->size--;
	*rest = span_between(bar + 1, span_end(text));
	return true;
}

static bool read_task(struct span column, struct span *task, int32_t *tid)
{
	const char *dash = memrchr(column.data, '-', column.size);
	struct span digits = dash ? span_between(dash + 1, span_end(column)) : SPAN("");
	uint64_t number;

	if (!take_digits(&digits, &number) || digits.size || number > INT32_MAX)
		return false;
	*task = span_between(column.data, dash);
	*tid = (int32_t)number;
	return true;
}

/* "+ 12.345 us"; the kernel drops decimals as the number grows. */
static bool read_duration(struct span column, uint64_t *duration)
{
	uint64_t scale = NS_PER_US;

	if (column.size && !is_digit(column.data[0]))
		advance(&column, 1);
	take_blanks(&column);
	if (!take_digits(&column, duration))
		return false;
	*duration *= scale;
	for (take_char(&column, '.'); column.size && is_digit(column.data[0]);
	     advance(&column, 1)) {
		scale /= 10;
		*duration += scale * digit_value(column.data[0]);
	}
	return span_is(column, " us");
}

static void read_result(struct call_text *call, struct span text)
{
	bool negative = take_char(&text, '-');

	call->result = span_starts(text, "true");
	call->has_result = call->result || span_starts(text, "false") ||
			   span_take_u64(&text, 0, &call->result);
	call->result = negative ? -call->result : call->result;
}

/* The remarks after a call: its caller and its result, as several versions print them. */
static void read_remarks(struct call_text *call, struct span text)
{
	if (span_seek(&text, "<-"))
		call->caller = take_symbol(&text);
	if (span_seek(&text, "ret=") || span_seek(&text, " = "))
		read_result(call, text);
}

/* With its module, if it has one. */
static ALWAYS_INLINE struct span take_function(struct span *text)
{
	struct span name = take_symbol(text);

	if (name.size && span_starts(*text, " [") && span_seek(text, "]"))
		name = span_between(name.data, text->data);
	return name;
}

/* `margin` says that a column precedes the text, with blanks of its own. */
static bool parse_call_text(struct line *line, struct span text, bool margin)
{
	struct call_text *call = &line->call;
	size_t indent = take_blanks(&text);

	call->depth = (int32_t)((indent - (margin && indent)) / INDENT_PER_CALL);
	if (take_char(&text, '}')) {
		if (span_skip(&text, " /* ") && !span_starts(text, "ret="))
			call->function = take_function(&text);
		line->kind = LINE_EXIT;
	} else {
		call->function = take_function(&text);
		if (!call->function.size || !take_char(&text, '('))
			return false;
		/* Only a call with arguments needs a search. */
		bool is_leaf = !span_starts(text, ") {") &&
			       (span_skip(&text, ");") || span_seek(&text, ");"));

		/* trace-cmd puts the caller before the brace. */
		if (!is_leaf && !span_skip(&text, ") {") && !span_seek(&text, ") {") &&
		    !span_seek(&text, ") /* "))
			return false;
		line->kind = is_leaf ? LINE_LEAF : LINE_ENTRY;
	}
	if (text.size)
		read_remarks(call, text);
	return true;
}

static bool take_duration_column(struct span *text, struct call_text *call)
{
	struct span column, rest;

	*call = (struct call_text){ SPAN(""), SPAN("") };
	if (!peek_column(*text, &column, &rest) ||
	    (column.size && !read_duration(column, &call->duration)))
		return false;
	*text = rest;
	return true;
}

bool graph_parse_call(struct line *line, struct span text)
{
	return take_duration_column(&text, &line->call) && parse_call_text(line, text, true);
}

static void take_time_columns(struct span *text, struct line *line)
{
	struct span rest = *text;
	uint64_t micros;

	take_blanks(&rest);
	if (rest.size > 1 && rest.data[1] == ')')
		return;
	if (take_seconds(&rest, &line->time) && span_skip(&rest, " |")) {
		line->time_form = TIME_SECONDS;
		*text = rest;
	}
	rest = *text;
	take_blanks(&rest);
	if (take_digits(&rest, &micros) && micros < INT64_MAX / NS_PER_US &&
	    span_skip(&rest, " us |")) {
		if (line->time_form == TIME_ABSENT) {
			line->time = (int64_t)micros * NS_PER_US;
			line->time_form = TIME_RELATIVE;
		}
		*text = rest;
	}
}

static void take_context_columns(struct span *text, struct line *line)
{
	struct span rest = *text, column;
	uint64_t cpu;

	take_blanks(&rest);
	if (take_digits(&rest, &cpu) && cpu < MAX_CPUS && take_char(&rest, ')')) {
		line->cpu = (int32_t)cpu;
		*text = rest;
	}
	/* Most graphs go on with the duration. */
	if (!peek_column(*text, &column, &rest) || !column.size || span_ends(column, " us"))
		return;
	if (read_task(column, &line->task, &line->tid))
		*text = rest;
	if (peek_column(*text, &column, &rest) && take_flags(&column, line))
		*text = rest;
}

static bool parse_banner(struct line *line, struct span text)
{
	struct span next = text;

	line->kind = LINE_BANNER;
	return line->cpu != UNKNOWN_ID && span_seek(&next, " => ") &&
	       read_task(span_trim(span_between(text.data, next.data - strlen(" => "))),
			 &line->previous.task, &line->previous.tid) &&
	       read_task(span_trim(next), &line->task, &line->tid);
}

bool graph_line_parse(struct line *line, struct span text, bool in_graph)
{
	const char *start = text.data;

	take_time_columns(&text, line);
	take_context_columns(&text, line);
	take_duration_column(&text, &line->call);
	bool margin = text.data != start;

	if (!margin && !in_graph)
		return false;
	if (parse_call_text(line, text, margin))
		return true;
	take_blanks(&text);
	if (span_skip(&text, "/* ")) {
		drop_suffix(&text, " */");
		line->body = text;
		line->in_comment = true;
		body_parse(line);
		return true;
	}
	/* These mark where an interrupt starts and ends. */
	line->kind = LINE_DECORATION;
	return span_starts(text, "==========>") || span_starts(text, "<==========") ||
	       parse_banner(line, text);
}
