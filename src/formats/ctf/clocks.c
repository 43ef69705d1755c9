#include "formats/ctf/clocks.h"

static bool is_lttng_monotonic(const struct ctf_trace *trace, const struct ctf_clock *clock)
{
	return span_starts(span_of(ctf_setting_text(&trace->schema, "tracer_name")), "lttng") &&
	       !strcmp(clock->name, "monotonic");
}

/* LTTng's offset leads to the time of day, although its metadata does not say so. */
static const char *origin_of(const struct ctf_trace *trace, const struct ctf_clock *clock)
{
	return is_lttng_monotonic(trace, clock) ? CTF_EPOCH : clock->origin;
}

static void set_offset(struct ctf_trace *trace, struct ctf_timeline *timeline)
{
	const struct ctf_clock *clock = timeline->clock;
	uint64_t spare;
	struct wide seconds =
		wide_add(wide_signed(clock->offset_seconds),
			 wide_divide_down(clock->offset_cycles, timeline->frequency, &spare));

	if (wide_clamp(wide_magnitude(seconds)) > INT64_MAX / NS_PER_SECOND) {
		findings_notice(
			&trace->trace.findings,
			"the offset of the clock '%s' is more than 292 years, so times count "
			"from the clock's zero",
			clock->name);
		return;
	}
	timeline->spare_cycles = spare;
	timeline->offset = (int64_t)seconds.low * NS_PER_SECOND;
}

static void set_up(struct ctf_trace *trace, struct ctf_timeline *timeline)
{
	const struct time_options *options = &trace->options.time;
	const struct ctf_clock *clock = timeline->clock;
	struct clock *shown = &timeline->instance.clock;
	const char *origin = origin_of(trace, clock);

	shown->name = clock->name;
	timeline->frequency = options->frequency ? options->frequency : clock->frequency;
	set_offset(trace, timeline);
	int64_t zero = ctf_time(timeline, 0);

	if (options->raw || options->ignore_date) {
		timeline->spare_cycles = 0;
		timeline->offset = 0;
	}
	if (options->raw && !ctf_counts_nanoseconds(timeline)) {
		timeline->frequency = NS_PER_SECOND;
		return;
	}
	shown->unit = UNIT_NANOSECONDS;
	/* What the user adds moves the events on every base, so it is no part of the relations. */
	if (origin && !strcmp(origin, CTF_EPOCH))
		clock_relate(shown, BASE_EPOCH, zero - ctf_time(timeline, 0));
	if (is_lttng_monotonic(trace, clock))
		clock_relate(shown, BASE_MONOTONIC, -ctf_time(timeline, 0));
	if (!options->raw)
		timeline->offset = add_saturating(
			timeline->offset,
			add_saturating(options->offset, trace->options.clock_offset));
}

struct tl_error *ctf_timeline_for(struct ctf_trace *trace, const struct ctf_clock *clock,
				  const struct instance **instance)
{
	vector_each(known, &trace->trace.instances) {
		*instance = *known;
		if (container_of(*known, struct ctf_timeline, instance)->clock == clock)
			return NULL;
	}
	struct ctf_timeline *timeline = arena_new(&trace->trace.arena, struct ctf_timeline);

	if (!timeline)
		return error_no_memory();
	*timeline = (struct ctf_timeline){ { .name = "", .clock = { "none", UNIT_COUNTS } },
					   clock,
					   NS_PER_SECOND };
	if (clock)
		set_up(trace, timeline);
	*instance = &timeline->instance;
	return trace_add_instance(&trace->trace, &timeline->instance);
}

static bool are_same(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

static bool are_comparable(const struct ctf_timeline *a, const struct ctf_timeline *b)
{
	const struct ctf_trace *first = ctf_trace_of(a->instance.trace);
	const struct ctf_trace *second = ctf_trace_of(b->instance.trace);

	if (!a->clock || !b->clock)
		return a->clock == b->clock;
	/* Whoever moves one trace against another knows how they relate. */
	if (a == b || first->options.force_correlate || first->options.time.synchronise ||
	    first->options.time.has_offset || second->options.time.has_offset)
		return true;
	const char *origin = origin_of(first, a->clock), *other = origin_of(second, b->clock);

	return origin || other ? are_same(origin, other) :
				 are_same(a->clock->identity, b->clock->identity);
}

static struct tl_error *incomparable(const struct ctf_timeline *a, const struct ctf_timeline *b)
{
	if (!a->clock || !b->clock)
		return error_failed("%s has events with times and %s has events without; read "
				    "them one at a time",
				    (a->clock ? a : b)->instance.trace->input.path,
				    (a->clock ? b : a)->instance.trace->input.path);
	return error_failed("nothing relates the clock '%s' of %s to the clock '%s' of %s; if they "
			    "share their origin, add --clock-force-correlate, or else --ts-offset "
			    "or --sync-clocks",
			    a->clock->name, a->instance.trace->input.path, b->clock->name,
			    b->instance.trace->input.path);
}

struct tl_error *ctf_check_clocks(const trace_vector *traces)
{
	const struct ctf_timeline *first = NULL;

	vector_each(trace, traces) {
		if ((*trace)->format != &ctf_format)
			continue;
		vector_each(stream, &(*trace)->streams) {
			first = first ? first : ctf_timeline_of(*stream);
			if (!are_comparable(first, ctf_timeline_of(*stream)))
				return incomparable(first, ctf_timeline_of(*stream));
		}
	}
	return NULL;
}

uint64_t ctf_cycles(const struct event *event)
{
	const struct ctf_timeline *timeline = ctf_timeline_of(event->stream);

	if (ctf_counts_nanoseconds(timeline))
		return (uint64_t)event->time - (uint64_t)timeline->instance.shift -
		       (uint64_t)ctf_time(timeline, 0);
	return ((const struct ctf_detail *)event->detail)->cycles;
}
