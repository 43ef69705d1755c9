/* What the styles with one line for each of the kernel's events have in common. */
#pragma once

#include "output/style.h"
#include "tracepoint/print/printer.h"

#define SECONDS_ROOM 16
#define HEAD_ROOM 64
#define HEAD_CACHES 256

struct flag_text {
	char text[7];
	uint8_t size;
};

/* A style embeds it in its own job. */
struct line_job {
	struct job job;
	/* The style's. The first appends the task and the CPU; the tables are by flags and by
	 * depths. */
	void (*print_head)(const struct line_job *lines, const struct event *event,
			   const char *name, struct text *out);
	struct flag_text irq_flags[256], depths[256];
	struct report *report;
	struct print_options print;
	struct printer *printers; /* by trace index */
	size_t printer_count;
	bool *without_plugins; /* by class number */
	int64_t origin;        /* is subtracted from every time */
};

/* The digits in front of the decimal point change rarely, and are kept. */
struct second_cache {
	bool truncates;         /* to microseconds, instead of rounding */
	uint64_t start, length; /* of the times that round into the second */
	char text[SECONDS_ROOM];
	size_t size;
};

/* What precedes the time in a line, for the last event of a stream. */
struct line_head {
	const struct stream *stream;
	const char *name;
	int32_t tid;
	int16_t cpu;
	uint8_t size;
	char text[HEAD_ROOM];
};

struct line_worker {
	struct memo memo;
	struct second_cache second;
	struct line_head heads[HEAD_CACHES];
};

/* Call line_job_free() whatever this returns. */
struct tl_error *line_job_init(struct line_job *lines, struct report *report, enum dialect dialect);
void line_job_free(struct line_job *lines);
/* Writes `heading`, any latency tracer's text, and the events. */
struct tl_error *line_job_run(struct line_job *lines, struct text *heading);

static inline struct print_context line_context(const struct line_job *lines,
						struct line_worker *worker, struct text *out)
{
	return (struct print_context){ .out = out,
				       .memo = &worker->memo,
				       .options = &lines->print };
}

void line_print_other_event(struct print_context *context);

/* From the event's name on. */
static inline void line_print_event(const struct line_job *lines, struct print_context *context)
{
	const struct event_class *class = context->input.event->class;

	if (likely(class->is_tracepoint))
		printer_print(&lines->printers[class->trace->index], context);
	else
		line_print_other_event(context);
}

/* A stream has one CPU, or else an event may have any. */
static inline size_t line_head_index(const struct event *event)
{
	return (2 * event->stream->index + (unsigned)event->cpu) % HEAD_CACHES;
}

void line_head_fill(const struct line_job *lines, struct line_worker *worker,
		    struct print_context *context);

static ALWAYS_INLINE char *put_flag_text(char *at, const struct flag_text *table, uint64_t value)
{
	const struct flag_text *entry = &table[(uint8_t)value];

	memcpy(at, entry, sizeof(*entry));
	return at + entry->size;
}

/* Starts a line: the task, the CPU and the flags. Leaves half of TEXT_ROOM after what it returns.
 */
static ALWAYS_INLINE char *line_start(const struct line_job *lines, struct line_worker *worker,
				      struct print_context *context)
{
	const struct event *event = context->input.event;
	const struct line_head *head = &worker->heads[line_head_index(event)];
	char *at;

	if (likely(head->stream == event->stream && head->tid == event->tid &&
		   head->name == context->note->name && head->cpu == event->cpu)) {
		at = text_room(context->out);
		memcpy(at, head->text, HEAD_ROOM);
		at += head->size;
	} else {
		line_head_fill(lines, worker, context);
		at = text_room(context->out);
	}
	at = put_flag_text(at, lines->irq_flags, event_part(event, PART_IRQ_FLAGS));
	return put_flag_text(at, lines->depths, event_part(event, PART_PREEMPT_COUNT));
}

static inline const char *shown_name(const char *name)
{
	return name ? name : "<...>";
}

/* Returns how far into the second the time is, with half a microsecond added for rounding. */
uint32_t second_cache_fill(struct second_cache *cache, int64_t time, bool nanoseconds);

/* "%5d.%06d", or with nine decimals. */
static ALWAYS_INLINE char *put_seconds(char *at, struct second_cache *cache, int64_t time,
				       bool nanoseconds)
{
	uint64_t offset = (uint64_t)time - cache->start;
	uint32_t fraction = likely(offset < cache->length) ?
				    (uint32_t)offset :
				    second_cache_fill(cache, time, nanoseconds);

	memcpy(at, cache->text, sizeof(cache->text));
	at += cache->size;
	if (!nanoseconds)
		return put_digits(at, fraction / NS_PER_US, 6);
	return put_nine_digits(at, fraction);
}

/* "%12d" */
char *put_count(char *at, int64_t count);
/* Fills in `depths`: a digit or a dot for preemption, and one for migration. */
void line_job_show_depths(struct line_job *lines);
