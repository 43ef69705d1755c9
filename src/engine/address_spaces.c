#include "engine/address_spaces.h"

#define TRAMPOLINE_SIZE (4 * KIB)
#define BPF_PACKING 64

/* With this bit, a key of `processes` is the ordinal of a mapping, and gives the space it made. */
#define BY_ORDINAL ((uint64_t)1 << 39)

/* Each thread has one, but only a leader's has a space. A change makes a new one. */
struct process {
	const struct address_space *space;
	bool has_exited;
};

void address_spaces_free(struct address_spaces *spaces)
{
	dated_map_free(&spaces->processes);
	arena_free(&spaces->arena);
}

bool address_spaces_learn_from(const struct event_class *class)
{
	return class->role == ROLE_MAP ||
	       (class->parts[PART_PID] && (class->role == ROLE_FORK || class->role == ROLE_EXIT));
}

static struct process process_of(const struct address_spaces *spaces, int32_t id)
{
	const struct process *process = dated_map_get(&spaces->processes, (uint32_t)id);

	return process ? *process : (struct process){ 0 };
}

static bool set_process(struct address_spaces *spaces, int32_t id, struct process process)
{
	struct process *kept = arena_new(&spaces->arena, struct process);

	if (kept)
		*kept = process;
	return kept && dated_map_put(&spaces->processes, (uint32_t)id, kept);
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

/*
 * A run that goes over the same events again takes the first run's spaces, as others know a space
 * by its address. NULL if there is no memory.
 */
static const struct address_space *add_mapping(struct address_spaces *spaces,
					       const struct address_space *space,
					       struct mapping mapping)
{
	const struct journal_link *link = &spaces->processes.link;
	uint64_t key = BY_ORDINAL | spaces->mapped++;
	const struct address_space *made =
		link->journal ? journal_get(link->journal, link->prefix | key, UINT32_MAX) : NULL;

	if (made)
		return made;
	stop_at_next_symbol(space, &mapping);
	made = address_space_add(space, mapping, &spaces->arena);
	return !made || !link->writes || dated_map_put(&spaces->processes, key, made) ? made : NULL;
}

/* An exec unmaps nothing here: samples from inside it still have the old program's frames. */
static struct tl_error *learn_mapping(struct address_spaces *spaces, const struct event *event)
{
	struct process process = process_of(spaces, event->pid);
	struct mapping mapping;
	bool in_kernel;

	TRY(event->class->trace->format->describe_mapping(event, process.space, &mapping,
							  &in_kernel));
	if (mapping.start >= mapping.end)
		return NULL;
	const struct address_space **space = in_kernel ? &spaces->kernel : &process.space;

	process.has_exited &= event->tid != event->pid;
	*space = add_mapping(spaces, *space, mapping);
	return *space && set_process(spaces, event->pid, process) ? NULL : error_no_memory();
}

struct tl_error *address_spaces_learn(struct address_spaces *spaces, const struct event *event)
{
	int32_t tid = (int32_t)event_part(event, PART_TID);

	if (event->class->role == ROLE_MAP)
		return learn_mapping(spaces, event);
	struct process parent = process_of(spaces, (int32_t)event_part(event, PART_OTHER_PID));
	struct process process = process_of(spaces, tid);

	process.has_exited = event->class->role == ROLE_EXIT;
	if (event->class->role == ROLE_FORK && tid == (int32_t)event_part(event, PART_PID))
		process.space = event_part(event, PART_ALREADY_RUNNING) ? NULL : parent.space;
	return set_process(spaces, tid, process) ? NULL : error_no_memory();
}

const struct address_space *address_space_of(struct address_spaces *spaces,
					     const struct event *event)
{
	struct process process = process_of(spaces, event->pid);

	if (!process.space || !spaces->forgets)
		return process.space;
	struct process thread = event->tid == event->pid ? process : process_of(spaces, event->tid);

	/* For perf, a thread that is seen after its exit joins its process again, if that is left.
	 */
	if (thread.has_exited && !process.has_exited) {
		thread.has_exited = false;
		if (!set_process(spaces, event->tid, thread))
			findings_fail(&event->class->trace->findings, error_no_memory());
	}
	return thread.has_exited ? NULL : process.space;
}
