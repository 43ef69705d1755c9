/* What is behind a tl_trace. */
#pragma once

#include <tracelathe/tracelathe.h>

#include "base/intern.h"
#include "engine/reading.h"

struct warning {
	enum tl_warning_kind kind;
	const char *text;
};

/* What all handles of one tl_open() share. */
struct opened {
	atomic_size_t references;
	struct reading reading;
	VECTOR(const struct event_class *) classes; /* by number */

	pthread_mutex_t lock; /* guards what follows */
	struct intern_table warning_texts;
	VECTOR(struct warning) warnings;
	size_t warnings_given;
};

struct tl_trace {
	atomic_size_t references;
	struct opened *opened;
	string_vector options; /* that every call starts from */
	struct arena arena;
	atomic_bool is_cancelled;
	bool (*poll)(void *context);
	void *poll_context;
};

static inline void reference_add(atomic_size_t *references)
{
	atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

/* True if it was the last. */
static inline bool reference_drop(atomic_size_t *references)
{
	return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

/* With another message. */
NEW_ERROR struct tl_error *error_copy(const struct tl_error *error, struct span message);
/* Repeats are dropped. */
void opened_warn(struct opened *opened, enum tl_warning_kind kind, struct span text);
/* Every error passes here on its way out. If it is NULL, a trace's own failure takes its place. */
struct tl_error *opened_conclude(struct opened *opened, struct tl_error *error);
