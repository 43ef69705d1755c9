/* Which lanes the timeline has. */
#include "engine/names.h"
#include "server/timeline.h"

#define USUAL_PAGE 200
#define LARGEST_PAGE 10000

static void write_number(struct text *out, const char *key, const struct lane *lane,
			 enum lane_group group)
{
	if (lane_group(lane) == group && lane->number != UNKNOWN_ID)
		json_integer(out, key, lane->number);
	else
		json_string(out, key, NULL);
}

static void write_lane(struct text *out, const struct lane *lane)
{
	static const char *const shapes[] = { [SERIES_LABELS] = "spans",
					      [SERIES_STATES] = "spans",
					      [SERIES_COUNTS] = "density",
					      [SERIES_LEVELS] = "counter" };
	const struct lane_type *type = &lane_types[lane->kind];
	CLEANUP(text_free) struct text title = { 0 };

	lane_write_title(&title, lane);
	json_open(out, NULL, '{');
	write_lane_id(out, "id", lane->kind, lane);
	json_string(out, "kind", type->name);
	json_string(out, "shape", shapes[type->series]);
	json_span(out, "title", text_since(&title, 0));
	json_string(out, "group", lane_group_names[lane_group(lane)]);
	json_integer(out, "machine", lane->machine);
	if (type->top == lane->kind)
		json_string(out, "parent", NULL);
	else
		write_lane_id(out, "parent", type->top, lane);
	json_integer(out, "depth", MAX(lane_source(lane)->row_count, 1));
	write_number(out, "cpu", lane, GROUP_CPUS);
	write_number(out, "tid", lane, GROUP_TASKS);
	json_close(out, '}');
	out->failed |= title.failed;
}

static void write_family(struct text *out, const struct lane *top)
{
	write_lane(out, top);
	for (const struct lane *child = top->child; child; child = child->next) {
		if (lane_is_shown(child))
			write_lane(out, child);
	}
}

/* The numbers, as in api/status, of the traces that have a stream on this machine. */
static void write_sources(struct text *out, const struct scan *scan, uint32_t machine)
{
	const struct session *session = scan->selection->session;

	json_open(out, "sources", '[');
	vector_each(trace, &session->traces) {
		bool is_there = false;

		vector_each(stream, &(*trace)->streams)
			is_there |= scan->machine_of[(*stream)->index] == machine;
		if (is_there)
			json_integer(out, NULL, trace - session->traces.items);
	}
	json_close(out, ']');
}

/* An instance on a clock of its own counts as a machine. */
static void write_machine_title(struct text *out, const struct session *session,
				const struct instance *instance)
{
	CLEANUP(text_free) struct text title = { 0 };

	text_span(&title, source_name(session, instance->trace));
	if (*instance->name)
		text_printf(&title, ": %s", instance->name);
	json_span(out, "title", text_since(&title, 0));
	out->failed |= title.failed;
}

static void write_machines(struct text *out, const struct scan *scan)
{
	json_open(out, "machines", '[');
	vector_each(machine, &scan->machines) {
		json_open(out, NULL, '{');
		json_integer(out, "number", machine - scan->machines.items);
		write_machine_title(out, scan->selection->session, machine->instance);
		write_sources(out, scan, (uint32_t)(machine - scan->machines.items));
		json_close(out, '}');
	}
	json_close(out, ']');
}

static struct tl_error *choose(const struct exchange *exchange, const struct lane_store *store,
			       lane_list *list)
{
	const char *ids = parameter(exchange, "ids"), *name = parameter(exchange, "group");
	enum lane_group group = name ? 0 : LANE_GROUPS;

	while (group < LANE_GROUPS && strcmp(name, lane_group_names[group]) != 0)
		group++;
	if (name && group == LANE_GROUPS)
		return error_usage("'group' takes cpus, tasks or counters");
	if (!ids)
		return lanes_list(store, group, parameter(exchange, "search"), list);
	for (struct span rest = span_of(ids); rest.size;) {
		struct listed_lane listed = { .lane = lane_with_id(store, span_split(&rest, ',')) };

		if (listed.lane && !vector_push(list, listed))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *answer(struct exchange *exchange)
{
	const char *ids = parameter(exchange, "ids");
	uint64_t offset = 0, limit = ids ? MOST_LANES : USUAL_PAGE;
	struct text *out = &exchange->body;
	bool has_pending = false;

	TRY(parameter_unsigned(exchange, "offset", 0, UINT32_MAX, &offset));
	TRY(parameter_unsigned(exchange, "limit", 0, LARGEST_PAGE, &limit));
	TRY(request_lanes(exchange, ids ?: ""));
	CLEANUP(lanes_view_close)
	struct lanes_view view = lanes_view_open(exchange->viewer->lanes, exchange->viewer->index);
	CLEANUP(lane_list_free) lane_list list = { 0 };

	TRY(choose(exchange, view.store, &list));
	json_open(out, NULL, '{');
	json_integer(out, "total", (int64_t)list.count);
	write_machines(out, view.store->scan);
	json_open(out, "lanes", '[');
	for (uint64_t i = offset; i < MIN(offset + limit, list.count); i++) {
		write_family(out, list.items[i].lane);
		has_pending |= list.items[i].lane->is_pending;
	}
	json_close(out, ']');
	write_completeness(out, &view, has_pending);
	json_close(out, '}');
	return NULL;
}

const struct route lanes_route = { "api/lanes", answer };
