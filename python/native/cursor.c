/* tracelathe.Cursor: the iterator of events. */
#include "native.h"

struct cursor_object {
	PyObject base;
	struct shared_trace *trace;
	tl_cursor *cursor;         /* NULL once it is closed */
	struct event_plan **plans; /* by the index of the class */
	const tl_event *const *events;
	size_t count, next;
	bool wants_text, wants_stacks;
	bool is_busy; /* other threads and signals' handlers run in the middle of a step */
};

static void shut(struct cursor_object *self)
{
	tl_cursor_free(self->cursor);
	self->cursor = NULL;
	for (size_t i = 0; self->plans && i < tl_class_count(self->trace->handle); i++)
		event_plan_free(self->plans[i]);
	PyMem_Free((void *)self->plans);
	self->plans = NULL;
	trace_release(self->trace);
	self->trace = NULL;
}

static void destroy(PyObject *self)
{
	shut((struct cursor_object *)self);
	object_free(self);
}

PyObject *cursor_new(struct shared_trace *trace, tl_cursor *cursor, tl_error *error,
		     bool wants_text, bool wants_stacks)
{
	AUTO_DECREF PyObject *made =
		conclude(trace->handle, error) ? PyType_GenericAlloc(cursor_type, 0) : NULL;
	struct cursor_object *self = (struct cursor_object *)made;

	if (!self) {
		tl_cursor_free(cursor);
		return NULL;
	}
	self->trace = trace_hold(trace);
	self->cursor = cursor;
	self->wants_text = wants_text;
	self->wants_stacks = wants_stacks;
	self->plans = PyMem_Calloc(tl_class_count(trace->handle) + 1, sizeof(void *));
	return self->plans ? Py_NewRef(made) : PyErr_NoMemory();
}

static bool is_usable(const struct cursor_object *self)
{
	if (self->is_busy)
		return raise_usage("the cursor is in use by another thread");
	return self->cursor || raise_usage("the cursor is closed");
}

/* False at the end too, where no exception is set. */
static bool refill(struct cursor_object *self)
{
	self->next = self->count = 0;
	if (PyErr_CheckSignals())
		return false;
	tl_error *error =
		WITHOUT_GIL(tl_cursor_next_batch(self->cursor, &self->events, &self->count));

	return conclude(self->count ? NULL : self->trace->handle, error) && self->count;
}

static PyObject *text_of_event(tl_cursor *cursor, const tl_event *event)
{
	const char *text;
	size_t size;

	if (!conclude(NULL, tl_event_format(cursor, event, &text, &size)))
		return NULL;
	return text_of(text, size - (size && text[size - 1] == '\n'));
}

static PyObject *stack_of_event(tl_cursor *cursor, const tl_event *event)
{
	const struct tl_frame *const *frames;
	size_t count;

	if (!conclude(NULL, tl_event_stack(cursor, event, &frames, &count)))
		return NULL;
	return stack_new(frames, count);
}

static PyObject *step(struct cursor_object *self)
{
	if (self->next == self->count && !refill(self))
		return NULL;
	const tl_event *event = self->events[self->next++];
	const tl_class *type = tl_event_class(event);
	struct event_plan **plan = &self->plans[tl_class_index(type)];
	AUTO_DECREF PyObject *text = NULL;
	AUTO_DECREF PyObject *stack = NULL;

	if ((!*plan && !(*plan = event_plan_new(type))) ||
	    (self->wants_text && !(text = text_of_event(self->cursor, event))) ||
	    (self->wants_stacks && !(stack = stack_of_event(self->cursor, event))))
		return NULL;
	return event_new(*plan, self->cursor, event, text, stack);
}

static PyObject *next(PyObject *object)
{
	struct cursor_object *self = (struct cursor_object *)object;

	if (!is_usable(self))
		return NULL;
	self->is_busy = true;
	PyObject *event = step(self);

	self->is_busy = false;
	return event;
}

static PyObject *seek(PyObject *object, PyObject *argument)
{
	struct cursor_object *self = (struct cursor_object *)object;
	long long time = PyLong_AsLongLong(argument);

	if (PyErr_Occurred() || !is_usable(self))
		return NULL;
	self->next = self->count = 0;
	return conclude(NULL, tl_cursor_seek(self->cursor, time)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *cursor_close(PyObject *object, PyObject *Py_UNUSED(unused))
{
	struct cursor_object *self = (struct cursor_object *)object;

	if (self->cursor && !is_usable(self))
		return NULL;
	shut(self);
	Py_RETURN_NONE;
}

static PyObject *enter(PyObject *self, PyObject *Py_UNUSED(unused))
{
	return Py_NewRef(self);
}

static PyMethodDef methods[] = {
	{ "seek", seek, METH_O, "Goes back or forth to the first event at or after this ts_ns." },
	{ "close", cursor_close, METH_NOARGS, "Stops reading ahead, and frees the buffers." },
	{ "__enter__", enter, METH_NOARGS },
	{ "__exit__", cursor_close, METH_VARARGS },
	{ 0 },
};

static PyType_Slot slots[] = {
	{ Py_tp_doc, "An iterator of events in time order, for one thread at a time." },
	{ Py_tp_dealloc, destroy },
	{ Py_tp_iter, PyObject_SelfIter },
	{ Py_tp_iternext, next },
	{ Py_tp_methods, methods },
	{ 0 },
};

PyType_Spec cursor_spec = { "tracelathe.Cursor", sizeof(struct cursor_object), 0, SEALED_TYPE,
			    slots };
