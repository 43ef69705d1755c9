#include "api/event.h"

#include "engine/names.h"

size_t tl_class_count(const tl_trace *trace)
{
	return trace->opened->classes.count;
}

const tl_class *tl_class_at(const tl_trace *trace, size_t index)
{
	return index < tl_class_count(trace) ?
		       (const tl_class *)trace->opened->classes.items[index] :
		       NULL;
}

bool class_is_called(const struct event_class *class, struct span name)
{
	struct span rest = name;

	if (span_is(name, class->name) || (class->alias && span_is(name, class->alias)))
		return true;
	return span_skip(&rest, class->system) && span_skip(&rest, ":") &&
	       span_is(rest, class->name);
}

tl_error *tl_class_find(const tl_trace *trace, const char *name, const tl_class **type)
{
	vector_each(class, &trace->opened->classes) {
		*type = (const tl_class *)*class;
		if (class_is_called(*class, span_of(name)))
			return NULL;
	}
	*type = NULL;
	return unknown_event(&trace->opened->reading.session, span_of(name));
}

size_t tl_class_index(const tl_class *type)
{
	return class_of(type)->number;
}

size_t tl_class_source(const tl_class *type)
{
	return class_of(type)->trace->index;
}

const char *tl_class_system(const tl_class *type)
{
	return class_of(type)->system;
}

const char *tl_class_name(const tl_class *type)
{
	return class_of(type)->name;
}

bool tl_class_is_remark(const tl_class *type)
{
	return class_is_remark(class_of(type));
}

size_t tl_field_count(const tl_class *type)
{
	class_prepare(class_of(type));
	return class_of(type)->field_count;
}

const tl_field *tl_field_at(const tl_class *type, size_t index)
{
	return index < tl_field_count(type) ? (const tl_field *)&class_of(type)->fields[index] :
					      NULL;
}

const tl_field *tl_field_find(const tl_class *type, const char *name)
{
	return (const tl_field *)class_field(class_of(type), span_of(name));
}

const char *tl_field_name(const tl_field *field)
{
	return field_of(field)->name;
}

const char *tl_field_type(const tl_field *field)
{
	return field_of(field)->type ?: "";
}

enum tl_field_kind tl_field_kind_of(const tl_field *field)
{
	bool is_signed = field_of(field)->is_signed;

	switch (field_of(field)->kind) {
	case FIELD_INTEGER:
		return is_signed ? TL_FIELD_SIGNED : TL_FIELD_UNSIGNED;
	case FIELD_ARRAY:
		return is_signed ? TL_FIELD_SIGNED_ARRAY : TL_FIELD_UNSIGNED_ARRAY;
	case FIELD_REAL:
		return TL_FIELD_REAL;
	default:
		return TL_FIELD_STRING;
	}
}

bool tl_field_is_common(const tl_field *field)
{
	return field_of(field)->is_common;
}

const tl_class *tl_event_class(const tl_event *event)
{
	return (const tl_class *)event_of(event)->class;
}

int64_t tl_event_time(const tl_event *event)
{
	return event_of(event)->time;
}

int32_t tl_event_cpu(const tl_event *event)
{
	return event_of(event)->cpu;
}

int32_t tl_event_pid(const tl_event *event)
{
	return event_of(event)->pid;
}

int32_t tl_event_tid(const tl_event *event)
{
	return event_of(event)->tid;
}

const char *tl_event_instance(const tl_event *event)
{
	return event_of(event)->stream->instance->name;
}

/* Another class's field could lie beyond the payload. */
static ALWAYS_INLINE bool has(const tl_event *event, const tl_field *field)
{
	const struct event_class *class = event_of(event)->class;

	return (uintptr_t)field - (uintptr_t) class->fields <
		       class->field_count * sizeof(*class->fields) &&
	       field_is_present(field_of(field), event_of(event));
}

static ALWAYS_INLINE uint64_t number_of(const tl_event *event, const tl_field *field,
					enum field_kind kind)
{
	return has(event, field) && field_of(field)->kind == kind ?
		       field_integer(field_of(field), event_of(event)) :
		       0;
}

static ALWAYS_INLINE struct span bytes_of(const tl_event *event, const tl_field *field,
					  enum field_kind kind)
{
	return has(event, field) && field_of(field)->kind == kind ?
		       field_bytes(field_of(field), event_of(event)) :
		       SPAN("");
}

bool tl_event_has(const tl_event *event, const tl_field *field)
{
	return has(event, field);
}

int64_t tl_event_signed(const tl_event *event, const tl_field *field)
{
	return (int64_t)number_of(event, field, FIELD_INTEGER);
}

uint64_t tl_event_unsigned(const tl_event *event, const tl_field *field)
{
	return number_of(event, field, FIELD_INTEGER);
}

double tl_event_real(const tl_event *event, const tl_field *field)
{
	return real_of_bits(number_of(event, field, FIELD_REAL));
}

const char *tl_event_string(const tl_event *event, const tl_field *field, size_t *size)
{
	struct span string = span_to_nul(bytes_of(event, field, FIELD_STRING));

	*size = string.size;
	return string.data;
}

size_t tl_event_length(const tl_event *event, const tl_field *array)
{
	struct span bytes = bytes_of(event, array, FIELD_ARRAY);

	return bytes.size ? bytes.size / field_of(array)->element_size : 0;
}

uint64_t tl_event_element(const tl_event *event, const tl_field *array, size_t index)
{
	const struct field *field = field_of(array);
	struct span bytes = bytes_of(event, array, FIELD_ARRAY);

	if (!bytes.size || index >= bytes.size / field->element_size)
		return 0;
	return extend(load_unsigned(bytes.data + index * field->element_size, field->element_size,
				    field->swap),
		      field->element_size, field->is_signed);
}
