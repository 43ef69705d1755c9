/* Stretches of time, in order and apart. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "model/clock.h"

typedef VECTOR(struct time_span) stretch_vector;

/* Joins what it overlaps. Quick if `added` is among the latest. */
struct tl_error *stretches_add(stretch_vector *stretches, struct time_span added);
/* The index of the first that ends after `time`. */
size_t stretches_first_after(const stretch_vector *stretches, int64_t time);
/* How much of `span` the stretches cover. */
uint64_t stretches_within(const stretch_vector *stretches, struct time_span span);
/* Whether they cover any of `span`. `stretches` may be NULL. */
bool stretches_meet(const stretch_vector *stretches, struct time_span span);
