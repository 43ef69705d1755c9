#include "index/lanes/markers.h"

#define LONGEST_MARKER 256
/* Every marker may have a text of its own. Beyond this, only the event list tells them apart. */
#define MOST_MARKER_TEXT (64 * MIB)
#define LABEL_OVERHEAD 128
#define MOST_TOP_LANES 1000000

struct slice {
	int64_t begin;
	uint32_t label;  /* NO_LABEL in a free row */
	uint64_t cookie; /* a hash of what an asynchronous one is known by */
	bool is_selected;
};

/* A lane's slices that have begun, by row. */
struct open_markers {
	struct lane *lane;
	VECTOR(struct slice) open;
	size_t too_deep;
	int64_t last_time;
};

void markers_free(struct markers *markers)
{
	vector_each(each, &markers->lanes)
		vector_free(&(*each)->open);
	vector_free(&markers->lanes);
	map_free(&markers->by_lane);
	printk_printer_free(&markers->printk);
	free(markers->memo);
	text_free(&markers->scratch);
	text_free(&markers->name);
	arena_free(&markers->arena);
}

static struct tl_error *read_text(struct markers *markers, const struct event *event,
				  const struct annotation *note, struct span *text)
{
	const struct field *field = event->class->parts[PART_LABEL];

	*text = field ? field_string(field, event) : SPAN("");
	if (!class_has_printk(event->class))
		return NULL;
	if (!markers->memo && !(markers->memo = calloc(1, sizeof(*markers->memo))))
		return error_no_memory();
	if (!markers->printk.printers.count)
		TRY(printk_printer_init(&markers->printk,
					markers->store->scan->selection->session));
	text_truncate(&markers->scratch, 0);
	printk_print(&markers->printk, markers->memo, event, note, &markers->scratch);
	*text = span_to_nul(text_since(&markers->scratch, 0));
	return text_error(&markers->scratch);
}

static uint32_t label_of(struct markers *markers, enum span_kind kind, struct span text)
{
	struct lane_store *store = markers->store;
	size_t known = store->labels.count;

	text = span_first(text, LONGEST_MARKER);
	if (markers->text_size > MOST_MARKER_TEXT && !intern_find(&store->texts, text))
		text = SPAN("(marker)");
	uint32_t label = store_label(store, kind, text, UNKNOWN_ID);

	markers->text_size += (store->labels.count - known) * (text.size + LABEL_OVERHEAD);
	return label;
}

/* Removes "B|123|" and the like. */
static bool take_prefix(struct span *text, const char *letter, uint64_t *pid)
{
	struct span rest = *text;

	if (!span_skip(&rest, letter) || !span_take_u64(&rest, 10, pid) || !span_skip(&rest, "|"))
		return false;
	*text = rest;
	return true;
}

/* "C|pid|name|value" */
static bool follow_counter(struct markers *markers, const struct event *event, struct span text)
{
	struct lane_store *store = markers->store;
	char digits[LONGEST_MARKER + 1] = "", *end;
	uint64_t pid;

	if (!take_prefix(&text, "C|", &pid) || store->tops.count > MOST_TOP_LANES)
		return false;
	struct span name = span_first(span_split(&text, '|'), LONGEST_MARKER);
	struct span value = span_first(span_trim(span_split(&text, '|')), LONGEST_MARKER);

	memcpy(digits, value.data, value.size);
	double level = strtod(digits, &end);

	if (end == digits || *end)
		return false;
	text_truncate(&markers->name, 0);
	text_span(&markers->name, name);
	text_char(&markers->name, ' ');
	text_unsigned(&markers->name, pid);
	name = text_since(&markers->name, 0);
	uint32_t machine = scan_machine(store->scan, event);

	/* Once a counter is shown, it has its true level whoever sets it. */
	if (markers->is_selected ||
	    store_find(store, LANE_COUNTER, machine, lane_number_of_name(name)))
		store_set_level(store, store_named_lane(store, LANE_COUNTER, machine, name),
				event->time, level);
	return true;
}

/* Forgets what has begun after a loss. NULL if there is no memory. */
static struct open_markers *open_in(struct markers *markers, struct lane *lane,
				    const struct event *event)
{
	struct open_markers *slices = map_get(&markers->by_lane, (uintptr_t)lane);

	if (!slices && (!(slices = arena_new(&markers->arena, struct open_markers)) ||
			!vector_push(&markers->lanes, slices) ||
			!map_put(&markers->by_lane, (uintptr_t)lane, slices)))
		return NULL;
	if (!scan_vouches(markers->store->scan, event, ANY_CPU, slices->last_time))
		slices->open.count = slices->too_deep = 0;
	slices->lane = lane;
	slices->last_time = event->time;
	return slices;
}

static void end_slice(struct markers *markers, struct open_markers *slices, size_t row,
		      int64_t time)
{
	struct slice *slice = &slices->open.items[row];

	if (slice->is_selected)
		store_add(markers->store, slices->lane, row,
			  (struct item){ slice->begin, time, slice->label });
	slice->label = NO_LABEL;
	while (slices->open.count && vector_last(&slices->open)->label == NO_LABEL)
		slices->open.count--;
}

/* "name|cookie", which any thread of the process may begin or end. They need not nest. */
static struct tl_error *follow_async(struct markers *markers, const struct event *event,
				     int32_t pid, struct span text, bool begins)
{
	struct lane_store *store = markers->store;
	const char *name = map_get(&event->class->trace->saved_names, (uint32_t)pid);
	struct open_markers *slices = open_in(
		markers,
		store_task_lane(store, LANE_ASYNC, scan_machine(store->scan, event), pid, name),
		event);
	const char *bar = memrchr(text.data, '|', text.size);
	uint64_t cookie = (uint64_t)lane_number_of_name(text);
	size_t row = 0;

	if (!slices)
		return error_no_memory();
	for (; row < slices->open.count; row++) {
		const struct slice *slice = &slices->open.items[row];

		if (slice->label == NO_LABEL ? begins : !begins && slice->cookie == cookie)
			break;
	}
	if (!begins && row < slices->open.count)
		end_slice(markers, slices, row, event->time);
	if (!begins || row == MOST_LANE_ROWS)
		return NULL;
	if (row == slices->open.count && !vector_push(&slices->open, (struct slice){ 0 }))
		return error_no_memory();
	text = bar ? span_between(text.data, bar) : text;
	slices->open.items[row] = (struct slice){ event->time, label_of(markers, SPAN_MARKER, text),
						  cookie, markers->is_selected };
	return NULL;
}

static struct tl_error *follow_nested(struct markers *markers, const struct event *event,
				      const struct annotation *note, struct span text)
{
	struct open_markers *slices = open_in(
		markers,
		store_lane_of(markers->store, LANE_MARKERS, LANE_CPU_MARKERS, event, note->name),
		event);
	uint64_t pid;

	if (!slices)
		return error_no_memory();
	if (span_is(text, "E") || span_starts(text, "E|")) {
		if (slices->too_deep)
			slices->too_deep--;
		else if (slices->open.count)
			end_slice(markers, slices, slices->open.count - 1, event->time);
	} else if (!take_prefix(&text, "B|", &pid)) {
		take_prefix(&text, "I|", &pid);
		if (markers->is_selected)
			store_add(markers->store, slices->lane, slices->open.count,
				  (struct item){ event->time, event->time,
						 label_of(markers, SPAN_INSTANT, text) });
	} else if (slices->open.count == MOST_LANE_ROWS) {
		slices->too_deep++;
	} else {
		struct slice slice = { event->time, label_of(markers, SPAN_MARKER, text),
				       .is_selected = markers->is_selected };

		return vector_push(&slices->open, slice) ? NULL : error_no_memory();
	}
	return NULL;
}

struct tl_error *markers_follow(struct markers *markers, const struct event *event,
				const struct annotation *note)
{
	struct span text;
	uint64_t pid;

	TRY(read_text(markers, event, note, &text));
	text.size -= span_ends(text, "\n");
	markers->is_selected = scan_selects_at_any_time(markers->store->scan, event, note);
	if (follow_counter(markers, event, text))
		return text_error(&markers->name);
	struct span rest = text;
	bool begins = take_prefix(&rest, "S|", &pid);

	if ((begins || take_prefix(&rest, "F|", &pid)) && pid && pid <= INT32_MAX &&
	    markers->store->tops.count <= MOST_TOP_LANES)
		return follow_async(markers, event, (int32_t)pid, rest, begins);
	return follow_nested(markers, event, note, text);
}

void markers_finish(struct markers *markers)
{
	struct lane_store *store = markers->store;

	vector_each(each, &markers->lanes) {
		struct open_markers *slices = *each;
		uint32_t machine = slices->lane->machine;
		struct time_span rest = { slices->last_time, scan_end(store->scan, machine) };

		if (scan_lost_between(store->scan, machine, ANY_CPU, rest))
			continue;
		while (slices->open.count) {
			struct slice *slice = vector_last(&slices->open);

			slice->label = store_unfinished_label(
				store, SPAN_MARKER, store->labels.items[slice->label]->text);
			end_slice(markers, slices, slices->open.count - 1, rest.last);
		}
	}
}
