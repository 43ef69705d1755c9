/* What one line says, taken by itself. */
#pragma once

#include "formats/ftrace_text/scan.h"

/* A task's name is right-aligned in so many. */
#define TASK_COLUMNS 16

/* The order matters: first calls, then other events, then what belongs in front of an event. */
enum line_kind {
	LINE_CALL, /* of the function tracer */
	LINE_ENTRY,
	LINE_EXIT,
	LINE_LEAF, /* an entry and its exit */
	LINE_EVENT,
	LINE_LOSS,
	LINE_BANNER,     /* the function graph's "a-1 => b-2" */
	LINE_DECORATION, /* other lines that belong in front of the next event */
	LINE_COMMENT,
	LINE_BLANK,
	LINE_CONTINUATION, /* of the message before it; only the scanner can tell */
	LINE_UNREADABLE,
};

enum time_form {
	TIME_ABSENT,
	TIME_SECONDS,
	TIME_COUNT,
	TIME_RELATIVE, /* to the start of a latency trace */
};

struct call_text {
	struct span function, caller; /* empty if not shown */
	uint64_t start, duration, result;
	int32_t depth;
	bool has_start, has_result;
};

struct line {
	enum line_kind kind;
	enum time_form time_form;
	int64_t time;
	struct span label; /* trace-cmd's instance or file */
	struct span task;
	int32_t tid, pid, cpu;
	uint8_t irq_flags, preempt_count;
	bool has_flags, has_process_column;
	bool in_comment;    /* an event inside a function graph */
	bool is_bare;       /* the kernel prints `body` without the event's name in front */
	struct span body;   /* all that follows the columns */
	const char *prefix; /* of the event's name, or NULL */
	struct span name, message;
	union {
		struct call_text call;
		uint64_t lost;
		struct {
			struct span task;
			int32_t tid;
		} previous; /* LINE_BANNER */
	};
};

static inline bool line_is_call(const struct line *line)
{
	return line->kind <= LINE_LEAF;
}

/* `in_graph` lets a function graph do without any column. */
void line_parse(struct line *line, struct span text, bool in_graph);

/* The columns that both layouts have. */
bool take_seconds(struct span *text, int64_t *time);
bool take_flags(struct span *text, struct line *line);
/* Reads "TASK-TID ... TIME: " and leaves the rest in `body`. */
bool line_parse_columns(struct line *line, struct span text);
