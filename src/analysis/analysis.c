#include "analysis/analysis.h"

#include <inttypes.h>

#include "analysis/worst.h"
#include "output/tables.h"

/* Each is a `const struct analysis NAME_analysis`, in a file of its own. */
/* clang-format off */
#define EACH_ANALYSIS(X) \
	/* scheduling */ \
	X(summary) \
	X(latency) \
	X(why) \
	X(tasks) \
	/* spans */ \
	X(irq) X(syscalls) X(block) X(spans) \
	/* stacks */ \
	X(funcs) X(mem) X(hist) X(flame) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct analysis name##_analysis;
#define LIST(name) &name##_analysis,

EACH_ANALYSIS(DECLARE)
const struct analysis *const analyses[] = { EACH_ANALYSIS(LIST) NULL };

const struct analysis *analysis_named(const char *name)
{
	const struct analysis *const *analysis = analyses;

	while (*analysis && strcmp((*analysis)->name, name) != 0)
		analysis++;
	return *analysis;
}

static struct tl_error *take_setting(void *target, const char *argument)
{
	return take_string(target, argument ? argument : "");
}

void setting_options(const struct analysis *analysis, struct option_spec specs[MAX_SETTINGS + 1])
{
	size_t i = 0;

	for (; i < MAX_SETTINGS && (analysis->settings[i].name || analysis->settings[i].letter);
	     i++) {
		const struct setting *setting = &analysis->settings[i];

		specs[i] = (struct option_spec){
			setting->letter,
			setting->name,
			setting->argument,
			setting->help,
			take_setting,
			offsetof(struct request, values) + i * sizeof(const char *),
			setting->choices,
		};
	}
	specs[i] = (struct option_spec){ 0 };
}

/* Of several machines, the worst counts. */
static struct quality judge(const struct scan *scan)
{
	struct quality quality = { loss_totals_complete(scan->losses, scan->selection) };

	vector_each(trace, &scan->selection->session->traces)
		quality.losses.uncounted += findings_have_damage(&(*trace)->findings);
	quality.unvouched = quality.silent = stretches_within(&scan->silences, scan->span);
	vector_each(machine, &scan->machines) {
		uint64_t blind = stretches_within(&machine->blind, scan->span), both = 0;

		vector_each(silence, &scan->silences)
			both += stretches_within(&machine->blind, *silence);
		quality.blind = MAX(quality.blind, blind);
		quality.unvouched = MAX(quality.unvouched, quality.silent + blind - both);
	}
	return quality;
}

void quality_describe(const struct quality *quality, enum clock_unit unit, struct text *out)
{
	if (quality->losses.events)
		text_printf(out, "%s%" PRIu64 " events were lost",
			    quality->losses.uncounted ? "More than " : "", quality->losses.events);
	else
		text_string(out, quality->losses.uncounted ?
					 "An unknown number of events were lost" :
					 "No events were lost");
	if (quality->unvouched) {
		text_string(out, "; ");
		text_duration(out, (int64_t)quality->unvouched, unit);
		text_string(out, " cannot be vouched for");
	}
	if (quality->silent) {
		text_string(out, " (no CPU logged anything for ");
		text_duration(out, (int64_t)quality->silent, unit);
		text_char(out, ')');
	}
	text_char(out, '.');
}

static void add_quality(const struct scan *scan, const struct quality *quality,
			struct result *result)
{
	static const struct column columns[] = {
		{ "first_ns", COLUMN_TIME },         { "last_ns", COLUMN_TIME },
		{ "lost_events", COLUMN_COUNT },     { "uncounted_losses", COLUMN_COUNT },
		{ "blind_ns", COLUMN_DURATION },     { "silent_ns", COLUMN_DURATION },
		{ "unvouched_ns", COLUMN_DURATION },
	};
	struct table *table = result_table(result, "quality", NULL, columns);
	bool is_empty = scan->span.first > scan->span.last;

	table->is_whole = table->is_detail = true;
	table_add(table, is_empty ? NO_CELL : cell_integer(scan->span.first),
		  is_empty ? NO_CELL : cell_integer(scan->span.last),
		  cell_unsigned(quality->losses.events), cell_unsigned(quality->losses.uncounted),
		  cell_unsigned(quality->blind), cell_unsigned(quality->silent),
		  cell_unsigned(quality->unvouched));
	quality_describe(quality, scan->unit, &result->advice);
	text_char(&result->advice, '\n');
}

static struct tl_error *attempt(const struct analysis *analysis, struct scan *scan,
				const struct request *request, struct result *result)
{
	result_free(result);
	result->unit = scan->unit;
	return analysis->run(scan, request, result);
}

struct tl_error *analysis_run(const struct analysis *analysis, struct request request,
			      const struct selection *selection, struct resources resources,
			      struct result *result, struct quality *quality)
{
	CLEANUP(scan_free) struct scan scan = { 0 };

	request.worst_cases = MAX(request.worst_cases, USUAL_WORST_CASES);
	request.inputs = request.inputs ? request.inputs : "TRACE";
	TRY(selection_check_window(selection));
	TRY(scan_init(&scan, selection, resources, analysis->needs_span_late));
	struct tl_error *error = attempt(analysis, &scan, &request, result);

	if (scan.must_restart) {
		error_free(error);
		TRY(scan_survey(&scan));
		error = attempt(analysis, &scan, &request, result);
	}
	TRY(error);
	TRY(scan_survey(&scan));
	vector_each(machine, &scan.machines) {
		if (machine->instance->clock.unit == UNIT_COUNTS)
			findings_notice(&machine->instance->trace->findings,
					"its clock has no seconds, so times are counts of it; "
					"--ts2secs gives its frequency");
	}
	*quality = judge(&scan);
	add_quality(&scan, quality, result);
	return result_error(result);
}
