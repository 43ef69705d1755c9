/*
 * An open trace. Threads share it; after opening, only work done on demand changes it, under its
 * lock. A format embeds these structures in its own.
 */
#pragma once

#include "base/arena.h"
#include "base/input.h"
#include "base/map.h"
#include "model/class.h"
#include "model/clock.h"
#include "model/findings.h"

/* Limits on what a file may claim. They sit well above real traces. */
#define MAX_CPUS 16384
#define MAX_INSTANCES 4096

/* Streams that were recorded together, on one clock: an ftrace buffer. */
struct instance {
	struct trace *trace;
	uint32_t index;   /* in trace->instances */
	const char *name; /* "" for the top one */
	struct clock clock;
	bool has_other_clock; /* than the one that it is labelled with */
	int64_t shift;        /* is added to the times that its readers give */
	bool is_text;         /* holds a latency tracer's finished text instead of streams */
	/* When recording began and ended, where the trace says so. Without the shift. */
	bool has_extent;
	int64_t begin, end;
	/* The tracer's own statistics, where it saved them. */
	bool has_statistics;
	uint64_t events_kept, events_lost;
};

/* Events in time order that can be read on their own: one CPU of one instance. */
struct stream {
	const struct instance *instance;
	uint32_t index; /* among the streams of all traces that are read together */
	int cpu;
	/*
	 * Where a file mixes all CPUs, the reader of a stream without a CPU carries their events,
	 * each with its own CPU's stream. Reading that one gives nothing, so it states its span.
	 */
	bool is_carried;
	int64_t first_time, last_time;
};

struct trace {
	const struct trace_format *format;
	struct input input;
	struct findings findings;
	pthread_mutex_t lock;
	struct arena arena;

	const char *layout;   /* the format's variant, for people */
	const char *machine;  /* as uname -snrm; or NULL */
	const char *recorder; /* the version of the program that wrote it; or NULL */
	/* Of a trace that is itself a text. `heading` is NULL if the lines no longer show its
	 * times. */
	const char *tool_style, *heading;
	unsigned cpu_count;
	bool has_side_records; /* they name its tasks and addresses, and a seek never skips them */
	bool knows_processes;  /* else every event's pid is UNKNOWN_ID */
	/* Some events get their thread from the switches, or their process from its fork. */
	bool infers_threads, infers_processes;
	bool events_name_tasks; /* some have a PART_OWN_NAME */

	VECTOR(struct event_class *) classes;
	VECTOR(struct instance *) instances;
	VECTOR(struct stream *) streams;
	struct map saved_names;       /* thread id to the last name that the tracer saw */
	struct tracing_data *tracing; /* what the kernel's tracer defined; or NULL */
	/* Known before any event with an address in it or its modules; or NULL. */
	const struct binary *_Atomic kernel;

	/* Virtual machines. Ids are 0 where the trace has none. */
	uint64_t id, host_id;
	VECTOR(struct virtual_cpu) virtual_cpus;

	/* Set when traces are put together. */
	uint32_t index;
	int argument;             /* which of the paths that the user named led to it */
	uint32_t first_class;     /* the number of its first class */
	struct time_options time; /* that it was opened with */
};

typedef VECTOR(struct trace *) trace_vector;

/* A thread of the host that runs a guest's CPU. */
struct virtual_cpu {
	int32_t tid;
	uint32_t number; /* in the guest */
	uint64_t guest_id;
	const struct trace *guest; /* NULL unless the guest's trace is open too */
};

/* For formats: sets up an embedded trace, which takes over `input`. */
void trace_init(struct trace *trace, const struct trace_format *format, struct input input);
struct tl_error *trace_add_class(struct trace *trace, struct event_class *class);
struct tl_error *trace_add_instance(struct trace *trace, struct instance *instance);
void trace_close(struct trace *trace);
/* Adds to all its times. Only before they are read on several threads. */
void trace_move(struct trace *trace, int64_t shift);

/* The name of the file, without its folders. */
const char *trace_short_name(const struct trace *trace);
/* The trace of the guest that the thread runs, or NULL. */
const struct trace *trace_guest_of(const struct trace *trace, int32_t tid);
