#include "formats/ftrace_text/classes.h"

#include "formats/ftrace_text/body.h"
#include "formats/ftrace_text/catalog.h"
#include "formats/ftrace_text/values.h"
#include "tracepoint/roles.h"

#define MAX_CLASSES 65536 /* the kernel numbers them in 16 bits */
#define MAX_FIELDS (8 * MAX_CLASSES)
#define PROSE_FIELD "message"

static struct tl_error *add_class(struct text_file *file, struct span name,
				  struct text_class **result)
{
	struct text_class *class = arena_new(&file->trace.arena, struct text_class);

	if (!class || !(class->class.name = name_table_add(&file->events, name, class)) ||
	    !catalog_forms(&file->trace.arena, class->class.name, &class->forms))
		return error_no_memory();
	class->class.system = catalog_system(class->class.name);
	class->class.role = role_of_tracepoint(class->class.system, class->class.name);
	/* Calls have classes of their own; this one lacks the parts. */
	if (class->class.role == ROLE_CALL)
		class->class.role = ROLE_NONE;
	class->has_arguments = span_starts(name, "sys_enter_");
	class->is_print =
		span_is(name, "print") || span_is(name, "bprint") || span_is(name, "bputs");
	*result = class;
	return trace_add_class(&file->trace, &class->class);
}

struct tl_error *text_class_for(struct text_file *file, const struct line *line, bool may_add,
				struct text_class **class)
{
	char room[2 * LONGEST_EVENT_NAME];
	struct span name = line->name;

	if (line->prefix)
		name = span_between(room,
				    mempcpy(stpcpy(room, line->prefix), name.data, name.size));
	*class = name_table_find(&file->events, name);
	if (likely(*class) || !may_add || file->trace.classes.count >= MAX_CLASSES)
		return NULL;
	return add_class(file, name, class);
}

static void split(const struct text_class *class, struct span text, struct message *message)
{
	if (class->has_arguments)
		message_split_arguments(message, text);
	else
		message_split(message, text, class->forms);
}

/* The index of the column, or their count. It is nearly always the `expected` one. */
static ALWAYS_INLINE size_t find_column(const struct text_class *class, struct span name,
					size_t expected)
{
	const struct column *columns = class->columns.items;
	size_t index = 0;

	if (likely(expected < class->columns.count && span_equal(columns[expected].name, name)))
		return expected;
	while (index < class->columns.count && !span_equal(columns[index].name, name))
		index++;
	return index;
}

static struct tl_error *add_column(struct text_file *file, struct text_class *class,
				   struct span name)
{
	struct column column = { { arena_string(&file->trace.arena, name), name.size },
				 traits_of_name(name) };

	if (!column.name.data || !vector_push(&class->columns, column))
		return error_no_memory();
	file->total_fields++;
	file->most_fields = MAX(file->most_fields, class->columns.count);
	return NULL;
}

/* A vendor's kernel may print more than any form knows, but the state is still a state. */
static enum notation notation_of(const struct text_class *class, const struct value *value)
{
	if (unlikely(class->class.role == ROLE_SWITCH) && !value->notation &&
	    span_is(value->name, "prev_state"))
		return NOTATION_STATE;
	return value->notation;
}

struct tl_error *text_class_learn(struct text_file *file, struct text_class *class,
				  struct span text)
{
	struct message message;
	size_t index = 0;

	split(class, text, &message);
	class->has_prose |= message.has_prose;
	for (struct value *value = message.values; value < message.values + message.count;
	     value++, index++) {
		index = find_column(class, value->name, index);
		if (unlikely(index == class->columns.count)) {
			if (index == MAX_VALUES || file->total_fields == MAX_FIELDS) {
				class->has_prose = true;
				continue;
			}
			TRY(add_column(file, class, value->name));
		}
		struct column *column = &class->columns.items[index];

		value->notation = notation_of(class, value);
		if (!(column->traits & TRAIT_TEXT))
			column->traits |= traits_of_value(value);
	}
	return NULL;
}

static const struct text_class *text_class_of(const struct event *event)
{
	return container_of(event->class, const struct text_class, class);
}

/* A slot holds a number, or a text's offset in the payload and its size. */
static NO_INLINE void decode(const struct event *event, struct text_record *record)
{
	const struct text_class *class = text_class_of(event);
	struct span rest = event_payload(event);
	struct message message;
	size_t index = 0;

	split(class, span_split(&rest, '\n'), &message);
	if (class->is_print && message.form) {
		struct span *text = &message.values[message.count - 1].text;

		*text = span_between(text->data, span_end(event_payload(event)));
	}
	memset(record->slots, 0, class->columns.count * sizeof(*record->slots));
	for (struct value *value = message.values; value < message.values + message.count;
	     value++, index++) {
		if ((index = find_column(class, value->name, index)) == class->columns.count)
			continue;
		unsigned traits = class->columns.items[index].traits;

		value->notation = notation_of(class, value);
		record->slots[index] = traits_are_text(traits) ?
					       (uint64_t)(value->text.data - event->payload) << 32 |
						       value->text.size :
					       value_number(value, traits, !record->has_flags);
	}
	record->is_decoded = true;
}

static uint64_t read_slot(const struct field *field, const struct event *event)
{
	/* The pipeline hands an event from thread to thread, and never to two at once. */
	struct text_record *record = (struct text_record *)event->detail;

	if (!record->is_decoded)
		decode(event, record);
	return record->slots[field->offset];
}

static struct span locate_slot(const struct field *field, const struct event *event)
{
	uint64_t slot = read_slot(field, event);

	return (struct span){ event->payload + (slot >> 32), (uint32_t)slot };
}

static uint64_t read_irq_flags(const struct field *field, const struct event *event)
{
	(void)field;
	return ((const struct text_record *)event->detail)->irq_flags;
}

static uint64_t read_preempt_count(const struct field *field, const struct event *event)
{
	(void)field;
	return ((const struct text_record *)event->detail)->preempt_count;
}

static uint64_t read_tid(const struct field *field, const struct event *event)
{
	(void)field;
	return (uint64_t)event->tid;
}

static const struct field common_fields[] = {
	{ "common_flags", "unsigned char", .size = 1, .read = read_irq_flags },
	{ "common_preempt_count", "unsigned char", .size = 1, .read = read_preempt_count },
	{ "common_pid", "int", .size = 4, .is_signed = true, .read = read_tid },
};

static struct field text_field(const char *name, enum field_place place, size_t slot)
{
	return (struct field){ .name = name,
			       .type = "char[]",
			       .kind = FIELD_STRING,
			       .place = place,
			       .offset = (uint32_t)slot,
			       .element_size = 1,
			       .locate = locate_slot };
}

static struct field field_of(const struct column *column, size_t slot)
{
	if (traits_are_text(column->traits))
		return text_field(column->name.data, PLACE_COMPUTED, slot);
	bool is_signed = traits_are_signed(column->traits);
	struct field field = { .name = column->name.data,
			       .type = is_signed ? "s64" : "u64",
			       .place = PLACE_COMPUTED,
			       .offset = (uint32_t)slot,
			       .size = sizeof(uint64_t),
			       .is_signed = is_signed,
			       .read = read_slot };

	field_make_integer(&field);
	return field;
}

struct tl_error *text_class_finish(struct text_file *file, struct text_class *class)
{
	struct field *field = arena_array(&file->trace.arena, struct field,
					  ARRAY_SIZE(common_fields) + class->columns.count + 1);

	if (!(class->class.fields = field))
		return error_no_memory();
	array_each(common, common_fields) {
		*field = *common;
		field->place = PLACE_COMPUTED;
		field->is_common = true;
		field_make_integer(field++);
	}
	for (size_t slot = 0; slot < class->columns.count; slot++)
		*field++ = field_of(&class->columns.items[slot], slot);
	if (class->has_prose && find_column(class, SPAN(PROSE_FIELD), 0) == class->columns.count)
		*field++ = text_field(PROSE_FIELD, PLACE_TAIL, 0);
	class->class.field_count = (size_t)(field - class->class.fields);
	role_bind_parts(&class->class);
	class->class.prepared = true;
	return NULL;
}

void text_print_payload(const struct event *event, struct text *out)
{
	text_span(out, event_payload(event));
}

/* Tools that read the kernel's text do not know trace-cmd's short forms. */
static bool print_long_form(const struct event *event, struct text *out)
{
	const struct text_record *record = event->detail;
	struct message message;
	char room[DIGITS_ROOM];

	split(text_class_of(event), event_payload(event), &message);
	if (!message.form || !message.form->is_short)
		return false;
	text_printf(out, "%s:", event->class->name);
	for (struct value *value = message.values; value < message.values + message.count;
	     value++) {
		text_char(out, ' ');
		text_span(out, value->name);
		text_char(out, '=');
		if (value->notation != NOTATION_SHORT_STATE) {
			text_span(out, value->text);
			continue;
		}
		text_span(out, state_letters(value_number(value, 0, !record->has_flags), room));
		text_string(out, " ==>");
	}
	return true;
}

bool text_print_as_kernel(const struct event *event, struct text *out)
{
	const struct text_record *record = event->detail;
	enum role role = event->class->role;

	if (record->bare.size || text_class_of(event)->is_print || role == ROLE_STACK) {
		text_span(out, record->bare.size ? record->bare : event_payload(event));
		return true;
	}
	return (role == ROLE_SWITCH || role_wakes(role)) &&
	       !message_starts_with_value(event_payload(event)) && print_long_form(event, out);
}
