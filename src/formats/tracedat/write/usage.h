/* What some events need of their trace's tables to print as they did. */
#pragma once

#include "base/intern.h"
#include "tracepoint/tracing_data.h"

#define RECENT_ADDRESS_BITS 12

/* Starts zeroed. */
struct usage {
	struct map classes;   /* by index */
	struct map relative;  /* those whose numbers count from `text_start` */
	struct map names;     /* by thread id; "" if it is unknown */
	struct map symbols;   /* an address to its name in the text of kallsyms */
	struct map variables; /* the same from its place in that text, as it may have aliases */
	struct map strings;   /* an address to its struct printk_entry */
	struct intern_table words; /* of formats, that were looked for among the symbols */
	uint64_t text_start;
	bool has_calls;
};

/* For all usages of one trace. Starts zeroed. */
struct usage_cache {
	struct intern_table names;
	struct recent_address {
		const struct usage *usage;
		uint64_t address;
	} recent[1 << RECENT_ADDRESS_BITS];
};

/* `name` is that of the event's task, or NULL. */
struct tl_error *usage_add_task(struct usage *usage, struct usage_cache *cache,
				const struct event *event, const char *name);
/* Its format, and the tasks, symbols and strings that its fields refer to. */
struct tl_error *usage_add_event(struct usage *usage, struct usage_cache *cache,
				 const struct event *event);
/*
 * Removes the next name of a kernel variable, such as vmemmap_base, from the rest of a print
 * format. trace-cmd takes it for its address. Empty at the end.
 */
struct span usage_next_variable(const struct event_class *class, struct span *format);
void usage_free(struct usage *usage);
