#include "analysis/distribution.h"

#include "base/sort.h"

/* Octave 0 has a bucket for each value below BUCKETS; each later one splits a power of two. */
#define BUCKET_BITS 7
#define BUCKETS (1U << BUCKET_BITS)
#define OCTAVES (64 - BUCKET_BITS + 1)

static unsigned bit_length(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t bucket_start(unsigned octave, unsigned bucket)
{
	return octave ? (uint64_t)(BUCKETS + bucket) << (octave - 1) : bucket;
}

static bool count_in_bucket(uint64_t **octaves, uint64_t value)
{
	unsigned octave = bit_length(value >> BUCKET_BITS);

	if (unlikely(!octaves[octave]) && !(octaves[octave] = calloc(BUCKETS, sizeof(uint64_t))))
		return false;
	octaves[octave][(value >> (octave ? octave - 1 : 0)) % BUCKETS]++;
	return true;
}

static bool move_to_buckets(struct distribution *distribution)
{
	if (!(distribution->octaves = calloc(OCTAVES, sizeof(*distribution->octaves))))
		return false;
	vector_each(value, &distribution->values) {
		if (!count_in_bucket(distribution->octaves, *value))
			return false;
	}
	vector_free(&distribution->values);
	return true;
}

bool distribution_add(struct distribution *distribution, uint64_t value)
{
	/* Of a great many tasks, most have only one value, and `max` holds that. */
	if (unlikely(distribution->count == 1) &&
	    !vector_push(&distribution->values, distribution->max))
		return false;
	distribution->min = distribution->count++ ? MIN(distribution->min, value) : value;
	distribution->max = MAX(distribution->max, value);
	if (__builtin_add_overflow(distribution->total, value, &distribution->total))
		distribution->total = UINT64_MAX;
	distribution->is_sorted = false;
	if (distribution->count <= EXACT_VALUES)
		return distribution->count == 1 || vector_push(&distribution->values, value);
	return (distribution->octaves || move_to_buckets(distribution)) &&
	       count_in_bucket(distribution->octaves, value);
}

void distribution_free(struct distribution *distribution)
{
	for (unsigned i = 0; distribution->octaves && i < OCTAVES; i++)
		free(distribution->octaves[i]);
	free((void *)distribution->octaves);
	vector_free(&distribution->values);
	*distribution = (struct distribution){ 0 };
}

struct cell distribution_mean(const struct distribution *distribution)
{
	return distribution->count ? cell_unsigned(distribution->total / distribution->count) :
				     NO_CELL;
}

struct cell distribution_max(const struct distribution *distribution)
{
	return distribution->count ? cell_unsigned(distribution->max) : NO_CELL;
}

static void sort_values(struct distribution *distribution)
{
	uint64_t room[EXACT_VALUES];

	sort_in_room(distribution->values.items, distribution->values.count, sizeof(*room),
		     (char *)room);
}

/* The middle of the bucket that holds the value of that rank, from 1. */
static uint64_t estimate(const struct distribution *distribution, uint64_t rank)
{
	uint64_t below = 0;

	for (unsigned octave = 0; octave < OCTAVES; octave++) {
		for (unsigned i = 0; distribution->octaves[octave] && i < BUCKETS; i++) {
			below += distribution->octaves[octave][i];
			if (below >= rank)
				return bucket_start(octave, i) + ((uint64_t)1 << octave >> 2);
		}
	}
	return distribution->max;
}

struct cell distribution_percentile(struct distribution *distribution, unsigned percent)
{
	uint64_t rank = MAX((distribution->count * percent + 99) / 100, 1);

	if (distribution->count <= 1)
		return distribution_max(distribution);
	if (distribution->octaves) {
		uint64_t value = estimate(distribution, rank);

		return cell_unsigned(MIN(MAX(value, distribution->min), distribution->max));
	}
	if (!distribution->is_sorted)
		sort_values(distribution);
	distribution->is_sorted = true;
	return cell_unsigned(distribution->values.items[rank - 1]);
}

void distribution_histogram(const struct distribution *distribution, struct result *result,
			    const char *name, const char *title)
{
	static const struct column columns[] = {
		{ "from_ns", COLUMN_DURATION, COLUMN_KEY },
		{ "below_ns", COLUMN_DURATION, COLUMN_KEY },
		{ "count", COLUMN_COUNT, COLUMN_BAR },
	};
	struct table *table = result_table(result, name, title, columns);
	uint64_t counts[64 + 1] = { 0 };

	table->is_whole = true;
	counts[bit_length(distribution->max)] = distribution->count == 1;
	vector_each(value, &distribution->values)
		counts[bit_length(*value)]++;
	for (unsigned octave = 0; distribution->octaves && octave < OCTAVES; octave++) {
		for (unsigned i = 0; distribution->octaves[octave] && i < BUCKETS; i++)
			counts[bit_length(bucket_start(octave, i))] +=
				distribution->octaves[octave][i];
	}
	for (unsigned bits = bit_length(distribution->min);
	     distribution->count && bits <= bit_length(distribution->max); bits++) {
		uint64_t from = bits ? (uint64_t)1 << (bits - 1) : 0;

		table_add(table, cell_unsigned(from), cell_unsigned(MAX(2 * from, from + 1)),
			  cell_unsigned(counts[bits]));
	}
}
