#include "tracepoint/print/symbolic.h"

void own_format_parse(struct own_format *format, const struct event_class *class,
		      struct arena *arena)
{
	format->parser = print_parser_for(class, DIALECT_TRACE_CMD, arena);
	pieces_parse(&format->pieces, &format->parser, tracepoint_of(class)->print_format);
}

void own_format_free(struct own_format *format)
{
	vector_free(&format->pieces);
}

static bool names_field(const struct piece *piece, const struct field *field)
{
	const struct conversion *conversion = &piece->conversion;
	bool is_symbol = conversion->letter == 'p' && conversion->suffix.size &&
			 strchr("sSfF", conversion->suffix.data[0]);

	return (is_symbol || conversion->letter == 's') && piece->value->sole_field == field &&
	       !piece->value->varies && !piece->value->needs_unknown && !piece->precision;
}

/* A name may come in parts, as "R" and "+". False if there is no memory. */
static bool take_name(const struct own_format *format, const struct field *field,
		      piece_vector *name)
{
	vector_each(piece, &format->pieces) {
		bool names = field->kind == FIELD_INTEGER && names_field(piece, field);
		struct piece bare = { SPAN(""), piece->conversion, .value = piece->value };

		if (name->count && (!names || piece->literal.size))
			break;
		bare.conversion.width = AMOUNT_NONE;
		if (names && !vector_push(name, bare))
			return false;
	}
	return true;
}

const struct print_op *symbolic_program(struct own_format *format, const struct field *field)
{
	const struct event_class *class = format->parser.class;
	const struct print_op *program = NULL;
	piece_vector name = { 0 };
	bool has_memory = true;

	if (!class)
		return NULL;
	if (strcmp(class->system, "ftrace") != 0 || strcmp(class->name, "bprint") != 0 ||
	    strcmp(field->name, "buf") != 0)
		has_memory = take_name(format, field, &name);
	else
		pieces_parse(&name, &format->parser,
			     SPAN("\"%s\", __print_packed(REC->fmt, &REC->buf)"));
	if (name.count)
		program = program_compile(&name, DIALECT_TRACE_CMD, format->parser.arena);
	if (!has_memory || (name.count && !program))
		findings_fail(&class->trace->findings, error_no_memory());
	vector_free(&name);
	return program;
}

const struct print_op *raw_field_program(struct own_format *format, const struct field *field,
					 struct span label, bool *is_number)
{
	const struct print_op *program = NULL;
	piece_vector pieces = { 0 };
	size_t next = 0;

	if (pieces_add_text(&pieces, label) &&
	    pieces_of_field(&pieces, &format->parser, &format->pieces, field, &next)) {
		*is_number = !strchr("scp", vector_last(&pieces)->conversion.letter);
		program = program_compile(&pieces, DIALECT_TRACE_CMD, format->parser.arena);
	}
	vector_free(&pieces);
	return program;
}
