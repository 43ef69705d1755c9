/* Turns series and stretches of time into pixels. */
#pragma once

#include "index/lanes/series.h"
#include "model/activity.h"

struct raster {
	struct time_span window; /* both ends are included */
	uint32_t width;
	int64_t *edges; /* the first time of each pixel, and the end */
	uint64_t pixel; /* how long one lasts, rounded up */
	uint64_t grain; /* how long a summary may last; a pixel, unless the caller allows more */
	double scale;
};

/* `begin` is less than `end`, and `width` is not 0. Call raster_free() whatever this returns. */
struct tl_error *raster_init(struct raster *raster, int64_t begin, int64_t end, uint32_t width);
void raster_free(struct raster *raster);

/* The pixel of a time that is not before the window; `width` after it. */
static ALWAYS_INLINE uint32_t raster_pixel(const struct raster *raster, int64_t time)
{
	if (time > raster->window.last)
		return raster->width;
	uint32_t x = (uint32_t)((double)time_between(raster->window.first, time) * raster->scale);

	for (x = MIN(x, raster->width - 1); raster->edges[x] > time;)
		x--;
	while (raster->edges[x + 1] <= time)
		x++;
	return x;
}

/* One span if `fill` is 0. Else pixels that spans cover to that percentage, and the longest. */
struct pixel_run {
	uint32_t x, width;
	uint32_t fill;
	bool is_one_span;
	uint64_t value;
};

struct step {
	uint32_t x, width;
	double least, most, last;
};

/* These have room for one in each pixel. They return how many there are. */
size_t raster_runs(const struct raster *raster, const struct series *series,
		   struct pixel_run *runs);
size_t raster_steps(const struct raster *raster, const struct series *series, struct step *steps);

/* Adds to each pixel its share of the counts, or else the time that is covered. */
void raster_add(const struct raster *raster, const struct series *series, uint64_t *sums);
/* Sets the pixels that the stretches touch. */
void raster_mark(const struct raster *raster, const stretch_vector *stretches, bool *marks);
