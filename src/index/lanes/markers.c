#include "index/lanes/markers.h"

#define LONGEST_MARKER 256
/* Every marker may have a text of its own. Beyond this, only the event list tells them apart. */
#define MOST_MARKER_TEXT (64 * MIB)
#define LABEL_OVERHEAD 128
#define MOST_TOP_LANES 1000000

/* A thread's slices that have begun. */
struct open_markers {
	struct lane *lane;
	VECTOR(struct item) open;
	size_t too_deep;
	int64_t last_time;
};

static const char *field_with_text(const struct event_class *class)
{
	bool is_print = !strcmp(class->name, "print") || !strcmp(class->name, "bprint") ||
			!strcmp(class->name, "bputs");

	if (!strcmp(class->name, "tracing_mark_write") ||
	    (is_print && !strcmp(class->system, "ftrace") && !class_has_printk(class)))
		return "buf";
	if (!strcmp(class->name, "lttng_logger") || !strcmp(class->system, "lttng_ust_tracef") ||
	    !strcmp(class->system, "lttng_ust_tracelog"))
		return "msg";
	return NULL;
}

bool class_is_marker(const struct event_class *class)
{
	return field_with_text(class) || class_has_printk(class);
}

void markers_free(struct markers *markers)
{
	vector_each(thread, &markers->threads)
		vector_free(&(*thread)->open);
	vector_free(&markers->threads);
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
	const char *name = field_with_text(event->class);
	const struct field *field = name ? class_field(event->class, span_of(name)) : NULL;

	*text = field && field->kind != FIELD_INTEGER ? field_string(field, event) : SPAN("");
	if (name)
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
	store_set_level(store,
			store_named_lane(store, LANE_COUNTER, scan_machine(store->scan, event),
					 text_since(&markers->name, 0)),
			event->time, level);
	return true;
}

/* Forgets what has begun after a loss. NULL if there is no memory. */
static struct open_markers *thread_of(struct markers *markers, const struct event *event,
				      const struct annotation *note)
{
	struct lane *lane =
		store_lane_of(markers->store, LANE_MARKERS, LANE_CPU_MARKERS, event, note->name);
	struct open_markers *thread = map_get(&markers->by_lane, (uintptr_t)lane);

	if (!thread && (!(thread = arena_new(&markers->arena, struct open_markers)) ||
			!vector_push(&markers->threads, thread) ||
			!map_put(&markers->by_lane, (uintptr_t)lane, thread)))
		return NULL;
	if (!scan_vouches(markers->store->scan, event, ANY_CPU, thread->last_time))
		thread->open.count = thread->too_deep = 0;
	thread->lane = lane;
	thread->last_time = event->time;
	return thread;
}

static void end_slice(struct markers *markers, struct open_markers *thread, int64_t time)
{
	if (thread->too_deep) {
		thread->too_deep--;
	} else if (thread->open.count) {
		struct item slice = thread->open.items[--thread->open.count];

		slice.end = time;
		store_add(markers->store, thread->lane, thread->open.count, slice);
	}
}

struct tl_error *markers_follow(struct markers *markers, const struct event *event,
				const struct annotation *note)
{
	struct item item = { event->time, event->time };
	struct span text;
	uint64_t pid;

	TRY(read_text(markers, event, note, &text));
	text.size -= span_ends(text, "\n");
	if (follow_counter(markers, event, text))
		return text_error(&markers->name);
	struct open_markers *thread = thread_of(markers, event, note);

	if (!thread)
		return error_no_memory();
	if (span_is(text, "E") || span_starts(text, "E|")) {
		end_slice(markers, thread, event->time);
	} else if (!take_prefix(&text, "B|", &pid)) {
		take_prefix(&text, "I|", &pid);
		item.value = label_of(markers, SPAN_INSTANT, text);
		store_add(markers->store, thread->lane, thread->open.count, item);
	} else if (thread->open.count == MOST_LANE_ROWS) {
		thread->too_deep++;
	} else {
		item.value = label_of(markers, SPAN_MARKER, text);
		return vector_push(&thread->open, item) ? NULL : error_no_memory();
	}
	return NULL;
}

void markers_finish(struct markers *markers)
{
	const struct scan *scan = markers->store->scan;

	vector_each(each, &markers->threads) {
		struct open_markers *thread = *each;

		if (!thread->open.count)
			continue;
		struct time_span rest = { thread->last_time,
					  scan_end(scan, thread->lane->machine) };

		thread->too_deep = 0;
		if (scan_lost_between(scan, thread->lane->machine, ANY_CPU, rest))
			continue;
		while (thread->open.count)
			end_slice(markers, thread, rest.last);
	}
}
