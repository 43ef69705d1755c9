#include "index/lanes/picture.h"

#include "base/wide.h"
#include "index/lanes/density.h"

/* So many events are read again where bursts would show as blocks; so few, in any case. */
#define MOST_READ_AGAIN 40000
#define FEW_TO_READ_AGAIN 4000
#define ROWS_PER_GRAIN 96
#define COARSEST_GRAIN 4

struct tl_error *picture_init(struct picture *picture, const struct lanes_view *view, int64_t begin,
			      int64_t end, uint32_t width)
{
	*picture = (struct picture){ view };
	picture->runs = arena_array(&picture->arena, struct pixel_run, width);
	picture->steps = arena_array(&picture->arena, struct step, width);
	picture->sums = arena_array(&picture->arena, uint64_t, width);
	picture->marks = arena_array(&picture->arena, bool, width);
	if (!picture->runs || !picture->steps || !picture->sums || !picture->marks)
		return error_no_memory();
	return raster_init(&picture->raster, begin, end, width);
}

void picture_free(struct picture *picture)
{
	raster_free(&picture->raster);
	map_free(&picture->exact_counts);
	arena_free(&picture->arena);
}

void picture_expect_rows(struct picture *picture, size_t rows)
{
	uint64_t pixels = MIN(rows / ROWS_PER_GRAIN + 1, COARSEST_GRAIN);

	picture->raster.grain *= MIN(pixels, picture->raster.width);
}

static const struct series *events_of(const struct lane *top)
{
	const struct lane *events = top->kind == LANE_CPU ? lane_child(top, LANE_EVENTS) : NULL;

	return events && events->row_count ? events->rows : NULL;
}

/* A few too many, as the bursts at its ends count whole. */
static uint64_t events_in(const struct lane_store *store, struct time_span window)
{
	uint64_t count = 0;
	struct summary sum;

	vector_each(top, &store->cpus) {
		if (events_of(*top) && series_sum(events_of(*top), window, &sum))
			count += sum.sum;
	}
	return count;
}

static bool is_counted(const struct event *event, struct time_span window)
{
	return !class_is_remark(event->class) && event->time >= window.first &&
	       event->time <= window.last;
}

struct recount {
	struct job job;
	struct picture *picture;
};

static struct tl_error *recount_batch(const struct job *job, const struct batch *batch)
{
	struct picture *picture = container_of(job, struct recount, job)->picture;
	const struct raster *raster = &picture->raster;

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		uint64_t key = scan_key(picture->view->store->scan, event, event->cpu);
		uint32_t *counts = map_get(&picture->exact_counts, key);

		if (!is_counted(event, raster->window))
			continue;
		if (!counts && (!(counts = arena_array(&picture->arena, uint32_t, raster->width)) ||
				!map_put(&picture->exact_counts, key, counts)))
			return error_no_memory();
		counts[raster_pixel(raster, event->time)]++;
	}
	return NULL;
}

static struct tl_error *decide_ticks(struct picture *picture)
{
	const struct raster *raster = &picture->raster;
	struct recount recount = { { .follow_up = recount_batch }, picture };
	uint64_t most = raster->pixel < LONGEST_BURST / 2 ? MOST_READ_AGAIN : FEW_TO_READ_AGAIN;
	uint64_t count = events_in(picture->view->store, raster->window);

	picture->ticks = count && count <= most ? TICKS_EXACT : TICKS_ESTIMATED;
	return picture->ticks == TICKS_EXACT ?
		       index_run_window(picture->view->index, &recount.job, raster->window) :
		       NULL;
}

static void clear_sums(struct picture *picture)
{
	memset(picture->sums, 0, picture->raster.width * sizeof(*picture->sums));
}

struct tl_error *picture_count(struct picture *picture, const struct lane *lane)
{
	clear_sums(picture);
	if (lane->kind == LANE_EVENTS && picture->ticks == TICKS_UNDECIDED)
		TRY(decide_ticks(picture));
	if (lane->kind != LANE_EVENTS || picture->ticks != TICKS_EXACT) {
		raster_add(&picture->raster, lane->rows, picture->sums);
		return NULL;
	}
	const uint32_t *counts = map_get(&picture->exact_counts,
					 (uint64_t)lane->machine << 32 | (uint32_t)lane->number);

	for (size_t x = 0; counts && x < picture->raster.width; x++)
		picture->sums[x] = counts[x];
	return NULL;
}

void picture_count_all(struct picture *picture)
{
	clear_sums(picture);
	vector_each(top, &picture->view->store->cpus) {
		if (events_of(*top))
			raster_add(&picture->raster, events_of(*top), picture->sums);
	}
}

void picture_load(struct picture *picture)
{
	const struct raster *raster = &picture->raster;
	double cpus = 0;

	clear_sums(picture);
	vector_each(top, &picture->view->store->cpus) {
		cpus += lane_is_shown(*top);
		if ((*top)->row_count)
			raster_add(raster, (*top)->rows, picture->sums);
	}
	for (size_t x = 0; x < raster->width; x++) {
		double all = cpus * (double)time_between(raster->edges[x], raster->edges[x + 1]);

		if (picture->sums[x] && all > 0)
			picture->sums[x] =
				(uint64_t)MIN(100 * (double)picture->sums[x] / all + 0.5, 100);
	}
}

/* What a ring buffer overwrote reaches back for ever, but is marked only beside other events. */
static void unmark_before_start(struct picture *picture)
{
	int64_t start = index_progress(picture->view->index).span.first;

	for (size_t x = 0; x < picture->raster.width && picture->raster.edges[x + 1] <= start; x++)
		picture->marks[x] = false;
}

void picture_mark_losses(struct picture *picture, const struct lane *lane)
{
	const struct lane_store *store = picture->view->store;
	const stretch_vector *blind[2];

	memset(picture->marks, 0, picture->raster.width * sizeof(*picture->marks));
	for (size_t i = lane ? lane_blind(store, lane_source(lane), blind) : 0; i--;)
		raster_mark(&picture->raster, blind[i], picture->marks);
	for (size_t i = lane ? 0 : store->scan->machines.count; i--;)
		raster_mark(&picture->raster, &store->scan->machines.items[i].blind,
			    picture->marks);
	if (picture->marks[0])
		unmark_before_start(picture);
}

void picture_mark_silences(struct picture *picture)
{
	memset(picture->marks, 0, picture->raster.width * sizeof(*picture->marks));
	raster_mark(&picture->raster, &picture->view->store->scan->silences, picture->marks);
}

static const struct series *wakes_of(const struct lane *task)
{
	const struct lane *wakes = task ? lane_child(task, LANE_WAKES) : NULL;

	return wakes && wakes->row_count ? wakes->rows : NULL;
}

static struct arrow arrow_of(const struct picture *picture, uint32_t machine,
			     const struct item *wake)
{
	const struct lane_store *store = picture->view->store;
	struct waker waker = waker_of(store, wake);
	bool is_interrupt = waker.context == WAKE_IN_IRQ || waker.context == WAKE_IN_SOFTIRQ;

	return (struct arrow){ raster_pixel(&picture->raster, waker.time),
			       is_interrupt ? NULL :
					      store_find(store, LANE_TASK, machine, waker.tid),
			       store_find(store, LANE_CPU, machine, waker.cpu) };
}

size_t picture_arrows(const struct picture *picture, const struct lane *task, struct arrow *arrows)
{
	const struct raster *raster = &picture->raster;
	struct series_reader reader = { wakes_of(task), raster->window };
	struct item room[SERIES_BLOCK];
	size_t count = 0;

	while (reader.series && series_read(&reader, room)) {
		if (reader.summary)
			return 0;
		for (const struct item *wake = reader.items; wake < reader.items + reader.count;
		     wake++) {
			if (wake->begin < raster->window.first)
				continue;
			if (count == raster->width / PIXELS_PER_ARROW)
				return 0;
			arrows[count++] = arrow_of(picture, task->machine, wake);
		}
	}
	return count;
}

/* The wake-up that ends a sleep, begins a wait, or led to a run. */
static void find_waker(const struct lane_store *store, uint32_t machine, enum thread_state state,
		       struct found_span *span)
{
	const struct series *wakes = wakes_of(store_find(store, LANE_TASK, machine, span->tid));
	bool is_asleep = state == THREAD_SLEEPING || state == THREAD_IO;
	int64_t time = is_asleep ? span->item.end : span->item.begin;
	struct item wake;

	if (!wakes || state == THREAD_PREEMPTED || !series_nearest(wakes, time, &wake) ||
	    wake.begin > time || wake.end < time || (state == THREAD_RUNNING && wake.end != time))
		return;
	span->has_waker = true;
	span->waker = waker_of(store, &wake);
}

static void describe(const struct lane_store *store, const struct lane *lane,
		     struct found_span *span)
{
	uint64_t value = span->item.value;

	if (lane->kind == LANE_TASK) {
		span->label = store->labels.items[value & STATE_MASK];
		span->cpu = (int32_t)(value >> STATE_BITS) - 1;
		find_waker(store, lane->machine, value & STATE_MASK, span);
	} else if (lane_types[lane->kind].series == SERIES_LABELS) {
		span->label = store->labels.items[value];
	}
	if (lane->kind == LANE_CPU) {
		span->tid = span->label->tid;
		find_waker(store, lane->machine, THREAD_RUNNING, span);
	}
}

struct event_search {
	struct job job;
	const struct scan *scan;
	const struct lane *lane;
	struct time_span burst;
	int64_t time;
	struct item *nearest; /* an end of the burst, to begin with */
};

static struct tl_error *search_batch(const struct job *job, const struct batch *batch)
{
	const struct event_search *search = container_of(job, struct event_search, job);

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		struct item item = { event->time, event->time };

		if (is_counted(event, search->burst) && event->cpu == search->lane->number &&
		    scan_machine(search->scan, event) == search->lane->machine &&
		    item_distance(&item, search->time) <
			    item_distance(search->nearest, search->time))
			*search->nearest = item;
	}
	return NULL;
}

/* Narrows a burst to one of its events. */
static struct tl_error *find_event(const struct lanes_view *view, const struct lane *lane,
				   int64_t time, struct item *item)
{
	struct event_search search = { { .follow_up = search_batch },
				       view->store->scan,
				       lane,
				       { item->begin, item->end },
				       time,
				       item };
	bool is_inside = time > item->begin && time < item->end;

	item->begin = item->end = time <= item->begin ? item->begin : item->end;
	return is_inside ? index_run_window(view->index, &search.job, search.burst) : NULL;
}

static struct tl_error *count_near(const struct lanes_view *view, const struct lane *lane,
				   int64_t time, int64_t reach, uint64_t *count)
{
	CLEANUP(picture_free) struct picture picture = { 0 };

	TRY(picture_init(&picture, view, add_saturating(MIN(time, INT64_MAX - 1), -reach),
			 add_saturating(time, reach + 1), 1));
	TRY(picture_count(&picture, lane));
	*count = MAX(picture.sums[0], 1);
	return NULL;
}

struct tl_error *lane_span_near(const struct lanes_view *view, const struct lane *lane, size_t row,
				int64_t time, uint64_t reach, struct found_span *span,
				bool *is_found)
{
	lane = lane_source(lane);
	bool has_counts = lane_types[lane->kind].series == SERIES_COUNTS;

	*span = (struct found_span){
		.tid = lane_group(lane) == GROUP_TASKS ? (int32_t)lane->number : UNKNOWN_ID,
		.cpu = lane_group(lane) == GROUP_CPUS ? (int32_t)lane->number : UNKNOWN_ID,
	};
	*is_found = row < lane->row_count && series_nearest(&lane->rows[row], time, &span->item);
	if (*is_found && has_counts)
		TRY(find_event(view, lane, time, &span->item));
	if (!(*is_found = *is_found && item_distance(&span->item, time) <= reach))
		return NULL;
	describe(view->store, lane, span);
	return has_counts ? count_near(view, lane, time, (int64_t)MIN(reach, INT64_MAX - 1),
				       &span->count) :
			    NULL;
}
