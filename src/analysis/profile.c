#include "analysis/profile.h"

#include "analysis/breakdown.h"
#include "analysis/event_pairs.h"

enum {
	PROFILE_KIND = INTERVAL_OWN,
	PROFILE_COLUMNS
};

static const struct column columns[] = { INTERVAL_COLUMNS, { "kind", COLUMN_TEXT } };

/* Passes on what all kinds of span have. */
struct relay {
	struct interval_sink sink, *next;
	const char *kind;
	bool drops_task;
};

static struct tl_error *pass_on(struct interval_sink *sink, const struct cell *row)
{
	const struct relay *relay = container_of(sink, struct relay, sink);
	struct cell common[PROFILE_COLUMNS];

	memcpy(common, row, INTERVAL_OWN * sizeof(*row));
	common[PROFILE_KIND] = cell_text(relay->kind);
	if (relay->drops_task)
		common[INTERVAL_PID] = common[INTERVAL_TID] = common[INTERVAL_COMM] = NO_CELL;
	return relay->next->take(relay->next, common);
}

static void add_unpaired(struct interval_sink *sink, const struct relay *relay)
{
	sink->unpaired.starts += relay->sink.unpaired.starts;
	sink->unpaired.stops += relay->sink.unpaired.stops;
	sink->unpaired.across_losses += relay->sink.unpaired.across_losses;
}

/* Every kind of span that needs no hook. */
struct kinds {
	struct relay relays[INTERVAL_SOURCES];
	struct interval_follower followers[INTERVAL_SOURCES];
};

static void kinds_free(struct kinds *kinds)
{
	array_each(follower, kinds->followers)
		interval_follower_free(follower);
}

static struct tl_error *find_intervals(struct scan *scan, const void *settings,
				       struct interval_sink *sink)
{
	const struct profile_options *options = settings;
	struct relay relay = { { pass_on }, sink, pair_source.name };
	CLEANUP(kinds_free) struct kinds kinds = { 0 };
	struct pair_rule rule;

	vector_each(hook, &options->hooks) {
		TRY(pair_rule_of_hook(span_of(*hook), &rule));
		TRY(pair_source.run(scan, &rule, &relay.sink));
	}
	for (size_t i = 0; i < INTERVAL_SOURCES; i++) {
		const struct interval_source *source = interval_sources[i];

		kinds.relays[i] = (struct relay){ { pass_on },
						  sink,
						  source->name,
						  options->irqs_apart && source == &irq_source };
		TRY(source->follow(scan, NULL, &kinds.relays[i].sink, &kinds.followers[i]));
	}
	TRY(interval_followers_run(scan, kinds.followers, INTERVAL_SOURCES));
	add_unpaired(sink, &relay);
	array_each(other, kinds.relays)
		add_unpaired(sink, other);
	return NULL;
}

/* A task's rows stay together, the longest first. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;
	const int total = *(const int *)context;
	int order = cell_compare(a[0], b[0]);

	order = order ? order : cell_compare(b[total], a[total]);
	for (int i = 1; !order && i < total; i++)
		order = cell_compare(a[i], b[i]);
	return order;
}

#define SPAN_FACETS                      \
	{ FACET_KEY, PROFILE_KIND },     \
	{                                \
		FACET_KEY, INTERVAL_NAME \
	}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	static const struct interval_source source = { "profile", columns, ARRAY_SIZE(columns),
						       .run = find_intervals };
	static const struct breakdown by_thread[MAX_BREAKDOWNS] = {
		{ "profile", "Time by task", { TASK_FACETS, SPAN_FACETS }, .is_unsorted = true }
	};
	static const struct breakdown by_comm[MAX_BREAKDOWNS] = { { "profile",
								    "Time by task",
								    { { FACET_KEY, INTERVAL_COMM },
								      SPAN_FACETS },
								    .is_unsorted = true } };
	const struct profile_options *options = request->context;

	TRY(break_down(&source, options, options->by_comm ? by_comm : by_thread, scan, request,
		       result));
	/* Spans of such different kinds make no histogram or ranking. */
	vector_each(table, &result->tables)
		(*table)->is_detail = table != result->tables.items;
	struct table *profile = result_find(result, "profile");

	if (!profile || !profile->rows.count)
		return scan_require(scan, 0, "selected spans to profile",
				    "--preset latency --preset syscalls");
	profile->is_whole = true;
	qsort_r((void *)profile->rows.items, profile->rows.count, sizeof(struct cell *),
		compare_rows, &(int){ table_column(profile, "total_ns") });
	return NULL;
}

const struct analysis profile_analysis = { .name = "profile", .run = run };
