/* Takes a pass through the events. */
#include "analysis/scan_parts.h"
#include "base/times.h"
#include "engine/batch_text.h"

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

static struct tl_error *adopt_activity(struct scan *scan, const struct activity *activity)
{
	const struct stream *stream = scan->selection->session->streams.items[0];
	stretch_vector gaps = { 0 };
	struct tl_error *error =
		activity_describe(activity, stream->instance->shift, &scan->whole, &gaps);

	scan->machines.items[0].span = scan->whole;
	scan->span = time_span_overlap(scan->whole, scan->selection->window);
	scan->silences.count = 0;
	scan->is_surveyed = true;
	vector_each(gap, &gaps)
		error = error ? error : scan_add_silence(scan, *gap);
	vector_free(&gaps);
	return error;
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

/* A reader reports damage before it gives the events that follow. */
static struct tl_error *watch_for_gaps(const struct walk *walk)
{
	struct scan *scan = walk->scan;

	if (scan->has_losses || scan->is_lossless || walk->is_survey)
		return NULL;
	return scan_may_have_gaps(scan) ? restart(scan) : NULL;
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
	if (walk->pass->later_switch) {
		if (event->class->role != ROLE_SWITCH)
			return NULL;
		if (!(event->flags & EVENT_REPEAT))
			TRY(walk->pass->later_switch(walk->pass->state, event));
	}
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

struct tl_error *scan_walk(struct scan *scan, const struct pass *pass, bool is_survey)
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
		walk.job.activity = scan_reader_surveys(scan->selection) ? &activity : NULL;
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
	return scan_walk(scan, pass, false);
}
