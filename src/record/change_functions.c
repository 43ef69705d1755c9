/* Sets the lists of functions: -l, -n and -g. */
#include <errno.h>

#include "record/change.h"

static struct tl_error *reject_function(const char *pattern)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(string_vector_free) string_vector known = { 0 };

	if (strchr(pattern, ':'))
		return error_failed("the kernel refuses '%s': it has no such function, module or "
				    "command",
				    pattern);
	TRY(tracing_match_functions("*", &arena, &known));
	return error_unknown("traceable function", pattern, &known, "list -f");
}

/* The kernel knows globs only, so a regular expression is spelled out for it. */
static struct tl_error *add_matches(const struct change *change, const char *file,
				    const char *pattern)
{
	CLEANUP(string_vector_free) string_vector names = { 0 };
	CLEANUP(text_free) struct text lines = { 0 };

	if (strpbrk(pattern, "^$.+|\\(["))
		TRY(tracing_match_functions(pattern, &change->setup->arena, &names));
	if (!names.count)
		return reject_function(pattern);
	vector_each(name, &names)
		text_printf(&lines, "%s\n", *name);
	text_char(&lines, '\0');
	TRY(text_error(&lines));
	return tracing_append(change->dir, file, lines.data);
}

static struct tl_error *add_function(const struct change *change, const char *file,
				     const char *pattern)
{
	struct tl_error *error = change_add(change, file, pattern);

	if (error && errno == EINVAL) {
		error_free(error);
		return add_matches(change, file, pattern);
	}
	if (error || !strchr(pattern, ':') || strstr(pattern, ":mod:") || *pattern == '!')
		return error;
	const char *removal = arena_printf(&change->setup->arena, "!%s\n", pattern);

	return removal ? change_note(change, UNDO_APPEND, file, removal) : error_no_memory();
}

static struct tl_error *set_functions(const struct change *change, const char *file,
				      const string_vector *patterns)
{
	/* All instances share the lists of function_graph. */
	struct change owner = patterns->count ? change_owner(change, file) : *change;

	if (!patterns->count && (change->amending || !change->plan->tracer))
		return NULL;
	if (!tracing_has(owner.dir, file))
		return patterns->count ? error_failed("this kernel cannot choose functions: it has "
						      "no %s",
						      file) :
					 NULL;
	TRY(change_list(&owner, file, !change->amending));
	vector_each(pattern, patterns)
		TRY(add_function(&owner, file, *pattern));
	return NULL;
}

struct tl_error *change_functions(const struct change *change)
{
	const char *stacks = "options/func_stack_trace";

	/* Left on from an earlier trace, it could hang the machine once that one's filter goes. */
	if (change->plan->tracer && !change->amending && tracing_has(change->dir, stacks))
		TRY(change_value(change, stacks, "0"));
	TRY(set_functions(change, "set_ftrace_filter", &change->plan->functions));
	TRY(set_functions(change, "set_ftrace_notrace", &change->plan->skipped_functions));
	return set_functions(change, "set_graph_function", &change->plan->graph_functions);
}
