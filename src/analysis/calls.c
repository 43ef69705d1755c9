#include "analysis/calls.h"

#include "base/times.h"

/* Exits can be missing without a loss, as after longjmp(). The older half is then forgotten. */
#define DEEPEST_CALL 4096

void calls_free(struct calls *calls)
{
	vector_each(thread, &calls->threads)
		vector_free(&(*thread)->open);
	vector_free(&calls->threads);
	map_free(&calls->by_key);
	arena_free(&calls->arena);
}

static bool is_user(const struct event *event)
{
	return event->class->role == ROLE_USER_CALL_ENTRY ||
	       event->class->role == ROLE_USER_CALL_EXIT;
}

static NO_INLINE struct thread_calls *add_thread(struct calls *calls, const struct event *event,
						 uint64_t key)
{
	struct thread_calls *thread = arena_new(&calls->arena, struct thread_calls);

	if (event->tid == UNKNOWN_ID && is_user(event))
		findings_notice(
			&event->class->trace->findings,
			"its calls name no thread, so those of one CPU are taken for one thread's; "
			"record with: lttng add-context -u -t vtid -t vpid");
	return thread && vector_push(&calls->threads, thread) &&
			       map_put(&calls->by_key, key, thread) ?
		       thread :
		       NULL;
}

struct thread_calls *calls_thread(struct calls *calls, const struct event *event)
{
	bool by_cpu = event->tid <= 0;
	uint64_t key = (uint64_t)scan_machine(calls->scan, event) << 48 |
		       (uint64_t)event->stream->instance->index << 34 |
		       (uint64_t)is_user(event) << 33 | (uint64_t)by_cpu << 32 |
		       (uint32_t)(by_cpu ? event->cpu : event->tid);
	struct thread_calls *thread = map_get(&calls->by_key, key) ?: add_thread(calls, event, key);

	if (!thread)
		return NULL;
	if (!scan_vouches(calls->scan, event, by_cpu ? event->cpu : ANY_CPU, thread->last_time))
		thread->open.count = 0;
	thread->last_time = event->time;
	return thread;
}

static struct open_call *innermost(const struct thread_calls *thread)
{
	return thread->open.count ? vector_last(&thread->open) : NULL;
}

static void close_from(struct thread_calls *thread, int64_t depth)
{
	while (thread->open.count && innermost(thread)->depth >= depth)
		thread->open.count--;
}

struct tl_error *calls_enter(struct calls *calls, struct thread_calls *thread,
			     struct call_node *root, const struct event *event,
			     const struct annotation *note)
{
	struct open_call call = { call_tree_function(calls->tree, event, note, PART_ADDRESS),
				  .address = event_part(event, PART_ADDRESS),
				  .start = event->time };

	if (unlikely(thread->open.count == DEEPEST_CALL)) {
		thread->open.count /= 2;
		memcpy(thread->open.items, thread->open.items + thread->open.count,
		       thread->open.count * sizeof(call));
	}
	if (event->class->parts[PART_DEPTH]) {
		call.depth = (int32_t)event_part(event, PART_DEPTH);
		close_from(thread, call.depth);
	} else if (thread->open.count) {
		call.depth = innermost(thread)->depth + (innermost(thread)->depth < INT32_MAX);
	}
	/* Those who walk a tree recurse, so calls beyond a depth hang side by side. */
	struct call_node *parent = root && thread->open.count ? innermost(thread)->node : root;

	if (parent)
		call.node = call_tree_child(calls->tree,
					    parent->depth < MAX_FRAMES ? parent : parent->parent,
					    call.function);
	return vector_push(&thread->open, call) ? NULL : error_no_memory();
}

/* Removes the entry that the exit belongs to, and those inside it. NULL if there is none. */
static const struct open_call *take_entry(struct thread_calls *thread, const struct event *event)
{
	const struct field *const *parts = event->class->parts;
	uint64_t address = event_part(event, PART_ADDRESS);
	size_t count = thread->open.count;

	if (parts[PART_DEPTH]) {
		int32_t depth = (int32_t)event_part(event, PART_DEPTH);

		close_from(thread, depth);
		const struct open_call *entry =
			thread->open.count < count ? &thread->open.items[thread->open.count] : NULL;

		return entry && entry->depth == depth && entry->address == address ? entry : NULL;
	}
	while (count && parts[PART_ADDRESS] && thread->open.items[count - 1].address != address)
		count--;
	return count ? &thread->open.items[thread->open.count = count - 1] : NULL;
}

struct call_span calls_exit(struct calls *calls, struct thread_calls *thread,
			    const struct event *event, const struct annotation *note)
{
	const struct open_call *entry = take_entry(thread, event);
	bool is_timed = event->class->parts[PART_START] && event->class->parts[PART_END];

	if (!entry && !is_timed)
		return (struct call_span){ 0 };
	uint64_t duration = is_timed ? event_part(event, PART_END) - event_part(event, PART_START) :
				       time_between(entry->start, event->time);

	/* The clocks of two CPUs may differ by more than a short call takes. */
	duration = duration > INT64_MAX ? 0 : duration;
	if (thread->open.count)
		innermost(thread)->inside += duration;
	if (!entry)
		return (struct call_span){ call_tree_function(calls->tree, event, note,
							      PART_ADDRESS),
					   (int64_t)((uint64_t)event->time - duration), duration,
					   .depth = (int32_t)event_part(event, PART_DEPTH) };
	return (struct call_span){ entry->function, entry->start,
				   duration,        duration - MIN(entry->inside, duration),
				   entry->depth,    true,
				   entry->node };
}

static struct tl_error *visit_event(void *state, const struct event *event,
				    const struct annotation *note)
{
	struct call_visit *visit = state;
	struct thread_calls *thread = calls_thread(&visit->calls, event);

	if (!thread)
		return error_no_memory();
	if (ROLE_BIT(event->class->role) & CALL_ENTRY_ROLES)
		return calls_enter(&visit->calls, thread, NULL, event, note);
	struct call_span call = calls_exit(&visit->calls, thread, event, note);

	return call.function && scan_selects(visit->calls.scan, event, note) ?
		       visit->visitor(visit->state, &call, event, note) :
		       NULL;
}

static struct tl_error *end_visit(void *state)
{
	return call_tree_error(((struct call_visit *)state)->calls.tree);
}

struct pass calls_pass(struct call_visit *visit)
{
	return (struct pass){ CALL_ROLES, .event = visit_event, .end = end_visit, .state = visit,
			      .annotate.names_addresses = true };
}

struct tl_error *calls_scan(struct scan *scan, struct call_tree *tree, call_visitor *visitor,
			    void *state)
{
	struct call_visit visit = { { scan, tree }, visitor, state };
	struct pass pass = calls_pass(&visit);
	struct tl_error *error = scan_run(scan, &pass);

	calls_free(&visit.calls);
	return error;
}

struct tl_error *calls_require(const struct scan *scan)
{
	return scan_require(scan, CALL_ROLES, "function entries and exits", "-p function_graph");
}
