/* The options of cut, and the selection that they make. */
#include "base/wide.h"
#include "engine/context.h"
#include "engine/window.h"
#include "output/cut.h"
#include "output/exporting.h"

#define USUAL_WIDTH "20ms"

#define AT(member) offsetof(struct cutting, member)

static struct tl_error *take_compression(void *target, const char *argument)
{
	struct export_options *options = target;

	if (!compression_by_name(span_of(argument), &options->compression))
		return error_usage("'%s' is not zstd, zlib or none", argument);
	options->names_compression = true;
	return NULL;
}

const struct option_spec cutting_options[] = {
	{ 0, "around", "TIME", "the middle of the window, written as for --begin", take_string,
	  AT(around) },
	{ 0, "width", "LENGTH", "of that window (default: " USUAL_WIDTH ")", take_string,
	  AT(width) },
	{ 0, "context", NULL,
	  "add each CPU's last switch and the pending wake-ups\nfrom before the window", take_flag,
	  AT(context) },
	{ 0, "intersection", NULL, "only the time that all CPUs cover", take_flag,
	  AT(intersection) },
	{ 0, "compression", "NAME",
	  "of a trace.dat of version 7: zstd, zlib or none\n(default: the original's, or zstd if "
	  "it has none)",
	  take_compression, AT(exporting.options), .choices = "zstd zlib none" },
	{ 0 },
};

/* The window is one moment so far. */
static struct tl_error *widen(struct reading *reading, const char *width)
{
	struct selection *selection = &reading->selection;
	const char *after_zero = arena_printf(&reading->arena, "+%s", width);
	int64_t length;

	if (!after_zero)
		return error_no_memory();
	struct tl_error *error =
		parse_time(after_zero, (struct time_span){ 0, 0 }, selection->unit, &length);

	if (error) {
		error_free(error);
		return error_usage("'%s' is not a width; write it like %s", width,
				   selection->unit == UNIT_COUNTS ?
					   "--width 1000, as this trace's clock has no seconds" :
					   "20ms or 1.5s");
	}
	selection->window.first = add_saturating(selection->window.first, -(length / 2));
	selection->window.last = add_saturating(selection->window.last, length / 2);
	return NULL;
}

static struct tl_error *select_events(const struct cutting *cutting, struct reading *reading,
				      const struct cut_format *format)
{
	struct selection_options *options = &reading->selection_options;

	for (const char *const *name = format->side_records;
	     name && *name && !options->events.count; name++)
		TRY(take_item(&options->side_records, *name));
	if (cutting->around)
		options->begin = options->end = cutting->around;
	TRY(reading_select(reading));
	if (cutting->around)
		TRY(widen(reading, cutting->width ? cutting->width : USUAL_WIDTH));
	if (cutting->intersection)
		TRY(selection_intersect(&reading->selection, reading->resources));
	return cutting->context ? selection_add_context(&reading->selection, reading->resources) :
				  NULL;
}

struct tl_error *cutting_check(const struct cutting *cutting, const struct reading *reading)
{
	TRY(exporting_check(&cutting->exporting));
	if (cutting->width && !cutting->around)
		return error_usage("--width needs --around");
	if (cutting->around && (reading->selection_options.begin || reading->selection_options.end))
		return error_usage("--around is a window of its own; leave out --begin and --end");
	return NULL;
}

struct tl_error *cutting_select(const struct cutting *cutting, struct reading *reading,
				const struct export_target **target)
{
	const struct cut_format *format;

	TRY(cut_format_find(&reading->session, &format));
	*target = format->target;
	if (cutting->exporting.options.names_compression && *target != &dat_cut_target)
		return error_usage("--compression is only for a trace.dat");
	return select_events(cutting, reading, format);
}
