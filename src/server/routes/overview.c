/* The strip that shows the whole of the traces. */
#include "server/timeline.h"

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(lanes_view_close)
	struct lanes_view view = lanes_view_open(exchange->viewer->lanes, exchange->viewer->index);
	CLEANUP(picture_free) struct picture picture = { 0 };
	struct text *out = &exchange->body;

	TRY(exchange_picture(exchange, &view, &picture));
	picture_expect_rows(&picture, view.store->cpus.count);
	json_open(out, NULL, '{');
	write_completeness(out, &view, false);
	json_wide(out, "begin", picture.raster.window.first);
	json_wide(out, "end", picture.raster.window.last + 1);
	picture_count_all(&picture);
	write_sums(out, "counts", &picture);
	picture_load(&picture);
	write_sums(out, "busy", &picture);
	picture_mark_losses(&picture, NULL);
	write_marks(out, "lost", &picture);
	picture_mark_silences(&picture);
	write_marks(out, "silent", &picture);
	json_close(out, '}');
	return NULL;
}

const struct route overview_route = { "api/overview", answer };
