#include "server/offers.h"

#include "output/cut.h"
#include "output/targets.h"

/* CTF leads, as it holds any mix of traces and can be opened again. */
static const struct offer conversions[] = {
	{ "ctf", "part.ctf.tar", &ctf_target },
	{ "perfetto", "part.pftrace", &perfetto_target },
	{ "parquet", "part.parquet.tar", &parquet_target },
	{ "csv", "part.csv", &csv_target },
	{ "json", "part.jsonl", &json_target },
};

_Static_assert(ARRAY_SIZE(conversions) < MOST_OFFERS, "the cut needs a place too");

size_t offers_list(const struct session *session, struct offer offers[MOST_OFFERS])
{
	const struct cut_format *cut;
	struct tl_error *error = cut_format_find(session, &cut);
	size_t count = 0;

	/* A file holds one trace. */
	if (!error && (cut->target->owns || session->traces.count == 1)) {
		const char *file = cut->target == &dat_cut_target  ? "cut.dat" :
				   cut->target == &perf_cut_target ? "cut.data" :
								     "cut.tar";

		offers[count++] = (struct offer){ "cut", file, cut->target, cut->side_records };
	}
	error_free(error);
	array_each(offer, conversions)
		offers[count++] = *offer;
	return count;
}
