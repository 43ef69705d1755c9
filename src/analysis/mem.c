/* mem: the kernel's allocations by call site, and those that are still held. */
#include "analysis/allocations.h"
#include "analysis/analysis.h"
#include "base/times.h"

enum {
	SETTING_LEAKS
};

static struct cell waste_of(struct amount amount)
{
	return cell_integer((int64_t)(amount.allocated - amount.requested));
}

static void tabulate_sites(const struct allocations *allocations, struct result *result)
{
	static const struct column columns[] = {
		{ "function", COLUMN_TEXT, COLUMN_KEY },
		{ "waste", COLUMN_BYTES },
		{ "alloc", COLUMN_BYTES },
		{ "req", COLUMN_BYTES },
		{ "total_alloc", COLUMN_BYTES },
		{ "total_req", COLUMN_BYTES },
		{ "max_alloc", COLUMN_BYTES },
		{ "max_req", COLUMN_BYTES },
		{ "max_waste", COLUMN_BYTES },
		{ "count", COLUMN_COUNT },
		{ "missed_frees", COLUMN_COUNT },
		{ "missed_bytes", COLUMN_BYTES, COLUMN_DETAIL },
		{ "unvouched_bytes", COLUMN_BYTES, COLUMN_DETAIL },
	};
	struct table *table = result_table(result, "sites", "Allocations by call site", columns);

	vector_each(label, &allocations->tree.labels) {
		const struct site *site = (*label)->own;

		if (site && (site->allocations || site->peak.allocated || site->unvouched_bytes))
			table_add(table, cell_text((*label)->name), waste_of(site->held),
				  cell_unsigned(site->held.allocated),
				  cell_unsigned(site->held.requested),
				  cell_unsigned(site->total.allocated),
				  cell_unsigned(site->total.requested),
				  cell_unsigned(site->peak.allocated),
				  cell_unsigned(site->peak.requested), waste_of(site->peak),
				  cell_unsigned(site->allocations),
				  cell_unsigned(site->missed_frees),
				  cell_unsigned(site->missed_bytes),
				  cell_unsigned(site->unvouched_bytes));
	}
	table_sort(table, "waste");
}

enum grouping {
	BY_SITE,
	BY_TASK,
	BY_AGE,
	BY_STACK,
	GROUPINGS,
};

/* Blocks that are held, and have something in common. */
struct holding {
	const struct block *example;
	uint64_t count, bytes, oldest;
	uint64_t unvouched; /* the bytes of other blocks, whose frees may be among lost events */
};

struct leaks {
	struct map groups[GROUPINGS];
	struct arena arena;
};

static void leaks_free(struct leaks *leaks)
{
	array_each(groups, leaks->groups)
		map_free(groups);
	arena_free(&leaks->arena);
}

/* The power of ten, from a millisecond up, that it is below. */
static uint64_t age_limit(uint64_t age)
{
	uint64_t limit = NS_PER_MS;

	while (limit <= age && limit <= INT64_MAX / 10)
		limit *= 10;
	return limit;
}

static bool count_block(struct leaks *leaks, const struct block *block, int64_t end, bool is_sure)
{
	uint64_t age = time_between(block->time, MAX(end, block->time));
	const uint64_t keys[GROUPINGS] = {
		[BY_SITE] = block->site->function->index,
		[BY_TASK] = (uint64_t)(block->task ? block->task->index + 1 : 0) << 32 |
			    (uint32_t)block->tid,
		[BY_AGE] = age_limit(age),
		[BY_STACK] = (uint64_t)block->stack->index << 32 | block->site->function->index,
	};

	for (unsigned i = 0; i < (is_sure ? GROUPINGS : BY_SITE + 1); i++) {
		struct holding *holding = map_get(&leaks->groups[i], keys[i]);

		if (!holding && (!(holding = arena_new(&leaks->arena, struct holding)) ||
				 !map_put(&leaks->groups[i], keys[i], holding)))
			return false;
		holding->example = block;
		holding->count += is_sure;
		*(is_sure ? &holding->bytes : &holding->unvouched) += block->size.allocated;
		holding->oldest = MAX(holding->oldest, is_sure ? age : 0);
	}
	return true;
}

static struct tl_error *count_blocks(struct leaks *leaks, const struct scan *scan, uint32_t machine,
				     const struct map *blocks, bool are_sure)
{
	for (size_t i = 0; i < blocks->capacity; i++) {
		const struct block *block = blocks->slots[i].value;

		if (block && selection_in_window(scan->selection, block->time) &&
		    !count_block(leaks, block, scan_end(scan, machine), are_sure))
			return error_no_memory();
	}
	return NULL;
}

#define HOLDING_COLUMNS               \
	{ "count", COLUMN_COUNT },    \
	{                             \
		"bytes", COLUMN_BYTES \
	}
#define HOLDING_CELLS(holding) cell_unsigned((holding)->count), cell_unsigned((holding)->bytes)

static void add_tables(struct result *result, struct table *tables[GROUPINGS])
{
	static const struct column sites[] = {
		{ "function", COLUMN_TEXT, COLUMN_KEY }, HOLDING_COLUMNS,
		{ "oldest_ns", COLUMN_DURATION },        { "missed_frees", COLUMN_COUNT },
		{ "unvouched_bytes", COLUMN_BYTES },
	};
	static const struct column tasks[] = {
		{ "tid", COLUMN_ID, COLUMN_KEY },
		{ "comm", COLUMN_TEXT, COLUMN_KEY },
		HOLDING_COLUMNS,
		{ "oldest_ns", COLUMN_DURATION },
	};
	static const struct column ages[] = {
		{ "younger_than_ns", COLUMN_DURATION, COLUMN_KEY },
		{ "count", COLUMN_COUNT },
		{ "bytes", COLUMN_BYTES, COLUMN_BAR },
	};
	static const struct column stacks[] = {
		{ "function", COLUMN_TEXT, COLUMN_KEY },
		HOLDING_COLUMNS,
		{ "stack", COLUMN_TEXT, COLUMN_KEY },
	};

	tables[BY_SITE] = result_table(result, "leaks", "Still held, by call site", sites);
	tables[BY_TASK] = result_table(result, "tasks", "By the task that allocated it", tasks);
	tables[BY_AGE] = result_table(result, "ages", "By age", ages);
	tables[BY_AGE]->is_whole = true;
	tables[BY_STACK] = result_table(result, "stacks", "By stack", stacks);
}

static void add_holding(struct table *table, enum grouping grouping, const struct holding *holding,
			struct text *scratch)
{
	const struct block *block = holding->example;
	struct cell function = cell_text(block->site->function->name);
	struct cell oldest = holding->count ? cell_unsigned(holding->oldest) : NO_CELL;

	if (grouping == BY_SITE) {
		table_add(table, function, HOLDING_CELLS(holding), oldest,
			  cell_unsigned(block->site->missed_frees),
			  cell_unsigned(holding->unvouched));
	} else if (grouping == BY_TASK) {
		table_add(table, cell_id(block->tid),
			  cell_text(block->task ? block->task->name : NULL), HOLDING_CELLS(holding),
			  oldest);
	} else if (grouping == BY_AGE) {
		table_add(table, cell_unsigned(age_limit(holding->oldest)), HOLDING_CELLS(holding));
	} else if (block->stack->parent) {
		table_add(table, function, HOLDING_CELLS(holding),
			  cell_text(call_node_folded(block->stack, scratch)));
	}
}

static struct tl_error *tabulate_leaks(const struct allocations *allocations, struct result *result)
{
	const struct scan *scan = allocations->scan;
	CLEANUP(leaks_free) struct leaks leaks = { 0 };
	CLEANUP(text_free) struct text scratch = { 0 };
	struct table *tables[GROUPINGS];

	for (uint32_t machine = 0; machine < scan->machines.count; machine++) {
		const struct heap *heap = &allocations->heaps[machine];

		TRY(count_blocks(&leaks, scan, machine, &heap->held, true));
		TRY(count_blocks(&leaks, scan, machine, &heap->unvouched, false));
	}
	add_tables(result, tables);
	for (unsigned grouping = 0; grouping < GROUPINGS; grouping++) {
		for (size_t i = 0; i < leaks.groups[grouping].capacity; i++) {
			const struct holding *holding = leaks.groups[grouping].slots[i].value;

			if (holding)
				add_holding(tables[grouping], grouping, holding, &scratch);
		}
		table_sort(tables[grouping], grouping == BY_AGE ? "younger_than" : "bytes");
	}
	return text_error(&scratch);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	CLEANUP(allocations_free)
	struct allocations allocations = { scan, request->values[SETTING_LEAKS] != NULL };

	TRY(allocations_scan(&allocations, request->symbols));
	if (allocations.keeps_origins) {
		TRY(scan_require(scan, ROLE_BIT(ROLE_FREE), "frees",
				 "--preset memory, or -e 'kmalloc*' -e kfree -e 'kmem_cache_*'"));
		return tabulate_leaks(&allocations, result);
	}
	if (!(scan->seen_roles & ROLE_BIT(ROLE_FREE)))
		text_string(&result->advice,
			    "The trace has no frees, so only the totals mean anything.\n");
	if (scan->has_losses)
		text_string(&result->advice, "Blocks from before a loss do not count as held; "
					     "'--table sites' has their bytes.\n");
	tabulate_sites(&allocations, result);
	return NULL;
}

const struct analysis mem_analysis = {
	.name = "mem",
	.summary = "Show the kernel's allocations by call site, or what is still held",
	.description =
		"Sums the kernel's slab allocations by calling function, the most wasteful\n"
		"first. With --leaks it shows what was allocated in the window and is still\n"
		"held at its end. 'record --preset memory' records the events that it needs.\n",
	.see_also = "flame record analyses.md",
	.examples = "  tracelathe mem trace.dat\n"
		    "  tracelathe mem --sort max_alloc --top 10 trace.dat\n"
		    "  tracelathe mem --leaks --begin +2s trace.dat\n",
	.settings = { [SETTING_LEAKS] = { 0, "leaks", NULL,
					  "what is still held, by site, task, age and stack" } },
	.names_code = true,
	.needs_span_late = true,
	.run = run,
};
