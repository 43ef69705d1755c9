/* The one command behind all analyses. */
#pragma once

#include "analysis/analysis.h"
#include "cli/reading.h"
#include "output/tables.h"

/* -o, for a struct request. */
extern const struct option_spec drawing_options[];

struct tl_error *save_drawing(const struct reading *reading, const char *path,
			      struct text *drawing);

/* Runs the analysis on inputs that are open and selected, and prints its result. */
struct tl_error *analyse_and_print(struct reading *reading, const struct analysis *analysis,
				   struct request request, const struct table_options *options,
				   const struct sink *sink);

struct command analysis_command(const struct analysis *analysis);
