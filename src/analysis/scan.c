#include "analysis/scan.h"

#include "base/times.h"
#include "base/wide.h"
#include "engine/batch_text.h"
#include "engine/timeline.h"
#include "formats/ctf/ctf.h"
#include "formats/ftrace_text/ftrace_text.h"

/* With more stretches that may be silent, seeking to each costs more than reading everything. */
#define MOST_SOUNDINGS 16

/* A pass at work. */
struct walk {
	struct job job;
	struct scan *scan;
	const struct pass *pass;
	struct selection evidence;
	int64_t previous; /* the time of the last event */
	/* Reading goes on until each stream has shown that it lost nothing at the window's end. */
	bool *has_passed_end; /* by stream index */
	size_t streams_before_end;
	bool is_survey, is_done;
};

struct survey {
	struct scan *scan;
	struct map last_seen; /* from a stream and a CPU to the time of its last event */
	int64_t *last;        /* the entry for `key` */
	uint64_t key;
};

static bool is_same_machine(const struct instance *a, const struct instance *b)
{
	if (a == b)
		return true;
	if (a->clock.unit != b->clock.unit || a->has_other_clock || b->has_other_clock)
		return false;
	if (a->trace == b->trace)
		return !a->clock.name || !b->clock.name || !strcmp(a->clock.name, b->clock.name);
	/* trace-cmd merges its files whatever their clocks. */
	if (a->trace->format == b->trace->format && a->clock.name && b->clock.name &&
	    a->shift == b->shift && !b->trace->time.has_offset &&
	    strcmp(a->clock.name, b->clock.name) != 0)
		return false;
	return may_share_kernel(a->trace, b->trace);
}

/* Quick if `added` is among the latest. */
static struct tl_error *add_stretch(stretch_vector *stretches, struct time_span added)
{
	size_t first = stretches_first_after(stretches, added.first), end = first;

	if (!vector_reserve(stretches, stretches->count + 1))
		return error_no_memory();
	struct time_span *items = stretches->items;

	for (; end < stretches->count && items[end].first < added.last; end++)
		time_span_cover(&added, items[end].first, items[end].last);
	memmove(items + first + 1, items + end, (stretches->count - end) * sizeof(*items));
	stretches->count = stretches->count + 1 - (end - first);
	items[first] = added;
	return NULL;
}

static struct time_span overlap(struct time_span a, struct time_span b)
{
	return (struct time_span){ MAX(a.first, b.first), MIN(a.last, b.last) };
}

static bool is_long(struct time_span span)
{
	return span.first < span.last && time_between(span.first, span.last) >= SHORTEST_SILENCE;
}

struct tl_error *scan_add_silence(struct scan *scan, struct time_span gap)
{
	vector_each(machine, &scan->machines) {
		struct time_span part = overlap(gap, machine->span);

		if (machine->instance->clock.unit == UNIT_COUNTS || !is_long(part))
			continue;
		part = overlap(part, scan->span);
		if (part.first < part.last)
			TRY(add_stretch(&scan->silences, part));
	}
	return NULL;
}

static struct tl_error *place_stream(struct scan *scan, const struct stream *stream,
				     struct time_span span)
{
	uint32_t index = 0;

	while (index < scan->machines.count &&
	       !is_same_machine(scan->machines.items[index].instance, stream->instance))
		index++;
	if (index == scan->machines.count &&
	    !vector_push(&scan->machines, ((struct machine){ stream->instance, EMPTY_SPAN })))
		return error_no_memory();
	scan->machine_of[stream->index] = index;
	scan->stream_ends[stream->index] = span.last;
	time_span_cover(&scan->machines.items[index].span, span.first, span.last);
	time_span_cover(&scan->whole, span.first, span.last);
	scan->span = overlap(scan->whole, scan->selection->window);
	return NULL;
}

/* Such a format sees every time anyway, and can find a stream's ends only by reading all of it. */
static bool reader_surveys(const struct selection *selection)
{
	const struct session *session = selection->session;

	return session->streams.count == 1 && selection->instances[0] &&
	       session->streams.items[0]->instance->trace->format->tally;
}

static struct tl_error *adopt_activity(struct scan *scan, const struct activity *activity)
{
	const struct stream *stream = scan->selection->session->streams.items[0];
	stretch_vector gaps = { 0 };
	struct tl_error *error =
		activity_describe(activity, stream->instance->shift, &scan->whole, &gaps);

	scan->machines.items[0].span = scan->whole;
	scan->span = overlap(scan->whole, scan->selection->window);
	scan->silences.count = 0;
	scan->is_surveyed = true;
	vector_each(gap, &gaps)
		error = error ? error : scan_add_silence(scan, *gap);
	vector_free(&gaps);
	return error;
}

static struct tl_error *add_blind(struct scan *scan, uint32_t index, int cpu,
				  struct time_span blind)
{
	struct machine *machine = &scan->machines.items[index];
	stretch_vector *of_cpu = map_get(&machine->blind_cpus, (uint32_t)cpu);

	if (!of_cpu && (!(of_cpu = arena_new(&scan->arena, stretch_vector)) ||
			!map_put(&machine->blind_cpus, (uint32_t)cpu, of_cpu)))
		return error_no_memory();
	TRY(add_stretch(of_cpu, blind));
	return add_stretch(&machine->blind, blind);
}

/* In a snapshot, each CPU reaches back a different way. */
static struct tl_error *note_late_start(struct scan *scan, const struct stream *stream)
{
	int64_t begin;

	if (!ctf_stream_lacks_start(stream, &begin))
		return NULL;
	scan->has_losses = true;
	begin = add_saturating(begin, stream->instance->shift);
	return add_blind(scan, scan->machine_of[stream->index], stream->cpu,
			 (struct time_span){ INT64_MIN, begin });
}

/* The kernel's text counts what its buffers overwrote, but has no mark of a loss for it. */
static bool was_overwritten(const struct stream *stream)
{
	return stream->instance->events_lost &&
	       stream->instance->trace->format == &ftrace_text_format;
}

struct tl_error *scan_init(struct scan *scan, const struct selection *selection,
			   struct resources resources, bool needs_span_late)
{
	const struct session *session = selection->session;
	struct time_span span = { INT64_MIN, INT64_MAX };

	*scan = (struct scan){ selection, resources, .whole = EMPTY_SPAN, .span = EMPTY_SPAN };
	scan->machine_of = arena_array(&scan->arena, uint32_t, session->streams.count + 1);
	scan->stream_ends = arena_array(&scan->arena, int64_t, session->streams.count + 1);
	if (!scan->machine_of || !scan->stream_ends)
		return error_no_memory();
	vector_each(stream, &session->streams) {
		if (!selection->instances[(*stream)->index])
			continue;
		if (!needs_span_late || !reader_surveys(selection))
			TRY(stream_span(*stream, &span));
		TRY(place_stream(scan, *stream, span));
		TRY(note_late_start(scan, *stream));
		scan->has_losses |= was_overwritten(*stream);
	}
	scan->unit = scan->machines.count ? scan->machines.items[0].instance->clock.unit :
					    UNIT_NANOSECONDS;
	return scan_survey(scan);
}

void scan_free(struct scan *scan)
{
	vector_each(machine, &scan->machines) {
		for (size_t i = 0; i < machine->blind_cpus.capacity; i++) {
			stretch_vector *stretches = (void *)machine->blind_cpus.slots[i].value;

			if (stretches)
				vector_free(stretches);
		}
		map_free(&machine->blind_cpus);
		vector_free(&machine->blind);
	}
	vector_free(&scan->machines);
	vector_free(&scan->silences);
	arena_free(&scan->arena);
}

size_t stretches_first_after(const stretch_vector *stretches, int64_t time)
{
	size_t low = 0, high = stretches->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (stretches->items[middle].last > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

uint64_t stretches_within(const stretch_vector *stretches, struct time_span span)
{
	uint64_t sum = 0;

	for (size_t i = stretches_first_after(stretches, span.first);
	     span.first < span.last && i < stretches->count &&
	     stretches->items[i].first < span.last;
	     i++)
		sum += (uint64_t)MIN(stretches->items[i].last, span.last) -
		       (uint64_t)MAX(stretches->items[i].first, span.first);
	return sum;
}

static bool meets(const stretch_vector *stretches, struct time_span span)
{
	size_t index = stretches ? stretches_first_after(stretches, span.first) : 0;

	return stretches && index < stretches->count && stretches->items[index].first < span.last;
}

bool scan_lost_between(const struct scan *scan, uint32_t index, int cpu, struct time_span span)
{
	const struct machine *machine = &scan->machines.items[index];

	if (cpu == ANY_CPU)
		return meets(&machine->blind, span);
	return meets(map_get(&machine->blind_cpus, (uint32_t)cpu), span) ||
	       meets(map_get(&machine->blind_cpus, (uint32_t)ANY_CPU), span);
}

static NO_INLINE struct tl_error *note_silence(struct walk *walk, int64_t end)
{
	if (walk->scan->is_surveyed || walk->pass->until)
		return NULL;
	return scan_add_silence(walk->scan, (struct time_span){ walk->previous, end });
}

static struct tl_error *restart(struct scan *scan)
{
	scan->has_losses = scan->must_restart = true;
	scan->is_surveyed = false;
	return error_failed("events were lost");
}

static bool may_have_gaps(const struct instance *instance)
{
	return instance->events_lost || findings_have_damage(&instance->trace->findings);
}

bool scan_may_have_gaps(const struct scan *scan)
{
	vector_each(trace, &scan->selection->session->traces) {
		vector_each(instance, &(*trace)->instances) {
			if (may_have_gaps(*instance))
				return true;
		}
	}
	return false;
}

/* A reader reports damage before it gives the events that follow. */
static struct tl_error *watch_for_gaps(const struct walk *walk)
{
	struct scan *scan = walk->scan;

	if (scan->has_losses || scan->is_lossless || walk->is_survey)
		return NULL;
	return scan_may_have_gaps(scan) ? restart(scan) : NULL;
}

struct tl_error *scan_find_gaps(const struct scan *scan, const struct stream *stream,
				gap_vector *gaps)
{
	gaps->count = 0;
	if (!scan->selection->instances[stream->index] || stream->is_carried ||
	    !may_have_gaps(stream->instance))
		return NULL;
	return stream->instance->trace->format->find_gaps(stream, gaps);
}

struct tl_error *scan_add_gaps(struct scan *scan, const struct stream *stream,
			       const gap_vector *gaps)
{
	int64_t shift = stream->instance->shift;

	vector_each(gap, gaps) {
		scan->has_losses = true;
		TRY(add_blind(scan, scan->machine_of[stream->index], gap->cpu,
			      (struct time_span){ add_saturating(gap->span.first, shift),
						  add_saturating(gap->span.last, shift) }));
	}
	return NULL;
}

static NO_INLINE struct tl_error *meet_remark(struct walk *walk, const struct event *event)
{
	struct scan *scan = walk->scan;

	if (event->class->role != ROLE_LOSS)
		return NULL;
	if (!scan->has_losses)
		return restart(scan);
	if (!walk->pass->loss || (event->time > scan->selection->window.last && !walk->is_survey))
		return NULL;
	return walk->pass->loss(walk->pass->state, event);
}

static struct tl_error *end_walk(const struct job *job)
{
	const struct walk *walk = container_of(job, const struct walk, job);

	TRY(watch_for_gaps(walk));
	return walk->pass->end ? walk->pass->end(walk->pass->state) : NULL;
}

/* An error is the only way to stop the pipeline. */
static NO_INLINE struct tl_error *pass_window_end(struct walk *walk, const struct event *event,
						  const struct annotation *note)
{
	bool *has_passed = &walk->has_passed_end[event->stream->index];

	if (walk->is_survey)
		TRY(walk->pass->event(walk->pass->state, event, note));
	/* A stream of all CPUs may yet tell of another's loss. */
	if (*has_passed || event->stream->cpu == UNKNOWN_ID)
		return NULL;
	*has_passed = true;
	if (--walk->streams_before_end && !walk->scan->is_lossless)
		return NULL;
	TRY(end_walk(&walk->job));
	walk->is_done = true;
	return error_failed("the window has ended");
}

static struct tl_error *walk_batch(const struct job *job, const struct batch *batch)
{
	struct walk *walk = container_of(job, struct walk, job);
	const struct pass pass = *walk->pass;
	int64_t last = walk->scan->selection->window.last;

	TRY(watch_for_gaps(walk));
	if (pass.prepare)
		*pass.prepared = pipeline_text_of(batch);
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (unlikely(class_is_remark(event->class))) {
			TRY(meet_remark(walk, event));
			continue;
		}
		if (unlikely(time_between(walk->previous, event->time) >= SHORTEST_SILENCE))
			TRY(note_silence(walk, event->time));
		walk->previous = MAX(walk->previous, event->time);
		walk->scan->seen_roles |= ROLE_BIT(event->class->role);
		if (unlikely(event->time > last)) {
			TRY(pass_window_end(walk, event, &batch->notes[i]));
			continue;
		}
		if (likely(!(event->flags & EVENT_REPEAT)))
			TRY(pass.event(pass.state, event, &batch->notes[i]));
	}
	return NULL;
}

static struct tl_error *prepare_batch(const struct job *job, void *worker,
				      const struct batch *batch, struct text *out)
{
	const struct walk *walk = container_of(job, const struct walk, job);
	const struct pass *pass = walk->pass;

	out->size = 0;
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (!class_is_remark(event->class) && !(event->flags & EVENT_REPEAT) &&
		    scan_selects(walk->scan, event, &batch->notes[i]))
			pass->prepare(pass->state, worker, event, &batch->notes[i], out);
	}
	return text_error(out);
}

/* Of the user's selection, only the instances bound the evidence. */
static struct tl_error *select_evidence(struct walk *walk)
{
	const struct selection *selection = walk->scan->selection;
	const struct session *session = selection->session;
	struct class_rule *rules =
		arena_array(&walk->scan->arena, struct class_rule, session->class_count + 1);

	walk->has_passed_end = arena_array(&walk->scan->arena, bool, session->streams.count + 1);
	if (!rules || !walk->has_passed_end)
		return error_no_memory();
	for (size_t i = 0; i < session->streams.count; i++)
		walk->streams_before_end += selection->instances[i] &&
					    walk->scan->stream_ends[i] > selection->window.last;
	walk->evidence = (struct selection){
		session,
		.rules = rules,
		.instances = selection->instances,
		.window = { walk->pass->needs_no_past ? selection->window.first : INT64_MIN,
			    walk->pass->until ? *walk->pass->until : INT64_MAX },
		.has_window =
			(selection->has_window && walk->pass->needs_no_past) || walk->pass->until,
		.tests_events = walk->pass->roles != ALL_ROLES,
	};
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes)
			rules[(*class)->number].is_listed =
				class_is_remark(*class) || pass_wants(walk->pass, *class);
	}
	return NULL;
}

static struct tl_error *walk_events(struct scan *scan, const struct pass *pass, bool is_survey)
{
	struct walk walk = {
		.job = { pass->annotate, .worker_size = pass->worker_size,
			 .process = pass->prepare ? prepare_batch : NULL, .follow_up = walk_batch,
			 .end = end_walk },
		.scan = scan,
		.pass = pass,
		.previous = pass->needs_no_past ? scan->span.first : scan->whole.first,
		.is_survey = is_survey,
	};
	CLEANUP(activity_free) struct activity activity = { 0 };
	bool needs_names = !pass->needs_no_names || scan->selection->needs_names;

	walk.job.annotate.mark_repeats = true;
	walk.job.annotate.naming = needs_names ? NAMING_CURRENT : NAMING_SAVED;
	if (!scan->is_surveyed && !pass->until) {
		scan->silences.count = 0;
		walk.job.activity = reader_surveys(scan->selection) ? &activity : NULL;
	}
	TRY(select_evidence(&walk));
	struct tl_error *error = pipeline_run(&walk.job, &walk.evidence, scan->resources);

	if (!walk.is_done)
		TRY(error);
	error_free(error);
	TRY(walk.job.activity ? adopt_activity(scan, &activity) :
				note_silence(&walk, scan->whole.last));
	/* A pass that saw everything has left no doubt. */
	scan->is_surveyed |= pass->roles == ALL_ROLES;
	return NULL;
}

struct tl_error *scan_run(struct scan *scan, const struct pass *pass)
{
	return walk_events(scan, pass, false);
}

struct tl_error *scan_add_loss(struct scan *scan, const struct event *loss, int64_t since,
			       uint64_t count)
{
	struct time_span blind = { since, loss->time };

	if (blind.last >= scan->span.first && blind.first <= scan->span.last) {
		scan->losses.events += count;
		scan->losses.uncounted += !count;
	}
	return add_blind(scan, scan_machine(scan, loss), loss->cpu, blind);
}

static struct tl_error *add_loss(struct survey *survey, const struct event *loss, uint64_t count)
{
	const int64_t *last = map_get(&survey->last_seen,
				      (uint64_t)loss->stream->index << 32 | (uint32_t)loss->cpu);

	return scan_add_loss(survey->scan, loss, last ? *last : INT64_MIN, count);
}

static struct tl_error *survey_loss(void *survey, const struct event *loss)
{
	return add_loss(survey, loss, event_part(loss, PART_COUNT));
}

static struct tl_error *survey_event(void *state, const struct event *event,
				     const struct annotation *note)
{
	struct survey *survey = state;
	uint64_t key = (uint64_t)event->stream->index << 32 | (uint32_t)event->cpu;

	(void)note;
	if (!survey->last || key != survey->key) {
		survey->key = key;
		survey->last = map_get(&survey->last_seen, key);
	}
	if (!survey->last && was_overwritten(event->stream))
		TRY(add_loss(survey, event, 0));
	if (!survey->last && (!(survey->last = arena_new(&survey->scan->arena, int64_t)) ||
			      !map_put(&survey->last_seen, key, survey->last)))
		return error_no_memory();
	*survey->last = event->time;
	return NULL;
}

static struct tl_error *ignore_event(void *state, const struct event *event,
				     const struct annotation *note)
{
	(void)state, (void)event, (void)note;
	return NULL;
}

/* Reads only a stretch in which a pass saw none of its events, and adds the silences in it. */
static struct tl_error *sound(const struct scan *scan, struct time_span stretch,
			      stretch_vector *silences)
{
	struct pass pass = { ALL_ROLES, .event = ignore_event, .annotate.shows_no_tasks = true,
			     .needs_no_names = true, .needs_no_past = true };
	struct selection window = { scan->selection->session,
				    .instances = scan->selection->instances, .window = stretch,
				    .has_window = true };
	struct scan part = {
		&window,          scan->resources, scan->machines, scan->stream_ends,
		scan->machine_of, scan->whole,     stretch,        .is_lossless = true
	};
	struct tl_error *error = scan_run(&part, &pass);

	vector_each(silence, &part.silences)
		error = error ? error : add_stretch(silences, *silence);
	vector_free(&part.silences);
	arena_free(&part.arena);
	return error;
}

/* A window may have cut a stretch short, and a seek skips no side records. */
static bool can_sound(const struct scan *scan)
{
	bool can = !scan->has_losses && !scan->selection->has_window &&
		   scan->silences.count <= MOST_SOUNDINGS;

	vector_each(trace, &scan->selection->session->traces)
		can &= !(*trace)->has_side_records;
	return can;
}

static struct tl_error *sound_silences(struct scan *scan)
{
	stretch_vector possible = scan->silences;
	struct tl_error *error = NULL;

	scan->silences = (stretch_vector){ 0 };
	scan->is_surveyed = true;
	vector_each(stretch, &possible)
		error = error ? error : sound(scan, *stretch, &scan->silences);
	vector_free(&possible);
	return error;
}

struct tl_error *scan_survey(struct scan *scan)
{
	struct survey survey = { scan };
	struct pass pass = { ALL_ROLES, .event = survey_event, .loss = survey_loss,
			     .state = &survey, .needs_no_names = true };

	if (scan->is_surveyed || (!scan->has_losses && !scan->silences.count))
		return NULL;
	if (can_sound(scan))
		return sound_silences(scan);
	pass.annotate.shows_no_tasks = true;
	scan->must_restart = false;
	struct tl_error *error = walk_events(scan, &pass, true);
	gap_vector gaps = { 0 };

	map_free(&survey.last_seen);
	vector_each(stream, &scan->selection->session->streams) {
		if (!error && scan->has_losses)
			error = scan_find_gaps(scan, *stream, &gaps) ?:
					scan_add_gaps(scan, *stream, &gaps);
	}
	vector_free(&gaps);
	return error;
}

struct tl_error *scan_find_losses(struct scan *scan)
{
	struct pass pass = { .needs_no_names = true, .annotate.shows_no_tasks = true };
	struct tl_error *error = scan_run(scan, &pass);

	if (!scan->must_restart)
		return error;
	error_free(error);
	return scan_survey(scan);
}

struct tl_error *scan_require(const struct scan *scan, uint64_t roles, const char *what,
			      const char *record)
{
	if (scan->seen_roles & roles)
		return NULL;
	return error_failed(
		"the trace has no %s%s; record them with: tracelathe record %s", what,
		scan->selection->window.last < INT64_MAX ? " up to the window's end" : "", record);
}
