#include "analysis/scan.h"

#include "analysis/scan_parts.h"
#include "base/times.h"
#include "base/wide.h"
#include "engine/timeline.h"
#include "formats/ctf/ctf.h"
#include "formats/ftrace_text/ftrace_text.h"

static bool is_same_machine(const struct instance *a, const struct instance *b)
{
	if (a == b)
		return true;
	if (a->clock.unit != b->clock.unit || a->has_other_clock || b->has_other_clock)
		return false;
	if (a->trace == b->trace)
		return !a->clock.name || !b->clock.name || !strcmp(a->clock.name, b->clock.name);
	/* trace-cmd merges its files whatever their clocks. CTF's have been checked. */
	if (a->trace->format == b->trace->format && a->trace->format != &ctf_format &&
	    a->clock.name && b->clock.name && a->shift == b->shift && !b->trace->time.has_offset &&
	    strcmp(a->clock.name, b->clock.name) != 0)
		return false;
	return may_share_kernel(a->trace, b->trace);
}

static bool is_long(struct time_span span)
{
	return span.first < span.last && time_between(span.first, span.last) >= SHORTEST_SILENCE;
}

struct tl_error *scan_add_silence(struct scan *scan, struct time_span gap)
{
	vector_each(machine, &scan->machines) {
		struct time_span part = time_span_overlap(gap, machine->span);

		if (machine->instance->clock.unit == UNIT_COUNTS || !is_long(part))
			continue;
		part = time_span_overlap(part, scan->span);
		if (part.first < part.last)
			TRY(stretches_add(&scan->silences, part));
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
	scan->span = time_span_overlap(scan->whole, scan->selection->window);
	return NULL;
}

bool scan_reader_surveys(const struct selection *selection)
{
	const struct session *session = selection->session;

	return session->streams.count == 1 && selection->instances[0] &&
	       session->streams.items[0]->instance->trace->format->tally;
}

static struct tl_error *add_blind(struct scan *scan, uint32_t index, int cpu,
				  struct time_span blind)
{
	struct machine *machine = &scan->machines.items[index];
	stretch_vector *of_cpu = map_get(&machine->blind_cpus, (uint32_t)cpu);

	if (!of_cpu && (!(of_cpu = arena_new(&scan->arena, stretch_vector)) ||
			!map_put(&machine->blind_cpus, (uint32_t)cpu, of_cpu)))
		return error_no_memory();
	TRY(stretches_add(of_cpu, blind));
	return stretches_add(&machine->blind, blind);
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

bool stream_was_overwritten(const struct stream *stream)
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
		if (!needs_span_late || !scan_reader_surveys(selection))
			TRY(stream_span(*stream, &span));
		TRY(place_stream(scan, *stream, span));
		TRY(note_late_start(scan, *stream));
		scan->has_losses |= stream_was_overwritten(*stream);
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

bool scan_lost_between(const struct scan *scan, uint32_t index, int cpu, struct time_span span)
{
	const struct machine *machine = &scan->machines.items[index];

	if (cpu == ANY_CPU)
		return stretches_meet(&machine->blind, span);
	return stretches_meet(map_get(&machine->blind_cpus, (uint32_t)cpu), span) ||
	       stretches_meet(map_get(&machine->blind_cpus, (uint32_t)ANY_CPU), span);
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

struct tl_error *scan_add_loss(struct scan *scan, const struct event *loss, int64_t since,
			       uint64_t count)
{
	struct time_span blind = { since, ctf_loss_end(loss) };

	if (blind.last >= scan->span.first && blind.first <= scan->span.last) {
		scan->losses.events += count;
		scan->losses.uncounted += !count;
	}
	return add_blind(scan, scan_machine(scan, loss), loss->cpu, blind);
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
