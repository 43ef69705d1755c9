/* What lanes show of a stretch of time, and what lies under a pointer. */
#pragma once

#include "index/lanes/catalog.h"
#include "index/lanes/lanes.h"
#include "index/lanes/raster.h"

struct picture {
	const struct lanes_view *view;
	struct raster raster;
	/* Room for one in each pixel. */
	struct pixel_run *runs;
	struct step *steps;
	uint64_t *sums;
	bool *marks;

	enum {
		TICKS_UNDECIDED,
		TICKS_ESTIMATED,
		TICKS_EXACT
	} ticks;
	struct map exact_counts; /* by machine and CPU */
	struct arena arena;
};

/* From `begin` up to `end`, which is later. Call picture_free() whatever this returns. */
struct tl_error *picture_init(struct picture *picture, const struct lanes_view *view, int64_t begin,
			      int64_t end, uint32_t width);
void picture_free(struct picture *picture);
/* Lets summaries be coarser than a pixel if that many rows would take too long. */
void picture_expect_rows(struct picture *picture, size_t rows);

/* These fill `sums`: with a lane's counts, those of all CPUs, or the percentage that tasks ran. */
struct tl_error *picture_count(struct picture *picture, const struct lane *lane);
void picture_count_all(struct picture *picture);
void picture_load(struct picture *picture);

/* These fill `marks`. A `lane` of NULL stands for all. */
void picture_mark_losses(struct picture *picture, const struct lane *lane);
void picture_mark_silences(struct picture *picture);

struct arrow {
	uint32_t x;
	const struct lane *task, *cpu; /* the waker's; either may be NULL */
};

#define PIXELS_PER_ARROW 8

/* The wake-ups of a task, in room for one in each pixel. None if they are too many to tell apart.
 */
size_t picture_arrows(const struct picture *picture, const struct lane *task, struct arrow *arrows);

struct found_span {
	struct item item;
	const struct span_label *label; /* NULL unless the lane has spans */
	int32_t tid, cpu;               /* or UNKNOWN_ID */
	uint64_t count;                 /* of the events within reach, in a lane of counts */
	bool has_waker;
	struct waker waker;
};

/* The span at that time, or else the nearest within reach. `*is_found` says if there is one. */
struct tl_error *lane_span_near(const struct lanes_view *view, const struct lane *lane, size_t row,
				int64_t time, uint64_t reach, struct found_span *span,
				bool *is_found);
