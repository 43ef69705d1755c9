/* The layouts in which events can be printed. */
#pragma once

#include "engine/pipeline.h"
#include "output/babeltrace.h"
#include "output/perf_fields.h"
#include "symbols/symbolizer.h"
#include "tracepoint/print/context.h"

/* What only the perf style has. */
struct perf_options {
	struct perf_field_choice fields;
	struct symbol_options symbols;
	bool header, header_only, header_details;
	bool hide_callchains, no_inline, full_source_paths, show_losses;
	bool relative_times; /* they count from the first line */
	uint64_t max_stack;  /* 0 for the default */
};

struct report_options {
	struct perf_options perf;
	struct print_options print; /* its dialect is the style's to set */
	bool nanoseconds;
	bool latency_layout;
	bool time_differences;
	bool align_times; /* count from the first event */
	bool check_order;
	bool page_boundaries;
	bool wakeup_latencies;
	bool omits_cpu_count;
	struct babeltrace_options babeltrace;
};

struct report {
	const struct selection *selection;
	const struct report_options *options;
	struct resources resources;
	const struct sink *sink;
	struct loss_totals losses;   /* set by the style */
	const struct sink *warnings; /* for a style that keeps them apart; NULL for none */
	/* Unless NULL, gets the style's job in place of the pipeline, to print events as it likes.
	 */
	struct tl_error *(*run)(struct report *report, struct job *job);
};

static inline struct tl_error *report_run(struct report *report, struct job *job)
{
	return report->run ? report->run(report, job) :
			     pipeline_run(job, report->selection, report->resources);
}

struct style {
	const char *name;
	struct tl_error *(*print)(struct report *report);
};

/* Each is a `const struct style NAME_style`. */
/* clang-format off */
#define EACH_STYLE(X) \
	X(trace_cmd) \
	X(trace_cmd_3_1) \
	X(ftrace) \
	X(perf) \
	X(babeltrace) \
	/* a text's own lines; where those cannot serve, the style of the trace's tool */ \
	X(original) \
	/* end */
/* clang-format on */

#define DECLARE_STYLE(name) extern const struct style name##_style;

EACH_STYLE(DECLARE_STYLE)

/* That of the traces' own tool, or for a mix of formats, trace-cmd's. */
const char *default_style(const struct session *session);
/* NULL after the last. */
const char *style_name_at(size_t index);
struct tl_error *style_find(const char *name, const struct style **style);
