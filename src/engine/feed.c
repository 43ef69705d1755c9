#include "engine/feed.h"

#include "base/wide.h"
#include "engine/stack_owners.h"

struct tl_error *feed_plan_init(struct feed_plan *plan, const struct selection *selection,
				const struct annotator *annotator)
{
	const struct session *session = selection->session;

	*plan = (struct feed_plan){ selection, .wants_all = true,
				    .reads_past = annotator_needs_past(annotator),
				    .attaches_stacks = annotator_needs_stacks(annotator) };
	plan->wanted = calloc(session->class_count + 1, sizeof(*plan->wanted));
	plan->feeds_state = calloc(session->class_count + 1, sizeof(*plan->feeds_state));
	if (!plan->wanted || !plan->feeds_state)
		return error_no_memory();
	vector_each(trace, &session->traces) {
		/* Any event may own the next stack. */
		bool needs_owners = selection->keeps_stacks && trace_has_stack_events(*trace);

		vector_each(class, &(*trace)->classes) {
			size_t number = (*class)->number;

			plan->feeds_state[number] = (*class)->role == ROLE_LOSS ||
						    annotator_needs_class(annotator, *class);
			plan->wanted[number] = needs_owners || plan->feeds_state[number] ||
					       selection_may_keep(selection, *class);
			plan->wants_all &= plan->wanted[number];
		}
	}
	return NULL;
}

void feed_plan_free(struct feed_plan *plan)
{
	free(plan->wanted);
	free(plan->feeds_state);
}

struct tl_error *feed_init(struct feed *feed, const struct feed_plan *plan,
			   const struct stream *stream, size_t chunk_size)
{
	const struct trace *trace = stream->instance->trace;
	/* Any event may own the next stack, so the reader must skip none. */
	bool looks_ahead = plan->attaches_stacks && trace_has_stack_events(trace);
	const bool *wanted =
		plan->wants_all || looks_ahead ? NULL : plan->wanted + trace->first_class;

	*feed = (struct feed){ .reader = reader_new(stream, chunk_size, wanted),
			       .looks_ahead = looks_ahead };
	if (plan->selection->keeps_stacks && !(feed->kept_owners = calloc(UINT8_MAX + 1, 1)))
		return error_no_memory();
	return feed->reader ? NULL : error_no_memory();
}

void feed_free(struct feed *feed)
{
	reader_free(&feed->reader);
	chunk_free(&feed->ahead);
	free(feed->kept_owners);
}

static bool is_selected(struct feed *feed, const struct selection *selection,
			const struct event *event, const struct event *end)
{
	if (!selection->tests_events)
		return !event->class->is_side || selection_may_keep(selection, event->class);
	if (selection->needs_names)
		return true;
	if (unlikely(event->class->role == ROLE_LOSS) && selection->hides_losses) {
		bool kept_previous = feed->kept_previous[(uint8_t)event->cpu];

		return ++event < end && event->flags & EVENT_STARTS_PAGE &&
		       selection_keeps(selection, event, NULL, &kept_previous);
	}
	return selection_keeps(selection, event, NULL, &feed->kept_previous[(uint8_t)event->cpu]);
}

static int64_t last_needed(const struct selection *selection)
{
	return selection->has_exempt ? INT64_MAX : selection->window.last;
}

/* Removes the events that nothing needs, and marks those that only feed state. */
static void filter_chunk(struct feed *feed, const struct feed_plan *plan, struct chunk *chunk)
{
	const struct selection *selection = plan->selection;
	bool in_instance = selection->instances[feed->reader->stream->index];
	struct event *kept = chunk->events.items, *end = kept + chunk->events.count;
	bool keeps_past =
		plan->reads_past || feed->reader->stream->instance->trace->has_side_records;
	int64_t last = last_needed(selection);
	uint16_t gap = 0;

	for (struct event *event = kept; event < end; event++) {
		bool in_window = selection_in_window(selection, event->time) ||
				 selection_has_context(selection, event) ||
				 selection->rules[event->class->number].is_exempt;
		bool in_reach = in_window || (keeps_past && event->time <= last);
		bool is_kept = in_window && in_instance && is_selected(feed, selection, event, end);

		if (selection->keeps_stacks && event->time <= last)
			is_kept = stack_owners_keep(&feed->kept_owners[(uint8_t)event->cpu], event,
						    is_kept);
		if (!is_kept) {
			if (!in_reach || !plan->feeds_state[event->class->number]) {
				gap = EVENT_AFTER_GAP;
				continue;
			}
			event->flags |= EVENT_UNSELECTED;
		}
		event->flags |= gap;
		gap = 0;
		if (kept != event)
			*kept = *event;
		kept++;
	}
	chunk->events.count = (size_t)(kept - chunk->events.items);
}

static bool is_past_window(const struct reader *reader, const struct selection *selection)
{
	return reader->finished ||
	       add_saturating(reader->reached, reader->stream->instance->shift) >
		       last_needed(selection);
}

/* Gives the chunk that was read the time before, as its last events' stacks are in this one. */
static struct tl_error *read_with_stacks(struct feed *feed, const struct feed_plan *plan,
					 struct reader_scratch *scratch, struct chunk *chunk)
{
	struct chunk spare = *chunk;

	*chunk = feed->ahead;
	feed->ahead = spare;
	feed->ahead.events.count = 0;
	feed->ended = is_past_window(feed->reader, plan->selection);
	while (!feed->ahead.events.count && !feed->reader->finished)
		TRY(reader_read(feed->reader, scratch, &feed->ahead));
	return stack_owners_find(chunk, &feed->ahead, plan->wanted);
}

static void skip_to_sought(struct feed_place *sought, struct chunk *chunk)
{
	size_t skipped = MIN(sought->skipped, chunk->events.count);

	sought->skipped -= (uint32_t)skipped;
	if (!(chunk->events.count -= skipped))
		return;
	memmove(chunk->events.items, chunk->events.items + skipped,
		chunk->events.count * sizeof(*chunk->events.items));
	chunk->events.items[0].flags |= sought->is_folded ? EVENT_FOLDED : 0;
	sought->is_folded = false;
}

struct tl_error *feed_read(struct feed *feed, const struct feed_plan *plan,
			   struct reader_scratch *scratch, struct chunk *chunk)
{
	const struct selection *selection = plan->selection;
	struct reader *reader = feed->reader;
	const struct instance *instance = reader->stream->instance;
	bool has_side_records = instance->trace->has_side_records;

	if (!feed->started && selection->window.first > INT64_MIN &&
	    (!plan->reads_past || has_side_records))
		TRY(reader_seek(reader, scratch, selection_begin(selection)));
	feed->started = true;
	if (feed->looks_ahead) {
		TRY(read_with_stacks(feed, plan, scratch, chunk));
	} else {
		chunk->stacks.count = 0;
		TRY(reader_read(reader, scratch, chunk));
		feed->ended = is_past_window(reader, selection);
	}
	if (chunk->events.count &&
	    (selection->tests_events || selection->has_window || has_side_records ||
	     !selection->instances[reader->stream->index]))
		filter_chunk(feed, plan, chunk);
	if (unlikely(feed->sought.skipped || feed->sought.is_folded))
		skip_to_sought(&feed->sought, chunk);
	stack_owners_pack(chunk);
	return NULL;
}

bool feed_save(struct feed *feed, const struct feed_plan *plan, struct text *out)
{
	if (plan->selection->tests_events)
		text_object(out, feed->kept_previous);
	return feed->started && reader_format(feed->reader)->save(feed->reader, out);
}

struct tl_error *feed_restore(struct feed *feed, const struct feed_plan *plan,
			      struct feed_place place)
{
	size_t own = plan->selection->tests_events ? sizeof(feed->kept_previous) : 0;

	feed->sought = place;
	feed->ended = place.is_end;
	if (!place.saved)
		return NULL;
	feed->started = true;
	memcpy(feed->kept_previous, place.saved, own);
	return reader_format(feed->reader)->restore(feed->reader, (const char *)place.saved + own);
}
