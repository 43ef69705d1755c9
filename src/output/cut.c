#include "output/cut.h"

#include "formats/ctf/ctf.h"
#include "formats/perf/perf.h"
#include "formats/tracedat/tracedat.h"

static const char *const perf_side_records[] = { "switch",   "switch_cpu_wide",
						 "throttle", "unthrottle",
						 "read",     NULL };

static const struct cut_format formats[] = {
	{ &tracedat_format, &dat_cut_target },
	{ &perf_format, &perf_cut_target, perf_side_records },
	{ &ctf_format, &ctf_cut_target },
};

struct tl_error *cut_format_find(const struct session *session, const struct cut_format **found)
{
	const struct trace *first = session->traces.items[0];

	vector_each(trace, &session->traces) {
		if ((*trace)->format != first->format)
			return error_failed("%s and %s differ in format; cut one at a time",
					    first->input.path, (*trace)->input.path);
	}
	array_each(known, formats) {
		*found = known;
		if (known->format == first->format)
			return NULL;
	}
	return error_failed("%s is %s, which cannot be cut; 'report' and 'convert' take the same "
			    "selection",
			    first->input.path, first->format->name);
}

struct tl_error *export_only_trace(const struct export *export, struct trace **trace)
{
	const trace_vector *traces = &export->selection->session->traces;

	*trace = traces->items[0];
	if (!(*trace)->instances.count)
		return error_failed("nothing of %s can be saved", (*trace)->input.path);
	if (traces->count == 1)
		return NULL;
	return error_usage("the output can hold one trace, and there are %zu; take one at a time",
			   traces->count);
}

bool export_covers_recording(const struct export *export)
{
	const struct selection *selection = export->selection;
	bool covers = !selection->has_window && !selection->cpus;

	vector_each(stream, &selection->session->streams)
		covers &= selection->instances[(*stream)->index];
	return covers;
}
