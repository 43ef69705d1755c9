#include "output/rows/layout.h"

#include <strings.h>

#include "engine/names.h"
#include "formats/ctf/trace.h"
#include "formats/perf/perf.h"
#include "tracepoint/print/symbolic.h"

/* A group of columns while it is being made. Starts with only `layouts` set. */
struct group {
	struct row_layouts *layouts;
	VECTOR(struct row_column) columns;
};

static void *checked(struct row_layouts *layouts, void *allocated)
{
	layouts->failed |= !allocated;
	return allocated;
}

static struct span json_literal(struct row_layouts *layouts, const char *before, const char *name,
				const char *after)
{
	CLEANUP(text_free) struct text text = { 0 };

	text_string(&text, before);
	text_json_string(&text, span_of(name));
	text_string(&text, after);
	char *copy = checked(layouts, arena_alloc(&layouts->arena, text.size + SHORT_KEY, 1));

	layouts->failed |= text.failed;
	return copy ? (struct span){ memcpy(copy, text.data, text.size), text.size } : SPAN("");
}

/* SQL does not tell upper case from lower. */
static bool is_taken(const struct group *group, const char *name)
{
	vector_each(column, &group->columns) {
		if (!strcasecmp(column->name, name))
			return true;
	}
	return false;
}

static void add(struct group *group, struct row_column column)
{
	struct row_layouts *layouts = group->layouts;

	if (!checked(layouts, (void *)column.name))
		return;
	column.key = json_literal(layouts, ",", column.name, ":");
	layouts->failed |= !vector_push(&group->columns, column);
}

/* The column's name, or if the group or `reserved` has that, one with "field_" in front. */
static void add_distinct(struct group *group, const struct group *reserved,
			 struct row_column column)
{
	while (column.name && (is_taken(group, column.name) || is_taken(reserved, column.name)))
		column.name = arena_printf(&group->layouts->arena, "field_%s", column.name);
	add(group, column);
}

/* Makes the group the children of `parent`, and empties it. */
static struct row_column close_group(struct group *group, struct row_column parent)
{
	size_t count = group->columns.count;
	struct row_column *children = checked(
		group->layouts, arena_array(&group->layouts->arena, struct row_column, count + 1));

	for (size_t i = 0; children && i < count; i++)
		children[parent.child_count++] = group->columns.items[i];
	parent.children = children;
	vector_free(&group->columns);
	return parent;
}

static struct row_column close_struct(struct group *group, const char *name)
{
	return close_group(group, (struct row_column){ name, ROW_STRUCT, FROM_CHILDREN });
}

static struct row_column list_of(struct row_layouts *layouts, struct row_column list,
				 struct row_column element)
{
	struct group group = { layouts };

	element.name = "element";
	list.type = ROW_LIST;
	add(&group, element);
	return close_group(&group, list);
}

static struct row_column column_of_field(struct row_layouts *layouts, const struct field *field)
{
	struct row_column column = { field->name,         ROW_INTEGER,      FROM_FIELD_NUMBER,
				     field->element_size, field->is_signed, .field = field };
	struct row_column element = column;

	column.is_optional = field->is_present != NULL;
	if (field->kind == FIELD_ARRAY) {
		column.source = FROM_FIELD_ARRAY;
		element.source = FROM_ELEMENT;
		return list_of(layouts, column, element);
	}
	if (field->kind == FIELD_STRING) {
		column.type = ROW_STRING;
		column.source = FROM_FIELD_STRING;
	} else if (field->kind == FIELD_REAL) {
		column.type = ROW_REAL;
		column.size = sizeof(double);
	}
	return column;
}

static struct row_column column_of_node(struct row_layouts *layouts, const struct ctf_node *node);

static void add_members(struct group *group, const struct ctf_node *parent, bool in_packet)
{
	for (uint32_t i = 0; parent && i < parent->child_count; i++) {
		const struct ctf_node *node = &parent->children[i];

		if (node->meanings)
			continue;
		struct row_column column = column_of_node(group->layouts, node);

		if (!column.name)
			column.name = arena_printf(&group->layouts->arena, "option_%u", i);
		column.name = parent->kind == CTF_OPTIONAL ? "value" : column.name;
		column.is_optional = parent->kind != CTF_STRUCT;
		column.in_packet = in_packet;
		add_distinct(group, group, column);
	}
}

/* A variant is a structure of which one member has a value. */
static struct row_column column_of_node(struct row_layouts *layouts, const struct ctf_node *node)
{
	struct row_column column = { node->name, ROW_STRUCT, FROM_NODE, .node = node };
	struct group members = { layouts };

	if (node->kind == CTF_ARRAY)
		return list_of(layouts, column, column_of_node(layouts, node->children));
	if (node->kind >= CTF_STRUCT) {
		add_members(&members, node, false);
		/* Parquet has no empty structures. */
		column.type = members.columns.count ? ROW_STRUCT : ROW_BOOLEAN;
		column.size = 1;
		return close_group(&members, column);
	}
	if (!ctf_is_number(node->kind)) {
		column.type = ROW_STRING;
		return column;
	}
	column.type = node->kind == CTF_REAL    ? ROW_REAL :
		      node->kind == CTF_BOOLEAN ? ROW_BOOLEAN :
						  ROW_INTEGER;
	unsigned bits = node->kind == CTF_BOOLEAN ? 1 :
			node->kind == CTF_REAL    ? 64 :
			node->type->bits          ?:
						    64;

	for (column.size = 1; column.size * 8U < bits;)
		column.size *= 2;
	column.is_signed = node->type->is_signed;
	return column;
}

struct groups {
	struct group fields, symbols, context;
};

static void add_ctf(struct groups *groups, const struct ctf_event_class *event)
{
	add_members(&groups->fields, event->payload, false);
	vector_each(field, &groups->fields.columns) {
		if (field->type == ROW_INTEGER && field->node->type->ranges.count)
			add(&groups->symbols,
			    (struct row_column){ field->name, ROW_STRING, FROM_NODE_LABELS,
						 .is_optional = true, .node = field->node });
	}
	add_members(&groups->context, event->context, false);
	add_members(&groups->context, event->stream->common_context, false);
	add_members(&groups->context, event->stream->packet_context, true);
}

static void add_flat_fields(struct groups *groups, const struct event_class *class)
{
	struct row_layouts *layouts = groups->fields.layouts;
	CLEANUP(own_format_free) struct own_format format = { 0 };

	if (class->is_tracepoint && !class_is_remark(class))
		own_format_parse(&format, class, &layouts->arena);
	for (size_t i = 0; i < class->field_count; i++) {
		const struct field *field = &class->fields[i];
		struct row_column column = column_of_field(layouts, field);
		struct span name = span_of(field->name);

		if (!field->is_common) {
			add_distinct(&groups->fields, &groups->fields, column);
			column = (struct row_column){ field->name, ROW_STRING, FROM_PRINT_FORMAT,
						      .program = symbolic_program(&format, field) };
			if (column.program)
				add_distinct(&groups->symbols, &groups->symbols, column);
		} else if (span_is(name, "user_stack")) {
			findings_notice(
				&class->trace->findings,
				"copies of user stacks are left out; 'stack' has their frames");
		} else if (!span_is(name, "common_type") && !span_is(name, "common_pid")) {
			span_skip(&name, "common_");
			column.name = name.data;
			add_distinct(&groups->context, &groups->context, column);
		}
	}
}

static bool may_have_stack(const struct event_class *class)
{
	if (class_is_remark(class))
		return false;
	if (class->trace->format == &perf_format)
		return class_field(class, SPAN("callchain")) ||
		       class_field(class, SPAN("perf_callchain"));
	vector_each(other, &class->trace->classes) {
		if ((*other)->role == ROLE_STACK)
			return true;
	}
	return class->parts[PART_KERNEL_STACK] || class->parts[PART_USER_STACK];
}

static struct row_column make_head(struct row_layouts *layouts)
{
	static const struct row_column columns[] = {
		{ "ts_ns", ROW_INTEGER, FROM_TIME, 8, true },
		{ "cpu", ROW_INTEGER, FROM_CPU, 4, true, .is_optional = true },
		{ "pid", ROW_INTEGER, FROM_PID, 4, true, .is_optional = true },
		{ "tid", ROW_INTEGER, FROM_TID, 4, true, .is_optional = true },
		{ "comm", ROW_STRING, FROM_COMM, .is_optional = true },
	};
	struct group head = { layouts };

	array_each(column, columns)
		add(&head, *column);
	return close_struct(&head, "");
}

static struct row_column make_tail(struct group *context, const struct event_class *class)
{
	struct row_layouts *layouts = context->layouts;
	const struct row_column stack = { "stack", .source = FROM_STACK, .is_optional = true };
	struct group tail = { layouts };
	bool has_instances = false;

	if (context->columns.count)
		add(&tail, close_struct(context, "context"));
	if (may_have_stack(class))
		add(&tail,
		    list_of(layouts, stack, (struct row_column){ "", ROW_STRING, FROM_FRAME }));
	vector_each(instance, &class->trace->instances)
		has_instances |= *(*instance)->name != '\0';
	if (has_instances)
		add(&tail, (struct row_column){ "instance", ROW_STRING, FROM_INSTANCE });
	if (layouts->trace_names)
		add(&tail, (struct row_column){ "trace", ROW_STRING, FROM_TRACE,
						.trace_names = layouts->trace_names });
	return close_struct(&tail, "");
}

static struct row_column make_flat(struct row_layouts *layouts, const struct row_layout *layout)
{
	struct group flat = { layouts }, reserved = { layouts };

	each_child(column, &layout->tail) add(&reserved, *column);
	each_child(column, &layout->head) add(&flat, *column);
	each_child(column, &layout->fields) add_distinct(&flat, &reserved, *column);
	each_child(column, &layout->symbols)
	{
		struct row_column named = *column;

		named.name = arena_printf(&layouts->arena, "%s_name", column->name);
		add_distinct(&flat, &reserved, named);
	}
	each_child(column, &layout->tail) add(&flat, *column);
	vector_free(&reserved.columns);
	return close_struct(&flat, "");
}

void row_layout_make(struct row_layouts *layouts, const struct event_class *class)
{
	struct row_layout *layout = &layouts->by_class[class->number];
	struct groups groups = { { layouts }, { layouts }, { layouts } };

	if (!once_begin(&layout->done, &layouts->lock))
		return;
	class_prepare(class);
	if (class->trace->format == &ctf_format && !class_is_remark(class))
		add_ctf(&groups, ctf_class_of(class));
	else
		add_flat_fields(&groups, class);
	layout->head = make_head(layouts);
	layout->fields = close_struct(&groups.fields, "");
	layout->symbols = close_struct(&groups.symbols, "");
	layout->tail = make_tail(&groups.context, class);
	layout->flat = make_flat(layouts, layout);
	layout->name =
		checked(layouts, arena_printf(&layouts->arena, "%s%s%s", CLASS_NAME_ARGS(class))) ?:
			"";
	layout->event = json_literal(layouts, "", layout->name, "");
	if (layouts->failed) {
		layout->head = layout->fields = layout->symbols = layout->tail = layout->flat =
			(struct row_column){ "", ROW_STRUCT, FROM_CHILDREN };
		findings_fail(&class->trace->findings, error_no_memory());
	}
	once_end(&layout->done, &layouts->lock);
}

static struct tl_error *name_traces(struct row_layouts *layouts)
{
	const struct session *session = layouts->session;

	layouts->trace_names = arena_array(&layouts->arena, struct span, session->traces.count);
	if (!layouts->trace_names)
		return error_no_memory();
	vector_each(trace, &session->traces)
		layouts->trace_names[(*trace)->index] = source_name(session, *trace);
	return NULL;
}

struct tl_error *row_layouts_init(struct row_layouts *layouts, const struct export *export,
				  struct job *job)
{
	const struct session *session = export->selection->session;

	*layouts = (struct row_layouts){ session, .lock = PTHREAD_MUTEX_INITIALIZER };
	job->annotate =
		(struct annotate_options){ .naming = NAMING_CURRENT, .attach_stacks = true };
	vector_each(trace, &session->traces) {
		vector_each(instance, &(*trace)->instances) {
			if ((*instance)->is_text)
				findings_notice(&(*trace)->findings,
						"a latency tracer's text has no rows and is left "
						"out; 'report' prints it");
			else if ((*instance)->clock.unit != UNIT_NANOSECONDS)
				findings_notice(&(*trace)->findings,
						"ts_ns holds counts of a clock whose frequency is "
						"unknown; --ts2secs gives it");
		}
	}
	layouts->by_class = calloc(session->class_count + 1, sizeof(*layouts->by_class));
	if (!layouts->by_class)
		return error_no_memory();
	if (session->argument_count > 1)
		TRY(name_traces(layouts));
	return namer_new(session, export->symbols, &layouts->namer);
}

void row_layouts_free(struct row_layouts *layouts)
{
	namer_free(layouts->namer);
	free(layouts->by_class);
	arena_free(&layouts->arena);
}

bool row_columns_match(const struct row_column *a, const struct row_column *b)
{
	bool match =
		!strcmp(a->name, b->name) && a->type == b->type &&
		a->is_optional == b->is_optional && a->child_count == b->child_count &&
		(a->type != ROW_INTEGER || (a->size == b->size && a->is_signed == b->is_signed));

	for (size_t i = 0; match && i < a->child_count; i++)
		match = row_columns_match(&a->children[i], &b->children[i]);
	return match;
}

bool row_classes_match(struct row_layouts *layouts, const struct event_class *a,
		       const struct event_class *b)
{
	if (strcmp(a->name, b->name) != 0 ||
	    !row_columns_match(row_table_columns(layouts, a), row_table_columns(layouts, b)))
		return false;
	const struct event_class *leader = row_layout_of(layouts, a)->leader;

	return !class_compare(a, b) || (leader && leader == row_layout_of(layouts, b)->leader);
}

bool row_class_is_spare(const struct event_class *class)
{
	if (class->trace->format != &perf_format)
		return false;
	vector_each(attr, perf_attrs(class->trace)) {
		if (class == &(*attr)->plain)
			return (*attr)->tracepoint != NULL;
	}
	return false;
}

const struct event_class *row_only_class(struct row_layouts *layouts,
					 const struct selection *selection)
{
	const struct event_class *only = NULL;

	vector_each(trace, &layouts->session->traces) {
		vector_each(entry, &(*trace)->classes) {
			const struct event_class *class = *entry;

			if (class_is_remark(class) || class->role == ROLE_STACK ||
			    !selection_may_keep(selection, class) || row_class_is_spare(class))
				continue;
			only = only ?: class;
			if (!row_classes_match(layouts, only, class))
				return NULL;
		}
	}
	return only;
}

bool row_fits_only(struct row_layouts *layouts, const struct event_class *only,
		   const struct event_class *class)
{
	if (likely(class == only) || row_classes_match(layouts, only, class))
		return true;
	findings_notice(&class->trace->findings,
			"the table has only the columns of %s, so %s is left out", only->name,
			class->name);
	return false;
}
