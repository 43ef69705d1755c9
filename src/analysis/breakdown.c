#include "analysis/breakdown.h"

#include <inttypes.h>

#include "analysis/distribution.h"
#include "analysis/worst.h"

static const struct column distribution_columns[] = { DISTRIBUTION_COLUMNS };

struct group {
	struct cell *cells; /* its row of the table */
	struct group *older;
	struct distribution durations;
};

struct grouping {
	const struct breakdown *breakdown;
	size_t facet_count;
	struct table *table;
	struct group *newest;
	struct map groups; /* by the hash of their keys, or the next free number */
};

struct summing {
	struct interval_sink sink;
	const struct interval_source *source;
	struct result *result;
	struct grouping groupings[MAX_BREAKDOWNS];
	size_t grouping_count;
	struct distribution durations;
	struct worst worst;
	struct arena arena;
};

static uint64_t hash_cell(uint64_t hash, struct cell cell)
{
	if (cell.kind != CELL_TEXT)
		return hash_integer(hash ^ hash >> 32) +
		       (cell.kind == CELL_NULL ? UINT64_MAX : (uint64_t)cell.integer);
	for (const char *c = cell.text; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	return hash;
}

/* Copies a text that is new to the group. False if there is no memory. */
static bool keep_cell(struct summing *summing, struct cell *kept, struct cell cell)
{
	if (cell.kind != CELL_TEXT)
		*kept = cell;
	else if (cell_compare(*kept, cell))
		*kept = cell_text(intern(&summing->result->texts, span_of(cell.text)));
	return kept->kind == cell.kind;
}

static bool belongs_to(const struct grouping *grouping, const struct group *group,
		       const struct cell *row)
{
	for (size_t i = 0; i < grouping->facet_count; i++) {
		const struct facet *facet = &grouping->breakdown->facets[i];

		if (facet->use == FACET_KEY && cell_compare(group->cells[i], row[facet->column]))
			return false;
	}
	return true;
}

/* NULL if there is no memory. */
static struct group *group_of(struct summing *summing, struct grouping *grouping,
			      const struct cell *row)
{
	const struct facet *facets = grouping->breakdown->facets;
	struct group *group;
	uint64_t hash = 0;

	for (size_t i = 0; i < grouping->facet_count; i++) {
		if (facets[i].use == FACET_KEY)
			hash = hash_cell(hash, row[facets[i].column]);
	}
	for (; (group = map_get(&grouping->groups, hash)); hash++) {
		if (belongs_to(grouping, group, row))
			return group;
	}
	if (!(group = arena_new(&summing->arena, struct group)) ||
	    !(group->cells = table_add_row(grouping->table)) ||
	    !map_put(&grouping->groups, hash, group))
		return NULL;
	group->older = grouping->newest;
	grouping->newest = group;
	for (size_t i = 0; i < grouping->facet_count; i++) {
		if (!keep_cell(summing, &group->cells[i],
			       facets[i].use < FACET_SUM ? row[facets[i].column] : cell_integer(0)))
			return NULL;
	}
	return group;
}

/* False if there is no memory. */
static bool add_to_group(struct summing *summing, struct grouping *grouping, const struct cell *row)
{
	const struct breakdown *breakdown = grouping->breakdown;
	struct cell duration = row[breakdown->measured ? breakdown->measured : INTERVAL_DURATION];

	if (duration.kind == CELL_NULL || row[breakdown->needed].kind == CELL_NULL)
		return true;
	struct group *group = group_of(summing, grouping, row);

	for (size_t i = 0; group && i < grouping->facet_count; i++) {
		struct facet facet = breakdown->facets[i];
		struct cell *kept = &group->cells[i], cell = row[facet.column];

		if (facet.use == FACET_KEY || cell.kind == CELL_NULL)
			continue;
		if (facet.use != FACET_LAST)
			*kept = cell_unsigned(
				(uint64_t)kept->integer +
				(facet.use == FACET_SUM ? (uint64_t)cell.integer : 1));
		else if (!keep_cell(summing, kept, cell))
			return false;
	}
	return group && distribution_add(&group->durations, (uint64_t)duration.integer);
}

static struct tl_error *take_interval(struct interval_sink *sink, const struct cell *row)
{
	struct summing *summing = container_of(sink, struct summing, sink);
	uint64_t duration = (uint64_t)row[INTERVAL_DURATION].integer;

	for (size_t i = 0; i < summing->grouping_count; i++) {
		if (!add_to_group(summing, &summing->groupings[i], row))
			return error_no_memory();
	}
	if (worst_admits(&summing->worst, duration))
		worst_add_cells(&summing->worst, duration, row, summing->source->column_count);
	return distribution_add(&summing->durations, duration) ? NULL : error_no_memory();
}

static struct column column_of(const struct interval_source *source, struct facet facet)
{
	struct column column = source->columns[facet.column];

	return (struct column){ facet.name ? facet.name : column.name,
				facet.use == FACET_COUNT ? COLUMN_COUNT : column.type,
				facet.use == FACET_KEY ? COLUMN_KEY : 0 };
}

static struct tl_error *add_table(struct summing *summing, struct grouping *grouping)
{
	const struct breakdown *breakdown = grouping->breakdown;
	size_t facets = grouping->facet_count, count = facets + ARRAY_SIZE(distribution_columns);
	struct column *columns = arena_array(&summing->result->arena, struct column, count);

	if (!columns)
		return error_no_memory();
	for (size_t i = 0; i < facets; i++)
		columns[i] = column_of(summing->source, breakdown->facets[i]);
	memcpy(columns + facets, distribution_columns, sizeof(distribution_columns));
	grouping->table = result_add_table(summing->result, breakdown->name, breakdown->title,
					   columns, count);
	return result_error(summing->result);
}

static void complete_table(const struct grouping *grouping)
{
	for (struct group *group = grouping->newest; group; group = group->older) {
		const struct cell durations[] = { DISTRIBUTION_CELLS(&group->durations) };

		memcpy(group->cells + grouping->facet_count, durations, sizeof(durations));
	}
	if (!grouping->breakdown->is_unsorted)
		table_sort(grouping->table, "total_ns");
}

static void add_unpaired(struct unpaired unpaired, struct result *result)
{
	static const struct column columns[] = {
		{ "starts", COLUMN_COUNT },
		{ "stops", COLUMN_COUNT },
		{ "across_losses", COLUMN_COUNT },
	};
	struct table *table = result_table(result, "unpaired", NULL, columns);

	table->is_whole = table->is_detail = true;
	table_add(table, cell_unsigned(unpaired.starts), cell_unsigned(unpaired.stops),
		  cell_unsigned(unpaired.across_losses));
	if (unpaired.starts || unpaired.stops || unpaired.across_losses)
		text_printf(&result->advice,
			    "Left out: %" PRIu64 " starts without a stop, %" PRIu64
			    " stops without a start, %" PRIu64 " pairs across lost events.\n",
			    unpaired.starts, unpaired.stops, unpaired.across_losses);
}

static void complete_tables(struct summing *summing)
{
	struct result *result = summing->result;

	for (size_t i = 0; i < summing->grouping_count; i++)
		complete_table(&summing->groupings[i]);
	distribution_histogram(&summing->durations, result, "histogram", "Durations");
	worst_to_table(&summing->worst,
		       result_add_table(result, "worst", "The longest", summing->source->columns,
					summing->source->column_count));
	add_unpaired(summing->sink.unpaired, result);
}

static void summing_free(struct summing *summing)
{
	array_each(grouping, summing->groupings) {
		for (struct group *group = grouping->newest; group; group = group->older)
			distribution_free(&group->durations);
		map_free(&grouping->groups);
	}
	distribution_free(&summing->durations);
	worst_free(&summing->worst);
	arena_free(&summing->arena);
}

struct tl_error *break_down(const struct interval_source *source, const void *settings,
			    const struct breakdown breakdowns[MAX_BREAKDOWNS], struct scan *scan,
			    const struct request *request, struct result *result)
{
	CLEANUP(summing_free)
	struct summing summing = {
		{ take_interval }, source, result, .worst.limit = request->worst_cases
	};

	for (size_t i = 0; i < MAX_BREAKDOWNS; i++) {
		struct grouping grouping = { &breakdowns[i] };

		while (grouping.facet_count < MAX_FACETS &&
		       breakdowns[i].facets[grouping.facet_count].use)
			grouping.facet_count++;
		if (!breakdowns[i].name)
			continue;
		TRY(add_table(&summing, &grouping));
		summing.groupings[summing.grouping_count++] = grouping;
	}
	TRY(interval_source_run(source, scan, settings, &summing.sink));
	complete_tables(&summing);
	return NULL;
}
