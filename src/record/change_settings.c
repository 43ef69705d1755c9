/* Sets what an instance holds one of: tracer, clock, sizes, CPUs and options. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "record/change.h"
#include "record/occupants.h"

#define FTRACE_ENABLED "/proc/sys/kernel/ftrace_enabled"

static struct tl_error *check_word(const struct change *change, const char *file, const char *kind,
				   const char *word, const char *listing)
{
	CLEANUP(string_vector_free) string_vector known = { 0 };

	if (!word)
		return NULL;
	TRY(tracing_words(change->dir, file, &change->setup->arena, &known));
	if (strings_have(&known, word))
		return NULL;
	if (*change->dir->name) {
		struct change top = { change->setup, change->plan, &change->setup->top };

		TRY(check_word(&top, file, kind, word, listing));
		return error_failed("this kernel has the %s '%s' only in the top instance; put it "
				    "before -B",
				    kind, word);
	}
	return error_unknown(kind, word, &known, listing);
}

/* For `set`, which may rely on an earlier -l. */
static struct tl_error *check_function_stacks(const struct change *change)
{
	CLEANUP(string_vector_free) string_vector chosen = { 0 };

	if (!change->plan->function_stacks || change->plan->functions.count)
		return NULL;
	TRY(tracing_lines(change->dir, "set_ftrace_filter", &change->setup->arena, &chosen));
	vector_each(line, &chosen) {
		/* The others are probes, such as "schedule:traceoff". */
		if (!strchr(*line, ':'))
			return NULL;
	}
	return error_stacks_everywhere();
}

struct tl_error *check_settings(const struct change *change)
{
	const struct instance_plan *plan = change->plan;

	TRY(check_word(change, "available_tracers", "tracer", plan->tracer, "list -t"));
	TRY(check_word(change, "trace_clock", "clock",
		       plan->clock ? plan->clock : change->usual_clock, "list -C"));
	if (plan->subbuffer_kb && !tracing_has(change->dir, "buffer_subbuf_size_kb"))
		return error_failed("--subbuf-size needs Linux 6.8 or later");
	return check_function_stacks(change);
}

static struct tl_error *change_option(const struct change *change, const char *option)
{
	CLEANUP(string_vector_free) string_vector known = { 0 };
	struct span name = span_of(option);
	char path[PATH_MAX];

	TRY(tracing_entries(change->dir, "options", &change->setup->arena, &known));
	bool off = !strings_have(&known, option) && span_skip(&name, "no");

	if (!strings_have(&known, name.data))
		return error_unknown("option", name.data, &known, "list -o");
	snprintf(path, sizeof(path), "options/%s", name.data);
	struct tl_error *error = change_value(change, path, off ? "0" : "1");

	return error ? error_wrap(error, "the option %s", option) : NULL;
}

static struct tl_error *change_number(const struct change *change, const char *file, uint64_t value)
{
	struct change owner = change_owner(change, file);
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	return value ? change_value(&owner, file, digits) : NULL;
}

/* The kernel wants a comma between words of 32 bits. */
static struct tl_error *change_cpus(const struct change *change, struct span mask)
{
	CLEANUP(text_free) struct text words = { 0 };

	span_skip(&mask, "0x");
	for (size_t i = 0; i < mask.size; i++) {
		if (i && (mask.size - i) % 8 == 0 && !span_contains(mask, ","))
			text_char(&words, ',');
		text_char(&words, mask.data[i]);
	}
	if (span_is(mask, "-1")) {
		text_truncate(&words, 0);
		TRY(tracing_all_cpus(change->dir, &words));
	}
	text_char(&words, '\0');
	TRY(text_error(&words));
	struct tl_error *error = change_value(change, "tracing_cpumask", words.data);

	if (!error || errno != EOVERFLOW)
		return error;
	error_free(error);
	return error_failed("the mask %s has CPUs that this machine lacks", words.data);
}

struct tl_error *change_options(const struct change *change)
{
	const struct instance_plan *plan = change->plan;
	bool children = plan->children || change->follows_children;
	bool needs_functions = plan->tracer && span_starts(span_of(plan->tracer), "function");

	vector_each(option, &plan->options)
		TRY(change_option(change, *option));
	if (children)
		TRY(change_option(change, "event-fork"));
	if (children && tracing_has(change->dir, "options/function-fork"))
		TRY(change_option(change, "function-fork"));
	if (plan->function_stacks)
		TRY(change_option(change, "func_stack_trace"));
	if (plan->no_functions || plan->no_functions_at_all)
		TRY(change_option(change, "nofunction-trace"));
	if ((plan->no_functions_at_all || needs_functions) &&
	    tracing_has(change->dir, FTRACE_ENABLED))
		TRY(change_value(change, FTRACE_ENABLED, plan->no_functions_at_all ? "0" : "1"));
	if (plan->cpu_mask)
		TRY(change_cpus(change, span_of(plan->cpu_mask)));
	return change_number(change, "max_graph_depth", plan->graph_depth);
}

/* A buffer that was never used says "7 (expanded: 1408)", and CPUs that differ make it "X". */
static struct tl_error *note_size(const struct change *change, const char *file)
{
	CLEANUP(string_vector_free) string_vector cpus = { 0 };
	struct arena *arena = &change->setup->arena;
	char path[PATH_MAX];
	const char *old;

	TRY(tracing_get(change->dir, file, arena, &old));
	if (*old != 'X') {
		struct span rest = span_of(old);

		span_seek(&rest, "expanded: ");
		old = arena_string(arena, span_split(&rest, ')'));
		return old ? change_note(change, UNDO_WRITE, file, old) : error_no_memory();
	}
	TRY(tracing_entries(change->dir, "per_cpu", arena, &cpus));
	vector_each(cpu, &cpus) {
		snprintf(path, sizeof(path), "per_cpu/%s/buffer_size_kb", *cpu);
		TRY(note_size(change, path));
	}
	return NULL;
}

struct tl_error *change_room_for_names(struct setup *setup)
{
	const char *size;

	vector_each(instance, &setup->instances) {
		if (instance->plan->cmdlines_size)
			return NULL;
	}
	TRY(tracing_get(&setup->top, NAMES_FILE, &setup->arena, &size));
	if (strtoul(size, NULL, 10) >= setup->least_names || others_have_traced(setup))
		return NULL;
	setup->has_more_names = true;
	return change_number(&(struct change){ setup, .dir = &setup->top }, NAMES_FILE,
			     setup->least_names);
}

struct tl_error *change_to_larger(const struct change *change)
{
	const char *old;

	TRY(tracing_get(change->dir, "buffer_size_kb", &change->setup->arena, &old));
	if (*old == 'X' || change->plan->buffer_kb <= strtoul(old, NULL, 10))
		return NULL;
	TRY(note_size(change, "buffer_size_kb"));
	return tracing_resize(change->dir, change->plan->buffer_kb);
}

struct tl_error *change_sizes(const struct change *change)
{
	const struct instance_plan *plan = change->plan;

	TRY(change_number(change, NAMES_FILE, plan->cmdlines_size));
	if (plan->buffer_kb || plan->subbuffer_kb)
		TRY(note_size(change, "buffer_size_kb"));
	struct tl_error *error = change_number(change, "buffer_subbuf_size_kb", plan->subbuffer_kb);

	if (error)
		return error_wrap(error, "--subbuf-size %" PRIu64, plan->subbuffer_kb);
	return plan->buffer_kb ? tracing_resize(change->dir, plan->buffer_kb) : NULL;
}

struct tl_error *change_tracer(const struct change *change)
{
	const struct instance_plan *plan = change->plan;
	const char *tracer = plan->tracer ? plan->tracer : "nop", *old;
	const char *clock = plan->clock ? plan->clock : change->usual_clock;

	TRY(tracing_clock(change->dir, &change->setup->arena, &old));
	if (clock && strcmp(clock, old) != 0) {
		TRY(change_note(change, UNDO_WRITE, "trace_clock", old));
		TRY(tracing_write(change->dir, "trace_clock", clock));
	}
	if (!plan->tracer && change->amending)
		return NULL;
	/* A latency tracer keeps only what beats this record. */
	if ((is_latency_tracer(tracer) || span_ends(span_of(tracer), "lat") ||
	     !strcmp(tracer, "osnoise")) &&
	    tracing_has(change->dir, "tracing_max_latency")) {
		TRY(tracing_get(change->dir, "tracing_max_latency", &change->setup->arena, &old));
		TRY(change_note(change, UNDO_WRITE, "tracing_max_latency", old));
		TRY(tracing_write(change->dir, "tracing_max_latency", "0"));
	}
	return change_value(change, "current_tracer", tracer);
}
