/* The options of convert. */
#include "output/exporting.h"

#define AT(member) offsetof(struct conversion, member)

static struct tl_error *take_viewer(void *target, const char *argument)
{
	if (strcmp(argument, "trace-compass") != 0)
		return error_usage("the only viewer that needs other values is trace-compass");
	return take_flag(target, NULL);
}

static struct tl_error *take_ctf_folder(void *target, const char *argument)
{
	struct conversion *conversion = target;

	conversion->format = "ctf";
	conversion->exporting.path = argument;
	return NULL;
}

const struct option_spec conversion_options[] = {
	{ 0, "to", "FORMAT", "by default what the extension of OUT implies", take_string,
	  AT(format), .choice_at = export_target_name_at },
	{ 0, "for", "VIEWER", "trace-compass: give CTF the task states that it knows", take_viewer,
	  AT(exporting.options.for_trace_compass), .choices = "trace-compass" },
	{ 0 },
};

static struct tl_error *take_perf_json(void *target, const char *path)
{
	struct conversion *conversion = target;

	conversion->format = "perf-json";
	return take_string(&conversion->exporting.path, path);
}

const struct option_spec perf_conversion_options[] = {
	{ 0, "to-json", "FILE", "write JSON in perf's own layout", take_perf_json, 0 },
	{ 0, "to-ctf", "FOLDER", "as --to ctf -o FOLDER", take_ctf_folder, 0 },
	{ 0, "tod", NULL, "make CTF's clock the time of day", take_flag,
	  AT(exporting.options.time_of_day) },
	{ 0, "all", NULL, "also the records of names, forks, exits and mappings", take_flag,
	  AT(exporting.options.all) },
	{ 'f', "force", NULL, "accepted; it deletes nothing", take_nothing, 0 },
	{ 0 },
};

static struct tl_error *take_file_version(void *target, const char *argument)
{
	struct conversion *conversion = target;

	if (strcmp(argument, "6") != 0 && strcmp(argument, "7") != 0)
		return error_usage("'%s' is not 6 or 7", argument);
	conversion->dat_format = *argument == '6' ? "dat6" : "dat";
	return NULL;
}

static struct tl_error *take_compression(void *target, const char *argument)
{
	struct conversion *conversion = target;
	struct export_options *options = &conversion->exporting.options;

	conversion->dat_format = conversion->dat_format ? conversion->dat_format : "dat";
	options->names_compression = compression_by_name(span_of(argument), &options->compression);
	if (!options->names_compression && strcmp(argument, "any") != 0)
		return error_usage("'%s' is not zstd, zlib, none or any", argument);
	return NULL;
}

const struct option_spec dat_conversion_options[] = {
	{ 0, "file-version", "N", "write a trace.dat of version 6 or 7", take_file_version, 0,
	  .choices = "6 7" },
	{ 0, "compression", "NAME", "of version 7: zstd (default), zlib or none", take_compression,
	  0, .choices = "zstd zlib none" },
	{ 0 },
};

static struct tl_error *settle_format(struct conversion *conversion)
{
	conversion->format = conversion->format ?: conversion->dat_format;
	if (!conversion->dat_format)
		return NULL;
	if (!strcmp(conversion->format, "dat"))
		conversion->format = conversion->dat_format;
	else if (strcmp(conversion->format, "dat6") != 0)
		return error_usage("--file-version and --compression are for --to dat");
	return NULL;
}

struct tl_error *conversion_prepare(struct conversion *conversion, struct reading *reading,
				    const struct export_target **target)
{
	static const char *const side_records[] = { "comm", "fork", "exit", "mmap", "mmap2" };
	struct export_options *options = &conversion->exporting.options;

	TRY(settle_format(conversion));
	TRY(exporting_check(&conversion->exporting));
	TRY(export_target_find(conversion->format, conversion->exporting.path, target));
	options->counts_losses = reading->strict;
	if ((options->time_of_day || options->for_trace_compass) &&
	    !span_starts(span_of((*target)->name), "ctf"))
		return error_usage("%s is only for CTF", options->time_of_day ? "--tod" : "--for");
	for (size_t i = 0; options->all && i < ARRAY_SIZE(side_records); i++)
		TRY(take_item(&reading->selection_options.side_records, side_records[i]));
	return NULL;
}
