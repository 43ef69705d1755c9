#include "engine/call_depth.h"

#include "tracepoint/tracing_data.h"

/* Deeper calls come only from damage, or from a guess that has run away. */
#define MAX_DEPTH 4096

static const char nameless[] = "";

void function_names_free(struct function_names *names)
{
	map_free(&names->by_address);
	intern_free(&names->strings);
}

/* NULL if there is no memory. */
static const char *function_name(struct function_names *names, const struct event *event,
				 enum part part)
{
	uint64_t address = event_part(event, part);
	const char *name = map_get(&names->by_address, address);
	struct kernel_symbol symbol;

	if (likely(name))
		return name;
	name = nameless;
	if (kallsyms_find(tracing_kallsyms(event->class->trace->tracing), address, ALIAS_TRACE_CMD,
			  &symbol))
		name = intern(&names->strings, symbol.name);
	return name && map_put(&names->by_address, address, name) ? name : NULL;
}

static bool set_call(struct call_stack *stack, size_t depth, uintptr_t call)
{
	while (depth < MAX_DEPTH && stack->calls.count <= depth) {
		if (!vector_push(&stack->calls, 0))
			return false;
	}
	if (depth < MAX_DEPTH)
		stack->calls.items[depth] = call;
	return true;
}

struct tl_error *guess_call_depth(struct call_stack *stack, struct function_names *names,
				  const struct event *event, int32_t *depth)
{
	const char *caller = function_name(names, event, PART_CALLER);
	const char *callee = function_name(names, event, PART_ADDRESS);
	size_t at = 0;

	*depth = 0;
	if (!caller || !callee)
		return error_no_memory();
	if (caller == nameless)
		return NULL;
	while (at < stack->calls.count && stack->calls.items[at] != (uintptr_t)caller)
		at++;
	at = at < stack->calls.count ? at : 0;
	*depth = (int32_t)at;
	if (!set_call(stack, at, (uintptr_t)caller) ||
	    (callee != nameless && !set_call(stack, at + 1, (uintptr_t)callee)))
		return error_no_memory();
	return NULL;
}

bool call_stack_adopt(struct call_stack *stack, struct function_names *names, const char *call)
{
	const char *own = call ? intern(&names->strings, span_of(call)) : NULL;

	return (own || !call) && vector_push(&stack->calls, (uintptr_t)own);
}

struct tl_error *follow_graph(struct call_stack *stack, struct event *event)
{
	uintptr_t function = (uintptr_t)event_part(event, PART_ADDRESS);
	size_t depth = (size_t)MIN(event_part(event, PART_DEPTH), MAX_DEPTH);
	bool opens = event->class->role == ROLE_CALL_ENTRY;

	if (!opens && (depth >= stack->calls.count || stack->calls.items[depth] != function))
		event->flags |= EVENT_UNPAIRED;
	stack->depth = (int32_t)depth - !opens;
	return set_call(stack, depth, opens ? function : 0) ? NULL : error_no_memory();
}
