/* The tree of callers is never built: the chains are sorted again at each step towards the root. */
#include "analysis/hist_print.h"

#include <pthread.h>

#include "base/huge.h"
#include "base/pool.h"
#include "base/sort.h"

#define CALLER_COLUMNS 10
#define FUNCTION_COLUMNS 30
/* About how many chains a thread prints at a time. */
#define CHAINS_AT_A_TIME 1024
#define MOST_THREADS 8

/* What climbing needs of a node, so that more of them stay in the cache. All are indexes. */
struct rung {
	uint32_t caller; /* 0 for the outermost, as the first node is a root */
	uint32_t label, root, depth;
};

struct chain {
	uint64_t key; /* chains with the same one go together; its low half is their label */
	uint64_t count;
	uint32_t at;
};

/* Chains that are the same so far. */
struct bough {
	uint64_t key; /* for sorting */
	uint64_t count;
	struct chain *chains;
	uint32_t size, label;
};

/* What the threads share. */
struct profile {
	const struct call_tree *tree;
	bool joins_tasks;
	struct rung *rungs; /* by the index of the node */
	uint32_t *ranks;    /* by that of the label: the order of the names */
	VECTOR(struct chain) chains;
	uint64_t total;
	const struct bough *tops;
	size_t shown;
	const struct sink *sink; /* or NULL */
	struct text *out;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t changed;
	size_t taken, written; /* of `tops` */
	struct tl_error *error;
};

struct printer {
	const struct profile *profile;
	VECTOR(struct bough) branches; /* of all the levels that are being printed */
	byte_vector spare;
	struct text margin, out;
	bool failed;
};

static const struct label *label_at(const struct profile *profile, uint32_t index)
{
	return profile->tree->labels.items[index];
}

/* Only before its chains have climbed. */
static const struct hist_task *task_of(const struct profile *profile, const struct bough *top)
{
	return profile->tree->nodes.items[top->chains->key >> 32]->label->own;
}

static void sort_branches(struct printer *printer, size_t first)
{
	printer->failed |=
		!sort_by_key(printer->branches.items + first, printer->branches.count - first,
			     sizeof(struct bough), &printer->spare);
}

/* Appends the branches: the largest first, then by name. */
static void split(struct printer *printer, struct chain *chains, size_t size)
{
	size_t first = printer->branches.count;

	printer->failed |= !sort_by_key(chains, size, sizeof(*chains), &printer->spare);
	for (struct chain *chain = chains; chain < chains + size;) {
		struct bough branch = { .chains = chain, .label = (uint32_t)chain->key };

		for (; chain < chains + size && chain->key == branch.chains->key;
		     chain++, branch.size++)
			branch.count += chain->count;
		branch.key = printer->profile->ranks[branch.label];
		printer->failed |= !vector_push(&printer->branches, branch);
	}
	if (printer->branches.count <= first + 1)
		return;
	sort_branches(printer, first);
	for (size_t i = first; i < printer->branches.count; i++)
		printer->branches.items[i].key = ~printer->branches.items[i].count;
	sort_branches(printer, first);
}

/* Moves the chains to their callers, and drops those that have none. */
static void climb(const struct rung *rungs, struct bough *branch)
{
	uint32_t kept = 0;

	for (size_t i = 0; i < branch->size; i++) {
		uint32_t caller = rungs[branch->chains[i].at].caller;

		if (caller)
			branch->chains[kept++] = (struct chain){ rungs[caller].label,
								 branch->chains[i].count, caller };
	}
	branch->size = kept;
}

/* Whether the chains that are left never part. If so, `*longest` is where the longest is. */
static bool is_straight(const struct rung *rungs, const struct bough *branch, uint32_t *longest)
{
	*longest = 0;
	for (size_t i = 0; i < branch->size; i++) {
		uint32_t a = branch->chains[i].at, b = *longest;

		*longest = rungs[a].depth > rungs[b].depth ? a : b;
		for (; a != b && a && b; a = rungs[a].caller, b = rungs[b].caller) {
			if (rungs[a].label != rungs[b].label)
				return false;
		}
	}
	return true;
}

static void put_name(struct text *out, const char *name)
{
	for (const char *end; (end = strchrnul(name, '\n')); name = end + 1) {
		text_span(out, span_between(name, end));
		if (!*end)
			break;
		text_char(out, ' ');
	}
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
		text_span(&printer->out, text_since(&printer->margin, 0));
}

static void put_caller(struct printer *printer, uint32_t label)
{
	put_margin(printer);
	text_fill(&printer->out, ' ', CALLER_COLUMNS);
	put_name(&printer->out, label_at(printer->profile, label)->name);
	text_char(&printer->out, '\n');
}

static void put_fork(struct printer *printer, const struct bough *branch, uint64_t whole)
{
	struct text *out = &printer->out;

	put_margin(printer);
	text_char(out, '\n');
	put_margin(printer);
	text_string(out, "--");
	put_percent(out, branch->count, whole);
	text_string(out, "-- ");
	put_name(out, label_at(printer->profile, branch->label)->name);
	text_string(out, "  # ");
	text_unsigned(out, branch->count);
	text_char(out, '\n');
}

/* A caller gets no percentage if all chains go through it, or if none part after it. */
static void print_callers(struct printer *printer, struct bough branch, bool is_top)
{
	size_t first = printer->branches.count, margin = printer->margin.size;
	const struct rung *rungs = printer->profile->rungs;
	uint32_t longest;

	climb(rungs, &branch);
	if (is_straight(rungs, &branch, &longest)) {
		for (; longest; longest = rungs[longest].caller)
			put_caller(printer, rungs[longest].label);
		return;
	}
	for (;; climb(rungs, &branch)) {
		printer->branches.count = first;
		split(printer, branch.chains, branch.size);
		if (printer->failed || is_top ||
		    printer->branches.items[first].count != branch.count)
			break;
		put_caller(printer, rungs[branch.chains->at].label);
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

static void put_heading(struct text *out, const struct profile *profile, const struct bough *top)
{
	const struct label *label = label_at(profile, top->label);
	const struct hist_task *task = task_of(profile, top);
	const char *star = label->kind == LABEL_EVENT ? "*" : "";

	text_string(out, top == profile->tops ? "  " : "\n  ");
	put_percent(out, top->count, profile->total);
	if (profile->joins_tasks) {
		text_string(out, " <all pids>");
	} else {
		text_string(out, "  (");
		text_signed(out, task->tid);
		text_string(out, ") ");
		put_name(out, task->tid ? task->as_label.name ?: "<...>" : "<idle>");
	}
	text_char(out, ' ');
	size_t mark = out->size;

	put_name(out, label->name);
	text_pad_left(out, mark, FUNCTION_COLUMNS, ' ');
	text_string(out, " #");
	text_unsigned(out, top->count);
	text_string(out, "\n         |\n         --- ");
	text_string(out, star);
	put_name(out, label->name);
	text_string(out, star);
	text_char(out, '\n');
}

#define TASK_COLUMNS                      \
	{ "tid", COLUMN_ID, COLUMN_KEY }, \
	{                                 \
		"comm", COLUMN_TEXT       \
	}
#define TASK_CELLS(task, is_joined)                      \
	cell_id((is_joined) ? UNKNOWN_ID : (task)->tid), \
		cell_text((is_joined) ? NULL : (task)->as_label.name)

static void tabulate(struct printer *printer, struct result *result)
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
	const struct profile *profile = printer->profile;

	vector_each(branch, &printer->branches) {
		const struct hist_task *task = task_of(profile, branch);

		table_add(functions, TASK_CELLS(task, profile->joins_tasks),
			  cell_text(label_at(profile, branch->label)->name),
			  cell_unsigned(branch->count),
			  cell_percent(branch->count, profile->total));
		for (const struct chain *chain = branch->chains;
		     chain < branch->chains + branch->size; chain++)
			table_add(chains, TASK_CELLS(task, profile->joins_tasks),
				  cell_unsigned(chain->count),
				  cell_text(call_node_folded(profile->tree->nodes.items[chain->at],
							     &printer->margin)));
	}
	table_sort(chains, "count");
}

static struct tl_error *printer_error(const struct printer *printer)
{
	return printer->failed || printer->out.failed ? error_no_memory() :
							text_error(&printer->margin);
}

static void printer_free(struct printer *printer)
{
	vector_free(&printer->branches);
	vector_free(&printer->spare);
	text_free(&printer->margin);
	text_free(&printer->out);
}

static struct tl_error *hand_over(const struct profile *profile, struct printer *printer)
{
	TRY(printer_error(printer));
	if (profile->sink)
		return sink_flush(profile->sink, &printer->out);
	text_span(profile->out, text_since(&printer->out, 0));
	text_truncate(&printer->out, 0);
	return NULL;
}

/* Each thread prints the next few trees, and waits for their turn to be written. */
static void print_trees(void *context, unsigned worker)
{
	struct profile *profile = context;
	CLEANUP(printer_free) struct printer printer = { profile };

	(void)worker;
	pthread_mutex_lock(&profile->lock);
	while (profile->taken < profile->shown && !profile->error) {
		size_t first = profile->taken, end = first;

		for (size_t chains = 0; end < profile->shown && chains < CHAINS_AT_A_TIME; end++)
			chains += profile->tops[end].size;
		profile->taken = end;
		pthread_mutex_unlock(&profile->lock);
		for (size_t i = first; i < end; i++) {
			put_heading(&printer.out, profile, &profile->tops[i]);
			print_callers(&printer, profile->tops[i], true);
		}
		pthread_mutex_lock(&profile->lock);
		while (profile->written != first)
			pthread_cond_wait(&profile->changed, &profile->lock);
		profile->error = profile->error ?: hand_over(profile, &printer);
		profile->written = end;
		pthread_cond_broadcast(&profile->changed);
	}
	pthread_mutex_unlock(&profile->lock);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(struct label *const *)left)->name, (*(struct label *const *)right)->name);
}

/* Labels of one name share a rank. */
static bool rank_labels(struct profile *profile)
{
	size_t count = profile->tree->labels.count;
	AUTO_FREE const struct label **sorted = calloc(count + 1, sizeof(struct label *));

	if (!sorted || !(profile->ranks = calloc(count + 1, sizeof(*profile->ranks))))
		return false;
	for (uint32_t i = 0; i < count; i++)
		sorted[i] = label_at(profile, i);
	qsort((void *)sorted, count, sizeof(struct label *), compare_names);
	for (size_t i = 1; i < count; i++)
		profile->ranks[sorted[i]->index] = profile->ranks[sorted[i - 1]->index] +
						   (sorted[i]->name != sorted[i - 1]->name);
	return true;
}

static bool gather_chains(struct profile *profile)
{
	const struct call_tree *tree = profile->tree;
	struct rung *rungs = profile->rungs = huge_calloc(tree->nodes.count, sizeof(*rungs));

	for (uint32_t i = 0; rungs && i < tree->nodes.count; i++) {
		const struct call_node *node = tree->nodes.items[i];
		uint32_t parent = node->parent ? node->parent->index : i;

		rungs[i].root = i;
		if (!node->parent)
			continue;
		rungs[i] = (struct rung){ node->depth > 1 ? parent : 0, node->label->index,
					  rungs[parent].root, node->depth };
		struct chain chain = { (uint64_t)rungs[i].root << 32 | rungs[i].label, node->weight,
				       i };

		profile->total += chain.count;
		if (chain.count && !vector_push(&profile->chains, chain))
			return false;
	}
	return rungs != NULL;
}

static void profile_free(struct profile *profile)
{
	free(profile->rungs);
	free(profile->ranks);
	vector_free(&profile->chains);
	pthread_cond_destroy(&profile->changed);
	pthread_mutex_destroy(&profile->lock);
}

struct tl_error *hist_print(const struct call_tree *tree, bool joins_tasks, uint64_t threads,
			    const struct request *request, struct result *result)
{
	CLEANUP(profile_free)
	struct profile profile = { tree, joins_tasks, .out = &result->text,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	CLEANUP(printer_free) struct printer printer = { &profile };

	if (!rank_labels(&profile) || !gather_chains(&profile))
		return error_no_memory();
	if (profile.chains.count)
		split(&printer, profile.chains.items, profile.chains.count);
	TRY(printer_error(&printer));
	profile.tops = printer.branches.items;
	profile.shown = (size_t)MIN(printer.branches.count, request->top ?: SIZE_MAX);
	if (request->wants_tables || !profile.shown) {
		tabulate(&printer, result);
		return printer_error(&printer);
	}
	bool is_long = profile.chains.count > CHAINS_AT_A_TIME;

	profile.sink = is_long ? request->early_text : NULL;
	threads = is_long ? threads ?: pool_cores() : 1;
	pool_run((unsigned)MIN(threads, MOST_THREADS), print_trees, &profile);
	return profile.error;
}
