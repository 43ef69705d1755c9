#include "index/lanes/raster.h"

#include "analysis/scan.h"
#include "base/wide.h"

struct tl_error *raster_init(struct raster *raster, int64_t begin, int64_t end, uint32_t width)
{
	uint64_t length = time_between(begin, end), whole = length / width, rest = length % width;

	*raster = (struct raster){ { begin, end - 1 },  width, calloc(width + 1, sizeof(int64_t)),
				   whole + (rest != 0), whole, width / (double)length };
	if (!raster->edges)
		return error_no_memory();
	for (uint64_t x = 0; x <= width; x++)
		raster->edges[x] =
			(int64_t)((uint64_t)begin + x * whole + (x * rest + width - 1) / width);
	return NULL;
}

void raster_free(struct raster *raster)
{
	free(raster->edges);
}

/* Spreads `amount` evenly over the times from `begin` to `last`. */
static void spread(const struct raster *raster, int64_t begin, int64_t last, uint64_t amount,
		   uint64_t *sums)
{
	uint32_t x = raster_pixel(raster, MAX(begin, raster->window.first));

	if (likely(begin >= raster->window.first && last < raster->edges[x + 1])) {
		sums[x] += amount;
		return;
	}
	double rate = (double)amount / ((double)time_between(begin, last) + 1);
	uint64_t given =
		(uint64_t)(rate * (double)time_between(begin, MAX(begin, raster->window.first)));

	for (; x < raster->width && raster->edges[x + 1] <= last; x++) {
		double exact = rate * (double)time_between(begin, raster->edges[x + 1]);
		uint64_t due = MIN((uint64_t)(exact + 0.5), amount);

		sums[x] += due - given;
		given = due;
	}
	if (x < raster->width)
		sums[x] += amount - given;
}

void raster_add(const struct raster *raster, const struct series *series, uint64_t *sums)
{
	struct series_reader reader = { series, raster->window, raster->grain };
	struct item room[SERIES_BLOCK];

	while (series_read(&reader, room)) {
		const struct summary *summary = reader.summary;

		if (summary)
			spread(raster, summary->begin, summary->end, summary->sum, sums);
		for (size_t i = 0; !summary && i < reader.count; i++) {
			const struct item *item = &reader.items[i];

			if (series->kind == SERIES_COUNTS)
				spread(raster, item->begin, item->end, item->value, sums);
			else if (item->end > MAX(item->begin, raster->window.first))
				spread(raster, item->begin, item->end - 1,
				       time_between(item->begin, item->end), sums);
		}
	}
}

void raster_mark(const struct raster *raster, const stretch_vector *stretches, bool *marks)
{
	for (uint32_t x = 0; x < raster->width;) {
		/* A loss before a trace's first event must show in a picture of the whole. */
		size_t next =
			stretches_first_after(stretches, add_saturating(raster->edges[x], -!x));

		if (next == stretches->count || stretches->items[next].first > raster->window.last)
			return;
		struct time_span stretch = stretches->items[next];

		if (stretch.first >= raster->edges[x + 1])
			x = raster_pixel(raster, stretch.first);
		do
			marks[x++] = true;
		while (x < raster->width && raster->edges[x] < stretch.last);
	}
}

struct stairs {
	const struct raster *raster;
	struct step *steps;
	size_t count;
};

/* The pixel in which two levels meet shows both. */
static void add_step(struct stairs *stairs, const struct summary *levels)
{
	const struct raster *raster = stairs->raster;
	int64_t begin = MAX(levels->begin, raster->window.first);
	uint32_t x = raster_pixel(raster, begin), end = raster_pixel(raster, levels->end);
	struct step *last = stairs->count ? &stairs->steps[stairs->count - 1] : NULL;

	if (levels->begin < begin && levels->end == begin)
		return;
	end += end < raster->width && (levels->end > raster->edges[end] || end == x);
	if (last && last->x + last->width > x) {
		if (last->width > 1) {
			last->width--;
			last[1] = (struct step){ x, 1, last->least, last->most };
			last = &stairs->steps[stairs->count++];
		}
		last->least = MIN(last->least, levels->least);
		last->most = MAX(last->most, levels->most);
		last->last = levels->last;
		x++;
	}
	if (x < end)
		stairs->steps[stairs->count++] =
			(struct step){ x, end - x, levels->least, levels->most, levels->last };
}

size_t raster_steps(const struct raster *raster, const struct series *series, struct step *steps)
{
	struct series_reader reader = { series, raster->window, raster->grain };
	struct stairs stairs = { raster, steps };
	struct item room[SERIES_BLOCK];

	while (series_read(&reader, room)) {
		if (reader.summary)
			add_step(&stairs, reader.summary);
		for (size_t i = 0; !reader.summary && i < reader.count; i++) {
			const struct item *item = &reader.items[i];
			double level = level_of_value(item->value);

			add_step(&stairs, &(struct summary){ item->begin, item->end, .least = level,
							     .most = level, .last = level });
		}
	}
	return stairs.count;
}
