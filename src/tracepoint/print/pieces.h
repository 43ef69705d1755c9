/* A print format as a list of pieces: some fixed text, then one value. */
#pragma once

#include "tracepoint/print/conversion.h"
#include "tracepoint/print/parser.h"

struct piece {
	struct span literal;
	struct conversion conversion; /* its letter is 0 if the piece is only text */
	const struct expr *width, *precision, *value;
};

typedef VECTOR(struct piece) piece_vector;

struct print_parser print_parser_for(const struct event_class *class, enum dialect dialect,
				     struct arena *arena);

/* Each of these appends to `pieces`, or fails, appends nothing and leaves a complaint. */
bool pieces_add_text(piece_vector *pieces, struct span literal);
/* `format` is a string literal and its arguments, as after "print fmt: ". */
bool pieces_parse(piece_vector *pieces, struct print_parser *parser, struct span format);
/* The event's own format, for a helper that `outer` has met in a special format. */
bool pieces_parse_own(piece_vector *pieces, const struct print_parser *outer);
/* One field's value. The search in `own` starts at `*next`, which it moves on. */
bool pieces_of_field(piece_vector *pieces, struct print_parser *parser, const piece_vector *own,
		     const struct field *field, size_t *next);
/* " name=value" for each field. Numbers look as they do in `own`, the event's own format. */
bool pieces_of_fields(piece_vector *pieces, struct print_parser *parser, const piece_vector *own);

/* The first piece that needs a value which the trace does not hold, or NULL. */
const struct piece *pieces_find_unknown(const piece_vector *pieces);
