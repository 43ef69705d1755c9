/*
 * Spans that follow one another in time, at a few bytes each. They are packed in blocks, under a
 * tree of summaries, so reading any stretch costs about as much as it has pixels.
 */
#pragma once

#include "base/bytes.h"
#include "base/times.h"
#include "index/lanes/shelf.h"
#include "model/clock.h"

#define SERIES_BLOCK 64

/* What an item's value means, and so how items are summed up. */
enum series_kind {
	SERIES_LABELS,
	SERIES_STATES, /* see state_value() */
	SERIES_COUNTS, /* of the events from `begin` to `end`, both included */
	SERIES_LEVELS, /* see value_of_level() */
};

struct item {
	int64_t begin, end;
	uint64_t value;
};

struct summary {
	int64_t begin, end;
	union {
		struct {
			uint64_t sum;     /* of the counts, or of the time that is not background */
			uint64_t longest; /* 1 more than the longest such item lasts; or 0 */
			uint64_t value;   /* of that item */
		};
		struct {
			double least, most, last;
		};
	};
};

/* Starts zeroed, but for its kind. */
struct series {
	struct series_tree *tree;
	char *tail; /* the block that is being filled */
	struct summary tail_sum;
	uint16_t tail_size, tail_capacity;
	uint8_t tail_count;
	uint8_t kind;
};

/* Leaves out what lies before the end of the last item. False if there is no memory. */
bool series_add(struct series *series, struct shelf *shelf, int64_t begin, int64_t end,
		uint64_t value);
/* Leaves it empty, but its full blocks stay on their shelf. */
void series_clear(struct series *series);

static inline bool series_is_empty(const struct series *series)
{
	return !series->tree && !series->tail_count;
}

/* Set the first three, and zero the rest. */
struct series_reader {
	const struct series *series;
	struct time_span window;
	uint64_t grain; /* what lies inside the window and lasts no longer may come as a summary */

	bool has_started;
	size_t block;
	/* What series_read() found: a summary, or else items that touch the window. */
	const struct summary *summary;
	const struct item *items;
	size_t count;
};

/* Gives the next piece, in order. False after the last. `room` holds a block's items. */
bool series_read(struct series_reader *reader, struct item *room);
/* The item that holds the time, or else the nearest. False if there is none. */
bool series_nearest(const struct series *series, int64_t time, struct item *item);
/* Of all items that touch the window. False if there is none. */
bool series_sum(const struct series *series, struct time_span window, struct summary *sum);

#define STATE_BITS 3
#define STATE_MASK ((1u << STATE_BITS) - 1)
/* As in enum thread_state. */
#define STATE_SLEEPING 4

/* `cpu` may be -1. */
static inline uint64_t state_value(unsigned state, int cpu)
{
	return (uint64_t)(cpu + 1) << STATE_BITS | state;
}

static inline uint64_t item_distance(const struct item *item, int64_t time)
{
	if (time < item->begin)
		return time_between(time, item->begin);
	return time > item->end ? time_between(item->end, time) : 0;
}

/* Sleep is the background of a task's lane: anything else stands out from it. */
static inline bool is_background(enum series_kind kind, uint64_t value)
{
	return kind == SERIES_STATES && (value & STATE_MASK) == STATE_SLEEPING;
}

/* Whole numbers stay small. Others give up their last bit. */
uint64_t value_of_level(double level);

static inline double level_of_value(uint64_t value)
{
	if (value & 1)
		return real_of_bits(value - 1);
	return value & 2 ? -(double)(int64_t)(value >> 2) : (double)(int64_t)(value >> 2);
}
