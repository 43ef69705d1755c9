/* What is in a trace. */
#pragma once

#include "engine/pipeline.h"

struct stream_census {
	uint64_t events;
	struct time_span span;
	uint64_t repeats; /* of the events, those that another trace has too */
	bool is_moved;    /* to an earlier stream of the same instance and CPU */
};

struct info {
	const struct selection *selection;
	uint64_t *class_counts;        /* by class number */
	struct stream_census *streams; /* by stream index */
	struct stream_census total;
	struct loss_totals losses;
};

/* Counts the selected events. Call info_free() whatever this returns. */
struct tl_error *info_gather(struct info *info, const struct selection *selection,
			     struct resources resources);
void info_free(struct info *info);
/* The sum over an instance's streams. */
struct stream_census info_census(const struct info *info, const struct instance *instance);

struct named_count {
	const struct event_class *class;
	uint64_t count;
};

typedef VECTOR(struct named_count) count_vector;

static inline void count_vector_free(count_vector *counts)
{
	vector_free(counts);
}

/* The commonest first. Events of the same name in several traces count together. */
struct tl_error *info_rank_events(const struct info *info, count_vector *counts);

struct tl_error *info_print_text(const struct info *info, struct text *out);
struct tl_error *info_print_json(const struct info *info, struct text *out);
