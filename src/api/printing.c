#include "api/printing.h"

#include "output/perf_options.h"
#include "output/style_options.h"

static struct tl_error *take_style(void *target, const char *argument)
{
	return take_string(target, argument ?: "");
}

static const struct option_spec style_options[] = {
	{ 0, "style", "[=STYLE]", NULL, take_style, offsetof(struct printing, style) },
	/* It would set the time zone of the whole process. */
	{ 0, "clock-gmt", NULL, NULL, take_refused, 0 },
	{ 0 },
};

struct tl_error *printing_init(struct printing *printing, struct call *call, tl_trace *trace,
			       const char *const *options, struct option_group own)
{
	struct symbol_options *symbols = &printing->options.perf.symbols;
	const struct option_group groups[] = {
		{ NULL, style_options, printing },
		{ NULL, layout_options, &printing->options },
		{ NULL, perf_style_options, &printing->options.perf },
		{ NULL, babeltrace_options, &printing->options.babeltrace },
		own,
		{ 0 },
	};

	TRY(call_init(call, trace, options, groups));
	symbols->kallsyms = call->reading.symbols.kallsyms;
	symbols->symfs = call->reading.symbols.symfs;
	symbols->vmlinux = call->reading.symbols.vmlinux;
	return NULL;
}

void printing_free(struct printing *printing)
{
	report_options_free(&printing->options);
}

struct tl_error *printing_find_style(const struct printing *printing, const struct call *call,
				     const struct style **style)
{
	bool is_named = printing->style && *printing->style;

	return style_find(is_named ? printing->style : default_style(&call->reading.session),
			  style);
}

struct tl_error *printing_run(const struct printing *printing, struct call *call,
			      struct report *report)
{
	const struct style *style;

	report->selection = &call->reading.selection;
	report->options = &printing->options;
	report->resources = call->reading.resources;
	TRY(printing_find_style(printing, call, &style));
	TRY(style->print(report));
	call->reading.losses = report->losses;
	call->reading.counted_losses = true;
	return NULL;
}
