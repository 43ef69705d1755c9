/* An event as its bare fields, the way trace-cmd report -R shows them. */
#include "tracepoint/print/pieces.h"

static bool shows_field(const struct piece *piece, const struct field *field)
{
	const struct expr *value = piece->value;

	while (value && value->kind == EXPR_CAST)
		value = value->left;
	return value && value->kind == EXPR_FIELD && value->field == field;
}

/*
 * The piece that prints just this field. The search starts at `*next` and wraps around; but once
 * the format's very last piece was taken, trace-cmd searches no more.
 */
static const struct piece *find_piece(const piece_vector *own, const struct field *field,
				      size_t *next)
{
	for (size_t i = 0; *next < own->count && i < own->count; i++) {
		size_t index = (*next + i) % own->count;

		if (shows_field(&own->items[index], field)) {
			/* To trace-cmd, the x of a "%px" is text that follows. */
			*next = span_is(own->items[index].conversion.suffix, "x") ?
					(index + 1) % own->count :
					index + 1;
			return &own->items[index];
		}
	}
	return NULL;
}

static struct piece piece_for(const char *conversion, const struct expr *value)
{
	struct span format = span_of(conversion);
	struct piece piece = { .value = value };

	piece.literal = conversion_next(&format, 8, &piece.conversion);
	return piece;
}

static bool add_borrowed(piece_vector *pieces, struct print_parser *parser, struct piece piece)
{
	struct span suffix = piece.conversion.suffix;
	bool is_symbol = suffix.size && strchr("sSfF", suffix.data[0]);

	piece.literal = span_ends(piece.literal, "0x") ? SPAN("0x") : SPAN("");
	if (span_is(suffix, "x"))
		piece.conversion.suffix = SPAN("");
	if (!is_symbol || parser->dialect == DIALECT_TRACE_CMD_3_1)
		return vector_push(pieces, piece);
	const struct expr *arguments[] = {
		piece.value, expr_constant(parser->arena, suffix.data[0] < 'a', TYPE_INT)
	};
	const struct expr *symbol = parser_call(parser, SPAN("__print_raw_symbol"), arguments, 2);

	return symbol && vector_push(pieces, piece_for("%s", symbol));
}

static struct piece piece_by_type(struct print_parser *parser, const struct field *field)
{
	const struct expr *value = expr_field(parser->arena, field);
	bool is_long = strstr(field->type, "long") != NULL;

	/* The data of a blk record. */
	if (!strcmp(field->type, "void"))
		return piece_for("%d", expr_constant(parser->arena, 0, TYPE_INT));
	if (field->kind != FIELD_INTEGER)
		return piece_for("%s", parser_call(parser, SPAN("__print_raw_array"), &value, 1));
	if (strchr(field->type, '*') || (is_long && !field->is_signed))
		return piece_for("0x%llx", value);
	if (!field->is_signed)
		return piece_for("%llu", value);
	if (field->size == 4 && is_long)
		return piece_for("0x%x", value);
	return piece_for(field->size == 2 ? "%2d" : "%lld", value);
}

bool pieces_of_field(piece_vector *pieces, struct print_parser *parser, const piece_vector *own,
		     const struct field *field, size_t *next)
{
	const struct piece *borrowed = find_piece(own, field, next);
	struct piece piece = borrowed ? *borrowed : piece_by_type(parser, field);

	return piece.value &&
	       (borrowed ? add_borrowed(pieces, parser, piece) : vector_push(pieces, piece));
}

bool pieces_of_fields(piece_vector *pieces, struct print_parser *parser, const piece_vector *own)
{
	/* trace-cmd does not use that event's format. It would put line ends among the fields. */
	size_t next = !strcmp(parser->class->name, "bprint") ? own->count : 0;

	for (size_t i = 0; i < parser->class->field_count; i++) {
		const struct field *field = &parser->class->fields[i];

		if (field->is_common)
			continue;
		const char *label = arena_printf(parser->arena, " %s=", field->name);

		if (!label || !pieces_add_text(pieces, span_of(label)) ||
		    !pieces_of_field(pieces, parser, own, field, &next))
			return false;
	}
	return true;
}
