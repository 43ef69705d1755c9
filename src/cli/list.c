/* tracelathe list */
#include "cli/plan_options.h"
#include "record/listing.h"

struct request {
	struct listing listing;
	const char **pattern; /* where an operand goes; or NULL */
};

static struct tl_error *take_events(void *target, const char *argument)
{
	struct request *request = target;

	request->listing.events = true;
	return take_string((void *)(request->pattern = &request->listing.event_pattern), argument);
}

static struct tl_error *take_functions(void *target, const char *argument)
{
	struct request *request = target;

	request->listing.functions = true;
	return take_string((void *)(request->pattern = &request->listing.function_pattern),
			   argument);
}

static struct tl_error *take_pattern(void *target, const char *argument)
{
	struct request *request = target;

	if (!request->pattern || *request->pattern)
		return take_no_operand(target, argument);
	*request->pattern = argument;
	return NULL;
}

#define FLAG(member) take_flag, offsetof(struct request, listing.member)

static const struct option_spec options[] = {
	{ 'e', NULL, "[REGEX]", "events; SYSTEM:EVENT is two expressions", take_events },
	{ 'F', NULL, NULL, "with -e, their formats", FLAG(formats) },
	{ 0, "full", NULL, "with -F, their print formats too", FLAG(print_formats) },
	{ 'l', NULL, NULL, "with -e, their filters", FLAG(filters) },
	{ 'R', NULL, NULL, "with -e, their triggers", FLAG(triggers) },
	{ 's', NULL, NULL, "systems of events", FLAG(systems) },
	{ 't', NULL, NULL, "tracers", FLAG(tracers) },
	{ 'p', NULL, NULL, NULL, FLAG(tracers) },
	{ 'o', NULL, NULL, "options", FLAG(options) },
	{ 'f', NULL, "[REGEX]", "functions", take_functions },
	{ 'B', NULL, NULL, "instances", FLAG(instances) },
	{ 'C', NULL, NULL, "clocks, with the present one in brackets", FLAG(clocks) },
	{ 'c', NULL, NULL, "kinds of compression", FLAG(compressions) },
	{ 'P', NULL, NULL, NULL, take_refused },
	{ 'O', NULL, NULL, NULL, take_refused },
	{ 0 },
};

static struct tl_error *print(const struct listing *listing, const struct sink *sink)
{
	CLEANUP(text_free) struct text out = { 0 };

	if (!listing->events && (listing->formats || listing->filters || listing->triggers))
		return error_usage("-F, -l and -R go with -e");
	TRY(listing_print(listing, &out));
	return sink_flush(sink, &out);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct request request = { 0 };
	const struct option_group group = { "What to list", options, &request };
	struct command_line line = { &group, 1, take_pattern, &request };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	return conclude(error || helped ? error : print(&request.listing, &invocation->out));
}

const struct command list_command = {
	.name = "list",
	.summary = "List the events, tracers, functions and clocks that the kernel has",
	.description =
		"Lists the names that the flags of 'record' and 'start' take on the running\n"
		"kernel. A regular expression narrows the list of events or functions.\n",
	.see_also = "record stat record.md",
	.operands = "[REGEX]",
	.examples = "  tracelathe list -e sched\n"
		    "  tracelathe list -e sched_switch -F\n"
		    "  tracelathe list -f '^vfs_'\n",
	.run = run,
};
