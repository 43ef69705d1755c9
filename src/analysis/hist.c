/* hist: what each task did most, and through which callers. */
#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "analysis/hist_print.h"

enum {
	SETTING_NO_PIDS
};

#define SHORTCUT_BITS 12

/* Most events have no stack and lie in no call, so that their class and task decide their node. */
struct shortcut {
	const struct event_class *class;
	const struct stream *stream;
	int32_t tid, cpu;
	const struct thread_calls *calls;
	struct call_node *node;
};

struct hist {
	struct scan *scan;
	bool joins_tasks;
	struct call_tree tree;
	struct calls calls;
	struct map tasks;
	struct label **events;      /* by class number */
	struct shortcut *shortcuts; /* a cache */
};

/* The `own` of a thread's calls. */
struct thread {
	struct hist_task *task;
	struct call_node *guessed; /* where the function tracer's calls have led; or NULL */
	int64_t guessed_time;
	const char *name;
	bool is_selected; /* its last call */
};

static struct hist_task *task_of(struct hist *hist, const struct event *event)
{
	uint64_t key = hist->joins_tasks ? 0 : scan_key(hist->scan, event, event->tid);
	struct hist_task *task = map_get(&hist->tasks, key);

	if (task || !(task = arena_new(&hist->tree.arena, struct hist_task)))
		return task;
	task->tid = event->tid;
	task->as_label = (struct label){ .own = task };
	task->root = call_tree_root(&hist->tree, &task->as_label);
	return map_put(&hist->tasks, key, task) ? task : NULL;
}

static struct thread *thread_of(struct hist *hist, struct thread_calls *calls,
				const struct event *event, const struct annotation *note)
{
	struct thread *thread = calls->own;

	if (!thread && (!(thread = calls->own = arena_new(&hist->tree.arena, struct thread)) ||
			!(thread->task = task_of(hist, event))))
		return NULL;
	if (unlikely(note->name != thread->name) && note->name) {
		thread->name = note->name;
		thread->task->as_label.name =
			call_tree_label(&hist->tree, span_of(note->name), LABEL_TASK)->name;
	}
	return thread;
}

static void end_guess(struct thread *thread)
{
	if (thread->guessed)
		thread->guessed->weight += thread->is_selected;
	thread->guessed = NULL;
}

/* The function tracer names only the caller. A chain counts once it stops growing, as in trace-cmd.
 */
static void guess_call(struct hist *hist, struct thread *thread, const struct event *event,
		       const struct annotation *note)
{
	struct label *caller = call_tree_function(&hist->tree, event, note, PART_CALLER);
	struct call_node *from = thread->guessed;

	if (!scan_vouches(hist->scan, event, event->tid ? ANY_CPU : event->cpu,
			  thread->guessed_time))
		from = NULL;
	if (!from || from->label != caller)
		end_guess(thread);
	while (from && from->label != caller)
		from = from->parent;
	if (!from || from->depth >= MAX_FRAMES)
		from = call_tree_child(&hist->tree, thread->task->root, caller);
	thread->guessed = call_tree_child(
		&hist->tree, from, call_tree_function(&hist->tree, event, note, PART_ADDRESS));
	thread->guessed_time = event->time;
}

static struct shortcut *shortcut_for(const struct hist *hist, const struct event *event)
{
	uint64_t key = (uint64_t)(uint32_t)event->tid << 32 | (uint64_t)(uint16_t)event->cpu << 16 |
		       event->class->number;

	return &hist->shortcuts[hash_integer(key) >> (64 - SHORTCUT_BITS)];
}

/* In its own record, as any event of perf may. */
static bool class_has_stacks(const struct event_class *class)
{
	return class->role == ROLE_STACK || class->role == ROLE_SAMPLE ||
	       class->trace->has_side_records || class->parts[PART_KERNEL_STACK] ||
	       class->parts[PART_USER_STACK];
}

/* It ends the stack that was recorded for it, or else the calls that it happened in. */
static void count_event(struct hist *hist, const struct thread_calls *calls,
			const struct event *event, const struct annotation *note)
{
	const struct thread *thread = calls->own;
	struct call_node *root = thread->task->root;
	struct call_node *node = call_tree_stack(&hist->tree, root, event, note);
	struct label **name = &hist->events[event->class->number];
	enum role role = event->class->role;

	if (node == root)
		node = calls->open.count ? vector_last(&calls->open)->node :
		       thread->guessed   ?:
					   root;
	if (!*name)
		*name = call_tree_label(&hist->tree, span_of(event->class->name), LABEL_EVENT);
	struct label *last = role == ROLE_CALL ?
				     call_tree_function(&hist->tree, event, note, PART_ADDRESS) :
				     *name;

	if (node == root || (role != ROLE_SAMPLE && role != ROLE_STACK && node->label != last))
		node = call_tree_child(&hist->tree, node, last);
	node->weight++;
	/* After a loss, calls_thread() must see every event. */
	if (node->parent == root && node->label == *name && !hist->scan->has_losses &&
	    !class_has_stacks(event->class))
		*shortcut_for(hist, event) =
			(struct shortcut){ event->class, event->stream, event->tid,
					   event->cpu,   calls,         node };
}

static NO_INLINE struct tl_error *follow_in_full(struct hist *hist, const struct event *event,
						 const struct annotation *note)
{
	struct thread_calls *calls = calls_thread(&hist->calls, event);
	struct thread *thread = calls ? thread_of(hist, calls, event, note) : NULL;
	uint64_t role = ROLE_BIT(event->class->role);
	bool is_selected = scan_selects(hist->scan, event, note);

	if (!thread)
		return error_no_memory();
	if (role & CALL_ENTRY_ROLES) {
		TRY(calls_enter(&hist->calls, calls, thread->task->root, event, note));
	} else if (role & CALL_EXIT_ROLES) {
		struct call_span call = calls_exit(&hist->calls, calls, event, note);

		if (call.function && is_selected)
			(call.node ?:
				     call_tree_child(&hist->tree, thread->task->root, call.function))
				->weight++;
	} else if (event->class->role == ROLE_CALL && !(event->flags & EVENT_HAS_STACKS)) {
		guess_call(hist, thread, event, note);
	} else {
		if (is_selected)
			count_event(hist, calls, event, note);
		return NULL;
	}
	thread->is_selected = is_selected;
	return NULL;
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct hist *hist = state;
	const struct shortcut *known = shortcut_for(hist, event);

	if (known->class != event->class || known->tid != event->tid || known->cpu != event->cpu ||
	    known->stream != event->stream || event->flags & EVENT_HAS_STACKS)
		return follow_in_full(hist, event, note);
	const struct thread *thread = known->calls->own;

	if (known->calls->open.count || thread->guessed || thread->name != note->name)
		return follow_in_full(hist, event, note);
	known->node->weight += scan_selects(hist->scan, event, note);
	return NULL;
}

static void hist_free(struct hist *hist)
{
	calls_free(&hist->calls);
	map_free(&hist->tasks);
	call_tree_free(&hist->tree);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	const struct session *session = scan->selection->session;
	CLEANUP(hist_free)
	struct hist hist = { scan, request->values[SETTING_NO_PIDS] != NULL,
			     .calls = { scan, &hist.tree } };
	struct pass pass = { ALL_ROLES, .event = follow, .state = &hist,
			     .annotate.attach_stacks = true };

	TRY(call_tree_init(&hist.tree, session, request->symbols));
	if (!(hist.events =
		      arena_array(&hist.tree.arena, struct label *, session->class_count + 1)) ||
	    !(hist.shortcuts =
		      arena_array(&hist.tree.arena, struct shortcut, (size_t)1 << SHORTCUT_BITS)))
		return error_no_memory();
	TRY(scan_run(scan, &pass));
	TRY(scan_require(scan, ALL_ROLES, "events", "-p function_graph"));
	vector_each(calls, &hist.calls.threads) {
		struct thread *thread = (*calls)->own;

		end_guess(thread);
		/* One that the window's end cuts counts where it ends. */
		if ((*calls)->open.count && scan->span.last == scan->whole.last)
			vector_last(&(*calls)->open)->node->weight += thread->is_selected;
	}
	TRY(call_tree_error(&hist.tree));
	return hist_print(&hist.tree, hist.joins_tasks, scan->resources.threads, request, result);
}

const struct analysis hist_analysis = {
	.name = "hist",
	.summary = "Show the commonest functions and events, each with a tree of its callers",
	.description =
		"Counts the calls, events and samples of each task, and prints the commonest\n"
		"with their callers in the layout of 'trace-cmd hist'.\n",
	.see_also = "flame funcs analyses.md",
	.examples = "  tracelathe hist trace.dat\n"
		    "  tracelathe hist -P --top 5 perf.data\n",
	.settings = { [SETTING_NO_PIDS] = { 'P', "no-pids", NULL, "count all tasks together" } },
	.needs_span_late = true,
	.names_code = true,
	.run = run,
};
