/* Makes a trace.dat of what a killed recorder left, ours or trace-cmd. */
#pragma once

#include "formats/tracedat/writer.h"
#include "record/outcome.h"

struct recovery {
	const char *output;
	struct dat_settings file;
	/* One folder OUTPUT.parts; or trace-cmd's files, one for each CPU; or none, to look. */
	string_vector inputs;
	/* For trace-cmd's files: a trace.dat with their metadata, or else the running kernel's. */
	const char *head;
	const char *tracing_folder, *kallsyms; /* in place of the kernel's; or NULL */
	bool head_only;
};

struct tl_error *recover(const struct recovery *recovery, struct recording_outcome *outcome);
