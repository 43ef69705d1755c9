/* What the timeline's routes share. */
#pragma once

#include "index/lanes/picture.h"
#include "server/exchange.h"

#define MOST_PIXELS 8192
#define MOST_LANES 512

/* Checks a list of ids with commas, and has the fields among them built. */
struct tl_error *request_lanes(struct exchange *exchange, const char *ids);
/* From the parameters begin, end and width. The span of the traces stands in for the first two. */
struct tl_error *exchange_picture(const struct exchange *exchange, const struct lanes_view *view,
				  struct picture *picture);

/* The members "complete" and, if there is one, "problem". */
void write_completeness(struct text *out, const struct lanes_view *view, bool has_pending);
void write_lane_id(struct text *out, const char *key, enum lane_kind kind, const struct lane *lane);
void write_label(struct text *out, const struct span_label *label);
/* The picture's `sums`, and its `marks` as pairs of x and width. */
void write_sums(struct text *out, const char *key, const struct picture *picture);
void write_marks(struct text *out, const char *key, const struct picture *picture);
/* Closes an array in which every item is followed by a comma, which is the fast way to write. */
void close_list(struct text *out);

static ALWAYS_INLINE char *put_item(char *at, uint64_t number)
{
	at = put_unsigned(at, number);
	*at = ',';
	return at + 1;
}
