/* The tables of any analysis. */
#include "server/results.h"

static struct tl_error *answer(struct exchange *exchange)
{
	const char *name;

	TRY(parameter_required(exchange, "name", &name));
	const struct analysis *analysis = analysis_named(name);

	if (!analysis)
		return error_usage("there is no analysis '%s'", name);
	return answer_with_analysis(
		exchange, analysis,
		(struct request){ .wants_tables = !parameter_flag(exchange, "text") });
}

const struct route analysis_route = { "api/analysis", answer, .is_slow = true };
