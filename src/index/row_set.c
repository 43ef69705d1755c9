#include "index/row_set.h"

#define WORD_BITS 64
#define BLOCK_WORDS 32

void row_set_free(struct row_set *set)
{
	vector_free(&set->words);
	vector_free(&set->ranks);
}

static uint64_t bit_of(uint64_t row)
{
	return (uint64_t)1 << row % WORD_BITS;
}

static unsigned count_bits(uint64_t word)
{
	return (unsigned)__builtin_popcountll(word);
}

bool row_set_add(struct row_set *set, uint64_t row)
{
	while (set->words.count <= row / WORD_BITS) {
		if ((set->words.count % BLOCK_WORDS == 0 &&
		     !vector_push(&set->ranks, set->count)) ||
		    !vector_push(&set->words, 0))
			return false;
	}
	*vector_last(&set->words) |= bit_of(row);
	set->count++;
	return true;
}

bool row_set_has(const struct row_set *set, uint64_t row)
{
	return row / WORD_BITS < set->words.count &&
	       set->words.items[row / WORD_BITS] & bit_of(row);
}

uint64_t row_set_rank(const struct row_set *set, uint64_t row)
{
	if (row / WORD_BITS >= set->words.count)
		return set->count;
	size_t last = (size_t)(row / WORD_BITS);
	uint64_t rank = set->ranks.items[last / BLOCK_WORDS];

	for (size_t i = last - last % BLOCK_WORDS; i < last; i++)
		rank += count_bits(set->words.items[i]);
	return rank + count_bits(set->words.items[last] & (bit_of(row) - 1));
}

uint64_t row_set_select(const struct row_set *set, uint64_t rank)
{
	size_t low = 0, high = set->ranks.count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (set->ranks.items[middle] <= rank)
			low = middle;
		else
			high = middle;
	}
	size_t at = low * BLOCK_WORDS;

	for (rank -= set->ranks.items[low]; rank >= count_bits(set->words.items[at]); at++)
		rank -= count_bits(set->words.items[at]);
	uint64_t word = set->words.items[at];

	for (; rank; rank--)
		word &= word - 1;
	return (uint64_t)at * WORD_BITS + (unsigned)__builtin_ctzll(word);
}
