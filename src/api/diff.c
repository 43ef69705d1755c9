/* Two results side by side. */
#include "analysis/diff.h"

#include "api/plain_locale.h"
#include "api/result.h"

struct comparison {
	struct diff_options options;
	struct arena *arena;
};

static struct tl_error *take_limit(void *target, const char *argument)
{
	struct comparison *comparison = target;
	limit_vector *limits = &comparison->options.limits;

	return vector_push(limits, (struct limit){ 0 }) ?
		       limit_parse(argument, comparison->arena, vector_last(limits)) :
		       error_no_memory();
}

static struct tl_error *compare(const tl_result *before, const char *const *options,
				tl_result *diff)
{
	static const struct option_spec specs[] = {
		{ 0, "fail-over", "LIMIT", NULL, take_limit, 0 },
		{ 0, "sort", "COLUMN", NULL, take_string,
		  offsetof(struct comparison, options.focus) },
		{ 0 },
	};
	USE_PLAIN_LOCALE;
	struct comparison comparison = { .arena = &diff->option_texts };
	const struct option_group groups[] = { { NULL, specs, &comparison }, { 0 } };

	if (!before->result.tables.count || !diff->basis->result.tables.count)
		return error_usage("only the results of analyses can be compared");
	struct tl_error *error = options_apply(groups, options, comparison.arena) ?:
					 diff_results(&before->result, &diff->basis->result,
						      &comparison.options, &diff->result);

	vector_free(&comparison.options.limits);
	return error ?: result_publish_cells(diff);
}

tl_error *tl_diff(tl_result *before, tl_result *after, const char *const *options, tl_result **diff)
{
	if (!(*diff = calloc(1, sizeof(**diff))))
		return error_no_memory();
	(*diff)->references = 1;
	(*diff)->basis = after;
	reference_add(&after->references);
	struct tl_error *error = compare(before, options, *diff);

	if (error) {
		tl_result_free(*diff);
		*diff = NULL;
	}
	return error;
}
