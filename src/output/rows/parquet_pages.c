#include "output/rows/parquet_pages.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "output/rows/thrift.h"

#define SLOT_BITS 16
#define MOST_DISTINCT (1U << (SLOT_BITS - 1))
#define LONGEST_BOUND 256
/* Differences come in blocks of four parts, each with its own width. */
#define DELTA_PART 32
#define DELTA_PARTS 4
#define DELTA_BLOCK ((size_t)DELTA_PART * DELTA_PARTS)
#define WIDEST_DELTA 56

enum {
	PAGE_DATA = 0,
	PAGE_DICTIONARY = 2
};

struct encoding {
	struct column_chunk *chunk;
	struct page_encoder *encoder;
	const struct column_data *leaf;
	unsigned most_repetition, most_definition;
};

static unsigned width_of(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* A run of the hybrid encoding, of one value up to eight bits wide. */
static void put_run(struct text *out, size_t count, uint8_t value)
{
	text_varint(out, count << 1);
	text_char(out, (char)value);
}

/* Levels change seldom, so runs are enough. */
static void put_levels(struct text *out, struct span levels)
{
	size_t mark = out->size;

	text_little(out, 0, 4);
	for (size_t start = 0, end = 0; start < levels.size; start = end) {
		uint64_t eight = EACH_BYTE(load_u8(levels.data + start));

		while (end + 8 <= levels.size && load_u64(levels.data + end, false) == eight)
			end += 8;
		while (end < levels.size && levels.data[end] == levels.data[start])
			end++;
		put_run(out, end - start, (uint8_t)eight);
	}
	if (!out->failed)
		store_unsigned(out->data + mark, out->size - mark - 4, 4, HOST_IS_BIG_ENDIAN);
}

struct levels {
	uint8_t repetition, definition;
	uint8_t lists; /* that are open */
};

/* Adds the levels of one entry of the column at `depth`, and the leaf's indexes to the values. */
static void walk(const struct encoding *encoding, size_t depth, size_t index, struct levels levels)
{
	const struct column_data *data = encoding->chunk->path[depth];
	struct page_encoder *encoder = encoding->encoder;
	bool is_present = column_has(data, index);

	levels.definition += is_present && data->column->is_optional;
	if (is_present && data->column->type == ROW_STRUCT) {
		walk(encoding, depth + 1, index, levels);
	} else if (is_present && data->column->type == ROW_LIST &&
		   column_start(data, index) < column_end(data, index)) {
		levels.definition++;
		levels.lists++;
		for (size_t i = column_start(data, index); i < column_end(data, index); i++) {
			walk(encoding, depth + 1, i, levels);
			levels.repetition = levels.lists;
		}
	} else {
		text_char(&encoder->repetitions, (char)levels.repetition);
		text_char(&encoder->definitions, (char)levels.definition);
		if (is_present && data == encoding->leaf)
			encoder->values.items[encoder->values.count++] = index;
	}
}

/* Whether the leaf has one entry for each row, and nothing above it is optional. */
static bool is_flat(const struct encoding *encoding)
{
	return encoding->most_definition == encoding->leaf->column->is_optional;
}

/* Whether its values are all its numbers, so that no list of their indexes is needed. */
static bool is_dense(const struct encoding *encoding)
{
	return is_flat(encoding) && !encoding->leaf->nulls &&
	       encoding->leaf->column->type != ROW_STRING;
}

/* Starts the data page with the levels, and leaves in the values the indexes of the leaf's. */
static void find_levels(const struct encoding *encoding)
{
	struct page_encoder *encoder = encoding->encoder;
	struct column_chunk *chunk = encoding->chunk;
	const struct column_data *leaf = encoding->leaf, *top = chunk->path[0];
	struct span definitions = text_since(&leaf->present, 0);
	uint64_t *indexes = encoder->values.items;
	size_t count = 0;

	encoder->page.size = encoder->repetitions.size = encoder->definitions.size = 0;
	encoder->values.count = 0;
	chunk->entries = leaf->count;
	if (is_flat(encoding)) {
		for (size_t i = 0;
		     !is_dense(encoding) && leaf->nulls < leaf->count && i < leaf->count; i++) {
			indexes[count] = i;
			count += column_has(leaf, i);
		}
		encoder->values.count = leaf->count - leaf->nulls;
	} else if (!leaf->count && top->nulls == top->count) {
		definitions = text_since(&top->present, 0);
		text_span(&encoder->repetitions, definitions);
		chunk->entries = top->count;
	} else {
		for (size_t i = 0; i < top->count; i++)
			walk(encoding, 0, i, (struct levels){ 0 });
		definitions = text_since(&encoder->definitions, 0);
		chunk->entries = definitions.size;
	}
	chunk->nulls = chunk->entries - encoder->values.count;
	if (encoding->most_repetition)
		put_levels(&encoder->page, text_since(&encoder->repetitions, 0));
	if (encoding->most_definition)
		put_levels(&encoder->page, definitions);
}

/* The data's buffer has room for a load of eight bytes at its last value. */
static void load_numbers(const struct encoding *encoding, uint64_t *values, size_t count)
{
	const struct row_column *column = encoding->leaf->column;
	struct extension extension = extension_of(column->size, column->is_signed);
	const char *numbers = encoding->leaf->values.data;
	size_t size = column->size;

	if (!is_dense(encoding)) {
		for (size_t i = 0; i < count; i++)
			values[i] =
				extend_by(load_u64(numbers + values[i] * size, HOST_IS_BIG_ENDIAN),
					  extension);
		return;
	}
	for (size_t i = 0; i < count; i++)
		values[i] = extend_by(load_u64(numbers + i * size, HOST_IS_BIG_ENDIAN), extension);
}

static bool is_constant(const struct encoding *encoding)
{
	const struct text *values = &encoding->leaf->values;
	size_t size = encoding->leaf->column->size;

	return is_dense(encoding) && encoding->leaf->column->type != ROW_BOOLEAN &&
	       values->size > size &&
	       !memcmp(values->data, values->data + size, values->size - size);
}

static ALWAYS_INLINE struct span string_at(const struct column_data *leaf, uint64_t index)
{
	uint32_t start = column_start(leaf, index), end = column_end(leaf, index);

	return start < end ? (struct span){ leaf->bytes.data + start, end - start } : SPAN("");
}

/* False if too many values are distinct. */
static ALWAYS_INLINE bool find_codes(const struct encoding *encoding, bool of_strings)
{
	struct page_encoder *encoder = encoding->encoder;
	const struct column_data *leaf = encoding->leaf;
	size_t total = encoder->values.count, count = 0;
	size_t most = MIN(of_strings ? total : total / 4, MOST_DISTINCT);
	unsigned bits = MIN(width_of(most) + 1, SLOT_BITS);
	uint32_t *slots = memset(encoder->slots.items, 0, sizeof(*slots) << bits);
	const uint64_t *values = encoder->values.items;
	uint64_t *distinct = encoder->distinct.items;
	uint16_t *codes = encoder->codes.items;

	for (size_t i = 0; i < total; i++) {
		struct span string = of_strings ? string_at(leaf, values[i]) : SPAN("");
		size_t at = (of_strings ? XXH3_64bits(string.data, string.size) :
					  hash_integer(values[i])) >>
			    (64 - bits);

		while (slots[at] &&
		       (of_strings ? !span_equal(string, string_at(leaf, distinct[slots[at] - 1])) :
				     values[i] != distinct[slots[at] - 1]))
			at = (at + 1) & ((1U << bits) - 1);
		if (unlikely(!slots[at])) {
			if (count == most)
				return false;
			distinct[count++] = values[i];
			slots[at] = (uint32_t)count;
		}
		codes[i] = (uint16_t)(slots[at] - 1);
	}
	encoder->distinct.count = count;
	return count;
}

static void put_plain(struct text *out, const struct column_data *leaf, const uint64_t *values,
		      size_t count)
{
	const struct row_column *column = leaf->column;

	for (size_t i = 0; i < count; i++) {
		if (column->type == ROW_STRING) {
			text_little(out, string_at(leaf, values[i]).size, 4);
			text_span(out, string_at(leaf, values[i]));
		} else if (column->type != ROW_BOOLEAN) {
			text_little(out, values[i], MAX(column->size, 4));
		} else {
			if (i % 8 == 0)
				text_char(out, '\0');
			out->data[out->size - 1] |= (char)(values[i] << i % 8);
		}
	}
}

/* Codes take a whole number of bytes, or of codes to a byte, so that zstd finds their patterns. */
static void put_codes(struct text *out, const struct page_encoder *encoder)
{
	size_t count = encoder->values.count, groups = (count + 7) / 8;
	const uint16_t *codes = encoder->codes.items;
	unsigned width = 1;

	while (width < width_of(encoder->distinct.count - 1))
		width *= 2;
	text_char(out, (char)width);
	if (encoder->distinct.count == 1) {
		put_run(out, count, 0);
		return;
	}
	text_varint(out, groups << 1 | 1);
	memset(encoder->codes.items + count, 0, 8 * sizeof(*codes));
	char *at = text_extend(out, groups * width);

	if (at && width == 16) {
		for (size_t i = 0; i < 8 * groups; i++)
			store_unsigned(at + 2 * i, codes[i], 2, HOST_IS_BIG_ENDIAN);
	} else if (at && width == 8) {
		for (size_t i = 0; i < 8 * groups; i++)
			at[i] = (char)codes[i];
	} else if (at) {
		for (size_t i = 0; i < groups; i++, codes += 8) {
			uint32_t packed = 0;

#pragma GCC unroll 8
			for (unsigned k = 0; k < 8; k++)
				packed |= (uint32_t)codes[k] << k * width;
			store_unsigned(at + i * width, packed, width, HOST_IS_BIG_ENDIAN);
		}
	}
}

/* Readers disagree on differences that overflow, so only such values are written as differences. */
static bool is_rising(const uint64_t *values, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if ((int64_t)values[i] < (int64_t)values[i - 1])
			return false;
	}
	return count > 1 && width_of(values[count - 1] - values[0]) <= WIDEST_DELTA;
}

static void put_delta_part(struct text *out, const uint64_t *deltas, unsigned width)
{
	char *at = text_room(out);
	uint64_t pending = 0;
	unsigned bits = 0;

	for (size_t i = 0; i < DELTA_PART; i++) {
		pending |= deltas[i] << bits;
		bits += width;
		store_little_u64(at, pending);
		at += bits / 8;
		pending >>= bits & ~7U;
		bits %= 8;
	}
	text_commit(out, at);
}

static void put_deltas(struct text *out, const uint64_t *values, size_t count)
{
	text_varint(out, DELTA_BLOCK);
	text_varint(out, DELTA_PARTS);
	text_varint(out, count);
	thrift_bare_integer(out, (int64_t)values[0]);
	for (size_t start = 1; start < count; start += DELTA_BLOCK) {
		uint64_t deltas[DELTA_BLOCK] = { 0 }, bits[DELTA_PARTS] = { 0 };

		for (size_t i = 0; i < MIN(DELTA_BLOCK, count - start); i++) {
			deltas[i] = values[start + i] - values[start + i - 1];
			bits[i / DELTA_PART] |= deltas[i];
		}
		thrift_bare_integer(out, 0); /* is added to each */
		array_each(part, bits)
			text_char(out, (char)width_of(*part));
		for (size_t part = 0; part < DELTA_PARTS; part++)
			put_delta_part(out, deltas + part * DELTA_PART, width_of(bits[part]));
	}
}

static ALWAYS_INLINE bool is_less(const struct column_data *leaf, uint64_t a, uint64_t b)
{
	if (leaf->column->type == ROW_REAL)
		return real_of_bits(a) < real_of_bits(b);
	if (leaf->column->type != ROW_STRING)
		return leaf->column->is_signed ? (int64_t)a < (int64_t)b : a < b;
	struct span first = string_at(leaf, a), second = string_at(leaf, b);
	int order = memcmp(first.data, second.data, MIN(first.size, second.size));

	return order ? order < 0 : first.size < second.size;
}

/* A null is stored as 0. */
static size_t count_nans(const struct column_data *leaf)
{
	size_t count = 0;

	for (size_t at = 0; leaf->column->type == ROW_REAL && at < leaf->values.size; at += 8)
		count +=
			!!isnan(real_of_bits(load_u64(leaf->values.data + at, HOST_IS_BIG_ENDIAN)));
	return count;
}

static void find_bounds(const struct encoding *encoding, const uint64_t *values, size_t count)
{
	const struct column_data *leaf = encoding->leaf;
	struct column_chunk *chunk = encoding->chunk;
	bool is_real = leaf->column->type == ROW_REAL;
	uint64_t least = values[0], most = values[0];

	for (size_t i = 0; i < count; i++) {
		least = is_less(leaf, values[i], least) ? values[i] : least;
		most = is_less(leaf, most, values[i]) ? values[i] : most;
	}
	/* The two zeros compare as equal, and the bounds must hold both. */
	least = is_real && real_of_bits(least) == 0 ? bits_of_real(-0.0) : least;
	most = is_real && real_of_bits(most) == 0 ? 0 : most;
	if (leaf->column->type == ROW_STRING) {
		text_span(&chunk->least, string_at(leaf, least));
		text_span(&chunk->most, string_at(leaf, most));
	} else {
		put_plain(&chunk->least, leaf, &least, 1);
		put_plain(&chunk->most, leaf, &most, 1);
	}
	chunk->has_bounds = !chunk->least.failed && !chunk->most.failed &&
			    MAX(chunk->least.size, chunk->most.size) <= LONGEST_BOUND;
}

static struct tl_error *put_page(const struct encoding *encoding, const struct text *raw,
				 bool is_dictionary)
{
	struct page_encoder *encoder = encoding->encoder;
	struct column_chunk *chunk = encoding->chunk;
	struct thrift header = { &encoder->pages };
	size_t mark = encoder->pages.size;

	encoder->packed.size = 0;
	TRY(text_error(raw));
	TRY(compress_block(&encoder->compressor, COMPRESSION_ZSTD, text_since(raw, 0),
			   &encoder->packed));
	thrift_i32(&header, 1, is_dictionary ? PAGE_DICTIONARY : PAGE_DATA);
	thrift_i32(&header, 2, raw->size);
	thrift_i32(&header, 3, encoder->packed.size);
	struct thrift detail = thrift_struct(&header, is_dictionary ? 7 : 5);

	thrift_i32(&detail, 1, is_dictionary ? encoder->distinct.count : chunk->entries);
	thrift_i32(&detail, 2, is_dictionary ? ENCODING_PLAIN : chunk->encoding);
	if (!is_dictionary) {
		thrift_i32(&detail, 3, ENCODING_RLE);
		thrift_i32(&detail, 4, ENCODING_RLE);
	}
	thrift_end(detail);
	thrift_end(header);
	chunk->raw_size += encoder->pages.size - mark + raw->size;
	text_span(&encoder->pages, text_since(&encoder->packed, 0));
	chunk->size += encoder->pages.size - mark;
	return text_error(&encoder->pages);
}

/* Also leaves the values, or the dictionary and its codes, in the encoder. */
static enum parquet_encoding choose_encoding(const struct encoding *encoding)
{
	const struct row_column *column = encoding->leaf->column;
	struct page_encoder *encoder = encoding->encoder;

	if (column->type == ROW_STRING)
		return find_codes(encoding, true) ? ENCODING_DICTIONARY : ENCODING_PLAIN;
	if (is_constant(encoding)) {
		load_numbers(encoding, encoder->distinct.items, encoder->distinct.count = 1);
		return ENCODING_DICTIONARY;
	}
	load_numbers(encoding, encoder->values.items, encoder->values.count);
	if (column->source == FROM_TIME && is_rising(encoder->values.items, encoder->values.count))
		return ENCODING_DELTA;
	return column->type != ROW_BOOLEAN && find_codes(encoding, false) ? ENCODING_DICTIONARY :
									    ENCODING_PLAIN;
}

static struct tl_error *encode(const struct encoding *encoding)
{
	struct page_encoder *encoder = encoding->encoder;
	struct column_chunk *chunk = encoding->chunk;
	const struct column_data *leaf = encoding->leaf;

	find_levels(encoding);
	TRY(text_error(&encoder->repetitions) ?: text_error(&encoder->definitions));
	uint64_t *values = encoder->values.items;
	size_t count = encoder->values.count;

	chunk->encoding = choose_encoding(encoding);
	if (chunk->encoding == ENCODING_DICTIONARY) {
		struct text *dictionary = &encoder->definitions;

		values = encoder->distinct.items;
		count = encoder->distinct.count;
		dictionary->size = 0;
		put_plain(dictionary, leaf, values, count);
		TRY(put_page(encoding, dictionary, true));
		chunk->dictionary_size = chunk->size;
		put_codes(&encoder->page, encoder);
	} else if (chunk->encoding == ENCODING_DELTA) {
		put_deltas(&encoder->page, values, count);
	} else {
		put_plain(&encoder->page, leaf, values, count);
	}
	/* Readers that do not know the count of NaNs would go by the bounds and skip them. */
	chunk->nans = count_nans(leaf);
	if (chunk->encoding == ENCODING_DELTA)
		find_bounds(encoding, (uint64_t[]){ values[0], values[count - 1] }, 2);
	else if (count && !chunk->nans)
		find_bounds(encoding, values, count);
	return put_page(encoding, &encoder->page, false);
}

struct tl_error *column_chunk_encode(struct column_chunk *chunk, struct page_encoder *encoder)
{
	struct encoding encoding = { chunk, encoder, chunk->path[chunk->depth - 1] };
	size_t room = encoding.leaf->count + 8;

	for (size_t i = 0; i < chunk->depth; i++) {
		const struct row_column *column = chunk->path[i]->column;

		encoding.most_repetition += column->type == ROW_LIST;
		encoding.most_definition += column->is_optional + (column->type == ROW_LIST);
	}
	encoder->compressor.hurries = true;
	bool has_memory = vector_reserve(&encoder->values, room) &&
			  vector_reserve(&encoder->codes, room) &&
			  vector_reserve(&encoder->distinct, MOST_DISTINCT) &&
			  vector_reserve(&encoder->slots, 1U << SLOT_BITS);

	return has_memory ? encode(&encoding) : error_no_memory();
}

void column_chunk_free(struct column_chunk *chunk)
{
	text_free(&chunk->least);
	text_free(&chunk->most);
}

void page_encoder_free(struct page_encoder *encoder)
{
	compressor_free(&encoder->compressor);
	text_free(&encoder->pages);
	text_free(&encoder->page);
	text_free(&encoder->packed);
	text_free(&encoder->repetitions);
	text_free(&encoder->definitions);
	vector_free(&encoder->values);
	vector_free(&encoder->distinct);
	vector_free(&encoder->codes);
	vector_free(&encoder->slots);
}
