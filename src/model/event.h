/* Events, and the batches in which they travel from a reader to an output. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "model/clock.h"

/* A thread, process or CPU that the trace does not name. */
#define UNKNOWN_ID (-1)
/* The kernel keeps this much of a task's name. */
#define COMM_LENGTH 15

enum event_flag {
	/* Set by readers. */
	EVENT_AFTER_GAP = 1 << 0,   /* events before it in its stream were skipped as unwanted */
	EVENT_STARTS_PAGE = 1 << 1, /* first in its unit of storage */
	/* Set by the selection and by annotate. */
	EVENT_UNSELECTED = 1 << 2,  /* travels only to feed state */
	EVENT_LEAF = 1 << 3,        /* a function entry that has swallowed its exit */
	EVENT_FOLDED = 1 << 4,      /* that exit */
	EVENT_UNPAIRED = 1 << 5,    /* a function exit whose entry was not seen */
	EVENT_REPEAT = 1 << 6,      /* another tracer recorded it too, and came first */
	EVENT_HAS_STACKS = 1 << 15, /* its annotation has `stacks` */
};

struct event {
	int64_t time; /* on the clock of its stream's instance */
	const struct event_class *class;
	const struct stream *stream;
	const char *payload; /* owned by the chunk */
	const void *detail;  /* the format's own, for its fields; also owned by the chunk */
	uint32_t size;
	int32_t tid, pid;
	int16_t cpu;
	uint16_t flags;
};

static inline struct span event_payload(const struct event *event)
{
	return (struct span){ event->payload, event->size };
}

/* The events of ROLE_STACK that belong to another one: the kernel's, the user's, or both. */
struct attached_stacks {
	size_t count;
	struct event events[2]; /* without their `detail` */
	const void *owner_payload, *owner_detail;
};

/* What depends on earlier events. Only `name` is always set. */
struct annotation {
	const char *name;          /* the task's; NULL if unknown */
	uint64_t duration, result; /* EVENT_LEAF: from the exit */
	bool has_result;
	const struct address_space *user_space, *kernel_space; /* where they are followed */
	const struct attached_stacks *stacks; /* EVENT_HAS_STACKS; see engine/stacks.h */
	const char *previous_name; /* call depths: the task before this one in the stream */
	int32_t previous_tid;
	int32_t depth; /* call depths: of a function call, or of the call that an event is inside */
};

/* Consecutive events of one stream, with the bytes that they point into. */
struct chunk {
	VECTOR(struct event) events;
	byte_vector bytes;
	VECTOR(struct attached_stacks) stacks;
	struct arena copies; /* of stacks that lay in the next chunk */
};

/* Selected events of all streams in time order, with an annotation for each. */
struct batch {
	struct event *events;
	struct annotation *notes;
	size_t count;
	uint64_t first_row;    /* how many events the run has selected before these */
	struct time_span span; /* of their times; only in a run that leaves checkpoints */
	bool has_losses;       /* perhaps also where none is selected */
	bool has_previous;
	int64_t previous_time; /* of the last event in earlier batches */
	uint64_t previous_cycles;
};

/* Readers leave this much after the last payload, so that short copies need not be exact. */
#define CHUNK_SLACK 64
