#include "cli/check_events.h"

#include "output/listings.h"

struct tl_error *check_events(struct reading *reading, bool no_plugins, const struct sink *sink)
{
	CLEANUP(text_free) struct text list = { 0 };
	size_t count = 0;

	vector_each(trace, &reading->session.traces)
		TRY(list_unprintable(*trace, no_plugins, &list, &count));
	TRY(sink_flush(sink, &list));
	if (!count)
		return NULL;
	return error_new(
		ERROR_CHECK,
		"%zu event format%s cannot be used; such events are printed as their fields", count,
		count == 1 ? "" : "s");
}

static const struct option_spec options[] = {
	{ 'N', NULL, NULL, "check also the formats that a built-in printer replaces", take_flag,
	  0 },
	{ 0 },
};

static enum exit_status run(const struct invocation *invocation)
{
	struct reading reading = { 0 };
	bool no_plugins = false, helped;
	const struct option_group groups[] = {
		{ "Input", input_options, &reading },
		{ "Checking", options, &no_plugins },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, &reading };
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped && !(error = reading_open(&reading)))
		error = check_events(&reading, no_plugins, &invocation->out);
	return reading_conclude(&reading, error);
}

const struct command check_events_command = {
	.name = "check-events",
	.summary = "List a trace's event formats that cannot be used, and why",
	.description =
		"A trace holds the kernel's description of how to print each event. This lists\n"
		"those that cannot be parsed or followed, with the reason for each.\n",
	.see_also = "report dump compatibility.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe check-events trace.dat\n",
	.run = run,
};
