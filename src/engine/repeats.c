/*
 * The kernel calls a tracepoint's tracers one after another, so their records of it have the same
 * name, CPU and task, and nearly the same time. Each record is paired at most once with each trace.
 */
#include "engine/repeats.h"

#include "base/intern.h"
#include "base/times.h"
#include "engine/timeline.h"
#include "formats/ctf/ctf.h"

#define LONGEST_GAP NS_PER_MS
#define REMEMBERED 16
/* A sighting has a bit for each trace that has a part in it. */
#define MOST_TRACES 64

struct sighting {
	int64_t time;
	const struct trace *trace; /* the first to have it */
	uint64_t seen_by;
	int32_t tid;
	uint32_t stream; /* its index */
};

/* The last events of one name on one CPU. */
struct history {
	struct sighting sightings[REMEMBERED];
	unsigned next;
};

struct shared_class {
	const char *name; /* interned; NULL if no other trace has the class */
	uint64_t bit;
};

struct repeats {
	struct shared_class *classes; /* by class number */
	struct time_span *spans;      /* by stream index */
	struct intern_table names;
	struct map histories;
	struct arena arena;
};

void repeats_free(struct repeats *repeats)
{
	if (!repeats)
		return;
	intern_free(&repeats->names);
	map_free(&repeats->histories);
	arena_free(&repeats->arena);
	free(repeats);
}

/* Each profiler takes its own samples. */
static bool can_repeat(const struct event_class *class)
{
	return !class_is_remark(class) && !class->is_side && class->role != ROLE_SAMPLE;
}

/* On one CPU, pieces of a recording overlap only by what a cut adds: context, or a state dump. */
static bool is_in_later_piece(const struct repeats *repeats, const struct sighting *earlier,
			      const struct event *event)
{
	int64_t end = repeats->spans[earlier->stream].last;

	return earlier->trace->format == event->class->trace->format && event->time > end &&
	       (earlier->time < end || end <= repeats->spans[event->stream->index].first);
}

static bool may_repeat(const struct repeats *repeats, const struct sighting *earlier,
		       const struct event *event)
{
	const struct trace *a = earlier->trace, *b = event->class->trace;

	return a != b && a->host_id == b->host_id && !is_in_later_piece(repeats, earlier, event) &&
	       may_be_same_machine(a, b);
}

/* As a session's processes do. Traces of the kernel in one folder are those of several tracers. */
static bool divide_events(const struct trace *a, const struct trace *b)
{
	return a == b ||
	       (are_one_recording(a, b) && !(ctf_is_kernel_trace(a) && ctf_is_kernel_trace(b)));
}

static struct tl_error *find_spans(struct repeats *repeats, const struct session *session)
{
	if (!(repeats->spans =
		      arena_array(&repeats->arena, struct time_span, session->streams.count + 1)))
		return error_no_memory();
	vector_each(stream, &session->streams)
		TRY(stream_span(*stream, &repeats->spans[(*stream)->index]));
	return NULL;
}

static struct tl_error *find_shared(struct repeats *repeats, const struct session *session,
				    bool *any)
{
	CLEANUP(map_free) struct map first_by_name = { 0 };

	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			const char *name = intern(&repeats->names, span_of((*class)->name));
			const struct event_class *first = map_get(&first_by_name, (uintptr_t)name);

			if (!name || (!first && can_repeat(*class) &&
				      !map_put(&first_by_name, (uintptr_t)name, *class)))
				return error_no_memory();
			if (!first || !can_repeat(*class) || divide_events(first->trace, *trace))
				continue;
			repeats->classes[first->number] =
				(struct shared_class){ name,
						       1ULL << first->trace->index % MOST_TRACES };
			repeats->classes[(*class)->number] =
				(struct shared_class){ name,
						       1ULL << (*trace)->index % MOST_TRACES };
			*any = true;
		}
	}
	return *any ? find_spans(repeats, session) : NULL;
}

struct tl_error *repeats_new(const struct session *session, struct repeats **result)
{
	bool any = false;

	*result = NULL;
	if (session->traces.count < 2)
		return NULL;
	struct repeats *repeats = calloc(1, sizeof(*repeats));
	struct tl_error *error =
		repeats && (repeats->classes = arena_array(&repeats->arena, struct shared_class,
							   session->class_count)) ?
			find_shared(repeats, session, &any) :
			error_no_memory();

	if (any && !error)
		*result = repeats;
	else
		repeats_free(repeats);
	return error;
}

static bool is_repeat(const struct repeats *repeats, struct history *history,
		      const struct event *event, uint64_t bit)
{
	const struct trace *trace = event->class->trace;
	/* Not every tracer knows the running task, but all know the one that an event is about. */
	int32_t tid = event->class->role == ROLE_SWITCH || role_wakes(event->class->role) ?
			      (int32_t)event_part(event, PART_TID) :
			      UNKNOWN_ID;

	for (unsigned i = 0; i < REMEMBERED; i++) {
		struct sighting *earlier = &history->sightings[(history->next + i) % REMEMBERED];

		if (earlier->trace && !(earlier->seen_by & bit) && earlier->tid == tid &&
		    time_between(earlier->time, event->time) <= LONGEST_GAP &&
		    may_repeat(repeats, earlier, event)) {
			earlier->seen_by |= bit;
			return true;
		}
	}
	history->sightings[history->next++ % REMEMBERED] =
		(struct sighting){ event->time, trace, bit, tid, event->stream->index };
	return false;
}

struct tl_error *repeats_mark(struct repeats *repeats, struct event *events, size_t count)
{
	for (struct event *event = events; event < events + count; event++) {
		struct shared_class class = repeats->classes[event->class->number];
		uint64_t key = (uint64_t)(uintptr_t) class.name << 16 | (uint16_t)event->cpu;

		if (!class.name || event->cpu == UNKNOWN_ID)
			continue;
		struct history *history = map_get(&repeats->histories, key);

		if (!history && (!(history = arena_new(&repeats->arena, struct history)) ||
				 !map_put(&repeats->histories, key, history)))
			return error_no_memory();
		event->flags |= is_repeat(repeats, history, event, class.bit) ? EVENT_REPEAT : 0;
	}
	return NULL;
}
