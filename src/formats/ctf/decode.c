#include "formats/ctf/decode.h"

#include "base/text.h"

#define VARINT_BITS 7
#define VARINT_MORE 0x80
#define REPLACEMENT_CHARACTER 0xfffd
/* No code unit takes more than twice its size in UTF-8. */
#define UTF8_GROWTH 2

static ALWAYS_INLINE enum ctf_outcome decode(struct ctf_decoder *decoder,
					     const struct ctf_node *node, char *into);

static uint64_t bits_left(const struct ctf_decoder *decoder)
{
	return decoder->limit - decoder->at;
}

static char *take_room(struct ctf_decoder *decoder, uint64_t size)
{
	if (size > (size_t)(decoder->room_end - decoder->room))
		return NULL;
	decoder->room += size;
	return decoder->room - size;
}

/* Takes room for a text or an array, and makes `into` point at it. */
static char *take_slice(struct ctf_decoder *decoder, char *into, uint64_t count, uint64_t size)
{
	struct ctf_slice slice = { (uint32_t)(decoder->room - decoder->record), (uint32_t)count };

	memcpy(into, &slice, sizeof(slice));
	return take_room(decoder, size);
}

static ALWAYS_INLINE enum ctf_outcome copy_bytes(struct ctf_decoder *decoder, char *into,
						 uint64_t size)
{
	if (unlikely(size > bits_left(decoder) / 8))
		return CTF_PAST_LIMIT;
	memcpy(into, ctf_byte_at(decoder, decoder->at), (size_t)size);
	decoder->at += 8 * size;
	return CTF_DECODED;
}

/* Gives in `bits` how many the field had room for. */
static NO_INLINE enum ctf_outcome read_varint(struct ctf_decoder *decoder, bool is_signed,
					      uint64_t *value, unsigned *bits)
{
	uint64_t sum = 0;
	uint8_t byte;

	do {
		if (*bits >= 64)
			return CTF_NUMBER_TOO_LONG;
		if (bits_left(decoder) < 8)
			return CTF_PAST_LIMIT;
		byte = load_u8(ctf_byte_at(decoder, decoder->at));
		sum |= (uint64_t)(byte & ~VARINT_MORE) << *bits;
		*bits += VARINT_BITS;
		decoder->at += 8;
	} while (byte & VARINT_MORE);
	if (*bits < 64) {
		*value = is_signed && sum >> (*bits - 1) ? sum | UINT64_MAX << *bits : sum;
		return CTF_DECODED;
	}
	/* The tenth byte has the top bit. Its other six must be zeros, or repeat the sign. */
	*value = sum;
	*bits = 64;
	return !byte || byte == (is_signed ? VARINT_MORE - 1 : 1) ? CTF_DECODED :
								    CTF_NUMBER_TOO_LONG;
}

/* 1 to 64 bits that start `skip` bits, fewer than 8, into `bytes`. Reads 9 bytes. */
static ALWAYS_INLINE uint64_t load_bits(const char *bytes, unsigned skip, unsigned bits,
					bool big_endian)
{
	uint64_t word = load_u64(bytes, big_endian != HOST_IS_BIG_ENDIAN);
	uint64_t next = unlikely(skip + bits > 64) ? load_u8(bytes + 8) : 0;

	if (big_endian)
		return (word << skip | next >> (8 - skip)) >> (64 - bits);
	return (word >> skip | next << (63 - skip) << 1) & UINT64_MAX >> (64 - bits);
}

static uint64_t reversed(uint64_t value, unsigned bits)
{
	uint64_t result = 0;

	for (; bits--; value >>= 1)
		result = result << 1 | (value & 1);
	return result;
}

static enum ctf_outcome read_fixed(struct ctf_decoder *decoder, const struct ctf_node *node,
				   uint64_t *value)
{
	unsigned bits = node->type->bits, container = node->type->container_bits;

	if (unlikely(container) && decoder->at % container + bits > container)
		decoder->at = align_up(decoder->at, container);
	unsigned skip = decoder->at % 8;

	if (decoder->at + bits > decoder->limit)
		return CTF_PAST_LIMIT;
	if (skip && node->is_big_endian != decoder->was_big_endian)
		return CTF_ORDER_CHANGES;
	*value = load_bits(ctf_byte_at(decoder, decoder->at), skip, bits, node->is_big_endian);
	if (unlikely(node->type->is_reversed))
		*value = reversed(*value, bits);
	if (node->type->is_signed)
		*value = (uint64_t)((int64_t)(*value << (64 - bits)) >> (64 - bits));
	decoder->was_big_endian = node->is_big_endian;
	decoder->at += bits;
	return CTF_DECODED;
}

static void note_meanings(struct ctf_decoder *decoder, uint32_t meanings, uint64_t value,
			  unsigned bits)
{
	decoder->facts.known |= meanings;
	if (meanings & (CTF_MEANS(CTF_BEGIN_TIME) | CTF_MEANS(CTF_EVENT_TIME)))
		decoder->clock = ctf_clock_after(decoder->clock, value, bits);
	for (; meanings; meanings &= meanings - 1) {
		decoder->facts.values[__builtin_ctz(meanings)] = value;
		decoder->facts.bits[__builtin_ctz(meanings)] = (uint8_t)bits;
	}
}

static enum ctf_outcome decode_number(struct ctf_decoder *decoder, const struct ctf_node *node,
				      char *into)
{
	unsigned bits = node->type->bits;
	uint64_t value;

	CTF_DECODE(bits ? read_fixed(decoder, node, &value) :
			  read_varint(decoder, node->type->is_signed, &value, &bits));
	store_unsigned(into, value, node->size, node->swap);
	decoder->slots[node->slot] = value;
	if (node->meanings)
		note_meanings(decoder, node->meanings, value, bits);
	return CTF_DECODED;
}

/* From UTF-16 or UTF-32. */
static char *put_as_utf8(char *at, struct span text, unsigned unit, bool swap)
{
	for (; text.size >= unit; text = span_from(text, unit)) {
		uint32_t code = (uint32_t)load_unsigned(text.data, unit, swap);
		uint32_t next = unit == 2 && text.size >= 4 ? load_u16(text.data + 2, swap) : 0;

		if (code >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			text = span_from(text, unit);
		}
		bool is_valid = code <= 0x10ffff && code >> 11 != 0xd800 >> 11;

		at = put_utf8(at, is_valid ? code : REPLACEMENT_CHARACTER);
	}
	return at;
}

/* With the NUL. More than there is, if there is none. */
static uint64_t terminated_size(struct span rest, unsigned unit)
{
	size_t size = 0;

	if (unit == 1)
		return span_to_nul(rest).size + 1;
	while (size + unit <= rest.size && load_unsigned(rest.data + size, unit, false))
		size += unit;
	return size + unit;
}

static ALWAYS_INLINE ctf_option chosen_option(const struct ctf_decoder *decoder,
					      const struct ctf_node *node)
{
	uint64_t value = decoder->slots[node->source->slot];

	vector_each(choice, &node->choices) {
		if (ctf_range_holds(choice, value))
			return choice->option;
	}
	return !node->choices.count && value ? 0 : CTF_NO_OPTION;
}

static NO_INLINE bool was_decoded(const struct ctf_decoder *decoder, const struct ctf_node *node)
{
	for (const struct ctf_node *outer; (outer = node->parent); node = outer) {
		if (outer->kind > CTF_STRUCT &&
		    chosen_option(decoder, outer) != (ctf_option)(node - outer->children))
			return false;
	}
	return true;
}

/* Otherwise its slot still holds the value of some earlier event. */
static ALWAYS_INLINE enum ctf_outcome check_source(const struct ctf_decoder *decoder,
						   const struct ctf_node *node)
{
	return unlikely(node->may_lack_source) && !was_decoded(decoder, node->source) ?
		       CTF_NO_SOURCE :
		       CTF_DECODED;
}

static uint64_t length_of(const struct ctf_decoder *decoder, const struct ctf_node *node)
{
	return node->source ? decoder->slots[node->source->slot] : node->type->length;
}

static NO_INLINE enum ctf_outcome decode_text(struct ctf_decoder *decoder,
					      const struct ctf_node *node, char *into)
{
	struct span rest = { ctf_byte_at(decoder, decoder->at), (size_t)(bits_left(decoder) / 8) };
	unsigned unit = node->type->unit;
	uint64_t size =
		node->kind == CTF_STRING ? terminated_size(rest, unit) : length_of(decoder, node);

	CTF_DECODE(check_source(decoder, node));
	if (size > rest.size)
		return CTF_PAST_LIMIT;
	char *text = take_slice(decoder, into, size, unit == 1 ? size : UTF8_GROWTH * size);

	if (!text)
		return CTF_OUT_OF_ROOM;
	if (unit == 1)
		return copy_bytes(decoder, text, size);
	char *end = put_as_utf8(text, span_first(rest, (size_t)size), unit,
				node->is_big_endian != HOST_IS_BIG_ENDIAN);

	decoder->room = text;
	take_slice(decoder, into, (size_t)(end - text), (size_t)(end - text));
	decoder->at += 8 * size;
	return CTF_DECODED;
}

static NO_INLINE enum ctf_outcome decode_array(struct ctf_decoder *decoder,
					       const struct ctf_node *node, char *into)
{
	const struct ctf_node *element = node->children;
	uint64_t count = length_of(decoder, node);

	CTF_DECODE(check_source(decoder, node));
	if (element->is_plain && element->size && count > bits_left(decoder) / 8)
		return CTF_PAST_LIMIT;
	if (!node->is_plain && (count > CTF_MAX_EVENT ||
				!(into = take_slice(decoder, into, count, count * node->stride))))
		return CTF_OUT_OF_ROOM;
	if (count && element->is_copied && element->size && decoder->at % 8 == 0) {
		CTF_DECODE(copy_bytes(decoder, into, (count - 1) * node->stride + element->size));
	} else {
		for (uint64_t i = 0; i < count; i++)
			CTF_DECODE(decode(decoder, element, into + i * node->stride));
	}
	if (node->meanings) {
		decoder->facts.known |= node->meanings;
		memcpy(decoder->facts.uuid, into, CTF_UUID_SIZE);
	}
	return CTF_DECODED;
}

static NO_INLINE enum ctf_outcome decode_option(struct ctf_decoder *decoder,
						const struct ctf_node *node, char *into)
{
	ctf_option option = chosen_option(decoder, node);

	CTF_DECODE(check_source(decoder, node));
	memcpy(into, &option, sizeof(option));
	if (option != CTF_NO_OPTION)
		return decode(decoder, &node->children[option], into);
	return node->kind == CTF_OPTIONAL ? CTF_DECODED : CTF_NO_SUCH_OPTION;
}

static NO_INLINE enum ctf_outcome decode_struct(struct ctf_decoder *decoder,
						const struct ctf_node *node, char *into)
{
	for (uint32_t i = 0; i < node->child_count;) {
		const struct ctf_node *child = &node->children[i];

		if (child->run_length && decoder->at % 8 == 0) {
			CTF_DECODE(copy_bytes(decoder, into + child->offset, child->run_size));
			i += child->run_length;
		} else {
			CTF_DECODE(decode(decoder, child, into));
			i++;
		}
	}
	return CTF_DECODED;
}

/* `into` is the parent's part of the record. */
static ALWAYS_INLINE enum ctf_outcome decode(struct ctf_decoder *decoder,
					     const struct ctf_node *node, char *into)
{
	decoder->at = align_up(decoder->at, node->alignment);
	into += node->offset;
	if (unlikely(decoder->at > decoder->limit))
		return CTF_PAST_LIMIT;
	if (node->is_copied && decoder->at % 8 == 0)
		return copy_bytes(decoder, into, node->size);
	if (ctf_is_number(node->kind))
		return decode_number(decoder, node, into);
	if (node->kind == CTF_STRUCT)
		return decode_struct(decoder, node, into);
	if (node->kind == CTF_STRING || node->kind == CTF_TEXT)
		return decode_text(decoder, node, into);
	return node->kind == CTF_ARRAY ? decode_array(decoder, node, into) :
					 decode_option(decoder, node, into);
}

enum ctf_outcome ctf_begin_record(struct ctf_decoder *decoder, size_t size)
{
	decoder->record = take_room(decoder, size);
	return decoder->record ? CTF_DECODED : CTF_OUT_OF_ROOM;
}

enum ctf_outcome ctf_decode(struct ctf_decoder *decoder, const struct ctf_node *root)
{
	return root ? decode(decoder, root, decoder->record) : CTF_DECODED;
}

const char *ctf_outcome_text(enum ctf_outcome outcome)
{
	static const char *const texts[] = {
		[CTF_PAST_LIMIT] = "runs past the end of the packet",
		[CTF_OUT_OF_ROOM] = "is larger than 16 MiB",
		[CTF_NO_SUCH_OPTION] = "has a variant whose tag chooses no option",
		[CTF_NO_SOURCE] = "lacks a field that gives a length or a tag",
		[CTF_ORDER_CHANGES] = "changes its byte order inside a byte",
		[CTF_NUMBER_TOO_LONG] = "has an integer of more than 64 bits",
		[CTF_NO_SUCH_EVENT] = "has an id that the metadata does not declare",
		[CTF_EMPTY_EVENT] = "takes no room at all",
		[CTF_TIME_OUTSIDE] = "has a time that is out of order",
		[CTF_TIME_AHEAD] = "is dated after the end of its packet",
		[CTF_ZEROED] = "is nothing but zeros",
	};

	return texts[outcome];
}
