#include "formats/ctf/print_steps.h"

typedef uint8_t characters __attribute__((vector_size(CTF_SHORT_TEXT)));

static void run(const struct ctf_program *program, const char *record, const char *base,
		struct text *out);

static ALWAYS_INLINE char *put_upper_hex(char *at, uint64_t value)
{
	unsigned count = 16 - (unsigned)__builtin_clzll(value | 1) / 4;
	hex_characters digits = to_hex_characters(value << (64 - 4 * count));

	digits -= (digits > '9') & ('a' - 'A');
	memcpy(at, "0x", 2);
	memcpy(at + 2, &digits, sizeof(digits));
	return at + 2 + count;
}

/* How many of the first 16 bytes come before a NUL or a character that needs an escape. */
static ALWAYS_INLINE size_t count_ordinary(const char *text)
{
	characters c;
	char special[sizeof(c)];

	memcpy(&c, text, sizeof(c));
	c = (characters)((c < ' ') | (c == 0x7f) | (c == '\\') | (c == '\'') | (c == '"') |
			 (c == '?'));
	memcpy(special, &c, sizeof(c));
	uint64_t low = load_u64(special, HOST_IS_BIG_ENDIAN);
	uint64_t high = load_u64(special + 8, HOST_IS_BIG_ENDIAN);

	if (low)
		return (size_t)__builtin_ctzll(low) / 8;
	return high ? 8 + (size_t)__builtin_ctzll(high) / 8 : sizeof(c);
}

static void print_escape(char c, struct text *out)
{
	static const char meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
	static const char letters[] = "abefnrtv\\'\"?";
	const char *known = strchr(meanings, c);

	text_char(out, '\\');
	text_char(out, known ? letters[known - meanings] : 'x');
	if (!known)
		text_hex(out, (uint8_t)c, 2);
}

void ctf_print_string(struct span text, struct text *out)
{
	text_char(out, '"');
	while (text.size && text.data[0]) {
		char *at = text_room(out);

		if (text.size >= CTF_SHORT_TEXT)
			memcpy(at, text.data, CTF_SHORT_TEXT);
		else
			memcpy(memset(at, 0, CTF_SHORT_TEXT), text.data, text.size);
		size_t count = count_ordinary(at);

		text_commit(out, at + count);
		if (!count)
			print_escape(text.data[0], out);
		text = span_from(text, MAX(count, 1));
	}
	text_char(out, '"');
}

/* The bits of a negative number up to a whole digit. */
static uint64_t low_digits(uint64_t value, unsigned bits, unsigned digit_bits)
{
	bits = (bits + digit_bits - 1) / digit_bits * digit_bits;
	return bits < 64 ? value & (((uint64_t)1 << bits) - 1) : value;
}

/* `count` digits of a base that is a power of two. */
static char *put_digits_of(char *at, uint64_t value, unsigned count, unsigned digit_bits)
{
	while (count--)
		*at++ = (char)('0' + (value >> count * digit_bits & ((1U << digit_bits) - 1)));
	return at;
}

static char *put_integer(char *at, const struct ctf_type *type, uint64_t value)
{
	unsigned bits = type->bits ? type->bits : 64;

	if (type->base == 10)
		return type->is_signed ? put_signed(at, (int64_t)value) : put_unsigned(at, value);
	if (type->base == 16)
		return put_upper_hex(at, low_digits(value, bits, 4));
	*at++ = '0';
	if (type->base == 2) {
		*at++ = 'b';
		return put_digits_of(at, value, bits, 1);
	}
	value = low_digits(value, bits, 3);
	return put_digits_of(at, value, (66 - (unsigned)__builtin_clzll(value | 1)) / 3, 3);
}

/* False if the value has none. */
static bool print_labels(const struct ctf_type *type, uint64_t value, const char *opening,
			 struct text *out)
{
	const char *last = NULL;

	vector_each(range, &type->ranges) {
		if (!ctf_has_label(type, range, value) || range->label == last)
			continue;
		text_string(out, last ? ", " : opening);
		ctf_print_string(span_of(range->label), out);
		last = range->label;
	}
	return last != NULL;
}

static void print_number(const struct ctf_node *node, const char *at, struct text *out)
{
	const struct ctf_type *type = node->type;
	uint64_t value = ctf_node_number(node, at);

	if (node->kind == CTF_REAL) {
		text_printf(out, "%g", ctf_node_real(node, at));
	} else if (node->kind == CTF_BOOLEAN) {
		text_string(out, value ? "true" : "false");
	} else if (node->kind == CTF_BITS) {
		text_commit(out, put_upper_hex(text_room(out), value));
		if (print_labels(type, value, " { ", out))
			text_string(out, " }");
	} else if (type->ranges.count) {
		if (!print_labels(type, value, "( ", out))
			text_string(out, "( <unknown>");
		text_string(out, " : container = ");
		text_commit(out, put_integer(text_room(out), type, value));
		text_string(out, " )");
	} else {
		text_commit(out, put_integer(text_room(out), type, value));
	}
}

static void print_blob(struct span bytes, struct text *out)
{
	text_string(out, bytes.size ? "{ " : "{");
	text_hex_bytes(out, bytes, " ");
	text_string(out, " }");
}

static void print_array(const struct ctf_step *step, const char *record, struct span elements,
			struct text *out)
{
	text_char(out, '[');
	for (size_t i = 0; i < elements.size; i++) {
		char *at = text_room(out);

		*at = ',';
		at += i != 0;
		*at++ = ' ';
		if (step->with_names) {
			*at = '[';
			at = mempcpy(put_unsigned(at + 1, i), "] = ", 4);
		}
		text_commit(out, at);
		run(step->parts[0], record, elements.data + i * step->node->stride, out);
	}
	text_string(out, " ]");
}

static NO_INLINE void print_other(const struct ctf_step *step, const char *record, const char *at,
				  struct text *out)
{
	const struct ctf_node *node = step->node;

	if (ctf_is_number(node->kind)) {
		print_number(node, at, out);
	} else if (node->kind < CTF_ARRAY) {
		ctf_print_string(ctf_node_content(node, record, at), out);
	} else if (node->type->is_blob) {
		print_blob(ctf_node_content(node, record, at), out);
	} else if (node->kind == CTF_ARRAY) {
		print_array(step, record, ctf_node_content(node, record, at), out);
	} else if (ctf_node_option(at) == CTF_NO_OPTION) {
		text_string(out, "<none>");
	} else {
		text_string(out, "{ ");
		run(step->parts[ctf_node_option(at)], record, at, out);
		text_string(out, " }");
	}
}

static ALWAYS_INLINE char *put_decimal(char *at, uint64_t value)
{
	if (value < 10) {
		*at = (char)('0' + value);
		return at + 1;
	}
	return likely(value < 100000000) ? put_short_decimal(at, (uint32_t)value) :
					   put_unsigned(at, value);
}

/* NULL if the text needs escapes. */
static ALWAYS_INLINE char *put_short_text(char *at, const char *text, size_t size)
{
	size_t count = count_ordinary(text);

	if (unlikely(count < size && text[count]))
		return NULL;
	*at = '"';
	memcpy(at + 1, text, CTF_SHORT_TEXT);
	at += 1 + MIN(count, size);
	*at = '"';
	return at + 1;
}

/* NULL for a value that is left to print_other(). Records are followed by CHUNK_SLACK. */
static ALWAYS_INLINE char *put_value(char *at, const struct ctf_step *step, const char *value)
{
	uint64_t word = load_u64(value, false);

	if (step->kind == CTF_STEP_DECIMAL) {
		uint64_t number = word & step->extension.mask;

		if (likely(!(number & step->extension.sign)))
			return put_decimal(at, number);
		return put_signed(at, (int64_t)extend_by(word, step->extension));
	}
	if (step->kind == CTF_STEP_HEX)
		return put_upper_hex(at, word & step->extension.mask);
	if (step->kind == CTF_STEP_SHORT_TEXT)
		return put_short_text(at, value, step->node->size);
	return step->kind == CTF_STEP_LITERAL_ONLY ? at : NULL;
}

/* `base` is where the offsets count from: the record, an element or a variant. */
static ALWAYS_INLINE void run_steps(const struct ctf_program *program, const char *packet,
				    const char *record, const char *base, struct text *out)
{
	const struct ctf_step *step = program->steps, *last = step + program->count;
	char *at = text_room(out), *full = out->data + out->capacity - CTF_STEP_ROOM;

	for (; step < last; step++) {
		const char *value = (step->in_packet ? packet : base) + step->offset;

		memcpy(at, step->literal, CTF_STEP_LITERAL);
		at += step->literal_size;
		char *end = put_value(at, step, value);

		if (likely(end && end <= full)) {
			at = end;
			continue;
		}
		text_commit(out, end ? end : at);
		if (!end)
			print_other(step, step->in_packet ? packet : record, value, out);
		at = text_room(out);
		full = out->data + out->capacity - CTF_STEP_ROOM;
	}
	text_commit(out, at);
}

static void run(const struct ctf_program *program, const char *record, const char *base,
		struct text *out)
{
	run_steps(program, base, record, base, out);
}

void ctf_print(const struct ctf_program *program, const char *packet, const char *record,
	       struct text *out)
{
	run_steps(program, packet, record, record, out);
}
