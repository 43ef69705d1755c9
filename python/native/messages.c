/* Errors, warnings and signals. tracelathe._errors has the classes. */
#include "native.h"

static PyObject *errors;

bool messages_init(void)
{
	return (errors = PyImport_ImportModule("tracelathe._errors"));
}

static PyObject *raise_kind(enum tl_error_kind kind, const char *message, int number)
{
	if (PyErr_Occurred())
		return NULL;
	AUTO_DECREF PyObject *exception =
		PyObject_CallMethod(errors, "exception_for", "iyi", (int)kind, message, number);

	if (exception)
		PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
	return NULL;
}

PyObject *raise_error(const tl_error *error)
{
	return raise_kind(tl_error_kind_of(error), tl_error_message(error), tl_error_errno(error));
}

PyObject *raise_usage(const char *message)
{
	return raise_kind(TL_ERROR_USAGE, message, 0);
}

bool give_warning(enum tl_warning_kind kind, const char *text)
{
	AUTO_DECREF PyObject *none = PyObject_CallMethod(errors, "warn_of", "iy", (int)kind, text);

	return none;
}

bool conclude(tl_trace *trace, tl_error *error)
{
	enum tl_warning_kind kind;

	if (error)
		raise_error(error);
	tl_error_free(error);
	if (PyErr_Occurred())
		return false;
	for (const char *text; trace && (text = tl_next_warning(trace, &kind));) {
		if (!give_warning(kind, text))
			return false;
	}
	return true;
}

/* The exception stays set on the thread, for whoever made the call. */
bool signal_raised(void *Py_UNUSED(unused))
{
	/* A consumer's own thread gets no signals, and stops when Python does. */
	if (!PyGILState_GetThisThreadState())
		return !Py_IsInitialized();
	PyGILState_STATE state = PyGILState_Ensure();
	bool has_raised = PyErr_Occurred() || PyErr_CheckSignals();

	PyGILState_Release(state);
	return has_raised;
}
