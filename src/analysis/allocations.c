#include "analysis/allocations.h"

/* What the kernel returns for 0 bytes, to any number of callers. */
#define ZERO_SIZE_POINTER 16

struct label *allocation_site(struct call_tree *tree, const struct event *event,
			      const struct annotation *note)
{
	const struct field *text = event->class->parts[PART_LABEL];

	if (!text)
		return call_tree_function(tree, event, note, PART_CALLER);
	/* "name+0x1/0x20", from trace-cmd in parentheses. */
	struct span rest = field_string(text, event);

	span_skip(&rest, "(");
	return call_tree_label(tree, span_split(&rest, '+'), LABEL_KERNEL);
}

static void note_peak(struct site *site)
{
	site->peak.allocated = MAX(site->peak.allocated, site->held.allocated);
	site->peak.requested = MAX(site->peak.requested, site->held.requested);
}

static void recycle(struct allocations *allocations, struct block *block)
{
	block->next_spare = allocations->spare;
	allocations->spare = block;
}

static void release(struct allocations *allocations, struct block *block, int64_t time,
		    bool was_missed)
{
	struct site *site = block->site;

	if (selection_in_window(allocations->scan->selection, time)) {
		note_peak(site);
		site->missed_frees += was_missed;
		site->missed_bytes += was_missed ? block->size.allocated : 0;
	}
	site->held.allocated -= block->size.allocated;
	site->held.requested -= block->size.requested;
}

/* If events were lost before `time`, no block counts as held any more. */
static struct tl_error *advance(struct allocations *allocations, uint32_t machine, int64_t time)
{
	struct heap *heap = &allocations->heaps[machine];
	struct time_span since = { heap->time, time };

	heap->time = time;
	if (!heap->held.count || !scan_lost_between(allocations->scan, machine, ANY_CPU, since))
		return NULL;
	for (size_t i = 0; i < heap->held.capacity; i++) {
		struct block *block = (struct block *)heap->held.slots[i].value;

		if (!block)
			continue;
		if (!map_put(&heap->unvouched, heap->held.slots[i].key, block))
			return error_no_memory();
		release(allocations, block, since.first, false);
		block->site->unvouched_bytes += block->size.allocated;
	}
	map_free(&heap->held);
	return NULL;
}

static void forget(struct allocations *allocations, struct heap *heap, uint64_t address,
		   const struct event *event)
{
	struct block *block = map_remove(&heap->held, address);

	if (block)
		release(allocations, block, event->time, event->class->role == ROLE_ALLOCATE);
	else if (unlikely(heap->unvouched.count) && (block = map_remove(&heap->unvouched, address)))
		block->site->unvouched_bytes -= block->size.allocated;
	if (block)
		recycle(allocations, block);
}

static void keep_origin(struct allocations *allocations, struct block *block,
			const struct event *event, const struct annotation *note)
{
	if (note->name != allocations->task_name) {
		allocations->task_name = note->name;
		allocations->task = note->name ? call_tree_label(&allocations->tree,
								 span_of(note->name), LABEL_TASK) :
						 NULL;
	}
	block->task = allocations->task;
	block->tid = event->tid;
	block->stack = call_tree_stack(&allocations->tree, allocations->root, event, note);
}

static struct tl_error *allocate(struct allocations *allocations, struct map *held,
				 uint64_t address, const struct event *event,
				 const struct annotation *note)
{
	struct label *function = allocation_site(&allocations->tree, event, note);
	struct amount size = { event_part(event, PART_COUNT), event_part(event, PART_REQUESTED) };
	struct arena *arena = &allocations->tree.arena;
	struct site *site = function->own ?: (function->own = arena_new(arena, struct site));

	if (!site)
		return error_no_memory();
	site->function = function;
	if (selection_in_window(allocations->scan->selection, event->time)) {
		site->allocations++;
		site->total.allocated += size.allocated;
		site->total.requested += size.requested;
	}
	if (address == ZERO_SIZE_POINTER)
		return NULL;
	struct block *block = allocations->spare ?: arena_new(arena, struct block);

	if (!block || !map_put(held, address, block))
		return error_no_memory();
	allocations->spare = block->next_spare;
	*block = (struct block){ { site }, size, event->time };
	site->held.allocated += size.allocated;
	site->held.requested += size.requested;
	if (allocations->keeps_origins)
		keep_origin(allocations, block, event, note);
	return NULL;
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct allocations *allocations = state;
	uint32_t machine = scan_machine(allocations->scan, event);
	struct heap *heap = &allocations->heaps[machine];
	uint64_t address = event_part(event, PART_ADDRESS);
	bool allocates = event->class->role == ROLE_ALLOCATE;

	if (unlikely(!event->class->parts[PART_ADDRESS]))
		return error_failed("the events %s%s%s have no addresses that can be read",
				    CLASS_NAME_ARGS(event->class));
	if (unlikely(allocations->scan->has_losses))
		TRY(advance(allocations, machine, event->time));
	forget(allocations, heap, address, event);
	if (!allocates || !address || !scan_selects_at_any_time(allocations->scan, event, note))
		return NULL;
	return allocate(allocations, &heap->held, address, event, note);
}

struct tl_error *allocations_require(const struct scan *scan)
{
	return scan_require(
		scan, ROLE_BIT(ROLE_ALLOCATE), "allocations",
		"--preset memory, or -e 'kmalloc*' -e kfree -e 'kmem_cache_*' (and -T for stacks)");
}

struct tl_error *allocations_scan(struct allocations *allocations,
				  const struct symbol_options *symbols)
{
	struct scan *scan = allocations->scan;
	struct call_tree *tree = &allocations->tree;
	struct pass pass = { ROLE_BIT(ROLE_ALLOCATE) | ROLE_BIT(ROLE_FREE), .event = follow,
			     .state = allocations,
			     .annotate = { .names_addresses = true,
					   .attach_stacks = allocations->keeps_origins },
			     .needs_no_names = !allocations->keeps_origins };

	TRY(call_tree_init(tree, scan->selection->session, symbols));
	if (!(allocations->heaps =
		      arena_array(&tree->arena, struct heap, scan->machines.count + 1)))
		return error_no_memory();
	allocations->root = call_tree_root(tree, NULL);
	TRY(scan_run(scan, &pass));
	TRY(allocations_require(scan));
	for (uint32_t machine = 0; machine < scan->machines.count; machine++)
		TRY(advance(allocations, machine, scan_end(scan, machine)));
	vector_each(label, &tree->labels) {
		if ((*label)->own)
			note_peak((*label)->own);
	}
	return call_tree_error(tree);
}

void allocations_free(struct allocations *allocations)
{
	for (size_t i = 0; allocations->heaps && i < allocations->scan->machines.count; i++) {
		map_free(&allocations->heaps[i].held);
		map_free(&allocations->heaps[i].unvouched);
	}
	call_tree_free(&allocations->tree);
}
