#include "api/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"

#define SHORT_STRING (2 * sizeof(uint64_t))
#define RECENT_BITS 9

/* Most strings are names of tasks or states: few, and short enough to compare as two words. */
struct recent {
	uint64_t words[2];
	uint32_t size_plus_one, index;
};

struct encoder {
	struct column_data *distinct;
	struct map indexes; /* by hash, or by the next free number after it; each plus one */
	bool failed;
};

static struct span distinct_at(const struct column_data *distinct, size_t index)
{
	size_t start = column_start(distinct, index);

	return (struct span){ distinct->bytes.data + start, column_end(distinct, index) - start };
}

static uint32_t find_or_add(struct encoder *encoder, struct span string)
{
	struct column_data *distinct = encoder->distinct;
	uint64_t key = XXH3_64bits(string.data, string.size);

	if (encoder->failed)
		return 0;
	for (uintptr_t found; (found = (uintptr_t)map_get(&encoder->indexes, key)); key++) {
		if (span_equal(distinct_at(distinct, found - 1), string))
			return (uint32_t)found - 1;
	}
	text_span(&distinct->bytes, string);
	text_little(&distinct->values, distinct->bytes.size, sizeof(uint32_t));
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	encoder->failed = !map_put(&encoder->indexes, key, (void *)++distinct->count) ||
			  distinct->bytes.failed || distinct->values.failed;
	return (uint32_t)distinct->count - 1;
}

/* The first `size` of the eight bytes, or all. */
static ALWAYS_INLINE uint64_t load_first(const char *at, size_t size)
{
	uint64_t mask = size < sizeof(mask) ? ((uint64_t)1 << 8 * size) - 1 : UINT64_MAX;

	return load_u64(at, HOST_IS_BIG_ENDIAN) & mask;
}

static ALWAYS_INLINE uint32_t index_of(struct encoder *encoder, struct recent *recents,
				       struct span string)
{
	if (string.size > SHORT_STRING)
		return find_or_add(encoder, string);
	uint64_t first = load_first(string.data, string.size);
	uint64_t second = load_first(string.data + sizeof(first),
				     string.size - MIN(string.size, sizeof(first)));
	struct recent *recent =
		&recents[hash_integer(first ^ hash_integer(second) >> 7) >> (64 - RECENT_BITS)];

	if (unlikely(recent->words[0] != first || recent->words[1] != second ||
		     recent->size_plus_one != string.size + 1))
		*recent = (struct recent){ { first, second },
					   (uint32_t)string.size + 1,
					   find_or_add(encoder, string) };
	return recent->index;
}

bool dictionary_encode(struct column_data *strings, struct column_data *distinct)
{
	struct recent recents[1 << RECENT_BITS] = { 0 };
	struct encoder encoder = { distinct };

	/* Words are loaded from beyond the last string. */
	text_fill(&strings->bytes, '\0', SHORT_STRING);
	if (strings->bytes.failed || !strings->bytes.data)
		return false;
	for (size_t i = 0, start = 0, end; i < strings->count; i++, start = end) {
		uint32_t index = 0;

		end = column_end(strings, i);
		if (column_has(strings, i))
			index = index_of(&encoder, recents,
					 (struct span){ strings->bytes.data + start, end - start });
		store_unsigned(strings->values.data + i * sizeof(index), index, sizeof(index),
			       HOST_IS_BIG_ENDIAN);
	}
	map_free(&encoder.indexes);
	return !encoder.failed;
}
