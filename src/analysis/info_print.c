/* An info as text for people, and as JSON. */
#include <inttypes.h>

#include "analysis/info.h"
#include "base/times.h"
#include "base/wide.h"
#include "engine/timeline.h"

static int compare_names(const void *left, const void *right)
{
	const struct named_count *a = left, *b = right;

	return class_compare(a->class, b->class);
}

static int compare_counts(const void *left, const void *right)
{
	const struct named_count *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : compare_names(a, b);
}

struct tl_error *info_rank_events(const struct info *info, count_vector *counts)
{
	size_t kept = 0;

	vector_each(trace, &info->selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			struct named_count entry = { *class, info->class_counts[(*class)->number] };

			if (entry.count && !vector_push(counts, entry))
				return error_no_memory();
		}
	}
	vector_sort(counts, compare_names);
	vector_each(entry, counts) {
		if (kept && !compare_names(entry, &counts->items[kept - 1]))
			counts->items[kept - 1].count += entry->count;
		else
			counts->items[kept++] = *entry;
	}
	counts->count = kept;
	vector_sort(counts, compare_counts);
	return NULL;
}

static struct stream_census census_of(const struct info *info, const struct instance *instance)
{
	struct stream_census sum = { .span = EMPTY_SPAN };

	vector_each(stream, &instance->trace->streams) {
		const struct stream_census *part = &info->streams[(*stream)->index];

		if ((*stream)->instance != instance || !part->events)
			continue;
		sum.events += part->events;
		time_span_cover(&sum.span, part->span.first, part->span.last);
	}
	return sum;
}

static void print_row(struct text *out, const char *label, const char *value)
{
	if (value)
		text_printf(out, "%-10s%s\n", label, value);
}

static void print_span(struct text *out, struct time_span span, enum clock_unit unit)
{
	text_time(out, span.first, unit);
	text_string(out, " to ");
	text_time(out, span.last, unit);
	text_string(out, " (");
	text_time(out, (int64_t)time_between(span.first, span.last), unit);
	text_string(out, unit == UNIT_COUNTS ? " counts)" : " s)");
}

static void print_instance(const struct info *info, const struct instance *instance,
			   struct text *out)
{
	struct stream_census census = census_of(info, instance);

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

static const struct placement *placement_of(const struct info *info, const struct trace *trace)
{
	return &info->selection->session->placements[trace->index];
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
		placement_describe(placement_of(info, trace), out);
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

static void json_string(struct text *out, const char *key, const char *value)
{
	text_printf(out, "\"%s\": ", key);
	if (value)
		text_json_string(out, span_of(value));
	else
		text_string(out, "null");
	text_string(out, ", ");
}

static void json_census(struct text *out, struct stream_census census)
{
	text_printf(out, "\"events\": %" PRIu64 ", ", census.events);
	if (census.events)
		text_printf(out, "\"first_ns\": %" PRId64 ", \"last_ns\": %" PRId64,
			    census.span.first, census.span.last);
	else
		text_string(out, "\"first_ns\": null, \"last_ns\": null");
}

static void json_instance(const struct info *info, const struct instance *instance,
			  struct text *out)
{
	const char *separator = "";

	text_string(out, instance->index ? ",\n      {" : "\n      {");
	json_string(out, "name", instance->name);
	json_string(out, "clock", instance->clock.name);
	json_string(out, "unit", instance->clock.unit == UNIT_COUNTS ? "counts" : "ns");
	json_census(out, census_of(info, instance));
	text_string(out, ", \"cpu_counts\": {");
	vector_each(stream, &instance->trace->streams) {
		if ((*stream)->instance != instance || (*stream)->cpu == UNKNOWN_ID ||
		    info->streams[(*stream)->index].is_moved)
			continue;
		text_printf(out, "%s\"%d\": %" PRIu64, separator, (*stream)->cpu,
			    info->streams[(*stream)->index].events);
		separator = ", ";
	}
	text_string(out, "}}");
}

static void json_placement(const struct placement *placement, struct text *out)
{
	static const char *const matches[] = { [MATCH_FIRST] = "first",
					       [MATCH_SWITCHES] = "switches",
					       [MATCH_CLOCK] = "clock",
					       [MATCH_AS_STORED] = "as-stored" };

	text_string(out, "\"timeline\": {");
	json_string(out, "match", matches[placement->match]);
	json_string(out, "with", placement->partner ? placement->partner->input.path : NULL);
	if (placement->match == MATCH_SWITCHES)
		text_printf(out, "\"error_ns\": %" PRIu64 ", ", placement->error);
	text_printf(out, "\"shift_ns\": %" PRId64 "}, ", placement->shift);
}

static void json_trace(const struct info *info, const struct trace *trace, struct text *out)
{
	text_string(out, trace->index ? ",\n    {" : "\n    {");
	json_string(out, "path", trace->input.path);
	json_string(out, "format", trace->format->name);
	json_string(out, "layout", trace->layout);
	json_string(out, "machine", trace->machine);
	json_string(out, "recorder", trace->recorder);
	json_placement(placement_of(info, trace), out);
	text_printf(out, "\"cpus\": %u, \"instances\": [", trace->cpu_count);
	vector_each(instance, &trace->instances)
		json_instance(info, *instance, out);
	text_string(out, "]}");
}

struct tl_error *info_print_json(const struct info *info, struct text *out)
{
	const struct session *session = info->selection->session;
	const char *format = session->traces.items[0]->format->name;
	CLEANUP(count_vector_free) count_vector counts = { 0 };
	CLEANUP(text_free) struct text name = { 0 };

	TRY(info_rank_events(info, &counts));
	vector_each(trace, &session->traces)
		format = strcmp(format, (*trace)->format->name) != 0 ? "mixed" : format;
	text_string(out, "{\n  ");
	json_string(out, "format", format);
	json_census(out, info->total);
	text_printf(out, ", \"distinct_events\": %" PRIu64,
		    info->total.events - info->total.repeats);
	text_printf(out,
		    ",\n  \"lost_events\": %" PRIu64 ", \"uncounted_losses\": %" PRIu64
		    ",\n  \"traces\": [",
		    info->losses.events, info->losses.uncounted);
	vector_each(trace, &session->traces)
		json_trace(info, *trace, out);
	text_string(out, "],\n  \"event_counts\": {");
	vector_each(entry, &counts) {
		name.size = 0;
		text_printf(&name, "%s%s%s", CLASS_NAME_ARGS(entry->class));
		text_string(out, entry == counts.items ? "\n    " : ",\n    ");
		text_json_string(out, text_since(&name, 0));
		text_printf(out, ": %" PRIu64, entry->count);
	}
	text_string(out, "}\n}\n");
	return text_error(&name);
}
