#include "formats/ctf/tracers.h"

#include <inttypes.h>

#include "formats/ctf/roles.h"

#define VERSION(major, minor, patch) ((uint64_t)(major) << 32 | (minor) << 16 | (patch))

static uint64_t version_part(const struct ctf_schema *schema, const char *name)
{
	return (uint16_t)ctf_setting_number(schema, name);
}

/* The first of two settings that is there, or "". */
static const char *either(const struct ctf_schema *schema, const char *name, const char *other)
{
	const char *text = ctf_setting_text(schema, name);

	return *text ? text : ctf_setting_text(schema, other);
}

/* Older LTTng puts events after their packet's end, and barectf puts some before its beginning. */
static bool keeps_order(const char *tracer, uint64_t version)
{
	bool is_kernel = !strcmp(tracer, "lttng-modules");

	if (version >= VERSION(2, 11, 0))
		return is_kernel || !strcmp(tracer, "lttng-ust");
	return is_kernel && (version >= VERSION(2, 10, 10) ||
			     (version >= VERSION(2, 9, 13) && version < VERSION(2, 10, 0)));
}

static bool describe_tracer(struct ctf_trace *trace)
{
	const struct ctf_schema *schema = &trace->schema;
	const char *tracer = ctf_setting_text(schema, "tracer_name");
	uint64_t major = version_part(schema, "tracer_major");
	uint64_t minor = version_part(schema, "tracer_minor");
	uint64_t patch =
		version_part(schema, "tracer_patchlevel") | version_part(schema, "tracer_patch");

	trace->keeps_order = keeps_order(tracer, VERSION(major, minor, patch));
	trace->ends_early = !trace->keeps_order && span_starts(span_of(tracer), "lttng");
	if (!*tracer)
		return true;
	trace->trace.recorder = major || minor ? arena_printf(&trace->trace.arena,
							      "%s %" PRIu64 ".%" PRIu64 ".%" PRIu64,
							      tracer, major, minor, patch) :
						 tracer;
	return trace->trace.recorder != NULL;
}

/* LTTng and perf have different names for these. Only Linux runs LTTng's user-space tracer. */
static bool describe_machine(struct ctf_trace *trace)
{
	const struct ctf_schema *schema = &trace->schema;
	const char *host = either(schema, "hostname", "host");
	const char *system = ctf_setting_text(schema, "sysname");
	const char *release = either(schema, "kernel_release", "release");
	const char *processor = ctf_setting_text(schema, "machine");

	if (!*host)
		return true;
	trace->trace.machine =
		arena_printf(&trace->trace.arena, "%s %s%s%s%s%s", *system ? system : "Linux", host,
			     *release ? " " : "", release, *processor ? " " : "", processor);
	return trace->trace.machine != NULL;
}

struct tl_error *ctf_describe(struct ctf_trace *trace)
{
	const struct ctf_schema *schema = &trace->schema;
	const char *host = ctf_setting_text(schema, "hostname");
	const struct ctf_setting *pid = ctf_setting(schema, "vpid");
	const char *version = schema->is_ctf2 ? "2" : "1.8";
	struct arena *arena = &trace->trace.arena;

	trace->name = arena_printf(arena, "%s%s%s", host, *host && *trace->subfolder ? "/" : "",
				   trace->subfolder);
	trace->trace.layout = trace->folders.count > 1 ?
				      arena_printf(arena, "version %s, in %zu folders", version,
						   trace->folders.count) :
				      arena_printf(arena, "version %s", version);
	trace->pid = pid && !pid->text ? (int32_t)pid->number : UNKNOWN_ID;
	ctf_survey_tasks(trace);
	return trace->name && trace->trace.layout && describe_tracer(trace) &&
			       describe_machine(trace) ?
		       NULL :
		       error_no_memory();
}
