#include "tracepoint/print/program.h"

#include "tracepoint/print/values.h"

/* Every operation first copies this many bytes of fixed text, and keeps what it needs. */
#define LITERAL_ROOM 32
#define SHORT_STRING 32

_Static_assert(LITERAL_ROOM + MEMO_LONGEST <= TEXT_ROOM && SHORT_STRING <= CHUNK_SLACK,
	       "an operation must fit the room that it is given");

enum op_kind {
	OP_LITERAL,
	OP_SIGNED,
	OP_UNSIGNED,
	OP_HEX,
	OP_POINTER, /* as the C library prints it */

	OP_REMEMBERED, /* any piece that depends on just one integer field */
	OP_STRING,     /* a field's */
	OP_SLOW,
};

struct print_op {
	char literal[LITERAL_ROOM];
	uint8_t literal_size;
	bool is_last;
	enum op_kind kind;

	uint8_t digits;             /* the fewest to print */
	struct extension extension; /* of the number that is printed */
	const struct field *field;  /* where the value is just that */
	const struct expr *value;
	const struct piece *piece;
	const struct print_helper *helper; /* where the value is just its text */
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
		return OP_SLOW;
	switch (conversion.letter) {
	case 'd':
		return OP_SIGNED;
	case 'u':
		return OP_UNSIGNED;
	case 'x':
		return OP_HEX;
	default:
		return OP_SLOW;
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
	return OP_SLOW;
}

/* `next` collects fixed text until a value follows or it is full. */
static bool add_literal(op_vector *ops, struct print_op *next, struct span literal)
{
	for (size_t i = 0; i < literal.size; i++) {
		if (next->literal_size == LITERAL_ROOM) {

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
	op.kind = choose_kind(piece, dialect, &op.digits);
	op.extension = extension_of(piece->conversion.size, op.kind == OP_SIGNED);
	op.value = piece->value;
	op.field = op.kind == OP_REMEMBERED ? op.value->sole_field : op.value->field;
	op.piece = kept;
	if (op.kind == OP_SLOW && op.value->kind == EXPR_PRINTED &&
	    conversion_is_plain(&piece->conversion))
		op.helper = op.value->data;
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
	if ((next.literal_size || !ops->count) && !vector_push(ops, next))
		return false;
	vector_last(ops)->is_last = true;
	return true;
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

static ALWAYS_INLINE uint64_t number_of(const struct print_op *op, const struct expr_input *input)
{
	uint64_t value = likely(op->field) ? field_integer(op->field, input->event) :
					     expr_integer(op->value, input);

	return extend_by(value, op->extension);
}

static ALWAYS_INLINE struct memo_key key_of(const struct print_op *op, const struct event *event)
{
	return (struct memo_key){ op, field_integer(op->field, event), 0 };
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

static NO_INLINE void print_slowly(const struct print_op *op, struct print_context *context)
{
	size_t mark = context->out->size;

	print_piece(context, op->piece);
	if (op->kind == OP_REMEMBERED)
		memo_keep(context->memo, key_of(op, context->input.event),
			  text_since(context->out, mark));
}

/* NULL if it is too long to be copied with a fixed size. */
static ALWAYS_INLINE char *put_short_string(char *at, struct span bytes)
{
	size_t size = span_to_nul(bytes).size;

	if (!size || size > SHORT_STRING)
		return size ? NULL : at;
	memcpy(at, bytes.data, SHORT_STRING);
	return at + size;
}

void program_run(const struct print_op *program, struct print_context *context)
{
	const struct expr_input *input = &context->input;
	struct text *out = context->out;

	for (const struct print_op *op = program;; op++) {
		char *at = text_room(out), *end = NULL;

		memcpy(at, op->literal, LITERAL_ROOM);
		at += op->literal_size;
		switch (op->kind) {
		case OP_LITERAL:
			end = at;
			break;
		case OP_SIGNED:
			end = put_signed(at, (int64_t)number_of(op, input));
			break;
		case OP_UNSIGNED:
			end = put_unsigned(at, number_of(op, input));
			break;
		case OP_HEX:
			end = put_hex(at, number_of(op, input), op->digits);
			break;
		case OP_POINTER:
			end = put_pointer(at, number_of(op, input));
			break;
		case OP_STRING:
			end = put_short_string(at, field_bytes(op->field, input->event));
			break;
		case OP_REMEMBERED:
			end = memo_put(context->memo, key_of(op, input->event), at);
			break;
		case OP_SLOW:
			break;
		}
		text_commit(out, end ? end : at);
		if (!end && op->helper)
			op->helper->print(context, op->value);
		else if (!end)
			print_slowly(op, context);
		if (op->is_last)
			return;
	}
}
