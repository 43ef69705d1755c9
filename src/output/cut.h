/* Writing a part of a trace in the trace's own format. */
#pragma once

#include "output/export.h"

struct cut_format {
	const struct trace_format *format;
	const struct export_target *target;
	/* Side records that are selected like events, unless events are named. Ends in NULL. */
	const char *const *side_records;
};

extern const struct export_target ctf_cut_target, dat_cut_target, perf_cut_target;

/* Fails unless all traces have one format that can be cut. */
struct tl_error *cut_format_find(const struct session *session, const struct cut_format **found);

/* For a target whose file holds one trace. */
struct tl_error *export_only_trace(const struct export *export, struct trace **trace);
/* Whether neither a window nor a list of CPUs or instances leaves anything out. */
bool export_covers_recording(const struct export *export);
