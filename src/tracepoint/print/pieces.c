#include "tracepoint/print/pieces.h"

struct print_parser print_parser_for(const struct event_class *class, enum dialect dialect,
				     struct arena *arena)
{
	class_prepare(class);
	return (struct print_parser){
		.arena = arena, .class = class, .tracing = class->trace->tracing, .dialect = dialect
	};
}

bool pieces_add_text(piece_vector *pieces, struct span literal)
{
	return vector_push(pieces, ((struct piece){ .literal = literal }));
}

static const struct expr *parse_argument(struct print_parser *parser, bool is_integer)
{
	if (!lexer_accept(&parser->lexer, ","))
		return parser_fail(parser, "lacks an argument at", parser->lexer.token);
	struct span start = parser->lexer.token;
	const struct expr *expr = parse_expression(parser);

	if (expr && is_integer && !expr->is_integer)
		return parser_fail(parser, "needs a number at", start);
	return expr;
}

static bool parse_arguments(struct print_parser *parser, struct piece *piece)
{
	const struct conversion *conversion = &piece->conversion;

	if (conversion->letter == '?')
		return parser_fail(parser, "has an unknown conversion after", piece->literal);
	if (conversion->width == AMOUNT_ARGUMENT && !(piece->width = parse_argument(parser, true)))
		return false;
	if (conversion->precision == AMOUNT_ARGUMENT &&
	    !(piece->precision = parse_argument(parser, true)))
		return false;
	/* The kernel prints a hash for a plain %p, so all that matters is which are equal. */
	parser->guess_unknown = conversion->letter == 'p' && !conversion->suffix.size;
	piece->value =
		parse_argument(parser, conversion->letter != 's' && conversion->letter != 'p');
	parser->guess_unknown = false;
	return piece->value != NULL;
}

static bool parse_pieces(piece_vector *pieces, struct print_parser *parser)
{
	struct span string;

	if (!parse_string(parser, &string))
		return false;
	while (string.size) {
		struct piece piece = { 0 };

		piece.literal =
			conversion_next(&string, parser->tracing->long_size, &piece.conversion);
		if ((piece.conversion.letter && !parse_arguments(parser, &piece)) ||
		    !vector_push(pieces, piece))
			return false;
	}
	/* Like printf, ignore arguments that are left over. */
	return parser->lexer.kind == TOKEN_END || parser_expect(parser, ",");
}

bool pieces_parse(piece_vector *pieces, struct print_parser *parser, struct span format)
{
	size_t before = pieces->count;

	parser->lexer = lexer_over(format);
	parser->complaint = NULL;
	parser->in_own_format = format.data == tracepoint_of(parser->class)->print_format.data;
	if (parse_pieces(pieces, parser))
		return true;
	parser_fail(parser, "is too large at", parser->lexer.token);
	pieces->count = before;
	return false;
}

bool pieces_parse_own(piece_vector *pieces, const struct print_parser *outer)
{
	struct print_parser parser = print_parser_for(outer->class, outer->dialect, outer->arena);

	/* A format that calls such a helper itself would be parsed without end. */
	return !outer->in_own_format &&
	       pieces_parse(pieces, &parser, tracepoint_of(outer->class)->print_format);
}

const struct piece *pieces_find_unknown(const piece_vector *pieces)
{
	vector_each(piece, pieces) {
		if ((piece->value && piece->value->needs_unknown) ||
		    (piece->width && piece->width->needs_unknown) ||
		    (piece->precision && piece->precision->needs_unknown))
			return piece;
	}
	return NULL;
}
