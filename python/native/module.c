/* tracelathe._native, and the conversions that all its types use. */
#include "native.h"

PyTypeObject *trace_type, *result_type, *table_type, *cursor_type, *event_type;

void object_free(PyObject *self)
{
	PyTypeObject *type = Py_TYPE(self);

	PyObject_Free(self);
	Py_DECREF(type);
}

PyObject *text_of(const char *bytes, size_t size)
{
	return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "replace");
}

PyObject *text_or_none(const char *text)
{
	return text ? text_of(text, strlen(text)) : Py_NewRef(Py_None);
}

PyObject *list_of(size_t count, PyObject *(*item)(const void *context, size_t index),
		  const void *context)
{
	AUTO_DECREF PyObject *list = PyList_New((Py_ssize_t)count);

	for (size_t i = 0; list && i < count; i++) {
		PyObject *made = item(context, i);

		if (!made || PyList_SetItem(list, (Py_ssize_t)i, made))
			return NULL;
	}
	return Py_XNewRef(list);
}

int to_strings(PyObject *tuple, void *strings)
{
	Py_ssize_t count = PyTuple_Size(tuple);

	if (count < 0)
		return 0;
	char **items = *(char ***)strings = PyMem_Calloc((size_t)count + 1, sizeof(char *));

	if (!items)
		return PyErr_NoMemory() != NULL;
	for (Py_ssize_t i = 0; i < count; i++) {
		if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &items[i], NULL))
			return 0;
	}
	return 1;
}

static PyObject *analysis_name(const void *Py_UNUSED(unused), size_t index)
{
	return text_or_none(tl_analysis_name(index));
}

static PyObject *analyses(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
	size_t count = 0;

	while (tl_analysis_name(count))
		count++;
	return list_of(count, analysis_name, NULL);
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
	*type = (PyTypeObject *)PyType_FromSpec(spec);
	return *type && !PyModule_AddType(module, *type);
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	static PyMethodDef functions[] = {
		{ "open", open_trace, METH_VARARGS },
		{ "analyses", analyses, METH_NOARGS },
		{ 0 },
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "tracelathe._native", NULL, -1,
					  functions };
	AUTO_DECREF PyObject *module = PyModule_Create(&definition);
	bool is_whole = module && messages_init() && events_init() &&
			add_type(module, &trace_spec, &trace_type) &&
			add_type(module, &result_spec, &result_type) &&
			add_type(module, &table_spec, &table_type) &&
			add_type(module, &cursor_spec, &cursor_type) &&
			add_type(module, &event_spec, &event_type) &&
			!PyModule_AddStringConstant(module, "version", tl_version());

	Py_AtExit(streams_wind_down);
	return is_whole ? Py_NewRef(module) : NULL;
}
