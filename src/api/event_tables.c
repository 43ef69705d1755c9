/* Events as tables: one kind batch by batch, or all kinds at once. */
#include "api/event.h"
#include "api/result.h"

/* For the rows that are not yet part of a batch. */
#define STREAM_MEMORY (12 * MIB)
#define WHOLE_MEMORY (24 * MIB)

struct event_scan {
	struct result_call base;
	struct arrow_options options;
	const char *event;
	const char *const *given; /* the caller's options */
	pthread_mutex_t lock;     /* guards the result while tables are added */
};

static const struct option_spec arrow_options[] = {
	{ 0, "dictionaries", NULL, NULL, take_flag, offsetof(struct arrow_options, dictionaries) },
	{ 0, "flatten", NULL, NULL, take_flag, offsetof(struct arrow_options, flatten) },
	{ 0 },
};

static struct event_scan *scan_of(struct call *call)
{
	return container_of(call, struct event_scan, base.call);
}

static struct tl_error *scan_init(struct event_scan *scan, tl_trace *trace,
				  const char *const *options)
{
	const struct option_group groups[] = { { NULL, arrow_options, &scan->options }, { 0 } };

	return call_init(&scan->base.call, trace, options, groups);
}

static struct export export_of(const struct call *call)
{
	static const struct export_options none;
	const struct reading *reading = &call->reading;

	return (struct export){ &reading->selection, &none, reading->resources,
				.symbols = &reading->symbols };
}

static struct tl_error *gather(struct call *call, const struct table_format_ops *format,
			       bool is_stream)
{
	struct export export = export_of(call);

	TRY(event_tables_gather(&export, format, scan_of(call), is_stream));
	call->reading.losses = export.losses;
	call->reading.counted_losses = true;
	return NULL;
}

/* A group's state is its batch, until that is handed on. */
static struct tl_error *make_batch(const struct row_group *group)
{
	const struct event_scan *scan = group->context;
	struct arrow_batch **batch = (struct arrow_batch **)group->state;

	arrow_batch_release(*batch);
	return arrow_batch_make(batch, group->rows, scan->options);
}

static void release_batch(void *state)
{
	arrow_batch_release(*(struct arrow_batch **)state);
}

static struct tl_error *add_table(struct event_scan *scan, struct event_table *rows)
{
	pthread_mutex_lock(&scan->lock);
	tl_table *table = rows->context = result_add(scan->base.result, rows->file_name);
	struct tl_error *error =
		table ? arrow_schema_make(&table->schema, rows->columns, scan->options) :
			error_no_memory();

	pthread_mutex_unlock(&scan->lock);
	return error;
}

static struct tl_error *keep_batch(const struct row_group *group)
{
	struct arrow_batch **batch = (struct arrow_batch **)group->state;

	if (!group->table->context)
		TRY(add_table(group->context, group->table));
	tl_table *table = group->table->context;

	if (!vector_push(&table->batches, *batch))
		return error_no_memory();
	*batch = NULL;
	table->rows += (int64_t)group->rows->count;
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(tl_table *const *)a)->name, (*(tl_table *const *)b)->name);
}

static struct tl_error *keep_all(struct call *call)
{
	static const struct table_format_ops format = {
		"",
		WHOLE_MEMORY,
		sizeof(void *),
		make_batch,
		keep_batch,
		.free_state = release_batch,
		.unites = true,
	};

	TRY(call_select_leniently(call));
	TRY(gather(call, &format, false));
	vector_sort(&scan_of(call)->base.result->tables, compare_names);
	return NULL;
}

tl_error *tl_event_tables(tl_trace *trace, const char *const *options, tl_result **result)
{
	struct event_scan scan = { .lock = PTHREAD_MUTEX_INITIALIZER };

	return result_call_finish(&scan.base, scan_init(&scan, trace, options), keep_all, result);
}

/* As --event, "osnoise" would be both an event and a system of others. */
static void prefer_exact_name(struct event_scan *scan)
{
	struct class_rule *rules = scan->base.call.reading.selection.rules;
	const struct opened *opened = scan->base.call.trace->opened;
	struct span name = span_of(scan->event);
	bool has_exact = false;

	vector_each(class, &opened->classes)
		has_exact |= class_is_called(*class, name);
	vector_each(class, &opened->classes)
		rules[(*class)->number].is_listed &= !has_exact || class_is_called(*class, name);
}

static struct tl_error *describe(struct event_scan *scan, struct row_layouts *layouts)
{
	struct call *call = &scan->base.call;
	const struct event_class *class = row_only_class(layouts, &call->reading.selection);

	if (!class)
		return error_usage(
			"a table holds one kind of event, and '%s' stands for several, or "
			"a filter leaves none; ask for all tables instead",
			*scan->event ? scan->event : "the selection");
	tl_table *table = result_add(scan->base.result, class->name);

	if (!table ||
	    !(table->event = arena_string(&table->owner->result.arena, span_of(scan->event))))
		return error_no_memory();
	table->rows = -1;
	table->source = call->trace;
	reference_add(&call->trace->references);
	return arrow_schema_make(&table->schema, row_table_columns(layouts, class), scan->options);
}

static struct tl_error *remember_options(tl_table *table, const char *const *options)
{
	for (; *options; options++) {
		const char *copy = arena_string(&table->owner->result.arena, span_of(*options));

		if (!copy || !vector_push(&table->options, copy))
			return error_no_memory();
	}
	return vector_push(&table->options, NULL) ? NULL : error_no_memory();
}

static struct tl_error *plan_table(struct call *call)
{
	struct event_scan *scan = scan_of(call);
	CLEANUP(row_layouts_free) struct row_layouts layouts = { 0 };
	struct export export = export_of(call);

	TRY(call_select_leniently(call));
	prefer_exact_name(scan);
	TRY(row_layouts_init(&layouts, &export, &(struct job){ 0 }));
	TRY(row_layouts_group(&layouts, true));
	TRY(describe(scan, &layouts));
	return remember_options(scan->base.result->tables.items[0], scan->given);
}

tl_error *tl_event_table(tl_trace *trace, const char *event, const char *const *options,
			 tl_table **table)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	size_t count = 0;
	tl_result *result;

	*table = NULL;
	while (options && options[count])
		count++;
	const char **all = arena_array(&arena, const char *, count + 2);
	struct event_scan scan = { .event = event ?: "", .given = all };

	if (!all || (event && !(all[count] = arena_printf(&arena, "event=%s", event))))
		return error_no_memory();
	while (count--)
		all[count] = options[count];
	TRY(result_call_finish(&scan.base, scan_init(&scan, trace, all), plan_table, &result));
	*table = result->tables.items[0];
	return NULL;
}

static struct tl_error *offer_batch(const struct row_group *group)
{
	struct event_scan *scan = group->context;

	/* The taker sets it to NULL. */
	return relay_offer(&scan->base.call.relay, group->state);
}

static struct tl_error *offer_all(struct call *call)
{
	static const struct table_format_ops format = {
		"",
		STREAM_MEMORY,
		sizeof(void *),
		make_batch,
		offer_batch,
		.free_state = release_batch,
		.unites = true,
	};

	TRY(call_select(call));
	prefer_exact_name(scan_of(call));
	return gather(call, &format, true);
}

struct tl_error *event_scan_start(const tl_table *table, struct event_scan **scan)
{
	if (!(*scan = calloc(1, sizeof(**scan))))
		return error_no_memory();
	(*scan)->event = table->event;
	TRY(scan_init(*scan, table->source, table->options.items));
	return call_start(&(*scan)->base.call, offer_all);
}

struct tl_error *event_scan_next(struct event_scan *scan, struct arrow_batch **batch)
{
	struct relay *relay = &scan->base.call.relay;
	void *item;

	TRY(relay_take(relay, &item));
	struct arrow_batch **offered = (struct arrow_batch **)item;

	*batch = offered ? *offered : NULL;
	if (offered)
		*offered = NULL;
	relay_let_go(relay);
	return NULL;
}

void event_scan_free(struct event_scan *scan)
{
	if (scan)
		call_free(&scan->base.call);
	free(scan);
}
