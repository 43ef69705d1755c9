/* The formats that api/download takes for these traces. */
#include "server/exchange.h"
#include "server/offers.h"

static struct tl_error *answer(struct exchange *exchange)
{
	struct offer offers[MOST_OFFERS];
	size_t count = offers_list(exchange->viewer->selection->session, offers);
	struct text *out = &exchange->body;

	json_open(out, NULL, '{');
	json_open(out, "formats", '[');
	for (size_t i = 0; i < count; i++) {
		json_open(out, NULL, '{');
		json_string(out, "name", offers[i].name);
		json_string(out, "file", offers[i].file);
		json_close(out, '}');
	}
	json_close(out, ']');
	json_close(out, '}');
	return NULL;
}

const struct route downloads_route = { "api/downloads", answer };
