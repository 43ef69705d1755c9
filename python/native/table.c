/* _native.Result and _native.Table. Neither can be closed, so their handles are always there. */
#include "native.h"

/* Has one of the two handles. */
struct holder {
	PyObject base;
	struct shared_trace *trace; /* for its warnings; NULL if all is read */
	tl_result *result;
	tl_table *table;
};

static struct holder *holder_of(PyObject *self)
{
	return (struct holder *)self;
}

static PyObject *holder_new(PyTypeObject *type, struct shared_trace *trace, tl_result *result,
			    tl_table *table, tl_error *error)
{
	struct holder *self = NULL;

	if (conclude(trace ? trace->handle : NULL, error))
		self = PyObject_New(struct holder, type);
	if (!self) {
		tl_result_free(result);
		tl_table_free(table);
		return NULL;
	}
	self->trace = table && trace ? trace_hold(trace) : NULL;
	self->result = result;
	self->table = table;
	return &self->base;
}

PyObject *result_new(struct shared_trace *trace, tl_result *result, tl_error *error)
{
	return holder_new(result_type, trace, result, NULL, error);
}

PyObject *table_new(struct shared_trace *trace, tl_table *table, tl_error *error)
{
	return holder_new(table_type, trace, NULL, table, error);
}

static void destroy(PyObject *self)
{
	tl_result_free(holder_of(self)->result);
	tl_table_free(holder_of(self)->table);
	trace_release(holder_of(self)->trace);
	object_free(self);
}

static PyObject *table_at(const void *result, size_t index)
{
	return table_new(NULL, tl_result_table((tl_result *)result, index), NULL);
}

static PyObject *tables(PyObject *self, PyObject *Py_UNUSED(unused))
{
	tl_result *result = holder_of(self)->result;

	return list_of(tl_result_count(result), table_at, result);
}

static PyObject *format(PyObject *self, PyObject *args)
{
	STRINGS(options);
	char *text = NULL;

	if (!PyArg_ParseTuple(args, "O&", to_strings, &options))
		return NULL;
	tl_error *error = WITHOUT_GIL(tl_result_format(holder_of(self)->result, options, &text));
	PyObject *made = conclude(NULL, error) ? text_or_none(text) : NULL;

	free(text);
	return made;
}

static PyObject *diff(PyObject *self, PyObject *args)
{
	STRINGS(options);
	PyObject *after;
	tl_result *made;

	if (!PyArg_ParseTuple(args, "O!O&", result_type, &after, to_strings, &options))
		return NULL;
	tl_error *error = WITHOUT_GIL(
		tl_diff(holder_of(self)->result, holder_of(after)->result, options, &made));

	return result_new(NULL, made, error);
}

static PyObject *name(PyObject *self, PyObject *Py_UNUSED(unused))
{
	return text_or_none(tl_table_name(holder_of(self)->table));
}

static PyObject *row_count(PyObject *self, PyObject *Py_UNUSED(unused))
{
	return PyLong_FromLongLong(tl_table_rows(holder_of(self)->table));
}

static PyObject *column_at(const void *table, size_t index)
{
	return text_or_none(tl_table_column_name(table, index));
}

static PyObject *columns(PyObject *self, PyObject *Py_UNUSED(unused))
{
	const tl_table *table = holder_of(self)->table;

	return list_of(tl_table_columns(table), column_at, table);
}

struct row {
	const tl_table *table;
	size_t index;
};

static PyObject *cell_at(const void *context, size_t column)
{
	const struct row *row = context;

	switch (tl_cell_kind_of(row->table, row->index, column)) {
	case TL_CELL_INTEGER:
		return PyLong_FromLongLong(tl_cell_integer(row->table, row->index, column));
	case TL_CELL_REAL:
		return PyFloat_FromDouble(tl_cell_real(row->table, row->index, column));
	default:
		return text_or_none(tl_cell_text(row->table, row->index, column));
	}
}

static PyObject *cells(PyObject *self, PyObject *index)
{
	struct row row = { holder_of(self)->table, PyLong_AsSize_t(index) };

	return PyErr_Occurred() ? NULL : list_of(tl_table_columns(row.table), cell_at, &row);
}

static PyObject *schema(PyObject *self, PyObject *Py_UNUSED(unused))
{
	return schema_capsule(holder_of(self)->table);
}

static PyObject *stream(PyObject *self, PyObject *read_now)
{
	return stream_capsule(holder_of(self)->trace, holder_of(self)->table, read_now == Py_True);
}

static PyMethodDef result_methods[] = {
	{ "tables", tables, METH_NOARGS },
	{ "format", format, METH_VARARGS },
	{ "diff", diff, METH_VARARGS },
	{ 0 },
};

static PyMethodDef table_methods[] = {
	{ "name", name, METH_NOARGS },
	{ "row_count", row_count, METH_NOARGS },
	{ "columns", columns, METH_NOARGS },
	{ "cells", cells, METH_O },
	{ "schema", schema, METH_NOARGS },
	{ "stream", stream, METH_O },
	{ 0 },
};

static PyType_Slot result_slots[] = {
	{ Py_tp_dealloc, destroy },
	{ Py_tp_methods, result_methods },
	{ 0 },
};

static PyType_Slot table_slots[] = {
	{ Py_tp_dealloc, destroy },
	{ Py_tp_methods, table_methods },
	{ 0 },
};

PyType_Spec result_spec = { "tracelathe._native.Result", sizeof(struct holder), 0, SEALED_TYPE,
			    result_slots };
PyType_Spec table_spec = { "tracelathe._native.Table", sizeof(struct holder), 0, SEALED_TYPE,
			   table_slots };
