/*
 * tracelathe.Event. It is one allocation with a copy of the raw values, so it outlives its cursor
 * and costs little; a value becomes a Python object only when it is asked for.
 */
#include "native.h"

#include <stddef.h>

#define ABSENT (-1)

enum own_value {
	COMM,
	INSTANCE,
	FIRST_FIELD
};

/* The items of a plan's tuple. */
enum fact {
	FACT_CLASS,
	FACT_NAME,
	FACT_SYSTEM,
	FACT_INDEXES /* of the values, by the field's name */
};

struct value {
	int kind;      /* an enum tl_field_kind, or ABSENT */
	uint32_t size; /* of a string in bytes, or of an array in elements */
	union {
		uint64_t integer;
		double real;
		const void *data;
	};
};

struct event_object {
	PyObject base;
	PyObject *facts, *text, *stack;
	int64_t time;
	int32_t cpu, pid, tid;
	struct value values[]; /* and after them, the strings and arrays */
};

struct event_plan {
	PyObject *facts;
	size_t count;
	struct planned {
		const tl_field *field;
		enum tl_field_kind kind;
		struct value found; /* in the event that is being copied */
	} values[];
};

static PyObject *classes;

bool events_init(void)
{
	return (classes = PyImport_ImportModule("tracelathe._classes"));
}

static PyObject *field_at(const void *type, size_t index)
{
	const tl_field *field = tl_field_at(type, index);

	return Py_BuildValue("NNii", text_or_none(tl_field_name(field)),
			     text_or_none(tl_field_type(field)), (int)tl_field_kind_of(field),
			     tl_field_is_common(field));
}

PyObject *class_new(const tl_class *type)
{
	return PyObject_CallMethod(
		classes, "make_class", "NNniN", text_or_none(tl_class_system(type)),
		text_or_none(tl_class_name(type)), (Py_ssize_t)tl_class_source(type),
		tl_class_is_remark(type), list_of(tl_field_count(type), field_at, type));
}

static PyObject *frame_at(const void *frames, size_t index)
{
	const struct tl_frame *frame = ((const struct tl_frame *const *)frames)[index];

	return PyObject_CallMethod(classes, "Frame", "NKNKNN", text_or_none(frame->function),
				   (unsigned long long)frame->offset, text_or_none(frame->binary),
				   (unsigned long long)frame->address,
				   PyBool_FromLong(frame->in_kernel),
				   PyBool_FromLong(frame->is_inlined));
}

PyObject *stack_new(const struct tl_frame *const *frames, size_t count)
{
	AUTO_DECREF PyObject *list = list_of(count, frame_at, (const void *)frames);

	return list ? PyList_AsTuple(list) : NULL;
}

struct event_plan *event_plan_new(const tl_class *type)
{
	size_t count = FIRST_FIELD + tl_field_count(type);
	AUTO_DECREF PyObject *class = class_new(type);
	AUTO_DECREF PyObject *facts =
		class ? PyObject_CallMethod(classes, "facts_of", "Oi", class, FIRST_FIELD) : NULL;

	if (!facts)
		return NULL;
	struct event_plan *plan = PyMem_Calloc(1, sizeof(*plan) + count * sizeof(*plan->values));

	if (!plan)
		return (void *)PyErr_NoMemory();
	plan->facts = Py_NewRef(facts);
	plan->count = count;
	for (size_t i = FIRST_FIELD; i < count; i++) {
		plan->values[i].field = tl_field_at(type, i - FIRST_FIELD);
		plan->values[i].kind = tl_field_kind_of(plan->values[i].field);
	}
	return plan;
}

void event_plan_free(struct event_plan *plan)
{
	if (plan)
		Py_DECREF(plan->facts);
	PyMem_Free(plan);
}

static struct value string_value(const char *text)
{
	return text ? (struct value){ TL_FIELD_STRING, (uint32_t)strlen(text), .data = text } :
		      (struct value){ ABSENT };
}

static struct value field_value(const tl_event *event, const struct planned *planned)
{
	struct value value = { (int)planned->kind };
	size_t size = 0;

	if (planned->kind == TL_FIELD_SIGNED || planned->kind == TL_FIELD_UNSIGNED)
		value.integer = tl_event_unsigned(event, planned->field);
	else if (planned->kind == TL_FIELD_REAL)
		value.real = tl_event_real(event, planned->field);
	else if (planned->kind == TL_FIELD_STRING)
		value.data = tl_event_string(event, planned->field, &size);
	else
		size = tl_event_length(event, planned->field);
	value.size = (uint32_t)size;
	if ((planned->kind == TL_FIELD_STRING ? !size : !value.integer) &&
	    !tl_event_has(event, planned->field))
		value.kind = ABSENT;
	return value;
}

static size_t room_for(struct value value)
{
	return value.kind == TL_FIELD_STRING ? value.size : value.size * sizeof(uint64_t);
}

/* Copies a string or array to `at`. */
static struct value keep(const tl_event *event, const struct planned *planned, char *at)
{
	struct value value = planned->found;

	if (!value.size)
		return value;
	if (value.kind == TL_FIELD_STRING) {
		memcpy(at, value.data, value.size);
	} else {
		for (size_t i = 0; i < value.size; i++) {
			uint64_t element = tl_event_element(event, planned->field, i);

			memcpy(at + i * sizeof(element), &element, sizeof(element));
		}
	}
	value.data = at;
	return value;
}

PyObject *event_new(struct event_plan *plan, const tl_cursor *cursor, const tl_event *event,
		    PyObject *text, PyObject *stack)
{
	size_t size = sizeof(struct event_object) + plan->count * sizeof(struct value);

	plan->values[COMM].found = string_value(tl_event_comm(cursor, event));
	plan->values[INSTANCE].found = string_value(tl_event_instance(event));
	for (size_t i = 0; i < plan->count; i++) {
		if (i >= FIRST_FIELD)
			plan->values[i].found = field_value(event, &plan->values[i]);
		size += room_for(plan->values[i].found);
	}
	struct event_object *self = PyObject_Malloc(size);

	if (!self)
		return PyErr_NoMemory();
	PyObject_Init(&self->base, event_type);
	self->facts = Py_NewRef(plan->facts);
	self->text = Py_XNewRef(text);
	self->stack = Py_XNewRef(stack);
	self->time = tl_event_time(event);
	self->cpu = tl_event_cpu(event);
	self->pid = tl_event_pid(event);
	self->tid = tl_event_tid(event);
	char *at = (char *)&self->values[plan->count];

	for (size_t i = 0; i < plan->count; i++) {
		self->values[i] = keep(event, &plan->values[i], at);
		at += room_for(self->values[i]);
	}
	return &self->base;
}

static struct event_object *own_of(PyObject *self)
{
	return (struct event_object *)self;
}

static void destroy(PyObject *self)
{
	Py_DECREF(own_of(self)->facts);
	Py_XDECREF(own_of(self)->text);
	Py_XDECREF(own_of(self)->stack);
	object_free(self);
}

static PyObject *integer_of(uint64_t bits, bool is_signed)
{
	return is_signed ? PyLong_FromLongLong((int64_t)bits) : PyLong_FromUnsignedLongLong(bits);
}

static PyObject *element_at(const void *context, size_t index)
{
	const struct value *array = context;
	uint64_t bits;

	memcpy(&bits, (const char *)array->data + index * sizeof(bits), sizeof(bits));
	return integer_of(bits, array->kind == TL_FIELD_SIGNED_ARRAY);
}

static PyObject *object_of(const struct value *value)
{
	switch (value->kind) {
	case ABSENT:
		Py_RETURN_NONE;
	case TL_FIELD_SIGNED:
	case TL_FIELD_UNSIGNED:
		return integer_of(value->integer, value->kind == TL_FIELD_SIGNED);
	case TL_FIELD_REAL:
		return PyFloat_FromDouble(value->real);
	case TL_FIELD_STRING:
		return text_of(value->size ? value->data : "", value->size);
	default:
		return list_of(value->size, element_at, value);
	}
}

/* NULL if the class has no such field; then an exception is set only if `name` is no key. */
static const struct value *find(PyObject *self, PyObject *name)
{
	PyObject *indexes = PyTuple_GetItem(own_of(self)->facts, FACT_INDEXES);
	PyObject *index = PyDict_GetItemWithError(indexes, name);

	return index ? &own_of(self)->values[PyLong_AsSsize_t(index)] : NULL;
}

static PyObject *subscript(PyObject *self, PyObject *name)
{
	const struct value *value = find(self, name);

	if (value)
		return object_of(value);
	if (!PyErr_Occurred())
		PyErr_SetObject(PyExc_KeyError, name);
	return NULL;
}

static int contains(PyObject *self, PyObject *name)
{
	return find(self, name) ? 1 : PyErr_Occurred() ? -1 : 0;
}

static PyObject *get(PyObject *self, PyObject *args)
{
	PyObject *name, *otherwise = Py_None;

	if (!PyArg_UnpackTuple(args, "get", 1, 2, &name, &otherwise))
		return NULL;
	const struct value *value = find(self, name);

	return value ? object_of(value) : PyErr_Occurred() ? NULL : Py_NewRef(otherwise);
}

static PyObject *get_fields(PyObject *self, void *Py_UNUSED(unused))
{
	return PyObject_CallMethod(classes, "fields_of", "O", self);
}

static PyObject *represent(PyObject *self)
{
	return PyObject_CallMethod(classes, "describe_event", "O", self);
}

/* The closure of these getters is an index or an offset. */
static PyObject *get_fact(PyObject *self, void *index)
{
	return Py_XNewRef(PyTuple_GetItem(own_of(self)->facts, (Py_ssize_t)index));
}

static PyObject *get_value(PyObject *self, void *index)
{
	return object_of(&own_of(self)->values[(size_t)index]);
}

static PyObject *get_id(PyObject *self, void *offset)
{
	int32_t id = *(int32_t *)((char *)self + (size_t)offset);

	return id == TL_UNKNOWN_ID ? Py_NewRef(Py_None) : PyLong_FromLong(id);
}

static PyObject *get_extra(PyObject *self, void *offset)
{
	return Py_NewRef(*(PyObject **)((char *)self + (size_t)offset) ?: Py_None);
}

static PyObject *get_time(PyObject *self, void *Py_UNUSED(unused))
{
	return PyLong_FromLongLong(own_of(self)->time);
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define AT(member) ((void *)offsetof(struct event_object, member))

static PyGetSetDef attributes[] = {
	{ "ts_ns", get_time, NULL, "The time in nanoseconds." },
	{ "cpu", get_id, NULL, "None if the trace does not say.", AT(cpu) },
	{ "pid", get_id, NULL, "The process; None if the trace does not say.", AT(pid) },
	{ "tid", get_id, NULL, "The thread; None if the trace does not say.", AT(tid) },
	{ "comm", get_value, NULL, "The task's name at that moment, or None.", (void *)COMM },
	{ "instance", get_value, NULL, "The ftrace instance; '' for the top.", (void *)INSTANCE },
	{ "name", get_fact, NULL, "Such as 'sched_switch'.", (void *)FACT_NAME },
	{ "system", get_fact, NULL, "Such as 'sched'.", (void *)FACT_SYSTEM },
	{ "event_class", get_fact, NULL, "Describes the fields.", (void *)FACT_CLASS },
	{ "fields", get_fields, NULL, "A dict of the fields that are not common to all events." },
	{ "text", get_extra, NULL, "As report prints it, if a style was given.", AT(text) },
	{ "stack", get_extra, NULL, "Frames, innermost first, if they were asked for.", AT(stack) },
	{ 0 },
};
/* NOLINTEND(performance-no-int-to-ptr) */

static PyMethodDef methods[] = {
	{ "get", get, METH_VARARGS, "A field's value, or the default if there is no such field." },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_doc, "One event. event['next_pid'] is a field's value." },
	{ Py_tp_dealloc, destroy },
	{ Py_tp_repr, represent },
	{ Py_tp_getset, attributes },
	{ Py_tp_methods, methods },
	{ Py_mp_subscript, subscript },
	{ Py_sq_contains, contains },
	{ 0 },
};

PyType_Spec event_spec = { "tracelathe.Event", sizeof(struct event_object), 0, SEALED_TYPE, slots };
