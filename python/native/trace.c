/* _native.Trace: one method for each call that takes a tl_trace. */
#include "native.h"

struct trace_object {
	PyObject base;
	struct shared_trace *trace; /* NULL once it is closed */
};

struct shared_trace *trace_hold(struct shared_trace *trace)
{
	atomic_fetch_add(&trace->references, 1);
	return trace;
}

void trace_release(struct shared_trace *trace)
{
	if (!trace || atomic_fetch_sub(&trace->references, 1) > 1)
		return;
	tl_trace_free(trace->handle);
	free(trace);
}

static struct shared_trace *hold_if_open(PyObject *self)
{
	struct shared_trace *trace = ((struct trace_object *)self)->trace;

	if (trace)
		return trace_hold(trace);
	raise_usage("the trace is closed");
	return NULL;
}

static void release_held(struct shared_trace **trace)
{
	trace_release(*trace);
}

/* Another thread, or a signal's handler, may close the object during a call. */
#define HELD(name, self) \
	__attribute__((cleanup(release_held))) struct shared_trace *name = hold_if_open(self)

static PyObject *trace_new(tl_trace *handle, tl_error *error)
{
	struct shared_trace *trace = malloc(sizeof(*trace));
	struct trace_object *self = NULL;

	if (conclude(handle, error) && trace)
		self = PyObject_New(struct trace_object, trace_type);
	if (!self) {
		tl_trace_free(handle);
		free(trace);
		return PyErr_Occurred() ? NULL : PyErr_NoMemory();
	}
	*trace = (struct shared_trace){ 1, handle };
	self->trace = trace;
	return &self->base;
}

PyObject *open_trace(PyObject *Py_UNUSED(module), PyObject *args)
{
	STRINGS(options);
	tl_trace *handle;

	if (!PyArg_ParseTuple(args, "O&", to_strings, &options))
		return NULL;
	tl_error *error =
		WITHOUT_GIL(tl_open_with_poll(NULL, options, signal_raised, NULL, &handle));

	return trace_new(handle, error);
}

static PyObject *trace_close(PyObject *self, PyObject *Py_UNUSED(unused))
{
	struct trace_object *own = (struct trace_object *)self;

	trace_release(own->trace);
	own->trace = NULL;
	Py_RETURN_NONE;
}

static void destroy(PyObject *self)
{
	trace_release(((struct trace_object *)self)->trace);
	object_free(self);
}

static PyObject *trace_select(PyObject *self, PyObject *args)
{
	HELD(trace, self);
	STRINGS(options);
	tl_trace *selected;

	if (!trace || !PyArg_ParseTuple(args, "O&", to_strings, &options))
		return NULL;
	tl_error *error = WITHOUT_GIL(tl_select(trace->handle, options, &selected));

	return trace_new(selected, error);
}

static PyObject *span(PyObject *self, PyObject *Py_UNUSED(unused))
{
	HELD(trace, self);
	int64_t first, last;

	if (!trace ||
	    !conclude(trace->handle, WITHOUT_GIL(tl_trace_span(trace->handle, &first, &last))))
		return NULL;
	return first > last ? Py_NewRef(Py_None) :
			      Py_BuildValue("LL", (long long)first, (long long)last);
}

static PyObject *has_nanoseconds(PyObject *self, PyObject *Py_UNUSED(unused))
{
	HELD(trace, self);

	return trace ? PyBool_FromLong(tl_trace_has_nanoseconds(trace->handle)) : NULL;
}

static PyObject *source_at(const void *handle, size_t index)
{
	return Py_BuildValue("yyyyyy", tl_source_property(handle, index, "path"),
			     tl_source_property(handle, index, "format"),
			     tl_source_property(handle, index, "layout"),
			     tl_source_property(handle, index, "machine"),
			     tl_source_property(handle, index, "recorder"),
			     tl_source_property(handle, index, "clock"));
}

static PyObject *sources(PyObject *self, PyObject *Py_UNUSED(unused))
{
	HELD(trace, self);

	return trace ? list_of(tl_source_count(trace->handle), source_at, trace->handle) : NULL;
}

static PyObject *class_at(const void *handle, size_t index)
{
	return class_new(tl_class_at(handle, index));
}

static PyObject *classes(PyObject *self, PyObject *Py_UNUSED(unused))
{
	HELD(trace, self);

	return trace ? list_of(tl_class_count(trace->handle), class_at, trace->handle) : NULL;
}

static PyObject *find_class(PyObject *self, PyObject *args)
{
	HELD(trace, self);
	const char *name;
	const tl_class *type;

	if (!trace || !PyArg_ParseTuple(args, "y", &name) ||
	    !conclude(NULL, tl_class_find(trace->handle, name, &type)))
		return NULL;
	return class_new(type);
}

static PyObject *cursor(PyObject *self, PyObject *args)
{
	HELD(trace, self);
	STRINGS(options);
	int wants_text, wants_stacks;
	tl_cursor *made;

	if (!trace ||
	    !PyArg_ParseTuple(args, "O&pp", to_strings, &options, &wants_text, &wants_stacks))
		return NULL;
	tl_error *error = WITHOUT_GIL(tl_cursor_open(trace->handle, options, &made));

	return cursor_new(trace, made, error, wants_text, wants_stacks);
}

static PyObject *event_table(PyObject *self, PyObject *args)
{
	HELD(trace, self);
	STRINGS(options);
	const char *event;
	Py_ssize_t size;
	tl_table *table;

	if (!trace || !PyArg_ParseTuple(args, "z#O&", &event, &size, to_strings, &options))
		return NULL;
	tl_error *error = WITHOUT_GIL(tl_event_table(trace->handle, event, options, &table));

	return table_new(trace, table, error);
}

static PyObject *ask(PyObject *self, PyObject *args,
		     tl_error *(*call)(tl_trace *, const char *, const char *const *, tl_result **))
{
	HELD(trace, self);
	STRINGS(options);
	const char *subject;
	tl_result *result;

	if (!trace || !PyArg_ParseTuple(args, "zO&", &subject, to_strings, &options))
		return NULL;
	if (!subject && call != tl_sql)
		return raise_usage("an analysis needs a name");
	tl_error *error = WITHOUT_GIL(call(trace->handle, subject, options, &result));

	return result_new(trace, result, error);
}

static PyObject *analyse(PyObject *self, PyObject *args)
{
	return ask(self, args, tl_analyse);
}

static PyObject *sql(PyObject *self, PyObject *args)
{
	return ask(self, args, tl_sql);
}

static PyObject *gather(PyObject *self, PyObject *args,
			tl_error *(*call)(tl_trace *, const char *const *, tl_result **))
{
	HELD(trace, self);
	STRINGS(options);
	tl_result *result;

	if (!trace || !PyArg_ParseTuple(args, "O&", to_strings, &options))
		return NULL;
	tl_error *error = WITHOUT_GIL(call(trace->handle, options, &result));

	return result_new(trace, result, error);
}

static PyObject *info(PyObject *self, PyObject *args)
{
	return gather(self, args, tl_info);
}

static PyObject *event_tables(PyObject *self, PyObject *args)
{
	return gather(self, args, tl_event_tables);
}

static PyObject *write_file(PyObject *self, PyObject *args,
			    tl_error *(*call)(tl_trace *, const char *, const char *const *))
{
	HELD(trace, self);
	STRINGS(options);
	const char *path;

	if (!trace || !PyArg_ParseTuple(args, "yO&", &path, to_strings, &options) ||
	    !conclude(trace->handle, WITHOUT_GIL(call(trace->handle, path, options))))
		return NULL;
	Py_RETURN_NONE;
}

static PyObject *convert(PyObject *self, PyObject *args)
{
	return write_file(self, args, tl_convert);
}

static PyObject *cut(PyObject *self, PyObject *args)
{
	return write_file(self, args, tl_cut);
}

static PyMethodDef methods[] = {
	{ "close", trace_close, METH_NOARGS },
	{ "select", trace_select, METH_VARARGS },
	{ "span", span, METH_NOARGS },
	{ "has_nanoseconds", has_nanoseconds, METH_NOARGS },
	{ "sources", sources, METH_NOARGS },
	{ "classes", classes, METH_NOARGS },
	{ "find_class", find_class, METH_VARARGS },
	{ "cursor", cursor, METH_VARARGS },
	{ "event_table", event_table, METH_VARARGS },
	{ "event_tables", event_tables, METH_VARARGS },
	{ "analyse", analyse, METH_VARARGS },
	{ "sql", sql, METH_VARARGS },
	{ "info", info, METH_VARARGS },
	{ "convert", convert, METH_VARARGS },
	{ "cut", cut, METH_VARARGS },
	{ 0 },
};

static PyType_Slot slots[] = { { Py_tp_dealloc, destroy }, { Py_tp_methods, methods }, { 0 } };

PyType_Spec trace_spec = { "tracelathe._native.Trace", sizeof(struct trace_object), 0, SEALED_TYPE,
			   slots };
