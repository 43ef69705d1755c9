/* Tells Perfetto the name and the process of each thread. */
#include <linux/sched.h>

#include "output/perfetto/writer.h"

enum {
	TREE_PROCESS = 1,
	TREE_THREAD = 2,
	PROCESS_PID = 1,
	PROCESS_PARENT = 2,
	PROCESS_COMMAND = 3,
	THREAD_TID = 1,
	THREAD_NAME = 2,
	THREAD_PID = 3,
};

struct perfetto_thread {
	int32_t tid, pid;
	/* What Perfetto has concluded from task_newtask, and must not be told otherwise; or 0. */
	int32_t cloned_in, forked_by;
	int64_t since;
	char name[COMM_LENGTH + 1];
};

static void write_thread(struct perfetto_writer *writer, const struct perfetto_thread *thread,
			 int32_t pid)
{
	struct text *out = &writer->out;
	size_t packet = begin_packet(writer, FTRACE_SEQUENCE);

	proto_number(out, PACKET_TIMESTAMP, (uint64_t)thread->since);
	size_t tree = proto_begin(out, PACKET_PROCESS_TREE);
	size_t mark = proto_begin(out, TREE_THREAD);

	proto_number(out, THREAD_TID, (uint64_t)thread->tid);
	if (*thread->name)
		proto_bytes(out, THREAD_NAME, span_of(thread->name));
	proto_number(out, THREAD_PID, (uint64_t)pid);
	proto_end(out, mark);
	if (thread->tid == pid && *thread->name) {
		mark = proto_begin(out, TREE_PROCESS);
		proto_number(out, PROCESS_PID, (uint64_t)pid);
		if (thread->forked_by > 0)
			proto_number(out, PROCESS_PARENT, (uint64_t)thread->forked_by);
		proto_bytes(out, PROCESS_COMMAND, span_of(thread->name));
		/* Perfetto ends the name at a space, unless an argument follows. */
		if (strchr(thread->name, ' '))
			proto_bytes(out, PROCESS_COMMAND, SPAN(""));
		proto_end(out, mark);
	}
	proto_end(out, tree);
	proto_end(out, packet);
}

/* NULL if there is no memory. */
static struct perfetto_thread *find_thread(struct perfetto_writer *writer, int32_t tid)
{
	struct perfetto_machine *machine = writer->machine;
	struct perfetto_thread *thread = map_get(&machine->thread_by_tid, (uint32_t)tid);

	if (thread || !(thread = arena_new(&writer->arena, struct perfetto_thread)))
		return thread;
	thread->tid = tid;
	return map_put(&machine->thread_by_tid, (uint32_t)tid, thread) &&
			       vector_push(&machine->threads, thread) ?
		       thread :
		       NULL;
}

int32_t perfetto_process_of(const struct perfetto_writer *writer, int32_t tid, int32_t pid)
{
	if (pid > 0)
		return pid;
	const struct perfetto_thread *thread =
		map_get(&writer->machine->thread_by_tid, (uint32_t)tid);

	return thread && thread->cloned_in > 0 ? thread->cloned_in : tid;
}

NO_INLINE struct tl_error *perfetto_learn_origin(struct perfetto_writer *writer,
						 const struct event *event)
{
	const struct field *flags = class_find_field(event->class, SPAN("clone_flags"));
	int32_t tid = (int32_t)event_part(event, PART_TID);
	int32_t maker = perfetto_process_of(writer, event->tid, event->pid);

	if (!flags || flags->kind != FIELD_INTEGER || tid <= 0)
		return NULL;
	struct perfetto_thread *thread = find_thread(writer, tid);
	bool is_thread = field_integer(flags, event) & CLONE_THREAD;

	if (!thread)
		return error_no_memory();
	*thread = (struct perfetto_thread){ tid, .cloned_in = is_thread ? maker : 0,
					    .forked_by = is_thread ? 0 : maker };
	return NULL;
}

NO_INLINE struct tl_error *perfetto_learn_thread(struct perfetto_writer *writer, int32_t tid,
						 int32_t pid, struct span name, int64_t time)
{
	if (tid <= 0)
		return NULL;
	struct perfetto_thread *thread = find_thread(writer, tid);

	if (!thread)
		return error_no_memory();
	name = span_first(name, COMM_LENGTH);
	if (thread->pid == pid && span_is(name, thread->name))
		return NULL;
	*thread = (struct perfetto_thread){ tid, pid, thread->cloned_in, thread->forked_by, time };
	memcpy(thread->name, name.data, name.size);
	if (pid > 0)
		write_thread(writer, thread, pid);
	return NULL;
}

void perfetto_finish_threads(struct perfetto_writer *writer)
{
	const struct perfetto_machine *machine = writer->machine;

	/* Without switches, the only way to name a thread is to give it a process. */
	vector_each(thread, &machine->threads) {
		if (!machine->has_seen_switch && (*thread)->pid <= 0 && *(*thread)->name)
			write_thread(writer, *thread,
				     perfetto_process_of(writer, (*thread)->tid, 0));
	}
}
