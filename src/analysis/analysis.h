/* What an analysis is, the list of them, and the one way to run one. */
#pragma once

#include "analysis/scan.h"
#include "base/option.h"
#include "model/table.h"
#include "symbols/symbolizer.h"

#define MAX_SETTINGS 16

/* An option of one analysis. */
struct setting {
	char letter; /* or 0 */
	const char *name;
	const char *argument; /* its name in the help; NULL if there is none */
	const char *help;
	const char *choices; /* as in struct option_spec */
};

/* Starts zeroed. */
struct request {
	/* By the index of the setting: NULL if it is not given, and "" if it has no argument. */
	const char *values[MAX_SETTINGS];
	uint64_t worst_cases; /* how many to keep; analysis_run() makes it at least the usual */
	bool wants_tables;    /* so the result's `text` will not be shown */
	const char *inputs;   /* the traces as a shell takes them, for commands that it suggests */
	const struct symbol_options *symbols; /* or NULL */
	uint64_t top;                         /* for a `text` that has rows of its own; 0 for all */
	const char *output; /* the file for the picture that `text` should then be; or NULL */
	const struct sink *early_text; /* unless NULL, takes the start of a very long `text` */
	void *context;                 /* for an analysis that only its own caller knows */
};

struct analysis {
	const char *name;
	const char *summary;
	const char *description, *see_also; /* as in struct command */
	const char *examples;
	struct setting settings[MAX_SETTINGS];
	/* Not before its first pass is over, which spares perf.data a reading. */
	bool needs_span_late;
	bool names_code; /* so it takes the options for symbols */
	bool draws;      /* so it takes -o */
	/* Runs a second time, with an empty result, if a pass fails at the first loss of events. */
	struct tl_error *(*run)(struct scan *scan, const struct request *request,
				struct result *result);
};

/* Ends with NULL. */
extern const struct analysis *const analyses[];
/* NULL if there is none. */
const struct analysis *analysis_named(const char *name);

/* Makes the options of an analysis, for a struct request. */
void setting_options(const struct analysis *analysis, struct option_spec specs[MAX_SETTINGS + 1]);

/* What a result cannot vouch for. It is also the result's last table, "quality". */
struct quality {
	struct loss_totals losses;
	uint64_t blind;     /* the time in which some CPU lost events */
	uint64_t silent;    /* in which no CPU logged anything */
	uint64_t unvouched; /* either */
};

/* Call result_free() whatever this returns. */
struct tl_error *analysis_run(const struct analysis *analysis, struct request request,
			      const struct selection *selection, struct resources resources,
			      struct result *result, struct quality *quality);
/* One sentence, without a newline. */
void quality_describe(const struct quality *quality, enum clock_unit unit, struct text *out);

static inline bool quality_is_full(const struct quality *quality)
{
	return !quality->losses.events && !quality->losses.uncounted && !quality->unvouched;
}
