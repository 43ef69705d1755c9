/* Reads the values of a row. */
#pragma once

#include "formats/perf/perf.h"
#include "output/rows/layout.h"

/* Each thread has its own. Zeroed, it needs row_reader_start() before a batch. */
struct row_reader {
	struct print_context print; /* holds the event and its annotation */
	struct namer *namer;
	struct text made; /* the last string that had to be put together */
	struct stack_frame frames[MAX_FRAMES];
	struct memo memo;
};

/* Where a value lies. Columns at the top have none, and take a zeroed one. */
struct place {
	const char *record, *at;
};

struct datum {
	uint64_t number;    /* an integer, the bits of a real, or the size of a string or a list */
	struct place place; /* of a string's bytes, or for the children */
	size_t stride;      /* of a list's elements */
};

void row_reader_start(struct row_reader *reader, const struct row_layouts *layouts);
/* Frees what a batch needed. Passes on `error`, which may be NULL. */
struct tl_error *row_reader_stop(struct row_reader *reader, struct tl_error *error);

static inline void row_reader_move(struct row_reader *reader, const struct batch *batch,
				   size_t index)
{
	reader->print.input.event = &batch->events[index];
	reader->print.note = &batch->notes[index];
}

static inline struct span datum_string(const struct datum *datum)
{
	return (struct span){ datum->place.at, (size_t)datum->number };
}

static inline struct place datum_element(const struct datum *list, size_t index)
{
	return (struct place){ list->place.record, list->place.at + index * list->stride };
}

static inline bool datum_set_string(struct datum *datum, struct span string)
{
	datum->place.at = string.data;
	datum->number = string.size;
	return true;
}

static inline bool datum_set_id(struct datum *datum, int32_t id)
{
	datum->number = (uint64_t)(int64_t)id;
	return id != UNKNOWN_ID;
}

/* A quick test that rules out most of ftrace's events. */
static inline bool row_may_have_frames(const struct event *event)
{
	const struct event_class *class = event->class;

	return !class->is_tracepoint || event->flags & EVENT_HAS_STACKS ||
	       class->role == ROLE_STACK || class->trace->format == &perf_format;
}

bool row_read_slowly(struct row_reader *reader, const struct row_column *column, struct place place,
		     struct datum *datum);
/* Says that the row's text had to be changed to be UTF-8. */
void row_notice_bad_text(const struct row_reader *reader);

/* False if the row has no value there. A string lasts until the next one is read. */
static ALWAYS_INLINE bool row_read(struct row_reader *reader, const struct row_column *column,
				   struct place place, struct datum *datum)
{
	const struct event *event = reader->print.input.event;

	switch (column->source) {
	case FROM_FIELD_NUMBER:
		datum->number = field_integer(column->field, event);
		return field_is_present(column->field, event);
	case FROM_FIELD_STRING:
		datum_set_string(datum, field_string(column->field, event));
		return field_is_present(column->field, event);
	case FROM_TIME:
		datum->number = (uint64_t)event->time;
		return true;
	case FROM_CPU:
		return datum_set_id(datum, event->cpu);
	case FROM_PID:
		return datum_set_id(datum, event->pid);
	case FROM_TID:
		return datum_set_id(datum, event->tid);
	case FROM_COMM:
		return reader->print.note->name &&
		       datum_set_string(datum, span_of(reader->print.note->name));
	case FROM_CHILDREN:
		datum->place = place;
		return true;
	default:
		return row_read_slowly(reader, column, place, datum);
	}
}
