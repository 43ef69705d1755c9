/* An info as JSON, laid out in lines that people can read too. */
#include <inttypes.h>

#include "analysis/info.h"
#include "engine/timeline.h"

static void json_member(struct text *out, const char *key, const char *value)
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
	json_member(out, "name", instance->name);
	json_member(out, "clock", instance->clock.name);
	json_member(out, "unit", instance->clock.unit == UNIT_COUNTS ? "counts" : "ns");
	json_census(out, info_census(info, instance));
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
	json_member(out, "match", matches[placement->match]);
	json_member(out, "with", placement->partner ? placement->partner->input.path : NULL);
	if (placement->match == MATCH_SWITCHES)
		text_printf(out, "\"error_ns\": %" PRIu64 ", ", placement->error);
	text_printf(out, "\"shift_ns\": %" PRId64 "}, ", placement->shift);
}

static void json_trace(const struct info *info, const struct trace *trace, struct text *out)
{
	text_string(out, trace->index ? ",\n    {" : "\n    {");
	json_member(out, "path", trace->input.path);
	json_member(out, "format", trace->format->name);
	json_member(out, "layout", trace->layout);
	json_member(out, "machine", trace->machine);
	json_member(out, "recorder", trace->recorder);
	json_placement(&info->selection->session->placements[trace->index], out);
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
	json_member(out, "format", format);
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
