#include "engine/timeline.h"

#include <inttypes.h>

#include "base/wide.h"
#include "engine/clock_estimate.h"

/* Two traces of one boot agree this well on when it was. */
#define BOOT_TOLERANCE ((uint64_t)5 * NS_PER_SECOND)

static const char *const base_names[CLOCK_BASES] = {
	[BASE_RAW_SCHEDULER] = "the scheduler's raw clock",
	[BASE_SCHEDULER] = "the scheduler's clock",
	[BASE_MONOTONIC] = "the monotonic clock",
	[BASE_MONOTONIC_RAW] = "the raw monotonic clock",
	[BASE_BOOT] = "the boot clock",
	[BASE_TAI] = "atomic time",
	[BASE_EPOCH] = "the time of day",
};

/* A trace, while it is being placed. */
struct member {
	const struct trace *trace;
	const struct clock *clock; /* NULL if it has no streams */
	struct member *leader;     /* the first of those that move together */
	struct time_span span;     /* before the shift, and without the user's offset */
	bool has_span, is_placed;
	int64_t shift;
};

struct timeline {
	struct session *session;
	struct member *members, *end;
};

bool are_one_recording(const struct trace *a, const struct trace *b)
{
	return a == b ||
	       (a->format == b->format && a->format->open_folder && a->argument == b->argument);
}

bool may_be_same_machine(const struct trace *a, const struct trace *b)
{
	struct span ours = span_of(a->machine ? a->machine : "");
	struct span theirs = span_of(b->machine ? b->machine : "");

	while (ours.size && theirs.size) {
		struct span our = span_split(&ours, ' '), their = span_split(&theirs, ' ');

		if (!span_equal(our, their) && !span_is(our, "unknown") &&
		    !span_is(their, "unknown"))
			return false;
	}
	return true;
}

static struct tl_error *find_span(struct member *member)
{
	struct time_span span;

	if (member->has_span)
		return NULL;
	TRY(trace_span(member->trace, &span));
	if (span.first <= span.last)
		span = (struct time_span){
			subtract_wrapping(span.first, member->trace->time.offset),
			subtract_wrapping(span.last, member->trace->time.offset)
		};
	member->span = span;
	member->has_span = true;
	return NULL;
}

static bool is_empty(const struct member *member)
{
	return member->span.first > member->span.last;
}

static bool share(const struct member *a, const struct member *b, enum clock_base base)
{
	return a->clock->reaches[base] && b->clock->reaches[base];
}

/* What takes the newcomer's times to the placed trace's, if the base is the same for both. */
static struct wide distance_on(const struct member *placed, const struct member *newcomer,
			       enum clock_base base)
{
	return wide_difference(newcomer->clock->offsets[base], placed->clock->offsets[base]);
}

/* Why a clock that starts at boot may not be the same one in both. NULL if it is. */
static const char *doubt(const struct member *placed, const struct member *newcomer,
			 struct wide distance)
{
	struct wide gap = wide_subtract(distance, distance_on(placed, newcomer, BASE_EPOCH));

	if (!may_be_same_machine(placed->trace, newcomer->trace))
		return "they are from different machines";
	if (wide_is_less(wide_difference(placed->span.last, newcomer->span.first), distance) ||
	    wide_is_less(distance, wide_difference(placed->span.first, newcomer->span.last)) ||
	    (share(placed, newcomer, BASE_EPOCH) &&
	     wide_clamp(wide_magnitude(gap)) > BOOT_TOLERANCE))
		return "their times do not overlap, so they may be from different boots";
	return NULL;
}

/* A text does not name its clock. The scheduler's two differ by a constant that no file has. */
static bool may_tick_together(const struct member *a, const struct member *b)
{
	return a->clock->is_unnamed ||
	       (a->clock->reaches[BASE_RAW_SCHEDULER] && b->clock->reaches[BASE_SCHEDULER]);
}

static bool is_vouched_for(const struct member *a, const struct member *b)
{
	return a->trace->time.has_offset || b->trace->time.has_offset || b->trace->time.raw;
}

static void match_on_base(const struct member *placed, const struct member *newcomer, bool checks,
			  struct placement *found)
{
	for (enum clock_base base = 0; base < CLOCK_BASES && found->match == MATCH_NONE; base++) {
		struct wide distance = distance_on(placed, newcomer, base);

		if (share(placed, newcomer, base) &&
		    (base >= BASE_TAI || !checks || !doubt(placed, newcomer, distance)))
			*found = (struct placement){ MATCH_CLOCK, placed->trace,
						     (int64_t)distance.low, base };
	}
}

static struct tl_error *match_on_switches(const struct member *placed,
					  const struct member *newcomer, struct placement *found)
{
	struct clock_estimate estimate;

	if (placed->clock->unit != UNIT_NANOSECONDS || newcomer->clock->unit != UNIT_NANOSECONDS)
		return NULL;
	TRY(clock_estimate(placed->trace, newcomer->trace, &estimate));
	/* The user's offsets stay on top of the estimate. */
	int64_t offset =
		subtract_wrapping(add_wrapping(estimate.offset, newcomer->trace->time.offset),
				  placed->trace->time.offset);

	if (estimate.switches)
		*found = (struct placement){ MATCH_SWITCHES, placed->trace, offset,
					     .switches = estimate.switches,
					     .error = estimate.error };
	return NULL;
}

static bool are_host_or_guests(const struct trace *a, const struct trace *b)
{
	return (a->host_id && (a->host_id == b->id || a->host_id == b->host_id)) ||
	       (b->host_id && b->host_id == a->id);
}

/* For two traces of one format. Differing units are refused elsewhere. */
static bool stored_times_agree(const struct member *a, const struct member *b)
{
	if (a->trace->format->link || are_host_or_guests(a->trace, b->trace) ||
	    is_vouched_for(a, b) || a->clock->unit != b->clock->unit || share(a, b, BASE_EPOCH))
		return true;
	return a->clock->reaches[BASE_EPOCH] == b->clock->reaches[BASE_EPOCH] &&
	       (share(a, b, BASE_TAI) || (!strcmp(a->clock->name, b->clock->name) &&
					  may_be_same_machine(a->trace, b->trace)));
}

static bool merge_as_stored(const struct member *a, const struct member *b)
{
	const struct trace_format *format = a->trace->format;

	return format == b->trace->format && format->merges_as_stored &&
	       (b->trace->time.merges_any || stored_times_agree(a, b));
}

static struct tl_error *match(struct member *placed, struct member *newcomer,
			      struct placement *found)
{
	bool is_vouched = is_vouched_for(placed, newcomer);

	*found = (struct placement){ MATCH_NONE, placed->trace };
	TRY(find_span(placed));
	TRY(find_span(newcomer));
	/* A trace without events cannot show which boot it is from, so it links no others. */
	if (is_empty(placed))
		return NULL;
	if (newcomer->trace->time.synchronise)
		TRY(match_on_switches(placed, newcomer, found));
	if (!merge_as_stored(placed, newcomer))
		match_on_base(placed, newcomer, true, found);
	if (is_vouched)
		match_on_base(placed, newcomer, false, found);
	if (found->match != MATCH_NONE)
		return NULL;
	if (is_vouched || merge_as_stored(placed, newcomer))
		found->match = MATCH_AS_STORED;
	else if (!newcomer->trace->time.synchronise &&
		 may_be_same_machine(placed->trace, newcomer->trace) &&
		 (may_tick_together(placed, newcomer) || may_tick_together(newcomer, placed)))
		TRY(match_on_switches(placed, newcomer, found));
	return NULL;
}

/* Moves the group of `linked`, which is the one that `placement` is about. */
static void place(struct timeline *timeline, const struct member *linked,
		  struct placement placement)
{
	if (placement.partner)
		placement.shift = add_wrapping(placement.shift,
					       timeline->members[placement.partner->index].shift);
	for (struct member *member = timeline->members; member < timeline->end; member++) {
		if (member->leader != linked->leader)
			continue;
		member->is_placed = true;
		member->shift = placement.shift;
		timeline->session->placements[member - timeline->members] =
			member == linked ? placement :
					   (struct placement){ MATCH_AS_STORED, linked->trace,
							       placement.shift };
	}
}

/* Places the leader's group by the best match between any of its traces and any placed one. */
static struct tl_error *try_to_place(struct timeline *timeline, struct member *leader)
{
	struct placement best = { MATCH_NONE }, found;
	const struct member *linked = leader;

	for (struct member *member = leader; member < timeline->end; member++) {
		for (struct member *placed = timeline->members;
		     member->leader == leader && member->clock && placed < timeline->end;
		     placed++) {
			if (!placed->is_placed || !placed->clock)
				continue;
			TRY(match(placed, member, &found));
			if (found.match < best.match ||
			    (found.match == MATCH_CLOCK && best.match == MATCH_CLOCK &&
			     found.base < best.base)) {
				best = found;
				linked = member;
			}
		}
	}
	if (best.match != MATCH_NONE)
		place(timeline, linked, best);
	return NULL;
}

static struct tl_error *unrelated(const struct member *placed, const struct member *newcomer)
{
	const char *reason = "nothing in the files relates them";
	bool synchronises = newcomer->trace->time.synchronise;

	for (enum clock_base base = 0; base < BASE_TAI; base++) {
		if (share(placed, newcomer, base))
			reason = doubt(placed, newcomer, distance_on(placed, newcomer, base));
	}
	return error_failed(
		"cannot put the clock '%s' of %s and the clock '%s' of %s on one timeline: %s. %s "
		"--ts-offset NS after a file moves its times by NS; 0 takes them as they are",
		placed->clock->name, placed->trace->input.path, newcomer->clock->name,
		newcomer->trace->input.path, reason,
		synchronises ? "They share too few scheduler switches for --sync-clocks." :
			       "--sync-clocks estimates the offset from the scheduler switches "
			       "that both hold.");
}

static bool has_switches(const struct trace *trace)
{
	vector_each(class, &trace->classes) {
		if ((*class)->role == ROLE_SWITCH)
			return true;
	}
	return false;
}

/* A format's own tool merges its files as they are, and so must we, unless asked to do better. */
static bool move_together(const struct member *first, const struct member *second)
{
	const struct trace *earlier = first->trace, *later = second->trace;

	if (!merge_as_stored(first, second))
		return false;
	if (!later->time.synchronise || are_one_recording(earlier, later))
		return true;
	/* Nothing can be estimated for a user-space trace, but its format has checked its clock. */
	return later->format->link && !(has_switches(earlier) && has_switches(later));
}

static struct member *leader_for(const struct timeline *timeline, struct member *member)
{
	for (struct member *other = timeline->members; member->clock && other < member; other++) {
		if (other->clock && move_together(other, member))
			return other->leader;
	}
	return member;
}

/* Says where `merges_any` has joined a trace to others that it has nothing in common with. */
static void notice_doubts(const struct member *member)
{
	const struct member *leader = member->leader;

	for (const struct member *other = leader; other < member; other++) {
		if (other->leader == leader && stored_times_agree(other, member))
			return;
	}
	if (leader != member)
		findings_notice(
			(struct findings *)&member->trace->findings,
			"its clock '%s' is not the clock '%s' of %s; as in trace-cmd, their times "
			"are merged as they are (see --sync-clocks and --ts-offset)",
			member->clock->name, leader->clock->name, trace_short_name(leader->trace));
}

/* The first trace with events that is not placed yet, or NULL. */
static struct tl_error *find_unplaced(const struct timeline *timeline, struct member **found)
{
	*found = NULL;
	for (struct member *member = timeline->members; !*found && member < timeline->end;
	     member++) {
		if (member->is_placed || !member->clock)
			continue;
		TRY(find_span(member));
		*found = is_empty(member) ? NULL : member;
	}
	return NULL;
}

static bool is_one_group(const struct timeline *timeline)
{
	for (const struct member *member = timeline->members; member < timeline->end; member++) {
		if (member->leader != timeline->members)
			return false;
	}
	return true;
}

/* A trace without events needs no place: if nothing relates it, it keeps its times. */
static struct tl_error *place_all(struct timeline *timeline)
{
	struct member *first = NULL, *left;

	if (timeline->members >= timeline->end)
		return NULL;
	if (!is_one_group(timeline))
		TRY(find_unplaced(timeline, &first));
	first = first ? first : timeline->members;
	place(timeline, first, (struct placement){ MATCH_FIRST });
	/* A later trace may be the link to an earlier one. */
	for (bool progress = true; progress;) {
		progress = false;
		for (struct member *member = timeline->members; member < timeline->end; member++) {
			if (member->is_placed || member->leader != member || !member->clock)
				continue;
			TRY(try_to_place(timeline, member));
			progress |= member->is_placed;
		}
	}
	TRY(find_unplaced(timeline, &left));
	return left ? unrelated(first, left) : NULL;
}

struct tl_error *timeline_align(struct session *session)
{
	size_t count = session->traces.count;
	AUTO_FREE struct member *members = calloc(count, sizeof(*members));
	struct timeline timeline = { session, members, members + count };

	if (!members ||
	    !(session->placements = arena_array(&session->arena, struct placement, count)))
		return error_no_memory();
	for (struct member *member = members; member < timeline.end; member++) {
		const struct trace *trace = member->trace = session->traces.items[member - members];

		member->clock =
			trace->streams.count ? &trace->streams.items[0]->instance->clock : NULL;
		member->leader = leader_for(&timeline, member);
		notice_doubts(member);
	}
	TRY(place_all(&timeline));
	vector_each(trace, &session->traces) {
		const struct placement *placement = &session->placements[(*trace)->index];
		CLEANUP(text_free) struct text how = { 0 };

		bool was_asked = (*trace)->time.synchronise && placement->partner &&
				 !are_one_recording(placement->partner, *trace);

		trace_move(*trace, placement->shift);
		if (placement->match != MATCH_SWITCHES && !was_asked)
			continue;
		placement_describe(placement, &how);
		findings_notice(&(*trace)->findings, "%.*s", SPAN_ARGS(text_since(&how, 0)));
	}
	return NULL;
}

void placement_describe(const struct placement *placement, struct text *out)
{
	if (placement->shift) {
		text_string(out, placement->shift > 0 ? "moved by +" : "moved by ");
		text_time(out, placement->shift, UNIT_NANOSECONDS);
		text_string(out, " s");
	} else {
		text_string(out, "keeps its times");
	}
	if (!placement->partner)
		return;
	const char *partner = trace_short_name(placement->partner);

	if (placement->match == MATCH_SWITCHES)
		text_printf(
			out,
			", as estimated from %" PRIu64
			" switches that %s has too; the error is within %.1f us for 95%% of them",
			placement->switches, partner, (double)placement->error / NS_PER_US);
	else if (placement->match == MATCH_CLOCK)
		text_printf(out, ", as it shares %s with %s", base_names[placement->base], partner);
	else
		text_printf(out, ", like %s", partner);
}
