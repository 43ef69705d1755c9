#include "cli/exporting.h"

#include <signal.h>

#include "cli/progress.h"

const struct option_spec destination_options[] = {
	{ 'o', "output", "OUT", "the file or folder to write; - is standard output", take_string,
	  offsetof(struct exporting, path) },
	{ 0, "overwrite", NULL, "replace the files of this format in a folder", take_flag,
	  offsetof(struct exporting, overwrite) },
	{ 0 },
};

static void request_free(struct destination_request *request)
{
	vector_free(&request->inputs);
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

struct tl_error *export_events(struct reading *reading, const struct exporting *exporting,
			       const struct export_target *target)
{
	CLEANUP(request_free)
	struct destination_request request = {
		.path = exporting->path,
		.needs_seek = target->needs_seek,
		.overwrite = exporting->overwrite,
		.owns = target->can_stream && !strcmp(exporting->path, "-") ? NULL : target->owns
	};
	CLEANUP(destination_close) struct destination destination = { 0 };
	CLEANUP(progress_bar_end) struct progress_bar bar = { 0 };
	struct export export = { &reading->selection, &exporting->options, reading->resources,
				 &destination, &reading->symbols };

	/* A limit on the size of files is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	TRY(selection_check_window(&reading->selection));
	if (!reading_list_inputs(reading, &request.inputs))
		return error_no_memory();
	TRY(destination_open(&destination, &request));
	bool to_terminal = destination.sink.terminal || destination.stream.terminal;

	if (to_terminal && !target->is_text)
		return error_usage("%s is binary, and a terminal is no place for it; name a file",
				   target->name);
	if (!to_terminal && !reading->quiet)
		export.resources.progress = progress_bar_start(&bar, &reading->selection);
	TRY(target->write(&export));
	reading->losses = export.losses;
	reading->counted_losses = !export.is_verbatim;
	return reading_failed(reading) ? NULL : destination_commit(&destination);
}
