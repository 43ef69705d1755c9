/* tracelathe snapshot */
#include "cli/control.h"

struct request {
	struct control control;
	bool takes, empties, frees;
};

static struct tl_error *check_action(struct control *control)
{
	const struct request *request = container_of(control, struct request, control);

	return request->takes + request->empties + request->frees > 1 ?
		       error_usage("give only one of -s, -r and -f") :
		       NULL;
}

static struct tl_error *snapshot(struct control *control, const struct setup_instance *instance)
{
	const struct request *request = container_of(control, struct request, control);
	const char *order = request->takes ? "1" : request->empties ? "2" : "0";
	char path[PATH_MAX];

	if (!request->takes && !request->empties && !request->frees)
		return control_print(control, &instance->dir, "snapshot");
	TRY(control_locate(control, &instance->dir, "snapshot", path));
	return tracing_append(&instance->dir, path, order);
}

static enum exit_status run_snapshot(const struct invocation *invocation)
{
	static const struct option_spec options[] = {
		{ 's', NULL, NULL, "take a snapshot", take_flag, offsetof(struct request, takes) },
		{ 'r', NULL, NULL, "empty it", take_flag, offsetof(struct request, empties) },
		{ 'f', NULL, NULL, "free its memory", take_flag, offsetof(struct request, frees) },
		{ 'c', NULL, "CPU", "only this CPU", take_cpu_number,
		  offsetof(struct control, cpu) },
		{ 0 },
	};
	struct request request = { { one_instance, snapshot, options, check_action } };

	return control_run(invocation, &request.control);
}

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "Take, print or free a snapshot of the kernel's buffers",
	.description =
		"A snapshot sets the buffer's events aside while tracing goes on. Without a\n"
		"flag this prints it; 'extract -s' saves it.\n",
	.see_also = "extract show record.md",
	.operands = "",
	.examples = "  tracelathe snapshot -s\n  tracelathe snapshot\n",
	.run = run_snapshot,
};
