/* report, convert and cut. */
#include "api/printing.h"
#include "output/exporting.h"

struct report_call {
	struct call call;
	struct printing printing;
	struct sink sink;
};

static struct tl_error *report(struct call *call)
{
	struct report_call *own = container_of(call, struct report_call, call);

	TRY(call_select_leniently(call));
	return printing_run(&own->printing, call, &(struct report){ .sink = &own->sink });
}

tl_error *tl_report(tl_trace *trace, int fd, const char *const *options)
{
	struct report_call own = { .sink = sink_for(fd, "the output") };
	struct tl_error *error =
		printing_init(&own.printing, &own.call, trace, options, (struct option_group){ 0 }) ?:
			call_run(&own.call, report);

	call_free(&own.call);
	printing_free(&own.printing);
	return error;
}

struct export_call {
	struct call call;
	struct conversion conversion;
	struct cutting cutting;
};

static struct tl_error *write_selected(struct call *call, const struct exporting *exporting,
				       const struct export_target *target)
{
	CLEANUP(export_output_close) struct export_output output = { 0 };

	TRY(export_output_open(&output, &call->reading, exporting, target));
	return export_output_write(&output, &call->reading, exporting, target);
}

static struct tl_error *convert(struct call *call)
{
	struct conversion *conversion = &container_of(call, struct export_call, call)->conversion;
	const struct export_target *target = NULL;

	TRY(conversion_prepare(conversion, &call->reading, &target));
	TRY(call_select(call));
	return write_selected(call, &conversion->exporting, target);
}

tl_error *tl_convert(tl_trace *trace, const char *path, const char *const *options)
{
	struct export_call own = { .conversion.exporting.path = path };
	const struct option_group groups[] = {
		{ NULL, destination_options, &own.conversion.exporting },
		{ NULL, conversion_options, &own.conversion },
		{ NULL, perf_conversion_options, &own.conversion },
		{ NULL, dat_conversion_options, &own.conversion },
		{ 0 },
	};
	struct tl_error *error =
		call_init(&own.call, trace, options, groups) ?: call_run(&own.call, convert);

	call_free(&own.call);
	return error;
}

static struct tl_error *cut(struct call *call)
{
	const struct cutting *cutting = &container_of(call, struct export_call, call)->cutting;
	const struct export_target *target = NULL;

	TRY(cutting_check(cutting, &call->reading));
	if (call_has_bounds(call))
		return error_usage("a cut takes 'begin' and 'end', not 'begin-ns' and 'end-ns'");
	TRY(cutting_select(cutting, &call->reading, &target));
	return write_selected(call, &cutting->exporting, target);
}

tl_error *tl_cut(tl_trace *trace, const char *path, const char *const *options)
{
	struct export_call own = { .cutting.exporting.path = path };
	const struct option_group groups[] = {
		{ NULL, destination_options, &own.cutting.exporting },
		{ NULL, cutting_options, &own.cutting },
		{ 0 },
	};
	struct tl_error *error =
		call_init(&own.call, trace, options, groups) ?: call_run(&own.call, cut);

	call_free(&own.call);
	return error;
}
