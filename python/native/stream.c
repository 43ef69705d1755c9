/*
 * The library's Arrow streams, with Python's warnings and signals added. A consumer may call a
 * stream from any thread, with or without the GIL, so a stream owns no Python object.
 */
#include "native.h"

#include <errno.h>
#include <unistd.h>

#define EXIT_PATIENCE_MS 250

static const char schema_name[] = "arrow_schema", stream_name[] = "arrow_array_stream";

struct stream {
	struct ArrowArrayStream inner;
	struct shared_trace *trace; /* or NULL */
	struct ArrowArray *ready;   /* what was read ahead */
	size_t count, next;
	char *failure; /* a warning that the filters made an error */
	bool is_under_way;
};

/* The streams that a consumer's own threads have begun to read, and not finished or released. */
static atomic_int under_way;

static void set_under_way(struct stream *own, bool is_under_way)
{
	under_way += is_under_way - own->is_under_way;
	own->is_under_way = is_under_way;
}

/*
 * Such threads read on after their query was interrupted, and crash once exit() destroys their
 * pools. Their streams fail from the start of Python's shutdown, and this lets them act on that.
 */
void streams_wind_down(void)
{
	for (int waited = 0; under_way && waited < EXIT_PATIENCE_MS; waited++)
		usleep(1000);
}

static struct stream *own_of(struct ArrowArrayStream *stream)
{
	return stream->private_data;
}

static int raise_kept(void *exception)
{
	PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)exception), exception);
	Py_DECREF((PyObject *)exception);
	return -1;
}

/* The consumer expects no exception, so KeyboardInterrupt is raised again once it has returned. */
static void postpone_exception(void)
{
	PyGILState_STATE state = PyGILState_Ensure();
	PyObject *type, *value, *traceback;

	PyErr_Fetch(&type, &value, &traceback);
	PyErr_NormalizeException(&type, &value, &traceback);
	if (value && Py_AddPendingCall(raise_kept, value))
		Py_DECREF(value);
	Py_XDECREF(type);
	Py_XDECREF(traceback);
	PyGILState_Release(state);
}

/* Arrow's messages are UTF-8. NULL if there is no memory. */
static char *copy_as_utf8(const char *text)
{
	PyErr_Clear();
	AUTO_DECREF PyObject *decoded = text_or_none(text);
	const char *valid = decoded ? PyUnicode_AsUTF8AndSize(decoded, NULL) : NULL;

	return valid ? strdup(valid) : NULL;
}

static int give_warnings(struct stream *own)
{
	enum tl_warning_kind kind;
	const char *text;

	while (!own->failure && Py_IsInitialized() &&
	       (text = tl_next_warning(own->trace->handle, &kind))) {
		PyGILState_STATE state = PyGILState_Ensure();

		bool is_lost = !give_warning(kind, text) && !(own->failure = copy_as_utf8(text));

		PyErr_Clear();
		PyGILState_Release(state);
		if (is_lost)
			return ENOMEM;
	}
	return own->failure ? EIO : 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
	struct stream *own = own_of(stream);

	if (own->next < own->count) {
		*out = own->ready[own->next++];
		return 0;
	}
	bool is_pythons = PyGILState_GetThisThreadState();

	if (!is_pythons && !Py_IsInitialized())
		return ECANCELED;
	set_under_way(own, !is_pythons);
	int status = own->inner.get_next(&own->inner, out);

	if (status != ECANCELED && !out->release)
		set_under_way(own, false);
	if (status == ECANCELED && is_pythons)
		postpone_exception();
	return status || out->release || !own->trace ? status : give_warnings(own);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
	return own_of(stream)->inner.get_schema(&own_of(stream)->inner, out);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	struct stream *own = own_of(stream);

	return own->failure ?: own->inner.get_last_error(&own->inner);
}

static void release(struct ArrowArrayStream *stream)
{
	struct stream *own = own_of(stream);

	for (size_t i = own->next; i < own->count; i++)
		own->ready[i].release(&own->ready[i]);
	if (own->inner.release)
		own->inner.release(&own->inner);
	trace_release(own->trace);
	set_under_way(own, false);
	free(own->failure);
	free(own->ready);
	free(own);
	stream->release = NULL;
}

static int read_ahead(struct stream *own)
{
	for (size_t room = 0;; own->count++) {
		if (own->count == room) {
			void *more =
				reallocarray(own->ready, room = 2 * room + 8, sizeof(*own->ready));

			if (!more)
				return ENOMEM;
			own->ready = more;
		}
		int status = own->inner.get_next(&own->inner, &own->ready[own->count]);

		if (status || !own->ready[own->count].release)
			return status;
	}
}

static bool read_all(struct stream *own)
{
	PyThreadState *thread = PyEval_SaveThread();
	int status = read_ahead(own);
	const tl_error *error = tl_stream_error(&own->inner);

	PyEval_RestoreThread(thread);
	if (status)
		return error ? raise_error(error) : PyErr_NoMemory();
	return conclude(own->trace ? own->trace->handle : NULL, NULL);
}

static void destroy_stream(PyObject *capsule)
{
	struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);

	if (stream->release)
		stream->release(stream);
	free(stream);
}

static void destroy_schema(PyObject *capsule)
{
	struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, schema_name);

	if (schema->release)
		schema->release(schema);
	free(schema);
}

/* It holds zeroes, which is a structure that has been released. */
static PyObject *capsule_new(size_t size, const char *name, PyCapsule_Destructor destroy)
{
	void *contents = calloc(1, size);
	PyObject *capsule = contents ? PyCapsule_New(contents, name, destroy) : PyErr_NoMemory();

	if (!capsule)
		free(contents);
	return capsule;
}

PyObject *schema_capsule(const tl_table *table)
{
	AUTO_DECREF PyObject *capsule =
		capsule_new(sizeof(struct ArrowSchema), schema_name, destroy_schema);

	if (!capsule ||
	    !conclude(NULL, tl_table_schema(table, PyCapsule_GetPointer(capsule, schema_name))))
		return NULL;
	return Py_NewRef(capsule);
}

PyObject *stream_capsule(struct shared_trace *trace, tl_table *table, bool read_now)
{
	AUTO_DECREF PyObject *capsule =
		capsule_new(sizeof(struct ArrowArrayStream), stream_name, destroy_stream);

	if (!capsule)
		return NULL;
	struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
	struct stream *own = calloc(1, sizeof(*own));

	if (!own)
		return PyErr_NoMemory();
	own->trace = trace ? trace_hold(trace) : NULL;
	*stream = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release, own };
	if (!conclude(NULL, tl_table_stream(table, &own->inner)) || (read_now && !read_all(own)))
		return NULL;
	return Py_NewRef(capsule);
}
