/* Finds where events were lost, and where no CPU logged any. */
#include "analysis/scan_parts.h"

/* With more stretches that may be silent, seeking to each costs more than reading everything. */
#define MOST_SOUNDINGS 16

struct survey {
	struct scan *scan;
	struct map last_seen; /* from a stream and a CPU to the time of its last event */
	int64_t *last;        /* the entry for `key` */
	uint64_t key;
};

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
	if (!survey->last && stream_was_overwritten(event->stream))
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
		error = error ? error : stretches_add(silences, *silence);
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
	struct tl_error *error = scan_walk(scan, &pass, true);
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
