#include "engine/address_spaces.h"

#define TRAMPOLINE_SIZE (4 * KIB)
#define BPF_PACKING 64

/* Each thread has one, but only a leader's has a space. */
struct process {
	const struct address_space *space;
	bool has_exited;
};

void address_spaces_free(struct address_spaces *spaces)
{
	map_free(&spaces->processes);
	arena_free(&spaces->arena);
}

bool address_spaces_learn_from(const struct event_class *class)
{
	return class->role == ROLE_MAP ||
	       (class->parts[PART_PID] && (class->role == ROLE_FORK || class->role == ROLE_EXIT));
}

/* NULL if there is no memory. */
static struct process *process_for(struct address_spaces *spaces, int32_t pid)
{
	struct process *process = map_get(&spaces->processes, (uint32_t)pid);

	if (!process && (process = arena_new(&spaces->arena, struct process)) &&
	    !map_put(&spaces->processes, (uint32_t)pid, process))
		return NULL;
	return process;
}

/* The kernel says that a BPF trampoline takes a page, although it packs programs behind it. */
static void stop_at_next_symbol(const struct address_space *space, struct mapping *mapping)
{
	if (mapping->binary->kind != BINARY_SYMBOL ||
	    mapping->end - mapping->start != TRAMPOLINE_SIZE)
		return;
	for (uint64_t offset = 0; offset < mapping->end - mapping->start; offset += BPF_PACKING) {
		const struct mapping *next = address_space_find(space, mapping->start + offset);

		if (next && next->start > mapping->start)
			mapping->end = next->start;
	}
}

/* An exec unmaps nothing here: samples from inside it still have the old program's frames. */
static struct tl_error *learn_mapping(struct address_spaces *spaces, const struct event *event)
{
	struct process *process = process_for(spaces, event->pid);
	struct mapping mapping;
	bool in_kernel;

	if (!process)
		return error_no_memory();
	TRY(event->class->trace->format->describe_mapping(event, &mapping, &in_kernel));
	if (mapping.start >= mapping.end)
		return NULL;
	const struct address_space **space = in_kernel ? &spaces->kernel : &process->space;

	stop_at_next_symbol(*space, &mapping);
	process->has_exited &= event->tid != event->pid;
	return (*space = address_space_add(*space, mapping, &spaces->arena)) ? NULL :
									       error_no_memory();
}

struct tl_error *address_spaces_learn(struct address_spaces *spaces, const struct event *event)
{
	int32_t tid = (int32_t)event_part(event, PART_TID);

	if (event->class->role == ROLE_MAP)
		return learn_mapping(spaces, event);
	const struct process *parent =
		map_get(&spaces->processes, (uint32_t)event_part(event, PART_OTHER_PID));
	struct process *process = process_for(spaces, tid);

	if (!process)
		return error_no_memory();
	process->has_exited = event->class->role == ROLE_EXIT;
	if (event->class->role == ROLE_FORK && tid == (int32_t)event_part(event, PART_PID))
		process->space =
			parent && !event_part(event, PART_ALREADY_RUNNING) ? parent->space : NULL;
	return NULL;
}

const struct address_space *address_space_of(struct address_spaces *spaces,
					     const struct event *event)
{
	struct process *process = map_get(&spaces->processes, (uint32_t)event->pid);

	if (!process || !spaces->forgets)
		return process ? process->space : NULL;
	struct process *thread = event->tid == event->pid ?
					 process :
					 map_get(&spaces->processes, (uint32_t)event->tid);

	/* For perf, a thread that is seen after its exit joins its process again, if that is left.
	 */
	if (thread)
		thread->has_exited &= process->has_exited;
	return thread && thread->has_exited ? NULL : process->space;
}
