/* Pairs starts with stops of the same key: never across a loss, or between machines or clocks. */
#pragma once

#include "analysis/intervals.h"

#define KEY_VALUES 4
#define KEPT_OPENINGS 256

struct pair_key {
	uint32_t kind;
	uint32_t machine; /* set by the pairing */
	uint64_t values[KEY_VALUES];
};

/* A start that waits for its stop. */
struct opening {
	struct pair_key key;
	const struct event_class *class;
	int64_t time;
	int32_t cpu, tid, pid;
	const char *comm;
	bool is_selected;
	bool is_optional; /* it need not have a stop */
	/* The caller's. */
	const char *name;
	uint64_t number;
	struct cell extra;

	bool is_open, is_kept;
	struct opening *next; /* with the same hash, or among the spare ones */
};

/* Set the first two, and zero the rest. */
struct pairing {
	struct scan *scan;
	struct interval_sink *sink;
	struct map open;
	/* Keys come back, as a thread's does, so the latest that were stopped stay in the map. */
	struct opening *kept[KEPT_OPENINGS];
	size_t next_kept;
	struct opening *spare;
	struct arena arena;
};

void pairing_free(struct pairing *pairing);

/* Takes the place of an earlier start with that key. NULL if there is no memory. */
struct opening *pairing_start(struct pairing *pairing, struct pair_key key,
			      const struct event *event, const struct annotation *note);
/* Lets a start that was just stopped wait again, under another key. NULL if there is no memory. */
struct opening *pairing_restart(struct pairing *pairing, struct opening stopped,
				struct pair_key key, const struct event *event);
/* Makes the start belong to the task of `event`. */
void pairing_assign(const struct pairing *pairing, struct opening *start, const struct event *event,
		    const struct annotation *note);

static ALWAYS_INLINE uint64_t pair_key_hash(const struct pair_key *key)
{
	const uint64_t *values = key->values;

	return ((uint64_t)key->machine << 8 ^ key->kind) * 0xff51afd7ed558ccd + values[0] +
	       values[1] * 0xc4ceb9fe1a85ec53 + values[2] * 0xbf58476d1ce4e5b9 +
	       values[3] * 0x94d049bb133111eb;
}

/* Open or not. Completes the key. */
static ALWAYS_INLINE struct opening *
pairing_look_up(const struct pairing *pairing, struct pair_key *key, const struct event *event)
{
	key->machine = scan_machine(pairing->scan, event);
	struct opening *list = map_get(&pairing->open, pair_key_hash(key));

	while (list &&
	       (list->key.kind != key->kind || list->key.machine != key->machine ||
		list->key.values[0] != key->values[0] || list->key.values[1] != key->values[1] ||
		list->key.values[2] != key->values[2] || list->key.values[3] != key->values[3]))
		list = list->next;
	return list;
}

/* NULL if no start with that key waits. `event` only tells the machine. */
static ALWAYS_INLINE struct opening *pairing_find(const struct pairing *pairing,
						  struct pair_key key, const struct event *event)
{
	struct opening *start = pairing_look_up(pairing, &key, event);

	return start && start->is_open ? start : NULL;
}

/*
 * Removes the start, and returns it unless events were lost since on `cpu`, which may be ANY_CPU.
 * It lasts until the next start.
 */
struct opening *pairing_stop(struct pairing *pairing, struct pair_key key,
			     const struct event *event, int cpu);
/* The same for a start that pairing_find() gave. */
struct opening *pairing_close(struct pairing *pairing, struct opening *start,
			      const struct event *stop, int cpu);
/* Counts a stop for which pairing_find() has no start. */
void pairing_miss(struct pairing *pairing, const struct event *event,
		  const struct annotation *note);
/* Both of those. */
struct opening *pairing_stop_or_miss(struct pairing *pairing, struct pair_key key,
				     const struct event *event, const struct annotation *note,
				     int cpu);

/*
 * Gives the span to the sink if it is selected: by its start, or by its stop where --event or
 * --filter names that. Fills in the cells of `row` before INTERVAL_OWN.
 */
struct tl_error *pairing_emit(struct pairing *pairing, const struct opening *start,
			      const struct event *stop, const struct annotation *note,
			      struct cell *row);
/* For the `end` of a pass whose state starts with its pairing. */
struct tl_error *pairing_end(void *pairing);
