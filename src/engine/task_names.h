/* What each thread of a trace is called, as its events go by. */
#pragma once

#include "base/dated_map.h"
#include "base/intern.h"
#include "model/trace.h"

enum naming {
	NAMING_SAVED,   /* the last name that the tracer saved, as the kernel prints it */
	NAMING_LEARNED, /* the same; else the first that a switch or wake-up shows, as trace-cmd
			   does */
	NAMING_CURRENT, /* the name at that moment; the saved one until an event shows it */
};

/* Set the first three, and zero the rest. */
struct task_names {
	const struct trace *trace;
	enum naming naming; /* counts for nothing where side records name the tasks */
	bool forgets;       /* a name, when its task exits */
	struct dated_map learned;
	struct intern_table strings;
	uint64_t changes; /* goes up whenever an answer may have changed */
};

void task_names_free(struct task_names *names);

/* Lasts as long as `names`. NULL if unknown. */
const char *task_name(const struct task_names *names, int32_t tid);

bool naming_learns_from(enum naming naming, const struct event_class *class);
/* What an event says about names up to its moment, and what about the time after it. */
struct tl_error *task_names_learn_before(struct task_names *names, const struct event *event);
struct tl_error *task_names_learn_after(struct task_names *names, const struct event *event);
