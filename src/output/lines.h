/* What the styles with one line for each of the kernel's events have in common. */
#pragma once

#include "output/style.h"
#include "tracepoint/print/printer.h"

/* A style embeds it in its own job. */
struct line_job {
	struct job job;
	struct report *report;
	struct print_options print;
	struct printer *printers; /* by trace index */
	size_t printer_count;
	bool *without_plugins; /* by class_number() */
	int64_t origin;        /* is subtracted from every time */
};

/* The digits in front of the decimal point change rarely, and are kept. */
struct second_cache {
	uint64_t start, length; /* of the second, in the unit that is shown */
	char text[DIGITS_ROOM];
	size_t size;
};

struct line_worker {
	struct memo memo;
	struct second_cache second;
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

/* From the event's name on. */
static inline void line_print_event(const struct line_job *lines, struct print_context *context)
{
	printer_print(&lines->printers[context->input.event->class->trace->index], context);
}

/* The key under which a style remembers what precedes the time in a line. */
static inline struct memo_key line_head_key(const struct event *event, const char *name)
{
	uint64_t flags =
		event_part(event, PART_IRQ_FLAGS) << 8 ^ event_part(event, PART_PREEMPT_COUNT);
	uint64_t value = (uint64_t)(uint32_t)event->tid << 32 |
			 (uint64_t)(uint16_t)event->cpu << 16 | (flags & 0xffff);

	return (struct memo_key){ name ? (const void *)name : event->stream, value,
				  event->stream->index };
}

static inline const char *shown_name(const char *name)
{
	return name ? name : "<...>";
}

/* A time in the unit that is shown: nanoseconds, or microseconds, rounded. */
static inline int64_t shown_time(int64_t time, bool nanoseconds)
{
	uint64_t magnitude = time < 0 ? -(uint64_t)time : (uint64_t)time;
	int64_t micros = (int64_t)((magnitude + NS_PER_US / 2) / NS_PER_US);

	return nanoseconds ? time : time < 0 ? -micros : micros;
}

uint64_t second_cache_fill(struct second_cache *cache, int64_t shown, uint64_t per_second);

/* "%5d.%06d", or with nine decimals. */
static ALWAYS_INLINE char *put_seconds(char *at, struct second_cache *cache, int64_t time,
				       bool nanoseconds)
{
	int64_t shown = shown_time(time, nanoseconds);
	uint64_t fraction = (uint64_t)shown - cache->start;

	if (unlikely(fraction >= cache->length))
		fraction = second_cache_fill(cache, shown, nanoseconds ? NS_PER_SECOND : NS_PER_MS);
	memcpy(at, cache->text, sizeof(cache->text));
	at += cache->size;
	if (!nanoseconds)
		return put_digits(at, (uint32_t)fraction, 6);
	*at = (char)('0' + fraction / 100000000);
	return put_digits(at + 1, (uint32_t)(fraction % 100000000), 8);
}

/* "%12d" */
char *put_count(char *at, int64_t count);
/* The preemption and the migration depth: a digit or a dot for each. */
void print_depths(struct text *out, const struct event *event);
