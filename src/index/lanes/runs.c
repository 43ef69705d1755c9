/*
 * Draws spans from left to right. One that lasts a pixel or more is a run of its own; shorter ones
 * share a pixel, which the longest of them names.
 */
#include "index/lanes/raster.h"

/* So wide a span is seen anyway, and leaves the pixels at its ends to what is short. */
#define WIDE_PIXELS 4
/* A short span with nothing so near is drawn in full, where a share of 1% would hide it. */
#define LONELY_PIXELS 2
#define FULL 100

struct painter {
	const struct raster *raster;
	enum series_kind kind;
	struct pixel_run *runs;
	size_t count;
	/* The pixel that is being filled. */
	uint32_t x;
	int64_t end;
	uint64_t cover;
	uint64_t rank, value; /* of what names it; the rank is 0 while it is empty */
	size_t spans;         /* that have no run of their own */
};

enum rank {
	RANK_BACKGROUND = 1,
	RANK_WIDE,
	RANK_SHORT, /* and upward, by length */
};

static ALWAYS_INLINE void put(struct painter *painter, uint64_t cover, uint64_t rank,
			      uint64_t value)
{
	painter->cover += cover;
	painter->value = rank > painter->rank ? value : painter->value;
	painter->rank = MAX(painter->rank, rank);
}

static ALWAYS_INLINE uint64_t shown(const struct painter *painter, uint64_t value)
{
	return painter->kind == SERIES_STATES ? value & STATE_MASK : value;
}

static void emit_pixel(struct painter *painter)
{
	struct pixel_run *last = painter->count ? &painter->runs[painter->count - 1] : NULL;
	bool touches = last && last->x + last->width == painter->x;
	double size = (double)time_between(painter->raster->edges[painter->x], painter->end);
	uint32_t fill = (uint32_t)MIN((double)painter->cover * FULL / size, FULL);
	struct pixel_run run = { painter->x, 1, MAX(fill, 1), painter->spans == 1,
				 shown(painter, painter->value) };

	/* With only the end of an earlier span in it, the pixel is rounded. */
	if (!painter->spans && fill < FULL / 2 && painter->rank != RANK_BACKGROUND)
		return;
	if (touches && last->value == run.value &&
	    (painter->spans ? last->fill == run.fill : !last->fill)) {
		last->width++;
		last->is_one_span = false;
	} else if (painter->spans || painter->rank != RANK_BACKGROUND) {
		painter->runs[painter->count++] = run;
	}
}

/* Drops what the pixel holds. */
static void enter_pixel(struct painter *painter, uint32_t x)
{
	painter->x = x;
	painter->end = painter->raster->edges[MIN(x + 1, painter->raster->width)];
	painter->cover = painter->rank = painter->spans = 0;
}

static void move_to(struct painter *painter, uint32_t x)
{
	if (painter->rank)
		emit_pixel(painter);
	enter_pixel(painter, x);
}

static void put_part(struct painter *painter, uint64_t part, uint64_t length, uint64_t value)
{
	if (is_background(painter->kind, value))
		put(painter, 0, RANK_BACKGROUND, value);
	else if (length / WIDE_PIXELS >= painter->raster->pixel)
		put(painter, part, RANK_WIDE, value);
	else
		put(painter, part, RANK_SHORT + part, value);
}

/* For a span that is long, or leaves the pixel in which it begins. */
static NO_INLINE void paint_across(struct painter *painter, const struct item *item, int64_t begin)
{
	const struct raster *raster = painter->raster;
	uint64_t length = time_between(item->begin, item->end);
	uint32_t x = painter->x, end = raster_pixel(raster, item->end);
	bool has_run = length >= raster->pixel;

	if (painter->spans || !has_run || end == x) {
		put_part(painter, time_between(begin, MIN(item->end, painter->end)), length,
			 item->value);
		painter->spans++;
		if (end == x)
			return;
		emit_pixel(painter);
		x++;
	}
	if (has_run && x < end)
		painter->runs[painter->count++] =
			(struct pixel_run){ x, end - x, .value = shown(painter, item->value) };
	enter_pixel(painter, end);
	if (end < raster->width && item->end > raster->edges[end])
		put_part(painter, time_between(raster->edges[end], item->end), length, item->value);
}

static ALWAYS_INLINE void paint_item(struct painter *painter, const struct item *item)
{
	int64_t begin = item->begin;

	if (unlikely(begin < painter->raster->window.first)) {
		begin = painter->raster->window.first;
		if (item->end == begin)
			return;
	}
	if (begin >= painter->end)
		move_to(painter, raster_pixel(painter->raster, begin));
	if (item->end >= painter->end) {
		paint_across(painter, item, begin);
		return;
	}
	uint64_t cover = time_between(begin, item->end);
	bool is_quiet = is_background(painter->kind, item->value);

	put(painter, is_quiet ? 0 : cover, is_quiet ? RANK_BACKGROUND : RANK_SHORT + cover,
	    item->value);
	painter->spans++;
}

/* Its cover is taken to be even. */
static void paint_summary(struct painter *painter, const struct summary *summary)
{
	uint64_t rank = summary->longest ? RANK_SHORT + summary->longest - 1 : RANK_BACKGROUND;
	uint64_t left = summary->sum;

	if (summary->begin >= painter->end)
		move_to(painter, raster_pixel(painter->raster, summary->begin));
	for (int64_t from = summary->begin; summary->end > painter->end;) {
		uint64_t share =
			(uint64_t)((double)left * (double)time_between(from, painter->end) /
				   (double)time_between(from, summary->end));

		put(painter, share, rank, summary->value);
		painter->spans += SERIES_BLOCK;
		left -= MIN(share, left);
		from = painter->end;
		move_to(painter, raster_pixel(painter->raster, from));
	}
	put(painter, left, rank, summary->value);
	painter->spans += SERIES_BLOCK;
}

static bool crowds(const struct painter *painter, const struct pixel_run *other, uint32_t gap)
{
	return gap < LONELY_PIXELS && (other->fill || !is_background(painter->kind, other->value));
}

static void show_lonely_spans(const struct painter *painter)
{
	struct pixel_run *first = painter->runs, *end = first + painter->count;

	for (struct pixel_run *run = first; run < end; run++) {
		if (run->is_one_span &&
		    !(run > first &&
		      crowds(painter, run - 1, run->x - run[-1].x - run[-1].width)) &&
		    !(run + 1 < end && crowds(painter, run + 1, run[1].x - run->x - 1)))
			run->fill = 0;
	}
}

size_t raster_runs(const struct raster *raster, const struct series *series, struct pixel_run *runs)
{
	struct series_reader reader = { series, raster->window, raster->grain };
	struct painter painter = { raster, series->kind, runs, .end = raster->window.first };
	struct item room[SERIES_BLOCK];

	while (series_read(&reader, room)) {
		if (reader.summary)
			paint_summary(&painter, reader.summary);
		for (size_t i = 0; !reader.summary && i < reader.count; i++)
			paint_item(&painter, &reader.items[i]);
	}
	move_to(&painter, raster->width);
	show_lonely_spans(&painter);
	return painter.count;
}
