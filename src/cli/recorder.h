/* What record, extract, stream and restore share: options, checks and their last words. */
#pragma once

#include "cli/guest_options.h"
#include "cli/plan_options.h"
#include "record/recording.h"

#define USUAL_OUTPUT "trace.dat"
#define USUAL_FILE_VERSION 7

struct recorder {
	struct plan plan;
	struct recording recording;
	struct guests guests;
	bool quiet;
};

#define USUAL_RECORDER                                                                    \
	{                                                                                 \
		.recording.options = { USUAL_OUTPUT, .file.version = USUAL_FILE_VERSION } \
	}
#define RECORDING_OPTION(member) offsetof(struct recorder, recording.options.member)

/* For a `struct recorder`. */
extern const struct option_spec recorder_output_options[], recorder_command_options[];
/* For a `struct dat_settings`. */
extern const struct option_spec recorder_file_options[];
/* For `quiet`. */
extern const struct option_spec recorder_quiet_options[];

struct tl_error *check_file_format(const struct dat_settings *file);
/* That, and the plan. */
struct tl_error *recorder_check(struct recorder *recorder);
/* `verb` is the command's name. */
void say_outcome(const struct recording_outcome *outcome, const char *output, const char *verb,
		 bool quiet);
/* Says the notices, the error and the outcome, and frees everything. */
enum exit_status recorder_finish(const struct invocation *invocation, struct recorder *recorder,
				 struct tl_error *error);
