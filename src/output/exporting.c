#include "output/exporting.h"

const struct option_spec destination_options[] = {
	{ 'o', "output", "OUT", "the file or folder to write; - is standard output", take_string,
	  offsetof(struct exporting, path) },
	{ 0, "overwrite", NULL, "replace the files of this format in a folder", take_flag,
	  offsetof(struct exporting, overwrite) },
	{ 0 },
};

struct tl_error *exporting_check(const struct exporting *exporting)
{
	if (!exporting->path)
		return error_usage("name the output with -o; '-o -' is standard output");
	return NULL;
}

struct tl_error *export_output_open(struct export_output *output, const struct reading *reading,
				    const struct exporting *exporting,
				    const struct export_target *target)
{
	const struct destination *destination = &output->destination;

	output->request = (struct destination_request){
		.path = exporting->path,
		.needs_seek = target->needs_seek,
		.overwrite = exporting->overwrite,
		.owns = target->can_stream && !strcmp(exporting->path, "-") ? NULL : target->owns,
	};
	TRY(selection_check_window(&reading->selection));
	if (!reading_list_inputs(reading, &output->request.inputs))
		return error_no_memory();
	TRY(destination_open(&output->destination, &output->request));
	if ((destination->sink.terminal || destination->stream.terminal) && !target->is_text)
		return error_usage("%s is binary, and a terminal is no place for it; name a file",
				   target->name);
	return NULL;
}

/* What is missing after a failed read is not worth the old output. */
static bool reading_failed(const struct reading *reading)
{
	vector_each(trace, &reading->session.traces) {
		if ((*trace)->findings.failure)
			return true;
	}
	return false;
}

struct tl_error *export_output_write(struct export_output *output, struct reading *reading,
				     const struct exporting *exporting,
				     const struct export_target *target)
{
	struct export export = { &reading->selection, &exporting->options, reading->resources,
				 &output->destination, &reading->symbols };

	TRY(target->write(&export));
	reading->losses = export.losses;
	reading->counted_losses = !export.is_verbatim;
	return reading_failed(reading) ? NULL : destination_commit(&output->destination);
}

void export_output_close(struct export_output *output)
{
	destination_close(&output->destination);
	vector_free(&output->request.inputs);
}
