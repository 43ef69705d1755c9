#include "tracepoint/print/program.h"

#include "tracepoint/print/values.h"

/* Every operation first copies this many bytes of fixed text, and keeps what it needs. */
#define LITERAL_ROOM 32

enum op_kind {
	OP_END,
	OP_LITERAL,
	OP_SIGNED,
	OP_UNSIGNED,
	OP_HEX,
	OP_POINTER,    /* as the C library prints it */
	OP_STRING,     /* a field's */
	OP_REMEMBERED, /* any piece that depends on just one integer field */
	OP_HELPER,
	OP_GENERAL,
};

struct print_op {
	char literal[LITERAL_ROOM];
	uint8_t literal_size;
	uint8_t kind;
	uint8_t size;              /* of the number that is printed */
	uint8_t digits;            /* the fewest to print */
	const struct field *field; /* where the value is just that */
	const struct expr *value;
	const struct piece *piece;
};

typedef VECTOR(struct print_op) op_vector;

static enum op_kind number_kind(struct conversion conversion, uint8_t *digits)
{
	if (conversion.letter == 'x' && conversion.zero && !conversion.left &&
	    conversion.width > 0 && conversion.width <= 16) {
		*digits = (uint8_t)conversion.width;
		conversion.width = AMOUNT_NONE;
	}
	if (!conversion_is_plain(&conversion))
		return OP_GENERAL;
	switch (conversion.letter) {
	case 'd':
		return OP_SIGNED;
	case 'u':
		return OP_UNSIGNED;
	case 'x':
		return OP_HEX;
	default:
		return OP_GENERAL;
	}
}

static enum op_kind choose_kind(const struct piece *piece, enum dialect dialect, uint8_t *digits)
{
	const struct conversion *conversion = &piece->conversion;
	const struct expr *value = piece->value;
	bool plain = conversion_is_plain(conversion);

	if (conversion->letter != 's' && conversion->letter != 'p')
		return number_kind(*conversion, digits);
	if (conversion->letter == 'p' && !conversion->suffix.size && value->is_integer && plain) {
		*digits = (uint8_t)(2 * conversion->size);
		return dialect & DIALECTS_KERNEL ? OP_HEX : OP_POINTER;
	}
	if (value->sole_field && !value->varies && !piece->width && !piece->precision)
		return OP_REMEMBERED;
	if (conversion->letter == 's' && plain && value->kind == EXPR_BYTES && !value->left)
		return OP_STRING;
	return plain && value->kind == EXPR_PRINTED ? OP_HELPER : OP_GENERAL;
}

/* `next` collects fixed text until a value follows or it is full. */
static bool add_literal(op_vector *ops, struct print_op *next, struct span literal)
{
	for (size_t i = 0; i < literal.size; i++) {
		if (next->literal_size == LITERAL_ROOM) {
			next->kind = OP_LITERAL;
			if (!vector_push(ops, *next))
				return false;
			*next = (struct print_op){ 0 };
		}
		next->literal[next->literal_size++] = literal.data[i];
	}
	return true;
}

static bool add_value(op_vector *ops, struct print_op *next, const struct piece *piece,
		      enum dialect dialect, struct arena *arena)
{
	struct piece *kept = arena_new(arena, struct piece);
	struct print_op op = *next;

	if (!kept)
		return false;
	*kept = *piece;
	op.digits = 1;
	op.kind = (uint8_t)choose_kind(piece, dialect, &op.digits);
	op.size = piece->conversion.size;
	op.value = piece->value;
	op.field = op.kind == OP_REMEMBERED ? op.value->sole_field : op.value->field;
	op.piece = kept;
	*next = (struct print_op){ 0 };
	return vector_push(ops, op);
}

static bool add_pieces(op_vector *ops, const piece_vector *pieces, enum dialect dialect,
		       struct arena *arena)
{
	struct print_op next = { 0 };

	vector_each(piece, pieces) {
		if (!add_literal(ops, &next, piece->literal) ||
		    (piece->conversion.letter && !add_value(ops, &next, piece, dialect, arena)))
			return false;
	}
	return vector_push(ops, next);
}

const struct print_op *program_compile(const piece_vector *pieces, enum dialect dialect,
				       struct arena *arena)
{
	struct print_op *program = NULL;
	op_vector ops = { 0 };

	if (add_pieces(&ops, pieces, dialect, arena) &&
	    (program = arena_array(arena, struct print_op, ops.count)))
		memcpy(program, ops.items, ops.count * sizeof(*program));
	vector_free(&ops);
	return program;
}

static ALWAYS_INLINE uint64_t number_of(const struct print_op *op, const struct expr_input *input,
					bool is_signed)
{
	uint64_t value = likely(op->field) ? field_integer(op->field, input->event) :
					     expr_integer(op->value, input);

	return extend(value, op->size, is_signed);
}

static ALWAYS_INLINE char *put_pointer(char *at, uint64_t value)
{
	static const char null[8] = "(nil)";

	if (!value) {
		memcpy(at, null, sizeof(null));
		return at + strlen(null);
	}
	at[0] = '0';
	at[1] = 'x';
	return put_hex(at + 2, value, 1);
}

static NO_INLINE void print_and_remember(const struct print_op *op, struct print_context *context,
					 struct memo_key key)
{
	size_t mark = context->out->size;

	print_piece(context, op->piece);
	memo_keep(context->memo, key, text_since(context->out, mark));
}

/* The operations whose text has no bound. */
static ALWAYS_INLINE void run_long(const struct print_op *op, struct print_context *context)
{
	const struct event *event = context->input.event;

	if (op->kind == OP_REMEMBERED) {
		struct memo_key key = { op, field_integer(op->field, event), 0 };

		if (!memo_recall(context->memo, key, context->out))
			print_and_remember(op, context, key);
	} else if (op->kind == OP_STRING) {
		text_span(context->out, field_string(op->field, event));
	} else if (op->kind == OP_HELPER) {
		((const struct print_helper *)op->value->data)->print(context, op->value);
	} else {
		print_piece(context, op->piece);
	}
}

void program_run(const struct print_op *program, struct print_context *context)
{
	const struct expr_input *input = &context->input;
	struct text *out = context->out;

	for (const struct print_op *op = program;; op++) {
		char *at = text_room(out);

		memcpy(at, op->literal, LITERAL_ROOM);
		at += op->literal_size;
		switch (op->kind) {
		case OP_END:
			text_commit(out, at);
			return;
		case OP_LITERAL:
			break;
		case OP_SIGNED:
			at = put_signed(at, (int64_t)number_of(op, input, true));
			break;
		case OP_UNSIGNED:
			at = put_unsigned(at, number_of(op, input, false));
			break;
		case OP_HEX:
			at = put_hex(at, number_of(op, input, false), op->digits);
			break;
		case OP_POINTER:
			at = put_pointer(at, number_of(op, input, false));
			break;
		default:
			text_commit(out, at);
			run_long(op, context);
			continue;
		}
		text_commit(out, at);
	}
}
