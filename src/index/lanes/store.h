/* The lanes of the timeline and the labels of their spans. It has no lock of its own. */
#pragma once

#include "analysis/threads.h"
#include "index/lanes/series.h"

#define MOST_LANE_ROWS 1024
#define NO_LABEL THREAD_UNKNOWN

/* In the order in which they are shown. */
enum lane_kind {
	LANE_CPU,
	LANE_IRQ,
	LANE_EVENTS,
	LANE_CPU_SAMPLES,
	LANE_FREQUENCY,
	LANE_IDLE,
	LANE_IDLE_CALLS,
	LANE_CPU_MARKERS,
	LANE_TASK,
	LANE_VCPU,
	LANE_MARKERS,
	LANE_ASYNC,
	LANE_USER_CALLS,
	LANE_SYSCALLS,
	LANE_CALLS,
	LANE_SAMPLES,
	LANE_WAKES, /* never shown: each item lasts from a waking until the task runs */
	LANE_COUNTER,
	LANE_FIELD,
	LANE_KINDS,
};

struct lane_type {
	const char *name, *title;
	enum series_kind series;
	enum lane_kind top; /* its parent's kind, or its own */
};

extern const struct lane_type lane_types[LANE_KINDS];

struct lane {
	enum lane_kind kind;
	uint32_t machine;
	int64_t number;   /* of the CPU or thread, or a hash of the name */
	const char *name; /* of a task, counter or field; may be NULL */
	struct series *rows;
	uint16_t row_count;
	bool is_pending;           /* a field that has not been read to the end */
	uint32_t label;            /* a task's, under its latest name; or NO_LABEL */
	struct lane *child, *next; /* in the order of their kinds */
	union {
		uint64_t busy;            /* a task's time on CPUs */
		const struct lane *guest; /* the CPU that LANE_VCPU shows */
		struct item *held;        /* a counter's level since `begin`; or NULL */
	};
};

enum span_kind {
	SPAN_STATE,
	SPAN_TASK,
	SPAN_IRQ,
	SPAN_SOFTIRQ,
	SPAN_SYSCALL,
	SPAN_FUNCTION,
	SPAN_MARKER,
	SPAN_INSTANT,
};

struct span_label {
	const char *text;
	enum span_kind kind;
	int32_t tid; /* of SPAN_TASK */
	uint32_t index;
};

/* Nothing here fails: without memory it gives stand-ins, and store_error() says so. */
struct lane_store {
	const struct scan *scan;
	VECTOR(struct lane *) tops, cpus;
	VECTOR(struct span_label *) labels; /* those of the states come first */
	struct map tops_by_key, labels_by_key;
	struct intern_table texts;
	struct shelf events, spans;
	struct arena arena;
	bool failed;
	struct lane spare;
};

void store_init(struct lane_store *store, const struct scan *scan);
void store_free(struct lane_store *store);
/* Empties all lanes but those of events. */
void store_forget_spans(struct lane_store *store);

static inline struct tl_error *store_error(const struct lane_store *store)
{
	return store->failed ? error_no_memory() : NULL;
}

/* NULL if there is no such lane. */
struct lane *store_find(const struct lane_store *store, enum lane_kind kind, uint32_t machine,
			int64_t number);
struct lane *lane_child(const struct lane *top, enum lane_kind kind);
/* Adds the lane and its parent if need be. */
struct lane *store_lane(struct lane_store *store, enum lane_kind kind, uint32_t machine,
			int64_t number);
/* Also gives the task this name, which may be NULL, if it has none. */
struct lane *store_task_lane(struct lane_store *store, enum lane_kind kind, uint32_t machine,
			     int32_t tid, const char *name);
/* The event's task's lane of one kind, or for the idle task or none its CPU's of the other. */
struct lane *store_lane_of(struct lane_store *store, enum lane_kind of_task, enum lane_kind of_cpu,
			   const struct event *event, const char *task_name);
/* The lane of a counter or field. */
struct lane *store_named_lane(struct lane_store *store, enum lane_kind kind, uint32_t machine,
			      struct span name);
int64_t lane_number_of_name(struct span name);

uint32_t store_label(struct lane_store *store, enum span_kind kind, struct span text, int32_t tid);
/* For a span whose end the traces do not have. */
uint32_t store_unfinished_label(struct lane_store *store, enum span_kind kind, const char *text);
/* `name` may be NULL. */
uint32_t store_task_label(struct lane_store *store, int32_t tid, const char *name);
void store_name_task(struct lane_store *store, struct lane *task, const char *name);

bool lane_add_rows(struct lane *lane, size_t count);

/* Rows beyond the limit are left out. */
static ALWAYS_INLINE void store_add(struct lane_store *store, struct lane *lane, size_t row,
				    struct item item)
{
	if (unlikely(row >= MOST_LANE_ROWS || store->failed))
		return;
	store->failed = (row >= lane->row_count && !lane_add_rows(lane, row + 1)) ||
			!series_add(&lane->rows[row],
				    lane->kind == LANE_EVENTS ? &store->events : &store->spans,
				    item.begin, item.end, item.value);
}

/* A counter has this level from now on, until events are lost. */
void store_set_level(struct lane_store *store, struct lane *lane, int64_t time, double level);
/* Its last level lasts to the end of its machine's events. */
void store_end_level(struct lane_store *store, struct lane *lane);

/* Where the lane's events may be lost. Returns how many lists of stretches there are. */
size_t lane_blind(const struct lane_store *store, const struct lane *lane,
		  const stretch_vector *blind[2]);

#define WAKER_CPU_SHIFT 2
#define WAKER_LABEL_SHIFT 18

/* The value of an item of LANE_WAKES. */
static inline uint64_t waker_value(uint32_t label, int16_t cpu, enum wake_context context)
{
	return (uint64_t)label << WAKER_LABEL_SHIFT | (uint64_t)(uint16_t)cpu << WAKER_CPU_SHIFT |
	       context;
}

static inline struct waker waker_of(const struct lane_store *store, const struct item *item)
{
	const struct span_label *task = store->labels.items[item->value >> WAKER_LABEL_SHIFT];

	return (struct waker){ item->begin, task->text, task->tid,
			       (int16_t)(item->value >> WAKER_CPU_SHIFT),
			       (enum wake_context)(item->value & ((1 << WAKER_CPU_SHIFT) - 1)) };
}
