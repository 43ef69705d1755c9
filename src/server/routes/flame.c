/* The frames of a flame graph, for the page to draw. */
#include "output/flame_layout.h"
#include "server/results.h"

#define USUAL_DETAIL 10000
#define FINEST_DETAIL 1000000

static void write_frame(void *out, const struct flame_frame *frame)
{
	json_open(out, NULL, '[');
	json_integer(out, NULL, frame->depth);
	json_real(out, NULL, frame->start);
	json_real(out, NULL, frame->weight);
	json_span(out, NULL, frame->name);
	json_close(out, ']');
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(result_free) struct result result = { 0 };
	struct text *out = &exchange->body;
	uint64_t detail = USUAL_DETAIL;

	TRY(parameter_unsigned(exchange, "detail", 1, FINEST_DETAIL, &detail));
	TRY(exchange_analyse(exchange, analysis_named("flame"),
			     (struct request){ .wants_tables = true }, &result));
	const struct table *stacks = result_find(&result, "stacks");

	json_open(out, NULL, '{');
	json_string(out, "title", stacks->title);
	json_string(out, "type", column_type_name(stacks->columns[1].type));
	write_unit(out, result.unit);
	json_span(out, "advice", text_since(&result.advice, 0));
	write_notices(out, "notices", &exchange->findings);
	json_open(out, "frames", '[');
	TRY(flame_lay_out(stacks, NULL, 1 / (double)detail, write_frame, out));
	json_close(out, ']');
	json_close(out, '}');
	return NULL;
}

const struct route flame_route = { "api/flame", answer, .is_slow = true };
