/* Spans between any two events whose fields agree. */
#pragma once

#include "analysis/intervals.h"

#define MAX_PAIR_KEYS 4

/* Each names a field, or else one of "tid", "pid", "cpu" and "comm". */
struct key_names {
	struct span start, stop;
};

struct pair_rule {
	struct span start, stop; /* events, as --event takes one */
	struct key_names keys[MAX_PAIR_KEYS];
	size_t key_count;
	struct span by;     /* a field of the start, whose value names the span; or empty */
	bool owned_by_stop; /* the span is of the task that stops it */
};

enum {
	PAIR_KEY = INTERVAL_OWN,
	PAIR_COLUMNS
};

/* Its settings are a struct pair_rule. */
extern const struct interval_source pair_source;

/* trace-cmd's -H: START,FIELD[,TASK_FIELD]/STOP,FIELD[,FLAGS] */
struct tl_error *pair_rule_of_hook(struct span hook, struct pair_rule *rule);
