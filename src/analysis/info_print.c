/* An info as text for people. */
#include <inttypes.h>

#include "analysis/info.h"
#include "base/times.h"
#include "base/wide.h"
#include "engine/timeline.h"
#include "engine/window.h"

static void print_row(struct text *out, const char *label, const char *value)
{
	if (value)
		text_printf(out, "%-10s%s\n", label, value);
}

static void print_span(struct text *out, struct time_span span, enum clock_unit unit)
{
	text_time_span(out, span, unit);
	text_string(out, " (");
	text_time(out, (int64_t)time_between(span.first, span.last), unit);
	text_string(out, unit == UNIT_COUNTS ? " counts)" : " s)");
}

static void print_instance(const struct info *info, const struct instance *instance,
			   struct text *out)
{
	struct stream_census census = info_census(info, instance);

	text_printf(out, "%-10s%s: clock %s, ", "instance",
		    *instance->name ? instance->name : "top", instance->clock.name);
	if (instance->is_text)
		text_string(out, "a latency tracer's text");
	else
		text_printf(out, "%" PRIu64 " events", census.events);
	if (census.events) {
		text_string(out, ", ");
		print_span(out, census.span, instance->clock.unit);
	}
	if (instance->has_extent) {
		text_printf(out, "\n%-10s  recorded from ", "");
		print_span(out,
			   (struct time_span){ add_saturating(instance->begin, instance->shift),
					       add_saturating(instance->end, instance->shift) },
			   instance->clock.unit);
	}
	text_char(out, '\n');
	vector_each(stream, &instance->trace->streams) {
		uint64_t events = info->streams[(*stream)->index].events;

		if ((*stream)->instance == instance && events && (*stream)->cpu != UNKNOWN_ID)
			text_printf(out, "%-10s  CPU %d: %" PRIu64 "\n", "", (*stream)->cpu,
				    events);
	}
}

static bool has_several_recordings(const struct session *session)
{
	vector_each(trace, &session->traces) {
		if (!are_one_recording(session->traces.items[0], *trace))
			return true;
	}
	return false;
}

static void print_trace(const struct info *info, const struct trace *trace, struct text *out)
{
	print_row(out, "file", trace->input.path);
	text_printf(out, "%-10s%s, %s\n", "format", trace->format->name,
		    trace->layout ? trace->layout : "damaged");
	print_row(out, "machine", trace->machine);
	print_row(out, "recorder", trace->recorder);
	text_printf(out, "%-10s%u\n", "CPUs", trace->cpu_count);
	vector_each(other, &info->selection->session->traces) {
		if (trace->host_id && trace->host_id == (*other)->id)
			print_row(out, "guest of", (*other)->input.path);
	}
	if (has_several_recordings(info->selection->session)) {
		text_printf(out, "%-10s", "timeline");
		placement_describe(&info->selection->session->placements[trace->index], out);
		text_char(out, '\n');
	}
	vector_each(instance, &trace->instances)
		print_instance(info, *instance, out);
	text_char(out, '\n');
}

struct tl_error *info_print_text(const struct info *info, struct text *out)
{
	const struct session *session = info->selection->session;
	CLEANUP(count_vector_free) count_vector counts = { 0 };

	TRY(info_rank_events(info, &counts));
	vector_each(trace, &session->traces)
		print_trace(info, *trace, out);
	text_printf(out, "%-10s%" PRIu64 "\n", "events", info->total.events);
	if (info->total.repeats)
		text_printf(out,
			    "%-10s%" PRIu64 "; the other %" PRIu64
			    " repeat what another tracer recorded\n",
			    "distinct", info->total.events - info->total.repeats,
			    info->total.repeats);
	if (info->total.events) {
		text_printf(out, "%-10s", "span");
		print_span(out, info->total.span, session_unit(session));
		text_char(out, '\n');
	}
	text_printf(out, "%-10s%" PRIu64, "lost", info->losses.events);
	if (info->losses.uncounted)
		text_printf(out, ", and an unknown number in %" PRIu64 " places",
			    info->losses.uncounted);
	text_string(out, counts.count ? "\n\n" : "\n");
	vector_each(entry, &counts)
		text_printf(out, "%10" PRIu64 "  %s%s%s\n", entry->count,
			    CLASS_NAME_ARGS(entry->class));
	return NULL;
}
