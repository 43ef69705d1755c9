#include "cli/guest_options.h"

#define LONGEST_WAIT_SECONDS 86400

struct guests guests_for(struct plan *plan)
{
	return (struct guests){ .host = { .patience = USUAL_TIMEOUT_SECONDS * 1000,
					  .sync_interval = USUAL_SYNC_INTERVAL_MS },
				.say = say,
				.plan = plan };
}

struct tl_error *take_patience(void *target, const char *argument)
{
	uint64_t seconds;

	TRY(take_positive(&seconds, argument));
	*(int *)target = (int)MIN(seconds, LONGEST_WAIT_SECONDS) * 1000;
	return NULL;
}

static struct tl_error *take_agent(void *target, const char *argument)
{
	return plan_add_agent(((struct guests *)target)->plan, argument);
}

static struct tl_error *take_alias(void *target, const char *argument)
{
	struct instance_plan *instance = ((struct guests *)target)->plan->current;

	return instance && instance->agent ? take_string(&instance->alias, argument) :
					     error_usage("a name must come after its -A");
}

static struct tl_error *take_interval(void *target, const char *argument)
{
	struct span digits = span_of(argument);
	int64_t ms;

	if (!span_take_i64(&digits, 10, &ms) || digits.size)
		return error_usage("'%s' is not a number of milliseconds", argument);
	*(int *)target = (int)MAX(-1, MIN(ms, INT32_MAX));
	return NULL;
}

const struct option_spec guest_options[] = {
	{ 'A', NULL, "GUEST",
	  "later options are for the agent in this guest:\n"
	  "@CID, NAME@CID, QEMU's name for it, or a host on TCP;\n"
	  "add :PORT unless that is 823",
	  take_agent },
	{ 0, "name", "NAME", "the last -A is saved as trace-NAME.dat", take_alias },
	{ 0, "tsync-interval", "MS",
	  "between two samples of the guests' clocks (default 1000);\n"
	  "0 samples only the start and the end, -1 never",
	  take_interval, offsetof(struct guests, host.sync_interval) },
	{ 0, "agent-timeout", "SECONDS", "give up on a guest that is silent so long (default 20)",
	  take_patience, offsetof(struct guests, host.patience) },
	{ 0, "nofifos", NULL, NULL, take_nothing },
	{ 0, "no-fifos", NULL, NULL, take_nothing },
	{ 0 },
};
