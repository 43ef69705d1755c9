/* The columns in front of an event, and the lines that are no events. */
#include "formats/ftrace_text/line.h"

#include "formats/ftrace_text/body.h"
#include "formats/ftrace_text/graph_line.h"
#include "model/trace.h"

/* A label and a task's name end within this many bytes. */
#define LONGEST_TASK_COLUMN 320
#define LATENCY_TASK_COLUMNS 8
#define COUNT_COLUMNS 12
#define FEWEST_FLAGS 4
#define MOST_FLAGS 7

bool take_seconds(struct span *text, int64_t *time)
{
	struct span rest = *text;
	uint64_t seconds, fraction;

	if (!take_digits(&rest, &seconds) || seconds >= INT64_MAX / NS_PER_SECOND ||
	    !take_char(&rest, '.'))
		return false;
	size_t decimals = take_digits(&rest, &fraction);

	if (decimals != 6 && decimals != 9)
		return false;
	*time = (int64_t)(seconds * NS_PER_SECOND + fraction * (decimals == 6 ? NS_PER_US : 1));
	*text = rest;
	return true;
}

/* Tables from a letter to its flags, in which 0 stands for a letter that does not occur. */
#define MEANS(flags) (0x100 | (flags))
static const uint16_t irq_letters[256] = {
	['.'] = MEANS(0),
	['d'] = MEANS(IRQ_FLAG_IRQS_OFF),
	['D'] = MEANS(IRQ_FLAG_IRQS_OFF | IRQ_FLAG_BH_OFF),
	['b'] = MEANS(IRQ_FLAG_BH_OFF),
	['X'] = MEANS(IRQ_FLAG_LAZY_RESCHED),
};
static const uint16_t resched_letters[256] = {
	['.'] = MEANS(0),
	['n'] = MEANS(IRQ_FLAG_NEED_RESCHED),
	['p'] = MEANS(IRQ_FLAG_PREEMPT_RESCHED),
	['N'] = MEANS(IRQ_FLAG_NEED_RESCHED | IRQ_FLAG_PREEMPT_RESCHED),
	['l'] = MEANS(IRQ_FLAG_LAZY_RESCHED),
	['b'] = MEANS(IRQ_FLAG_LAZY_RESCHED | IRQ_FLAG_NEED_RESCHED),
	['L'] = MEANS(IRQ_FLAG_LAZY_RESCHED | IRQ_FLAG_PREEMPT_RESCHED),
	['B'] = MEANS(IRQ_FLAG_LAZY_RESCHED | IRQ_FLAG_NEED_RESCHED | IRQ_FLAG_PREEMPT_RESCHED),
};
static const uint16_t context_letters[256] = {
	['.'] = MEANS(0),
	['s'] = MEANS(IRQ_FLAG_SOFTIRQ),
	['h'] = MEANS(IRQ_FLAG_HARDIRQ),
	['H'] = MEANS(IRQ_FLAG_HARDIRQ | IRQ_FLAG_SOFTIRQ),
	['z'] = MEANS(IRQ_FLAG_NMI),
	['Z'] = MEANS(IRQ_FLAG_NMI | IRQ_FLAG_HARDIRQ),
};

static unsigned depth_of(char c)
{
	return digit_value(c) < 16 ? digit_value(c) : 0;
}

static bool read_flags(struct span letters, struct line *line)
{
	if (letters.size < FEWEST_FLAGS || letters.size > MOST_FLAGS)
		return false;
	/* Real-time kernels have two more columns, for lazy preemption. */
	const uint8_t *at = (const uint8_t *)letters.data;
	size_t context = letters.size > FEWEST_FLAGS + 1 ? 3 : 2;
	unsigned irq = irq_letters[at[0]], resched = resched_letters[at[1]];
	unsigned migration = letters.size % 2 ? depth_of(letters.data[letters.size - 1]) : 0;

	if (!irq || !resched || !context_letters[at[context]])
		return false;
	line->irq_flags = (uint8_t)(irq | resched | context_letters[at[context]]);
	line->preempt_count = (uint8_t)(depth_of(letters.data[context + 1]) | migration << 4);
	return line->has_flags = true;
}

bool take_flags(struct span *text, struct line *line)
{
	struct span rest = *text;
	struct span letters = take_symbol(&rest);

	/* trace-cmd lets a long count touch its five flags. */
	if (letters.size > MOST_FLAGS)
		letters.size = FEWEST_FLAGS + 1;
	if (!read_flags(letters, line))
		return false;
	advance(text, letters.size);
	return true;
}

/* "(  123)", or dashes where the kernel does not know. */
static bool take_process(struct span *text, struct line *line)
{
	uint64_t pid;

	take_blanks(text);
	if (take_digits(text, &pid) && pid <= INT32_MAX)
		line->pid = (int32_t)pid;
	while (take_char(text, '-'))
		continue;
	line->has_process_column = true;
	return take_char(text, ')') && take_blanks(text);
}

/* With the colon after it. */
static bool take_time(struct span *text, struct line *line, bool latency_layout)
{
	size_t columns = take_blanks(text);
	uint64_t number;

	line->time_form = TIME_SECONDS;
	if (take_seconds(text, &line->time))
		return take_char(text, ':');
	columns += text->size;
	if (!span_take_u64(text, 10, &number) || number > INT64_MAX)
		return false;
	columns -= text->size;
	line->time = (int64_t)number;
	line->time_form = TIME_COUNT;
	if (latency_layout && span_skip(text, "us")) {
		/* Then comes a mark for the delay until the next line. */
		*text = span_from(*text, 1);
		line->time_form = TIME_RELATIVE;
		return !__builtin_mul_overflow(number, NS_PER_US, &line->time) &&
		       take_char(text, ':');
	}
	return (latency_layout || columns >= COUNT_COLUMNS) && take_char(text, ':');
}

/* From after the dash. Returns the width of the task's column in that layout, or 0. */
static size_t parse_after_task(struct line *line, struct span text)
{
	uint64_t tid, cpu, flags;

	line->pid = UNKNOWN_ID;
	line->irq_flags = line->preempt_count = 0;
	line->has_flags = line->has_process_column = false;
	if (!take_digits(&text, &tid) || tid > INT32_MAX || !take_blanks(&text))
		return 0;
	if (take_char(&text, '(') && !take_process(&text, line))
		return 0;
	bool latency_layout = !take_char(&text, '[');

	if (!take_digits(&text, &cpu) || cpu >= MAX_CPUS ||
	    (!latency_layout && !take_char(&text, ']')))
		return 0;
	struct span spaced = span_from(text, !latency_layout);

	if (span_skip(&text, "-0x") && span_take_u64(&text, 16, &flags))
		line->irq_flags = (uint8_t)flags;
	else if (take_flags(&spaced, line))
		text = spaced;
	else if (latency_layout)
		return 0;
	if (!take_time(&text, line, latency_layout))
		return 0;
	take_blanks(&text);
	line->tid = (int32_t)tid;
	line->cpu = (int32_t)cpu;
	line->body = text;
	return latency_layout ? LATENCY_TASK_COLUMNS : TASK_COLUMNS;
}

/* A name can hold a colon too, so a label is known by standing left of the task's column. */
static void split_label(struct line *line, struct span front, size_t columns)
{
	struct span label = span_first(front, front.size - MIN(columns, front.size));

	if (drop_suffix(&label, ": ")) {
		line->label = span_trim(label);
		advance(&front, front.size - columns);
	}
	take_blanks(&front);
	line->task = front;
}

/* A task's name can hold anything, so each dash is tried as its end. */
bool line_parse_columns(struct line *line, struct span text)
{
	const char *end = span_end(span_first(text, LONGEST_TASK_COLUMN));

	for (const char *at = text.data; (at = memchr(at, '-', (size_t)(end - at))); at++) {
		size_t columns = parse_after_task(line, span_between(at + 1, span_end(text)));

		if (columns) {
			split_label(line, span_between(text.data, at), columns);
			return true;
		}
	}
	return false;
}

/* "CPU:1 [LOST 12 EVENTS]", or trace-cmd's "label: CPU:1 [12 EVENTS DROPPED]". */
static bool parse_loss(struct line *line, struct span text)
{
	struct span rest = text;
	uint64_t cpu;

	if (!span_ends(text, "]") || !span_seek(&rest, "CPU:"))
		return false;
	struct span label = span_trim(span_between(text.data, rest.data - strlen("CPU:")));

	if ((label.size && !drop_suffix(&label, ":")) || !take_digits(&rest, &cpu) ||
	    cpu >= MAX_CPUS || !span_skip(&rest, " ["))
		return false;
	span_skip(&rest, "LOST ");
	take_digits(&rest, &line->lost);
	take_blanks(&rest);
	line->label = label;
	line->cpu = (int32_t)cpu;
	line->kind = span_starts(rest, "SUBBUFFER START") ? LINE_DECORATION : LINE_LOSS;
	return line->kind == LINE_DECORATION || span_starts(rest, "EVENTS");
}

static enum line_kind kind_of_other(struct span text)
{
	text = span_trim(text);
	if (!text.size)
		return LINE_BLANK;
	if (span_starts(text, "##### CPU") || span_starts(text, "--------------------"))
		return LINE_DECORATION;
	if (text.data[0] == '#' || span_starts(text, "version = ") || span_starts(text, "cpus=") ||
	    span_contains(text, ": cpus=") || span_ends(text, " is empty"))
		return LINE_COMMENT;
	return LINE_UNREADABLE;
}

static ALWAYS_INLINE void reset(struct line *line)
{
	line->time_form = TIME_ABSENT;
	line->label = line->task = line->body = SPAN("");
	line->tid = line->pid = line->cpu = UNKNOWN_ID;
	line->irq_flags = line->preempt_count = 0;
	line->has_flags = line->has_process_column = line->in_comment = line->is_bare = false;
	line->prefix = NULL;
}

static bool parse_event(struct line *line, struct span text)
{
	bool found = line_parse_columns(line, text);

	if (found)
		body_parse(line);
	else
		reset(line);
	return found;
}

void line_parse(struct line *line, struct span text, bool in_graph)
{
	reset(line);
	if (!in_graph && likely(parse_event(line, text)))
		return;
	if (graph_line_parse(line, text, in_graph))
		return;
	reset(line);
	if (in_graph && parse_event(line, text))
		return;
	if (!parse_loss(line, text))
		line->kind = kind_of_other(text);
}
