/* What the files of this folder share. The numbers are field ids in Perfetto's protos. */
#pragma once

#include "engine/stacks.h"
#include "output/perfetto/protobuf.h"
#include "output/printk.h"

#define TRACE_PACKET 1
/* That of ftrace's events. The samples of each class have one of their own after it. */
#define FTRACE_SEQUENCE 1

enum packet_field {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_FTRACE_STATS = 34,
	PACKET_SYSTEM_INFO = 45,
	PACKET_DEFAULTS = 59,
	PACKET_PERF_SAMPLE = 66,
	PACKET_MACHINE = 98,
};

enum sequence_flag {
	SEQUENCE_STARTS = 1,
	SEQUENCE_CONTINUES = 2,
};

enum interned_field {
	INTERNED_FUNCTION_NAMES = 5,
	INTERNED_FRAMES = 6,
	INTERNED_CALLSTACKS = 7,
	INTERNED_MAPPING_PATHS = 17,
	INTERNED_MAPPINGS = 19,
	INTERNED_KERNEL_SYMBOLS = 26,
};

#define INTERNED_ID 1
#define INTERNED_STRING 2

struct event_plan;
struct perfetto_thread;

/* Perfetto keeps apart the CPUs, threads and sequences of each. */
struct perfetto_machine {
	uint32_t id;
	uint64_t preempted; /* the task state that Perfetto takes for it */
	bool has_seen_waking, has_seen_switch;
	struct map thread_by_tid;
	VECTOR(struct perfetto_thread *) threads;
};

struct perfetto_writer {
	struct text out;                  /* whole packets */
	struct perfetto_machine *machine; /* which the next ones are of */
	struct arena arena;
	struct namer *namer;
	struct printk_printer printk;
	struct memo memo;

	/* events.c */
	struct event_plan **plans; /* by class number */
	struct map symbols;        /* a key for trace and address, to its id */

	/* samples.c */
	struct map interned, counts;
	struct arena interned_arena;
	struct text fresh, entry; /* what the next packet interns, and one of those */
	uint64_t last_id;
};

/* Returns the mark for proto_end(). */
static inline size_t begin_packet(struct perfetto_writer *writer, uint32_t sequence)
{
	size_t mark = proto_begin(&writer->out, TRACE_PACKET);

	proto_number(&writer->out, PACKET_SEQUENCE_ID, sequence);
	if (writer->machine->id)
		proto_number(&writer->out, PACKET_MACHINE, writer->machine->id);
	return mark;
}

/* events.c: appends an FtraceEvent to the events of a bundle. */
struct tl_error *perfetto_write_event(struct perfetto_writer *writer, const struct event *event,
				      const struct annotation *note, struct text *bundle);
/* Says which fields of the class's events had no place. */
void perfetto_notice_omissions(const struct perfetto_writer *writer,
			       const struct event_class *class);

/* samples.c: appends a PerfSample, if the event is a sample or has a stack. */
struct tl_error *perfetto_write_sample(struct perfetto_writer *writer, const struct event *event,
				       const struct annotation *note, int32_t pid);

/* threads.c: writes a thread anew if its name or its process has changed. */
struct tl_error *perfetto_learn_thread(struct perfetto_writer *writer, int32_t tid, int32_t pid,
				       struct span name, int64_t time);
/* From an event of ROLE_FORK. */
struct tl_error *perfetto_learn_origin(struct perfetto_writer *writer, const struct event *event);
/* Where the trace does not say, a thread that was not seen to be cloned is its own. */
int32_t perfetto_process_of(const struct perfetto_writer *writer, int32_t tid, int32_t pid);
/* At the end of the present machine. */
void perfetto_finish_threads(struct perfetto_writer *writer);
