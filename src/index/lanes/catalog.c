#include "index/lanes/catalog.h"

#include "base/sort.h"

#define RANK_BITS 62
#define RANK_MASK (((uint64_t)1 << RANK_BITS) - 1)

const char *const lane_group_names[LANE_GROUPS] = { "cpus", "counters", "tasks" };

enum lane_group lane_group(const struct lane *lane)
{
	enum lane_kind top = lane_types[lane->kind].top;

	return top == LANE_CPU ? GROUP_CPUS : top == LANE_TASK ? GROUP_TASKS : GROUP_COUNTERS;
}

bool lane_is_shown(const struct lane *lane)
{
	if (lane->kind == LANE_WAKES)
		return false;
	if (lane_source(lane)->row_count || lane->kind == LANE_FIELD)
		return true;
	for (lane = lane->child; lane; lane = lane->next) {
		if (lane->kind != LANE_WAKES && lane_source(lane)->row_count)
			return true;
	}
	return false;
}

void lane_write_id(struct text *out, enum lane_kind kind, const struct lane *lane)
{
	text_string(out, lane_types[kind].name);
	text_char(out, '.');
	if (kind == LANE_FIELD) {
		text_string(out, lane->name);
		return;
	}
	text_unsigned(out, lane->machine);
	text_char(out, '.');
	text_signed(out, lane->number);
}

void lane_write_title(struct text *out, const struct lane *lane)
{
	if (lane->kind == LANE_CPU && lane->number == UNKNOWN_ID) {
		text_string(out, "No CPU");
		return;
	}
	text_string(out, lane_types[lane->kind].title ?: lane->name ?: "<...>");
	if (lane->kind == LANE_CPU || lane->kind == LANE_TASK || lane->kind == LANE_VCPU) {
		text_char(out, ' ');
		text_signed(out, lane_source(lane)->number);
	}
}

static const struct lane *find(const struct lane_store *store, enum lane_kind kind,
			       struct span rest)
{
	uint64_t machine;
	int64_t number;

	if (kind == LANE_FIELD)
		return store_find(store, kind, 0, lane_number_of_name(rest));
	if (!span_take_u64(&rest, 10, &machine) || machine >= store->scan->machines.count ||
	    !span_skip(&rest, ".") || !span_take_i64(&rest, 10, &number) || rest.size)
		return NULL;
	return store_find(store, kind, (uint32_t)machine, number);
}

const struct lane *lane_with_id(const struct lane_store *store, struct span id)
{
	struct span name = span_split(&id, '.');
	const struct lane *lane = NULL;

	for (enum lane_kind kind = 0; kind < LANE_KINDS; kind++) {
		if (lane_types[kind].name && span_is(name, lane_types[kind].name))
			lane = find(store, kind, id);
	}
	return lane && lane_is_shown(lane) ? lane : NULL;
}

/* Those of equal rank stay in the order in which they appeared. */
static uint64_t rank_of(const struct lane *lane)
{
	uint64_t rank = lane->machine;

	if (lane->kind == LANE_CPU)
		rank = rank << 32 | (uint32_t)lane->number;
	else if (lane->kind == LANE_TASK)
		rank = RANK_MASK - MIN(lane->busy, RANK_MASK);
	return (uint64_t)lane_group(lane) << RANK_BITS | rank;
}

static bool title_holds(const struct lane *lane, const char *search, struct text *scratch)
{
	text_truncate(scratch, 0);
	lane_write_title(scratch, lane);
	text_char(scratch, '\0');
	return !scratch->failed && strcasestr(scratch->data, search);
}

static void keep_usual(lane_list *list)
{
	size_t kept = 0, tasks = 0, counters = 0;

	vector_each(listed, list) {
		const struct lane *lane = listed->lane;

		if (lane->kind == LANE_CPU || lane_child(lane, LANE_VCPU) ||
		    (lane->kind == LANE_TASK && tasks < BUSIEST_TASKS) ||
		    (lane->kind == LANE_COUNTER && counters < FIRST_COUNTERS))
			list->items[kept++] = *listed;
		tasks += lane->kind == LANE_TASK;
		counters += lane->kind == LANE_COUNTER;
	}
	list->count = kept;
}

struct tl_error *lanes_list(const struct lane_store *store, enum lane_group group,
			    const char *search, lane_list *list)
{
	CLEANUP(text_free) struct text title = { 0 };
	CLEANUP(byte_vector_free) byte_vector spare = { 0 };

	vector_each(top, &store->tops) {
		if ((group == LANE_GROUPS || lane_group(*top) == group) && lane_is_shown(*top) &&
		    (!search || title_holds(*top, search, &title)) &&
		    !vector_push(list, ((struct listed_lane){ rank_of(*top), *top })))
			return error_no_memory();
	}
	if (!sort_by_key(list->items, list->count, sizeof(*list->items), &spare))
		return error_no_memory();
	if (group == LANE_GROUPS && !search)
		keep_usual(list);
	return text_error(&title);
}
