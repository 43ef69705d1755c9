/* The tree of callers is never built: the chains are sorted again at each step towards the root. */
#include "analysis/hist_print.h"

#define CALLER_COLUMNS 10
#define FUNCTION_COLUMNS 30
#define LONGEST_TEXT (256 * KIB)

struct chain {
	const struct call_node *at;
	uint64_t count;
	uint64_t key; /* chains with the same one go together */
};

/* Chains that are the same so far. */
struct bough {
	struct chain *chains;
	size_t size;
	uint64_t count;
	const struct label *label;
	const struct hist_task *task; /* only at the top */
};

struct printer {
	VECTOR(struct chain) chains;
	VECTOR(struct bough) branches; /* of all the levels that are being printed */
	struct text margin;
	struct text *out;
	bool failed;
};

static int compare_chains(const void *left, const void *right)
{
	return COMPARE(((const struct chain *)left)->key, ((const struct chain *)right)->key);
}

static int compare_branches(const void *left, const void *right)
{
	const struct bough *a = left, *b = right;

	return COMPARE(b->count, a->count)                    ?:
		       strcmp(a->label->name, b->label->name) ?:
		       COMPARE(a->chains->key, b->chains->key);
}

/* Appends the branches, the largest first. */
static void split(struct printer *printer, struct chain *chains, size_t size)
{
	size_t first = printer->branches.count, same = 1;

	while (same < size && chains[same].key == chains->key)
		same++;
	if (same < size)
		qsort(chains, size, sizeof(*chains), compare_chains);
	for (struct chain *chain = chains; chain < chains + size;) {
		struct bough branch = { chain, .label = chain->at->label };

		for (; chain < chains + size && chain->key == branch.chains->key;
		     chain++, branch.size++)
			branch.count += chain->count;
		printer->failed |= !vector_push(&printer->branches, branch);
	}
	if (printer->branches.count > first + 1)
		qsort(printer->branches.items + first, printer->branches.count - first,
		      sizeof(struct bough), compare_branches);
}

/* Moves the chains to their callers, and drops those that have none. */
static void climb(struct bough *branch)
{
	size_t kept = 0;

	for (size_t i = 0; i < branch->size; i++) {
		const struct call_node *caller = branch->chains[i].at->parent;

		if (caller->parent)
			branch->chains[kept++] = (struct chain){ caller, branch->chains[i].count,
								 caller->label->index };
	}
	branch->size = kept;
}

/* Whether the chains that are left never part. */
static bool is_straight(const struct bough *branch)
{
	const struct call_node *longest = NULL;

	for (size_t i = 0; i < branch->size; i++) {
		const struct call_node *a = branch->chains[i].at, *b = longest ?: a;

		longest = a->depth > b->depth ? a : b;
		for (; a != b && a->parent && b->parent; a = a->parent, b = b->parent) {
			if (a->label != b->label)
				return false;
		}
	}
	return true;
}

static void put_name(struct text *out, const char *name)
{
	size_t mark = out->size;

	text_string(out, name);
	for (; mark < out->size; mark++)
		out->data[mark] = out->data[mark] == '\n' ? ' ' : out->data[mark];
}

static void put_percent(struct text *out, uint64_t part, uint64_t whole)
{
	uint64_t hundredths = (uint64_t)__builtin_rint((double)part * 10000 / (double)whole);

	text_char(out, '%');
	text_unsigned(out, hundredths / 100);
	text_char(out, '.');
	text_char(out, (char)('0' + hundredths / 10 % 10));
	text_char(out, (char)('0' + hundredths % 10));
}

static void put_margin(struct printer *printer)
{
	if (printer->margin.data)
		text_span(printer->out, text_since(&printer->margin, 0));
}

static void put_caller(struct printer *printer, const struct label *label)
{
	put_margin(printer);
	text_fill(printer->out, ' ', CALLER_COLUMNS);
	put_name(printer->out, label->name);
	text_char(printer->out, '\n');
}

static void put_fork(struct printer *printer, const struct bough *branch, uint64_t whole)
{
	struct text *out = printer->out;

	put_margin(printer);
	text_char(out, '\n');
	put_margin(printer);
	text_string(out, "--");
	put_percent(out, branch->count, whole);
	text_string(out, "-- ");
	put_name(out, branch->label->name);
	text_string(out, "  # ");
	text_unsigned(out, branch->count);
	text_char(out, '\n');
}

/* A caller gets no percentage if all chains go through it, or if none part after it. */
static void print_callers(struct printer *printer, struct bough branch, bool is_top)
{
	size_t first = printer->branches.count, margin = printer->margin.size;

	climb(&branch);
	if (is_straight(&branch)) {
		for (; branch.size; climb(&branch))
			put_caller(printer, branch.chains->at->label);
		return;
	}
	for (;; climb(&branch)) {
		printer->branches.count = first;
		split(printer, branch.chains, branch.size);
		if (printer->failed || is_top ||
		    printer->branches.items[first].count != branch.count)
			break;
		put_caller(printer, branch.chains->at->label);
	}
	for (size_t i = first, end = printer->branches.count; i < end; i++) {
		text_string(&printer->margin, "            |");
		put_fork(printer, &printer->branches.items[i], branch.count);
		/* The last one leaves no line behind. */
		if (i + 1 == end) {
			text_truncate(&printer->margin, printer->margin.size - 1);
			text_char(&printer->margin, ' ');
		}
		print_callers(printer, printer->branches.items[i], false);
		text_truncate(&printer->margin, margin);
	}
	printer->branches.count = first;
}

static void put_heading(struct text *out, const struct bough *branch, uint64_t total,
			bool joins_tasks)
{
	const char *star = branch->label->kind == LABEL_EVENT ? "*" : "";

	text_string(out, "  ");
	put_percent(out, branch->count, total);
	if (joins_tasks) {
		text_string(out, " <all pids>");
	} else {
		text_printf(out, "  (%d) ", branch->task->tid);
		put_name(out,
			 branch->task->tid ? branch->task->as_label.name ?: "<...>" : "<idle>");
	}
	text_char(out, ' ');
	size_t mark = out->size;

	put_name(out, branch->label->name);
	text_pad_left(out, mark, FUNCTION_COLUMNS, ' ');
	text_printf(out, " #%llu\n         |\n         --- %s", (unsigned long long)branch->count,
		    star);
	put_name(out, branch->label->name);
	text_printf(out, "%s\n", star);
}

#define TASK_COLUMNS                      \
	{ "tid", COLUMN_ID, COLUMN_KEY }, \
	{                                 \
		"comm", COLUMN_TEXT       \
	}
#define TASK_CELLS(task, is_joined)                      \
	cell_id((is_joined) ? UNKNOWN_ID : (task)->tid), \
		cell_text((is_joined) ? NULL : (task)->as_label.name)

static void tabulate(struct printer *printer, uint64_t total, bool joins_tasks,
		     struct result *result)
{
	static const struct column function_columns[] = {
		TASK_COLUMNS,
		{ "name", COLUMN_TEXT, COLUMN_KEY },
		{ "count", COLUMN_COUNT },
		{ "percent", COLUMN_PERCENT },
	};
	static const struct column chain_columns[] = {
		TASK_COLUMNS,
		{ "count", COLUMN_COUNT },
		{ "stack", COLUMN_TEXT, COLUMN_KEY },
	};
	struct table *functions = result_table(result, "functions", NULL, function_columns);
	struct table *chains = result_table(result, "chains", NULL, chain_columns);

	vector_each(branch, &printer->branches) {
		table_add(functions, TASK_CELLS(branch->task, joins_tasks),
			  cell_text(branch->label->name), cell_unsigned(branch->count),
			  cell_percent(branch->count, total));
		for (const struct chain *chain = branch->chains;
		     chain < branch->chains + branch->size; chain++)
			table_add(chains, TASK_CELLS(branch->task, joins_tasks),
				  cell_unsigned(chain->count),
				  cell_text(call_node_folded(chain->at, &printer->margin)));
	}
	table_sort(chains, "count");
}

static void printer_free(struct printer *printer)
{
	vector_free(&printer->chains);
	vector_free(&printer->branches);
	text_free(&printer->margin);
}

struct tl_error *hist_print(const struct call_tree *tree, bool joins_tasks,
			    const struct request *request, struct result *result)
{
	CLEANUP(printer_free) struct printer printer = { .out = &result->text };
	uint64_t total = 0;

	vector_each(node, &tree->nodes) {
		if (!(*node)->weight)
			continue;
		struct chain chain = { *node, (*node)->weight,
				       (uint64_t)call_node_root(*node)->index << 32 |
					       (*node)->label->index };

		total += chain.count;
		printer.failed |= !vector_push(&printer.chains, chain);
	}
	if (printer.chains.count)
		split(&printer, printer.chains.items, printer.chains.count);
	vector_each(branch, &printer.branches)
		branch->task = call_node_root(branch->chains->at)->label->own;
	size_t shown = (size_t)MIN(printer.branches.count, request->top ?: SIZE_MAX);

	if (request->wants_tables || !shown)
		tabulate(&printer, total, joins_tasks, result);
	for (size_t i = 0; !request->wants_tables && i < shown; i++) {
		if (request->early_text && printer.out->size > LONGEST_TEXT)
			TRY(sink_flush(request->early_text, printer.out));
		text_string(printer.out, i ? "\n" : "");
		put_heading(printer.out, &printer.branches.items[i], total, joins_tasks);
		print_callers(&printer, printer.branches.items[i], true);
	}
	return printer.failed ? error_no_memory() : text_error(&printer.margin);
}
