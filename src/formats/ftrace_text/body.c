#include "formats/ftrace_text/body.h"

#include "formats/ftrace_text/graph_line.h"

static void set_bare_event(struct line *line, struct span name, struct span message)
{
	line->name = name;
	line->message = message;
	line->is_bare = true;
}

/* A function's name, without the offset, module or address that may follow it. */
static struct span take_function(struct span *text)
{
	struct span name = take_symbol(text);

	while (take_char(text, '+') || take_char(text, '/'))
		take_symbol(text);
	if (span_starts(*text, " ["))
		span_seek(text, "]");
	if (span_starts(*text, " (0x") || span_starts(*text, " <f")) {
		advance(text, strlen(" ("));
		take_symbol(text);
		*text = span_from(*text, 1);
	}
	return name;
}

/* "callee <-caller", "callee <-- caller", "ip=callee parent_ip=caller" or the callee alone. */
static bool parse_call(struct line *line, struct span text)
{
	span_skip(&text, "ip=");
	line->call = (struct call_text){ take_function(&text), SPAN("") };
	/* Since Linux 6.15 the arguments may follow. */
	if (span_starts(text, "(") && span_seek(&text, ") <-"))
		text = span_between(text.data - strlen(" <-"), span_end(text));
	take_blanks(&text);
	if (span_skip(&text, "<-- ") || span_skip(&text, "<-") || span_skip(&text, "parent_ip="))
		line->call.caller = take_function(&text);
	take_blanks(&text);
	return line->call.function.size && (!text.size || span_starts(text, "(repeats: "));
}

static bool number_after(struct span text, const char *key, unsigned base, uint64_t *value)
{
	return span_seek(&text, key) && span_take_u64(&text, base, value);
}

/* An entry or exit as trace-cmd prints it with -N ("--> f (2)") or -R ("func=f depth=2"). */
static bool parse_plain_graph_call(struct line *line, struct span text)
{
	struct call_text *call = &line->call;
	bool raw = span_skip(&text, "func=");
	uint64_t depth, end;

	if (!raw && !span_skip(&text, "--> ") && !span_skip(&text, "<-- "))
		return false;
	*call = (struct call_text){ take_function(&text), SPAN("") };
	if (!number_after(text, raw ? "depth=" : "(", 0, &depth) || depth > INT16_MAX)
		return false;
	call->depth = (int32_t)depth;
	call->has_start = number_after(text, raw ? "calltime=" : "start: ", 16, &call->start) &&
			  number_after(text, raw ? "rettime=" : "end: ", 16, &end);
	call->duration = call->has_start ? end - call->start : 0;
	call->has_result = number_after(text, "retval=", 16, &call->result);
	line->kind = span_is(line->name, "funcgraph_exit") ? LINE_EXIT : LINE_ENTRY;
	return true;
}

static void parse_named(struct line *line)
{
	if (span_is(line->name, "tracing_mark_write")) {
		set_bare_event(line, SPAN("print"), line->body);
	} else if (span_is(line->name, "function")) {
		line->kind = parse_call(line, line->message) ? LINE_CALL : LINE_UNREADABLE;
	} else if (span_is(line->name, "funcgraph_entry") ||
		   span_is(line->name, "funcgraph_exit") ||
		   span_is(line->name, "fgraph_retaddr_entry")) {
		if (!graph_parse_call(line, line->message) &&
		    !parse_plain_graph_call(line, line->message))
			line->kind = LINE_UNREADABLE;
	}
}

/* "sys_read(fd: 3, count: 1)" and "sys_read -> 0x1" */
static bool parse_syscall(struct line *line, struct span name, struct span rest)
{
	if (!span_skip(&name, "sys_"))
		return false;
	while (drop_suffix(&rest, " "))
		continue;
	if (span_skip(&rest, " -> "))
		line->prefix = "sys_exit_";
	else if (take_char(&rest, '(') && drop_suffix(&rest, ")"))
		line->prefix = "sys_enter_";
	else
		return false;
	set_bare_event(line, name, rest);
	return true;
}

static struct span name_of_nameless(struct span body)
{
	/* The wakeup tracers' lines, such as "0:120:R   + [000] ...", and what trace_marker_raw
	 * got. */
	static const struct {
		const char *name, *start, *inside;
	} signs[] = {
		{ "kernel_stack", "<stack trace>", "" }, { "user_stack", "<user stack trace>", "" },
		{ "context_switch", "", " ==> [" },      { "wakeup", "", "   + [" },
		{ "raw_data", "# ", " buf:" },
	};

	array_each(sign, signs) {
		if (span_contains(body, sign->inside) && span_starts(body, sign->start))
			return span_of(sign->name);
	}
	return SPAN(NAMELESS_EVENT);
}

void body_parse(struct line *line)
{
	struct span rest = line->body;

	/* trace-cmd's --ts-diff */
	if (unlikely(span_starts(rest, "(+")) && span_seek(&rest, ")"))
		take_blanks(&rest);
	struct span name = take_symbol(&rest);
	bool may_name = name.size && name.size <= LONGEST_EVENT_NAME;

	line->kind = LINE_EVENT;
	if (likely(may_name && (span_skip(&rest, ": ") || span_is(rest, ":")))) {
		if (rest.size == 1 && rest.data == span_end(name))
			advance(&rest, 1);
		take_blanks(&rest);
		line->name = name;
		line->message = rest;
		parse_named(line);
	} else if (may_name && parse_syscall(line, name, rest)) {
		return;
	} else if (!line->in_comment && parse_call(line, line->body)) {
		line->kind = LINE_CALL;
	} else {
		set_bare_event(line, name_of_nameless(line->body), line->body);
	}
}
