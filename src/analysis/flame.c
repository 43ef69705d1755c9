/* flame: stacks with a weight each, folded into lines or drawn. */
#include "analysis/allocations.h"
#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "base/suggest.h"
#include "base/times.h"
#include "base/wide.h"
#include "engine/switches.h"
#include "output/flame_graph.h"

enum {
	SETTING_WEIGHT,
	SETTING_FIELD,
};

/* Unless one is asked for, the first of those up to WEIGHT_EVENTS that the trace has. */
enum weight {
	WEIGHT_SAMPLES,
	WEIGHT_SELF_TIME,
	WEIGHT_EVENTS,
	WEIGHT_OFF_CPU,
	WEIGHT_BYTES,
	WEIGHT_FIELD,
	WEIGHTS,
};

#define STACKS_WEIGHED_AS(name, type)                 \
	{                                             \
		{ "stack", COLUMN_TEXT, COLUMN_KEY }, \
		{                                     \
			name, type                    \
		}                                     \
	}

static const struct {
	const char *name, *title;
	uint64_t roles;
	struct column columns[2];
} weights[WEIGHTS] = {
	{ "samples", "Samples", ROLE_BIT(ROLE_SAMPLE), STACKS_WEIGHED_AS("samples", COLUMN_COUNT) },
	{ "self-time", "Self time", CALL_ROLES, STACKS_WEIGHED_AS("self_ns", COLUMN_DURATION) },
	{ "events", "Events", ALL_ROLES, STACKS_WEIGHED_AS("events", COLUMN_COUNT) },
	{ "off-cpu", "Time off the CPU", ROLE_BIT(ROLE_SWITCH),
	  STACKS_WEIGHED_AS("off_cpu_ns", COLUMN_DURATION) },
	{ "bytes", "Allocated bytes", ROLE_BIT(ROLE_ALLOCATE),
	  STACKS_WEIGHED_AS("bytes", COLUMN_BYTES) },
	{ NULL, "Sum of a field", 0, STACKS_WEIGHED_AS("sum", COLUMN_COUNT) },
};

/* A task that has left its CPU. */
struct absence {
	struct call_node *stack; /* NULL while it runs, or if it is not selected */
	int64_t since;
};

struct flame {
	struct scan *scan;
	struct call_tree tree;
	struct call_node *roots[WEIGHTS]; /* NULL for those that are not wanted */
	bool has[WEIGHTS];
	bool is_guessing;
	struct calls calls;
	struct map absences;
	const struct field **fields;       /* by class number */
	const struct event_class *sampled; /* the first; its samples do not add up with another's */
	struct span named_samples;
};

static struct call_node *task_node(struct flame *flame, enum weight weight,
				   const struct annotation *note)
{
	return call_tree_child(&flame->tree, flame->roots[weight],
			       call_tree_task(&flame->tree, note));
}

static void weigh(struct flame *flame, enum weight weight, struct call_node *node, uint64_t amount)
{
	flame->has[weight] |= amount != 0;
	if (__builtin_add_overflow(node->weight, amount, &node->weight))
		node->weight = UINT64_MAX;
}

/* Without a stack, an allocation has its call site, and any other event its name. */
static void add_event(struct flame *flame, enum weight weight, const struct event *event,
		      const struct annotation *note, uint64_t amount)
{
	struct call_tree *tree = &flame->tree;
	struct call_node *task = task_node(flame, weight, note);
	struct call_node *node = call_tree_stack(tree, task, event, note);

	if (node == task && flame->is_guessing && weight == WEIGHT_EVENTS)
		return;
	if (node == task)
		node = call_tree_child(
			tree, task,
			event->class->role == ROLE_ALLOCATE ?
				allocation_site(tree, event, note) :
				call_tree_label(tree, span_of(event->class->name), LABEL_EVENT));
	weigh(flame, weight, node, amount);
}

static void name_sample(void *state, void *cache, const struct event *event,
			const struct annotation *note, struct text *out)
{
	if (event->class->role == ROLE_SAMPLE)
		call_tree_name_stack(&((struct flame *)state)->tree, cache, event, note, out);
}

static void add_sample(struct flame *flame, const struct event *event)
{
	struct call_node *node = call_tree_take_path(&flame->tree, flame->roots[WEIGHT_SAMPLES],
						     &flame->named_samples);

	flame->sampled = flame->sampled ?: event->class;
	if (event->class != flame->sampled && strcmp(event->class->name, flame->sampled->name) != 0)
		findings_notice(&event->class->trace->findings,
				"only the samples of %s are counted; --event chooses others",
				flame->sampled->name);
	else
		weigh(flame, WEIGHT_SAMPLES, node, 1);
}

static struct tl_error *follow_call(struct flame *flame, const struct event *event,
				    const struct annotation *note)
{
	struct thread_calls *thread = calls_thread(&flame->calls, event);

	if (!thread)
		return error_no_memory();
	if (ROLE_BIT(event->class->role) & CALL_ENTRY_ROLES)
		return calls_enter(&flame->calls, thread, task_node(flame, WEIGHT_SELF_TIME, note),
				   event, note);
	struct call_span call = calls_exit(&flame->calls, thread, event, note);

	if (call.node && scan_selects(flame->scan, event, note))
		weigh(flame, WEIGHT_SELF_TIME, call.node, call.self);
	return NULL;
}

/* --task also selects the switches to a task, which say nothing of where it waits. */
static bool selects_leaver(const struct scan *scan, const struct event *event,
			   const struct annotation *note)
{
	struct selection leaver = *scan->selection;

	leaver.tids = leaver.tasks;
	return scan_selects_at_any_time(scan, event, note) &&
	       selection_keeps(&leaver, event, note->name, &(bool){ false });
}

static struct tl_error *follow_switch(struct flame *flame, const struct event *event,
				      const struct annotation *note)
{
	const struct scan *scan = flame->scan;
	int32_t leaving = (int32_t)event_part(event, PART_OTHER_TID);
	struct absence *absence = map_get(
		&flame->absences, scan_key(scan, event, (int32_t)event_part(event, PART_TID)));

	if (absence && absence->stack && event->time > absence->since &&
	    selection_in_window(scan->selection, event->time) &&
	    scan_vouches(scan, event, ANY_CPU, absence->since))
		weigh(flame, WEIGHT_OFF_CPU, absence->stack,
		      time_between(absence->since, event->time));
	if (absence)
		absence->stack = NULL;
	if (!leaving || (event->class->parts[PART_STATE] && switch_reason(event) == LEFT_DEAD))
		return NULL;
	uint64_t key = scan_key(scan, event, leaving);

	if (!(absence = map_get(&flame->absences, key)) &&
	    (!(absence = arena_new(&flame->tree.arena, struct absence)) ||
	     !map_put(&flame->absences, key, absence)))
		return error_no_memory();
	*absence = (struct absence){ .since = event->time };
	if (selects_leaver(scan, event, note))
		absence->stack = call_tree_stack(
			&flame->tree, task_node(flame, WEIGHT_OFF_CPU, note), event, note);
	return NULL;
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct flame *flame = state;
	enum role role = event->class->role;

	if (flame->roots[WEIGHT_SELF_TIME] && ROLE_BIT(role) & CALL_ROLES)
		return follow_call(flame, event, note);
	if (flame->roots[WEIGHT_OFF_CPU])
		return follow_switch(flame, event, note);
	if (!scan_selects(flame->scan, event, note))
		return NULL;
	if (flame->roots[WEIGHT_SAMPLES] && role == ROLE_SAMPLE) {
		add_sample(flame, event);
	} else if (flame->roots[WEIGHT_EVENTS]) {
		add_event(flame, WEIGHT_EVENTS, event, note, 1);
	} else if (flame->roots[WEIGHT_BYTES]) {
		if (event_part(event, PART_ADDRESS))
			add_event(flame, WEIGHT_BYTES, event, note, event_part(event, PART_COUNT));
	} else {
		const struct field *field = flame->fields[event->class->number];
		uint64_t value = field_integer(field, event);

		if (!field->is_signed || (int64_t)value > 0)
			add_event(flame, WEIGHT_FIELD, event, note, value);
	}
	return NULL;
}

static bool has_field(void *state, const struct event_class *class)
{
	return ((struct flame *)state)->fields[class->number] != NULL;
}

static struct tl_error *find_fields(struct flame *flame, const char *name)
{
	const struct selection *selection = flame->scan->selection;
	struct suggestions near = { .wanted = span_of(name) };
	bool found = false;

	if (!(flame->fields = arena_array(&flame->tree.arena, const struct field *,
					  selection->session->class_count + 1)))
		return error_no_memory();
	vector_each(trace, &selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			if ((*class)->is_side || class_is_remark(*class) ||
			    !selection_may_keep(selection, *class))
				continue;
			const struct field *field = class_field(*class, near.wanted);

			if (field && field->kind == FIELD_INTEGER) {
				flame->fields[(*class)->number] = field;
				found = true;
			}
			for (size_t i = 0; !found && i < (*class)->field_count; i++) {
				if ((*class)->fields[i].kind == FIELD_INTEGER)
					suggest_consider(&near, (*class)->fields[i].name);
			}
		}
	}
	return found ? NULL :
		       error_usage("no selected event has a number called '%s'%s", name,
				   suggest_sentence(&near));
}

static struct tl_error *choose_weights(struct flame *flame, const struct request *request,
				       struct pass *pass)
{
	const char *name = request->values[SETTING_WEIGHT], *field = request->values[SETTING_FIELD];

	if (name && field)
		return error_usage("--weight and --field exclude each other");
	flame->is_guessing = !name && !field;
	for (unsigned i = 0; i < WEIGHTS; i++) {
		if (flame->is_guessing ? i <= WEIGHT_EVENTS :
		    i == WEIGHT_FIELD  ? field != NULL :
					 name && !strcmp(name, weights[i].name)) {
			flame->roots[i] = call_tree_root(&flame->tree, NULL);
			pass->roles |= weights[i].roles;
		}
	}
	pass->prepare = flame->roots[WEIGHT_SAMPLES] ? name_sample : NULL;
	if (field) {
		pass->wants = has_field;
		return find_fields(flame, field);
	}
	return pass->roles ? NULL :
			     error_usage("'%s' is not samples, self-time, off-cpu, bytes or events",
					 name);
}

static struct tl_error *require_events(const struct flame *flame)
{
	const struct scan *scan = flame->scan;

	if (flame->is_guessing)
		return scan->selection->tests_events || scan->selection->has_window ?
			       NULL :
			       error_failed("the trace has no samples, calls or stacks; record "
					    "them with: perf record -g, "
					    "tracelathe record -p function_graph, or tracelathe "
					    "record -T -e EVENT");
	if (flame->roots[WEIGHT_SAMPLES] && !(scan->seen_roles & ROLE_BIT(ROLE_SAMPLE)))
		return error_failed("the trace has no samples; record them with: perf record -g");
	if (flame->roots[WEIGHT_OFF_CPU])
		return scan_require(scan, ROLE_BIT(ROLE_SWITCH), "switches", "-T -e sched_switch");
	return flame->roots[WEIGHT_SELF_TIME] ? calls_require(scan) :
	       flame->roots[WEIGHT_BYTES]     ? allocations_require(scan) :
						NULL;
}

/* The first of the wanted weights that any stack has; else just the first. */
static enum weight weight_found(const struct flame *flame)
{
	unsigned found = WEIGHTS;

	for (unsigned i = 0; i < WEIGHTS; i++) {
		if (flame->roots[i] && (found == WEIGHTS || (flame->has[i] && !flame->has[found])))
			found = i;
	}
	return found;
}

/* A kernel's function and a user's may have one name, and their stacks then fold into one row. */
static void join_equal_rows(struct table *table)
{
	size_t kept = 0;

	table_sort(table, "stack");
	vector_each(row, &table->rows) {
		struct cell *last = kept ? table->rows.items[kept - 1] : NULL;

		if (last && !cell_compare(last[0], (*row)[0]))
			last[1].integer = add_saturating(last[1].integer, (*row)[1].integer);
		else
			table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
}

static struct tl_error *conclude(const struct flame *flame, const struct request *request,
				 struct result *result)
{
	CLEANUP(text_free) struct text scratch = { 0 };
	enum weight weight = weight_found(flame);
	struct table *table =
		result_table(result, "stacks", weights[weight].title, weights[weight].columns);

	if (!flame->has[weight])
		TRY(require_events(flame));
	table->is_detail = result->text_is_data = !request->wants_tables;
	if (!request->wants_tables && !request->top && !request->output)
		return call_tree_print(&flame->tree, flame->roots[weight], &result->text,
				       request->early_text);
	vector_each(node, &flame->tree.nodes) {
		if ((*node)->weight && call_node_root(*node) == flame->roots[weight])
			table_add(table, cell_text(call_node_folded(*node, &scratch)),
				  cell_unsigned((*node)->weight));
	}
	TRY(text_error(&scratch) ?: result_error(result));
	join_equal_rows(table);
	if (request->wants_tables || request->top)
		table_sort(table, table->columns[1].name);
	if (request->wants_tables)
		return NULL;
	table->rows.count = (size_t)MIN(table->rows.count, request->top ?: SIZE_MAX);
	if (request->output)
		return flame_graph_draw(table, NULL, &result->text);
	vector_each(row, &table->rows) {
		text_string(&result->text, (*row)[0].text);
		text_char(&result->text, ' ');
		text_signed(&result->text, (*row)[1].integer);
		text_char(&result->text, '\n');
	}
	return NULL;
}

static void flame_free(struct flame *flame)
{
	calls_free(&flame->calls);
	map_free(&flame->absences);
	call_tree_free(&flame->tree);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	CLEANUP(flame_free) struct flame flame = { scan, .calls = { scan, &flame.tree } };
	struct pass pass = { .event = follow,
			     .state = &flame,
			     .annotate.attach_stacks = true,
			     .worker_size = sizeof(struct label_cache),
			     .prepared = &flame.named_samples };

	if (request->output && request->wants_tables)
		return error_usage("-o draws an SVG, so it takes no --format or --table");
	TRY(call_tree_init(&flame.tree, scan->selection->session, request->symbols));
	TRY(choose_weights(&flame, request, &pass));
	struct tl_error *error = scan_run(scan, &pass);

	if (scan->must_restart)
		namer_hush(flame.tree.namer);
	TRY(error ?: call_tree_error(&flame.tree));
	return conclude(&flame, request, result);
}

const struct analysis flame_analysis = {
	.name = "flame",
	.summary = "Print folded stacks, or draw a flame graph",
	.description =
		"Prints a line 'task;outer;inner weight' for each distinct stack. With -o it\n"
		"draws them as one SVG file instead, in which a click zooms and / searches. A\n"
		"stack can weigh its samples, its time on or off a CPU, its bytes or any field.\n",
	.see_also = "hist funcs diff analyses.md",
	.examples = "  tracelathe flame perf.data -o cpu.svg\n"
		    "  tracelathe flame --weight off-cpu --comm postgres trace.dat -o waits.svg\n"
		    "  tracelathe flame --event block_rq_issue --field bytes trace.dat\n",
	.settings = {
		[SETTING_WEIGHT] = { 0, "weight", "KIND", "samples, self-time or events, by default the first\nthat the trace has; or off-cpu or bytes", .choices = "samples self-time events off-cpu bytes" },
		[SETTING_FIELD] = { 0, "field", "NAME", "weigh each event by this field instead" },
	},
	.needs_span_late = true,
	.names_code = true,
	.draws = true,
	.run = run,
};
