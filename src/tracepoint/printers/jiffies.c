/* jiffies_to_msecs(). No trace states the kernel's HZ, but some formats have it compiled in. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/parser.h"

#define MAX_HZ 100000

static const char *const witnesses[] = { "writeback_single_inode", "writeback_single_inode_start",
					 "writeback_sb_inodes_requeue" };

static const struct expr *find_hz(struct print_parser *parser)
{
	uint64_t hz;

	for (size_t i = 0; i < ARRAY_SIZE(witnesses); i++) {
		const struct tracepoint *witness =
			tracing_find(parser->tracing, "writeback", witnesses[i]);

		if (witness &&
		    span_number_after(witness->text, "(jiffies - REC->dirtied_when) /", &hz) &&
		    hz && hz <= MAX_HZ)
			return expr_constant(parser->arena, hz, TYPE_U64);
	}
	return expr_new(
		parser->arena,
		(struct expr){ .kind = EXPR_UNKNOWN, .type = TYPE_U64, .string = SPAN("HZ") });
}

/* Rounds up, as the kernel does. */
static const struct expr *build_milliseconds(struct print_parser *parser,
					     const struct expr *const *arguments)
{
	struct arena *arena = parser->arena;
	const struct expr *hz = find_hz(parser);
	const struct expr *scaled =
		expr_binary(arena, OP_MULTIPLY, arguments[0], expr_constant(arena, 1000, TYPE_U64));
	const struct expr *rounding =
		expr_binary(arena, OP_SUBTRACT, hz, expr_constant(arena, 1, TYPE_U64));

	return expr_cast(
		arena,
		expr_binary(arena, OP_DIVIDE, expr_binary(arena, OP_ADD, scaled, rounding), hz),
		(struct integer_type){ 4, false });
}

static const struct print_helper helpers[] = {
	{ "jiffies_to_msecs", 1, .build = build_milliseconds },
	{ 0 },
};

const struct printer_family jiffies_printers = { .helpers = helpers };
