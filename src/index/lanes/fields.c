#include "index/lanes/fields.h"

struct filling {
	struct lane_store *store;
	pthread_rwlock_t *lock;
	struct lane *lane;
	struct span name;
	const struct field **fields; /* by class number */
	uint32_t other_machine;      /* the first other one that has such events; or UINT32_MAX */
};

/* Events and fields may both have dots in their names. */
static const struct field *find_field(const struct event_class *class, struct span name)
{
	struct span rest = name;

	if (span_skip(&rest, class->system) && span_skip(&rest, ":"))
		name = rest;
	if (!span_skip(&name, class->name) || !span_skip(&name, "."))
		return NULL;
	const struct field *field = class_field(class, name);

	return field && (field->kind == FIELD_INTEGER || field->kind == FIELD_REAL) ? field : NULL;
}

static bool has_field(const struct trace *trace, struct span name)
{
	vector_each(class, &trace->classes) {
		if (find_field(*class, name))
			return true;
	}
	return false;
}

bool field_lane_machine(const struct scan *scan, struct span rest, uint32_t *machine)
{
	struct span name = span_split(&rest, '@');
	bool is_named = rest.size;
	const struct trace *refused = NULL;
	uint64_t wanted = 0;

	if (is_named && (!span_take_u64(&rest, 10, &wanted) || rest.size))
		return false;
	vector_each(stream, &scan->selection->session->streams) {
		const struct trace *trace = (*stream)->instance->trace;

		*machine = scan->machine_of[(*stream)->index];
		if (trace == refused || !scan->selection->instances[(*stream)->index] ||
		    (is_named && *machine != wanted))
			continue;
		if (has_field(trace, name))
			return true;
		refused = trace;
	}
	return false;
}

static bool wants(void *state, const struct event_class *class)
{
	struct filling *filling = state;

	return (filling->fields[class->number] = find_field(class, filling->name)) != NULL;
}

static double level_of(const struct field *field, const struct event *event)
{
	uint64_t bits = field_integer(field, event);

	if (field->kind == FIELD_REAL)
		return real_of_bits(bits);
	return field->is_signed ? (double)(int64_t)bits : (double)bits;
}

static struct tl_error *take_event(void *state, const struct event *event,
				   const struct annotation *note)
{
	struct filling *filling = state;
	const struct scan *scan = filling->store->scan;
	const struct field *field = filling->fields[event->class->number];

	if (!field || !field_is_present(field, event) || !scan_selects(scan, event, note))
		return NULL;
	if (scan_machine(scan, event) != filling->lane->machine) {
		filling->other_machine = MIN(filling->other_machine, scan_machine(scan, event));
		return NULL;
	}
	pthread_rwlock_wrlock(filling->lock);
	store_set_level(filling->store, filling->lane, event->time, level_of(field, event));
	struct tl_error *error = store_error(filling->store);

	pthread_rwlock_unlock(filling->lock);
	return error;
}

struct tl_error *field_lane_fill(struct lane_store *store, pthread_rwlock_t *lock,
				 struct scan *scan, struct lane *lane)
{
	size_t class_count = scan->selection->session->class_count;
	AUTO_FREE const struct field **fields = calloc(class_count + 1, sizeof(*fields));
	struct span name = span_of(lane->name);
	struct filling filling = { store, lock, lane, span_split(&name, '@'), fields, UINT32_MAX };
	struct pass pass = { 0, wants, take_event, .state = &filling, .needs_no_names = true };
	struct tl_error *error = fields ? scan_run(scan, &pass) : error_no_memory();

	/* All instances of a trace declare an event, whichever recorded it. */
	if (!error && !name.size && !lane->held && filling.other_machine != UINT32_MAX) {
		pthread_rwlock_wrlock(lock);
		lane->machine = filling.other_machine;
		pthread_rwlock_unlock(lock);
		error = scan_run(scan, &pass);
	}
	pthread_rwlock_wrlock(lock);
	store_end_level(store, lane);
	pthread_rwlock_unlock(lock);
	return error;
}
