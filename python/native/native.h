/* What the files of the extension share. It uses only the public C interface and the stable ABI. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdatomic.h>

#include <tracelathe/tracelathe.h>

#define SEALED_TYPE \
	(Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE)

/* Evaluates a call of the library, which gives a tl_error, while other Python threads run. */
#define WITHOUT_GIL(call)                                     \
	({                                                    \
		PyThreadState *thread_ = PyEval_SaveThread(); \
		tl_error *error_ = (call);                    \
		PyEval_RestoreThread(thread_);                \
		error_;                                       \
	})

static inline void drop_reference(PyObject **object)
{
	Py_XDECREF(*object);
}

#define AUTO_DECREF __attribute__((cleanup(drop_reference)))

/* module.c */

extern PyTypeObject *trace_type, *result_type, *table_type, *cursor_type, *event_type;
extern PyType_Spec trace_spec, result_spec, table_spec, cursor_spec, event_spec;

/* The last step of a type's destructor. */
void object_free(PyObject *self);
/* Bytes that are not UTF-8 become U+FFFD, as in tables. NULL becomes None. */
PyObject *text_or_none(const char *text);
PyObject *text_of(const char *bytes, size_t size);
/* A list of what `item` makes of each index. */
PyObject *list_of(size_t count, PyObject *(*item)(const void *context, size_t index),
		  const void *context);

/* A converter for "O&", from a tuple of bytes to strings that end with NULL and point into it. */
int to_strings(PyObject *tuple, void *strings);

static inline void free_strings(const char ***strings)
{
	PyMem_Free((void *)*strings);
}

#define STRINGS(name) __attribute__((cleanup(free_strings))) const char **name = NULL

/* messages.c. Functions that give a bool give false with an exception set. */

bool messages_init(void);
/* These two give NULL. An exception from a signal's handler is kept in place of the error. */
PyObject *raise_error(const tl_error *error);
PyObject *raise_usage(const char *message);
/* Frees the error and raises it; or without one, gives the warnings of `trace`, unless NULL. */
bool conclude(tl_trace *trace, tl_error *error);
bool give_warning(enum tl_warning_kind kind, const char *text);
/* For tl_set_poll(). */
bool signal_raised(void *unused);

/* trace.c */

/* A tl_trace that outlasts close() for whoever still reads it. Needs no GIL. */
struct shared_trace {
	atomic_size_t references;
	tl_trace *handle;
};

struct shared_trace *trace_hold(struct shared_trace *trace);
void trace_release(struct shared_trace *trace);
PyObject *open_trace(PyObject *module, PyObject *args);

/* table.c and cursor.c. These take over the handle, which a failed call has left NULL. */

PyObject *result_new(struct shared_trace *trace, tl_result *result, tl_error *error);
PyObject *table_new(struct shared_trace *trace, tl_table *table, tl_error *error);
PyObject *cursor_new(struct shared_trace *trace, tl_cursor *cursor, tl_error *error,
		     bool wants_text, bool wants_stacks);

/* stream.c: capsules of Arrow's PyCapsule interface */

PyObject *schema_capsule(const tl_table *table);
/* With `read_now`, errors and warnings come from this call instead of through the consumer. */
PyObject *stream_capsule(struct shared_trace *trace, tl_table *table, bool read_now);
/* For Py_AtExit(). */
void streams_wind_down(void);

/* event.c */

/* What a cursor works out once for each class. */
struct event_plan;

bool events_init(void);
struct event_plan *event_plan_new(const tl_class *type);
void event_plan_free(struct event_plan *plan);
/* A copy that needs no cursor or trace. `text` and `stack` may be NULL. */
PyObject *event_new(struct event_plan *plan, const tl_cursor *cursor, const tl_event *event,
		    PyObject *text, PyObject *stack);
/* An EventClass of tracelathe._classes. */
PyObject *class_new(const tl_class *type);
PyObject *stack_new(const struct tl_frame *const *frames, size_t count);
