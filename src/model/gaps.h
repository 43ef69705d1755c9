/* Finds the gaps of a stream of one CPU by reading it. */
#pragma once

#include "model/format.h"

/* What the tracer's statistics say of the stream. */
struct gap_signs {
	bool was_overwritten; /* so it lacks its start, unless it marks a loss */
	bool was_full;        /* and refused events, which can only be between pages */
	bool lacks_end;
};

/* For a format whose reader sets `ends_in_gap`. */
struct tl_error *gaps_by_reading(const struct stream *stream, struct gap_signs signs,
				 gap_vector *gaps);

static inline struct tl_error *gaps_add(gap_vector *gaps, int cpu, int64_t first, int64_t last)
{
	return vector_push(gaps, ((struct gap){ cpu, { MIN(first, last), MAX(first, last) } })) ?
		       NULL :
		       error_no_memory();
}
