/*
 * An open text. It declares nothing, so opening surveys every line: for the events and the types of
 * their fields, the CPUs and tasks, and an index of blocks that can each be read alone.
 */
#pragma once

#include "base/intern.h"
#include "formats/ftrace_text/line.h"
#include "model/gaps.h"
#include "tracepoint/tracing_data.h"

/* Names, and what each stands for. Starts zeroed. */
struct name_table {
	struct intern_table names;
	struct map meanings; /* by the interned name */
};

/* Whole records, with the span of one instance's events among them. */
struct block {
	uint64_t offset;
	uint64_t line; /* the number of its first */
	size_t first_hint;
	uint32_t size, events;
	int64_t first, last;
};

/*
 * All CPUs share the lines of a text, so one reader delivers them all. Where blocks overlap in
 * time, they go to different lanes, and the merge puts them in order.
 */
struct text_stream {
	struct stream stream;
	VECTOR(struct block) blocks; /* none in the stream of a CPU */
	bool is_disordered;          /* there were too few lanes */
};

struct text_instance {
	struct instance instance;
	VECTOR(struct text_stream *) lanes, cpus; /* `cpus` by number, with gaps */
	int64_t first, last;                      /* in the block that is being surveyed */
	bool in_block, has_clock;
};

struct text_file {
	struct trace trace;
	struct tracing_data tracing;
	struct time_options time;
	struct name_table events, functions, instances;
	struct intern_table task_names;
	struct text_instance *top; /* NULL until a line has no label */
	const struct event_class *call_classes[LINE_LEAF];
	size_t most_fields;     /* of any class */
	size_t total_fields;    /* of all */
	VECTOR(uint64_t) hints; /* what blocks need to know of earlier ones */
	struct map first_tasks; /* by CPU, in a function graph: its int32_t thread id */
	gap_vector gaps;        /* around lines that cannot be read */
	bool is_graph;          /* by its heading */
	bool is_escaped;        /* as a JavaScript string */
	bool has_returns;       /* carriage returns */
	bool has_nuls;
};

/* An event's `detail`. */
struct text_record {
	struct span source; /* its lines, without the last newline */
	struct span bare;   /* the kernel's text after the columns, if that lacks the name */
	uint64_t *slots;    /* for the fields, which are decoded when the first is asked for */
	uint8_t irq_flags, preempt_count;
	bool is_decoded, has_flags;
	bool shares_line; /* with the event before it */
};

static inline struct text_file *text_file_of(const struct trace *trace)
{
	return container_of(trace, struct text_file, trace);
}

static inline void *name_table_find(const struct name_table *table, struct span name)
{
	return map_get(&table->meanings, (uintptr_t)intern_find(&table->names, name));
}

/* Returns the table's copy of the name, or NULL if there is no memory. */
static inline const char *name_table_add(struct name_table *table, struct span name,
					 const void *meaning)
{
	const char *copy = intern(&table->names, name);

	return copy && map_put(&table->meanings, (uintptr_t)copy, meaning) ? copy : NULL;
}

static inline void name_table_free(struct name_table *table)
{
	intern_free(&table->names);
	map_free(&table->meanings);
}
