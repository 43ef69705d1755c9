/* The table `events`, and a table with the fields for each name of an event. */
#include <strings.h>

#include "sql/relation.h"

enum {
	EVENT_TIME,
	EVENT_CPU,
	EVENT_PID,
	EVENT_TID,
	EVENT_COMM,
	COMMON_COLUMNS
};
enum {
	EVENT_NAME = COMMON_COLUMNS,
	EVENT_SYSTEM,
	EVENT_FIELDS
};

static const struct sql_column all_columns[] = {
	{ "ts_ns", SQL_INTEGER, MEANS_TIME },
	{ "cpu", SQL_INTEGER, MEANS_CPU },
	{ "pid", SQL_INTEGER },
	{ "tid", SQL_INTEGER },
	{ "comm", SQL_TEXT },
	{ "event", SQL_TEXT, MEANS_EVENT },
	{ "system", SQL_TEXT },
	{ "fields", SQL_TEXT },
};

struct listing {
	struct job job;
	const struct fetch *fetch;
	bool has_fields; /* as columns */
	/* By class number, then by the place in a row: NULL where it lacks the field. */
	const struct field ***fields;
	struct selection selection;
	struct arena arena;
};

/* A relation's detail is the first of its classes, or NULL for all. */
bool relation_holds(const struct relation *relation, const struct event_class *class)
{
	const struct event_class *first = relation->detail;

	if (class_is_remark(class) || !first)
		return !class_is_remark(class);
	return !strcmp(class->name, first->name) &&
	       (!relation->is_alias || !strcmp(class->system, first->system));
}

static struct tl_error *add_common_columns(struct relation *relation, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!vector_push(&relation->columns, all_columns[i]))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *describe_all(struct relation *relation, const struct session *session,
				     struct arena *arena)
{
	(void)session, (void)arena;
	return add_common_columns(relation, ARRAY_SIZE(all_columns));
}

/* SQL ignores case. */
static bool has_column(const struct relation *relation, const char *name)
{
	vector_each(column, &relation->columns) {
		if (!strcasecmp(column->name, name))
			return true;
	}
	return false;
}

static struct tl_error *add_field(struct relation *relation, const struct field *field,
				  struct arena *arena)
{
	struct sql_column column = { field->name, .field = field->name };

	column.type = field->kind == FIELD_INTEGER ? SQL_INTEGER :
		      field->kind == FIELD_REAL    ? SQL_REAL :
						     SQL_TEXT;
	vector_each(known, &relation->columns) {
		if (known->field && !strcmp(known->field, field->name)) {
			known->type = known->type == column.type ? column.type : SQL_NULL;
			return NULL;
		}
	}
	while (column.name && has_column(relation, column.name))
		column.name = arena_printf(arena, "field_%s", column.name);
	return column.name && vector_push(&relation->columns, column) ? NULL : error_no_memory();
}

static struct tl_error *describe_one(struct relation *relation, const struct session *session,
				     struct arena *arena)
{
	TRY(add_common_columns(relation, COMMON_COLUMNS));
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (!relation_holds(relation, *class))
				continue;
			class_prepare(*class);
			for (size_t i = 0; i < (*class)->field_count; i++) {
				if (!(*class)->fields[i].is_common)
					TRY(add_field(relation, &(*class)->fields[i], arena));
			}
		}
	}
	return NULL;
}

/* As JSON. Integers are signed, as SQLite's are. */
static void put_array(struct text *out, const struct field *field, const struct event *event)
{
	struct span bytes = field_bytes(field, event);
	unsigned size = field->element_size;

	text_char(out, '[');
	for (size_t i = 0; i < bytes.size / size; i++) {
		text_string(out, i ? "," : "");
		text_signed(out,
			    (int64_t)extend(load_unsigned(bytes.data + i * size, size, field->swap),
					    size, field->is_signed));
	}
	text_char(out, ']');
}

/* SQLite has NULL for it, and so must the keys of a lookup. */
static bool is_nan(const struct field *field, const struct event *event)
{
	return field->kind == FIELD_REAL &&
	       __builtin_isnan(real_of_bits(field_integer(field, event)));
}

static void put_field(struct text *out, const struct field *field, const struct event *event)
{
	if (!field || !field_is_present(field, event) || is_nan(field, event)) {
		rows_null(out);
	} else if (field->kind == FIELD_STRING) {
		rows_text(out, field_string(field, event));
	} else if (field->kind == FIELD_ARRAY) {
		size_t mark = rows_begin_text(out);

		put_array(out, field, event);
		rows_end(out, mark);
	} else {
		rows_number(out, field->kind == FIELD_REAL ? SQL_REAL : SQL_INTEGER,
			    (int64_t)field_integer(field, event));
	}
}

static void put_json_value(struct text *out, const struct field *field, const struct event *event)
{
	if (field->kind == FIELD_STRING)
		text_json_string(out, field_string(field, event));
	else if (field->kind == FIELD_ARRAY)
		put_array(out, field, event);
	else if (field->kind == FIELD_INTEGER)
		text_signed(out, (int64_t)field_integer(field, event));
	else if (__builtin_isfinite(real_of_bits(field_integer(field, event))))
		text_printf(out, "%.17g", real_of_bits(field_integer(field, event)));
	else
		text_string(out, "null");
}

static void put_all_fields(struct text *out, const struct event *event)
{
	size_t mark = rows_begin_text(out);

	text_char(out, '{');
	for (size_t i = 0; i < event->class->field_count; i++) {
		const struct field *field = &event->class->fields[i];

		if (field->is_common || !field_is_present(field, event))
			continue;
		text_string(out, out->size > mark + 1 ? "," : "");
		text_json_string(out, span_of(field->name));
		text_char(out, ':');
		put_json_value(out, field, event);
	}
	text_char(out, '}');
	rows_end(out, mark);
}

static void put_id(struct text *out, int32_t id)
{
	if (id == UNKNOWN_ID)
		rows_null(out);
	else
		rows_number(out, SQL_INTEGER, id);
}

static void put_common(struct text *out, unsigned column, const struct event *event,
		       const struct annotation *note)
{
	if (column == EVENT_TIME)
		rows_number(out, SQL_INTEGER, event->time);
	else if (column < EVENT_COMM)
		put_id(out, column == EVENT_CPU ? event->cpu :
			    column == EVENT_PID ? event->pid :
						  event->tid);
	else if (column == EVENT_COMM)
		rows_string(out, note->name);
	else if (column == EVENT_FIELDS)
		put_all_fields(out, event);
	else
		rows_string(out, column == EVENT_NAME ? event->class->name : event->class->system);
}

static struct tl_error *put_rows(const struct job *job, void *worker, const struct batch *batch,
				 struct text *out)
{
	const struct listing *listing = container_of(job, const struct listing, job);
	const struct fetch *fetch = listing->fetch;

	(void)worker;
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (class_is_remark(event->class))
			continue;
		size_t mark = rows_begin(out);

		for (size_t place = 0; place < fetch->column_count; place++) {
			if (listing->has_fields && fetch->columns[place] >= COMMON_COLUMNS)
				put_field(out, listing->fields[event->class->number][place], event);
			else
				put_common(out, fetch->columns[place], event, &batch->notes[i]);
		}
		rows_end(out, mark);
		TRY(pipeline_limit_text(out));
	}
	return NULL;
}

static struct tl_error *find_fields(struct listing *listing, const struct relation *relation,
				    const struct event_class *class)
{
	const struct fetch *fetch = listing->fetch;
	const struct field **fields =
		arena_array(&listing->arena, const struct field *, fetch->column_count + 1);

	if (!(listing->fields[class->number] = fields))
		return error_no_memory();
	for (size_t place = 0; place < fetch->column_count; place++) {
		const char *name = relation->columns.items[fetch->columns[place]].field;

		fields[place] = name ? class_field(class, span_of(name)) : NULL;
	}
	return NULL;
}

static struct tl_error *narrow_classes(struct listing *listing, const struct relation *relation)
{
	const struct selection *whole = listing->fetch->selection;
	const char *event = listing->fetch->scope.event;
	size_t count = whole->session->class_count + 1;
	struct class_rule *rules = listing->selection.rules =
		arena_array(&listing->arena, struct class_rule, count);

	if (!rules ||
	    !(listing->fields = arena_array(&listing->arena, const struct field **, count)))
		return error_no_memory();
	listing->selection.tests_events |= event || listing->has_fields;
	vector_each(trace, &whole->session->traces) {
		vector_each(class, &(*trace)->classes) {
			struct class_rule *rule = &rules[(*class)->number];

			*rule = whole->rules[(*class)->number];
			/* A side record's own table asks for it by name. */
			rule->is_listed |= listing->has_fields && (*class)->is_side;
			rule->is_listed &= relation_holds(relation, *class) &&
					   (!event || !strcmp(event, (*class)->name));
			if (rule->is_listed && listing->has_fields)
				TRY(find_fields(listing, relation, *class));
		}
	}
	return NULL;
}

static struct tl_error *narrow_place(struct listing *listing)
{
	const struct scope *scope = &listing->fetch->scope;
	struct selection *selection = &listing->selection;

	selection->window.first = MAX(selection->window.first, scope->window.first);
	selection->window.last = MIN(selection->window.last, scope->window.last);
	selection->has_window |= scope->window.first > INT64_MIN || scope->window.last < INT64_MAX;
	if (!scope->has_cpu || scope->cpu < 0 || scope->cpu >= MAX_CPUS)
		return NULL;
	if (!(selection->cpus = arena_array(&listing->arena, bool, MAX_CPUS)))
		return error_no_memory();
	selection->cpus[scope->cpu] =
		selection_keeps_cpu(listing->fetch->selection, (int)scope->cpu);
	selection->tests_events = true;
	return NULL;
}

/* Names of the moment, and threads that a tracer leaves out, need all that came before. */
static bool needs_past(const struct fetch *fetch)
{
	bool needs = fetch->selection->needs_names;

	for (size_t i = 0; i < fetch->column_count; i++) {
		needs |= fetch->columns[i] == EVENT_COMM;
		vector_each(trace, &fetch->selection->session->traces)
			needs |= (fetch->columns[i] == EVENT_TID && (*trace)->infers_threads) ||
				 (fetch->columns[i] == EVENT_PID && (*trace)->infers_processes);
	}
	return needs;
}

static void listing_free(struct listing *listing)
{
	arena_free(&listing->arena);
}

static struct tl_error *produce(const struct relation *relation, struct fetch *fetch)
{
	CLEANUP(listing_free)
	struct listing listing = {
		{ .process = put_rows, .sink = &fetch->sink },
		fetch,
		relation->detail != NULL,
		.selection = *fetch->selection,
	};

	listing.job.annotate.naming = needs_past(fetch) ? NAMING_CURRENT : NAMING_SAVED;
	listing.job.annotate.shows_no_tasks = true;
	TRY(narrow_classes(&listing, relation));
	TRY(narrow_place(&listing));
	return pipeline_run(&listing.job, &listing.selection, fetch->resources);
}

static struct tl_error *add_one(relation_vector *relations, const char *name,
				const struct event_class *class)
{
	struct relation relation = { name,
				     .describe = class ? describe_one : describe_all,
				     produce,
				     class,
				     .holds_events = true,
				     .is_alias = class && name != class->name };

	return name && vector_push(relations, relation) ? NULL : error_no_memory();
}

struct tl_error *add_event_relations(relation_vector *relations, const struct session *session,
				     struct arena *arena)
{
	TRY(add_one(relations, "events", NULL));
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (class_is_remark(*class))
				continue;
			TRY(add_one(relations, (*class)->name, *class));
			if (*(*class)->system)
				TRY(add_one(relations,
					    arena_printf(arena, "%s:%s", (*class)->system,
							 (*class)->name),
					    *class));
		}
	}
	return NULL;
}
