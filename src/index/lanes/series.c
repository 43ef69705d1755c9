#include "index/lanes/series.h"

#include "base/vector.h"

#define FAN_BITS 4
#define FAN ((size_t)1 << FAN_BITS)
#define MOST_LEVELS 7
/*
 * An item is a byte with three sizes, then the gap before it, its length and its value. Unlike
 * varints, this is read without a branch: eight bytes at a time, hence the slack after a block.
 */
#define LONGEST_ITEM (1 + 3 * sizeof(uint64_t))
#define EXACT_WHOLE_NUMBERS 0x1p53

typedef VECTOR(struct summary) summary_vector;

struct series_tree {
	VECTOR(const char *) blocks;
	summary_vector levels[MOST_LEVELS]; /* the first has one for each block */
};

static const uint8_t time_sizes[8] = { 0, 1, 2, 3, 4, 5, 6, 8 };
static const uint8_t value_sizes[4] = { 1, 2, 3, 8 };
static const uint64_t masks[9] = {
	0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0, UINT64_MAX,
};

uint64_t value_of_level(double level)
{
	double size = level < 0 ? -level : level;

	if (size < EXACT_WHOLE_NUMBERS && size == (double)(int64_t)size)
		return (uint64_t)size << 2 | (uint64_t)(level < 0) << 1;
	return bits_of_real(level) | 1;
}

static ALWAYS_INLINE unsigned bytes_needed(uint64_t number)
{
	return (71 - (unsigned)__builtin_clzll(number | 1)) / 8 - !number;
}

static ALWAYS_INLINE char *put(char *at, uint64_t number, unsigned size)
{
	store_little_u64(at, number);
	return at + size;
}

static ALWAYS_INLINE uint64_t take(const char **at, unsigned size)
{
	*at += size;
	return load_u64(*at - size, HOST_IS_BIG_ENDIAN) & masks[size];
}

static void unpack(const char *at, int64_t begin, size_t count, struct item *items)
{
	uint64_t time = (uint64_t)begin;

	for (struct item *item = items; item < items + count; item++) {
		unsigned sizes = load_u8(at++);

		item->begin = (int64_t)(time += take(&at, time_sizes[sizes & 7]));
		item->end = (int64_t)(time += take(&at, time_sizes[sizes >> 3 & 7]));
		item->value = take(&at, value_sizes[sizes >> 6]);
	}
}

static ALWAYS_INLINE struct summary summary_of(enum series_kind kind, const struct item *item)
{
	struct summary summary = { item->begin, item->end, .value = item->value };

	if (kind == SERIES_LEVELS) {
		summary.least = summary.most = summary.last = level_of_value(item->value);
	} else if (kind == SERIES_COUNTS) {
		summary.sum = item->value;
	} else if (!is_background(kind, item->value)) {
		summary.sum = time_between(item->begin, item->end);
		summary.longest = summary.sum + 1;
	}
	return summary;
}

static ALWAYS_INLINE void extend_summary(enum series_kind kind, struct summary *sum,
					 const struct summary *next)
{
	sum->end = next->end;
	if (kind == SERIES_LEVELS) {
		sum->least = MIN(sum->least, next->least);
		sum->most = MAX(sum->most, next->most);
		sum->last = next->last;
		return;
	}
	sum->sum += next->sum;
	sum->value = next->longest > sum->longest ? next->value : sum->value;
	sum->longest = MAX(sum->longest, next->longest);
}

static struct summary sum_items(enum series_kind kind, const struct item *items, size_t count)
{
	struct summary sum = summary_of(kind, items);

	for (size_t i = 1; i < count; i++) {
		struct summary next = summary_of(kind, &items[i]);

		extend_summary(kind, &sum, &next);
	}
	return sum;
}

/* Without memory for a higher level, readers make do with the lower ones. */
static void complete_levels(struct series *series)
{
	for (size_t i = 1; i < MOST_LEVELS; i++) {
		const summary_vector *below = &series->tree->levels[i - 1];
		summary_vector *level = &series->tree->levels[i];

		if (below->count < (level->count + 1) * FAN)
			return;
		const struct summary *children = &below->items[level->count * FAN];
		struct summary sum = children[0];

		for (size_t child = 1; child < FAN; child++)
			extend_summary(series->kind, &sum, &children[child]);
		if (!vector_push(level, sum))
			return;
	}
}

static NO_INLINE bool seal_tail(struct series *series, struct shelf *shelf)
{
	struct series_tree *tree = series->tree ?: calloc(1, sizeof(*tree));

	if (!(series->tree = tree) || !vector_reserve(&tree->blocks, tree->blocks.count + 1) ||
	    !vector_reserve(&tree->levels[0], tree->blocks.count + 1))
		return false;
	const char *block = shelf_keep(shelf, (struct span){ series->tail, series->tail_size });

	if (!block)
		return false;
	tree->blocks.items[tree->blocks.count++] = block;
	tree->levels[0].items[tree->levels[0].count++] = series->tail_sum;
	series->tail_count = series->tail_size = 0;
	complete_levels(series);
	return true;
}

static NO_INLINE bool grow_tail(struct series *series)
{
	size_t capacity = series->tail_capacity * 3 / 2 + LONGEST_ITEM + SHELF_SLACK;
	char *tail = realloc(series->tail, capacity);

	if (!tail)
		return false;
	memset(tail + series->tail_size, 0, capacity - series->tail_size);
	series->tail = tail;
	series->tail_capacity = (uint16_t)capacity;
	return true;
}

static ALWAYS_INLINE void pack(struct series *series, const struct item *item)
{
	uint64_t gap = series->tail_count ? time_between(series->tail_sum.end, item->begin) : 0;
	uint64_t length = time_between(item->begin, item->end);
	unsigned gap_code = MIN(bytes_needed(gap), 7), length_code = MIN(bytes_needed(length), 7);
	unsigned value_code = MIN(bytes_needed(item->value | 1) - 1, 3);
	char *at = series->tail + series->tail_size;

	*at++ = (char)(gap_code | length_code << 3 | value_code << 6);
	at = put(at, gap, time_sizes[gap_code]);
	at = put(at, length, time_sizes[length_code]);
	at = put(at, item->value, value_sizes[value_code]);
	series->tail_size = (uint16_t)(at - series->tail);
}

bool series_add(struct series *series, struct shelf *shelf, int64_t begin, int64_t end,
		uint64_t value)
{
	struct item item = { begin, end, value };

	if (likely(!series_is_empty(series)))
		item.begin = MAX(item.begin, series->tail_sum.end);
	if (unlikely(item.end < item.begin))
		return true;
	if (unlikely(series->tail_count == SERIES_BLOCK) && !seal_tail(series, shelf))
		return false;
	if (unlikely(series->tail_size + LONGEST_ITEM + SHELF_SLACK > series->tail_capacity) &&
	    !grow_tail(series))
		return false;
	struct summary next = summary_of(series->kind, &item);

	pack(series, &item);
	if (series->tail_count++)
		extend_summary(series->kind, &series->tail_sum, &next);
	else
		series->tail_sum = next;
	return true;
}

void series_clear(struct series *series)
{
	if (series->tree) {
		vector_free(&series->tree->blocks);
		array_each(level, series->tree->levels)
			vector_free(level);
	}
	free(series->tree);
	free(series->tail);
	*series = (struct series){ .kind = series->kind };
}

static size_t sealed_blocks(const struct series *series)
{
	return series->tree ? series->tree->blocks.count : 0;
}

/* The first that ends at `time` or later. The tail comes after the sealed ones. */
static size_t find_block(const struct series *series, int64_t time)
{
	size_t low = 0, high = sealed_blocks(series);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (series->tree->levels[0].items[middle].end >= time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static size_t unpack_block(const struct series *series, size_t block, struct item *items)
{
	if (block == sealed_blocks(series)) {
		unpack(series->tail, series->tail_sum.begin, series->tail_count, items);
		return series->tail_count;
	}
	unpack(series->tree->blocks.items[block], series->tree->levels[0].items[block].begin,
	       SERIES_BLOCK, items);
	return SERIES_BLOCK;
}

/* Takes the highest summary that starts with the next block and will do. */
static bool read_summary(struct series_reader *reader)
{
	const struct series_tree *tree = reader->series->tree;
	size_t index = reader->block, blocks = 0;

	for (size_t level = 0; tree && level < MOST_LEVELS; level++, index /= FAN) {
		if (index >= tree->levels[level].count)
			break;
		const struct summary *summary = &tree->levels[level].items[index];

		if (time_between(summary->begin, summary->end) > reader->grain ||
		    summary->begin < reader->window.first || summary->end > reader->window.last)
			break;
		reader->summary = summary;
		blocks = (size_t)1 << level * FAN_BITS;
		if (index % FAN)
			break;
	}
	reader->block += blocks;
	return blocks;
}

bool series_read(struct series_reader *reader, struct item *room)
{
	const struct series *series = reader->series;

	if (!reader->has_started)
		reader->block = find_block(series, reader->window.first);
	reader->has_started = true;
	reader->summary = NULL;
	if (reader->block > sealed_blocks(series))
		return false;
	if (read_summary(reader))
		return true;
	const struct item *end = room + unpack_block(series, reader->block++, room);

	while (room < end && room->end < reader->window.first)
		room++;
	while (room < end && end[-1].begin > reader->window.last)
		end--;
	reader->items = room;
	reader->count = (size_t)(end - room);
	return reader->count;
}

bool series_nearest(const struct series *series, int64_t time, struct item *nearest)
{
	size_t found = find_block(series, time), last = MIN(found + 1, sealed_blocks(series));
	struct item items[SERIES_BLOCK];
	bool has_any = false;

	/* Where one ends and the next begins, the later one holds the time. */
	for (size_t block = found ? found - 1 : 0; block <= last; block++) {
		for (size_t i = 0, count = unpack_block(series, block, items); i < count; i++) {
			if (!has_any ||
			    item_distance(&items[i], time) <= item_distance(nearest, time))
				*nearest = items[i];
			has_any = true;
		}
	}
	return has_any;
}

bool series_sum(const struct series *series, struct time_span window, struct summary *sum)
{
	struct series_reader reader = { series, window, UINT64_MAX };
	struct item room[SERIES_BLOCK];
	bool has_any = false;

	for (; series_read(&reader, room); has_any = true) {
		struct summary next = reader.summary ?
					      *reader.summary :
					      sum_items(series->kind, reader.items, reader.count);

		if (has_any)
			extend_summary(series->kind, sum, &next);
		else
			*sum = next;
	}
	return has_any;
}
