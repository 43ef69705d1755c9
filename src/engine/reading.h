/* The inputs, the selection and their options: the same in every command and in the library. */
#pragma once

#include "base/option.h"
#include "engine/pipeline.h"
#include "symbols/symbolizer.h"

struct input_spec {
	const char *path;
	struct time_options time;
	bool named_by_option; /* so later -F options are for it alone */
};

/* Starts zeroed. */
struct reading {
	VECTOR(struct input_spec) inputs;
	struct open_options open; /* for every input */
	struct selection_options selection_options;
	struct symbol_options symbols; /* for namer_new() */
	struct resources resources;
	bool negate_filters;
	bool strict, quiet;
	struct arena arena; /* for options that are taken apart */

	struct session session;
	struct selection selection;
	/* For a command to set once it has read the events. */
	bool counted_losses;
	struct loss_totals losses;
};

/* The settings of all these are a struct reading. */
extern const struct option_spec input_options[], time_options[], selection_options[], run_options[];
extern const struct option_spec symbol_options[];

struct tl_error *take_operand_input(void *reading, const char *path);
struct tl_error *take_time_range(void *reading, const char *argument);
struct tl_error *reading_add_filter(struct reading *reading, const char *text, bool as_trace_cmd);

/* Opens the inputs, or the default one. */
struct tl_error *reading_open(struct reading *reading);
struct tl_error *reading_select(struct reading *reading);
/* The inputs as a shell takes them. NULL if there is no memory. */
const char *reading_shell_words(struct reading *reading);
/* Appends what no output may replace. False if there is no memory. */
bool reading_list_inputs(const struct reading *reading, string_vector *inputs);
void reading_free(struct reading *reading);

/* Where the trace is damaged, as one sentence. It must have a `damage`. */
void describe_damage(const struct trace *trace, struct text *out);
/* How many events the tracer lost, as the start of a sentence. */
void describe_losses(struct loss_totals losses, struct text *out);
