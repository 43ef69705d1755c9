#include "formats/perf/order.h"

/* With more runs open than this, they get smaller windows. */
#define FEW_RUNS 64
#define SMALL_WINDOW (8 * KIB)
/* The low bits of a rank. */
#define START_BITS 47
/* One record moves the limit no further than this, or a damaged time would end all sorting. */
#define LONGEST_STEP ((uint64_t)NS_PER_SECOND)

/* The run that the first pass is in. */
struct scanned_run {
	uint64_t start, end;
	uint64_t first, last;
	bool has_state;
};

static bool precedes(const struct waiting_run *a, const struct waiting_run *b)
{
	return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

static ALWAYS_INLINE void sift_down(struct waiting_run *heap, size_t count,
				    struct waiting_run moved)
{
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static struct tl_error *add_run(struct record_order *order, const struct scanned_run *scanned)
{
	if (scanned->start == scanned->end ||
	    (!scanned->has_state && scanned->last < order->skip_before))
		return NULL;
	uint64_t source = order->next_source - 1;
	struct waiting_run added = { scanned->first, source << START_BITS | scanned->start,
				     scanned->end };

	if (!vector_push(&order->heap, added))
		return error_no_memory();
	size_t at = order->heap.count - 1;

	for (; at && precedes(&added, &order->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap.items[at] = order->heap.items[(at - 1) / 2];
	order->heap.items[at] = added;
	return NULL;
}

/* 0, which comes first, for a record that is delivered as soon as it is met. */
static ALWAYS_INLINE uint64_t sort_time(const struct perf_file *file, const struct record *record,
					const struct perf_attr *attr)
{
	return file->has_times ? record_time(record, attr) : 0;
}

/* Finds the runs up to the end of a round. Sets `*finished` unless the source ended first. */
static struct tl_error *scan_round(struct record_order *order, bool *finished)
{
	struct scanned_run run = { 0 };
	uint64_t previous = order->latest;
	const struct perf_attr *attr;
	struct record record;

	/* The files of a directory have no rounds in common. */
	while ((*finished = walk_next_event(&order->scan, &record, &attr)) &&
	       (attr || order->file->sources.count > 1)) {
		if (!attr)
			continue;
		uint64_t time = sort_time(order->file, &record, attr);

		if (unlikely(time < run.last || record.offset != run.end)) {
			TRY(add_run(order, &run));
			run = (struct scanned_run){ .start = record.offset, .first = time };
		}
		run.end = order->scan.next;
		run.last = time;
		if (order->activity && record.type == PERF_SAMPLE)
			activity_note(order->activity, (int64_t)time);
		run.has_state |= record.type != PERF_SAMPLE;
		order->latest = MAX(order->latest, MIN(time, previous + LONGEST_STEP));
		previous = time;
	}
	return add_run(order, &run);
}

/* Raises the limit. */
static struct tl_error *scan(struct record_order *order)
{
	for (bool finished = false;;) {
		if (order->scan.source)
			TRY(scan_round(order, &finished));
		if (finished) {
			order->limit = order->next_limit;
			order->next_limit = order->latest;
			return NULL;
		}
		if (order->next_source == order->file->sources.count) {
			order->limit = UINT64_MAX;
			return NULL;
		}
		walk_free(&order->scan);
		order->scan =
			walk_over(order->file, order->file->sources.items[order->next_source++]);
	}
}

static struct tl_error *open_run(struct record_order *order, struct waiting_run *waiting)
{
	if (!(waiting->run = calloc(1, sizeof(*waiting->run))))
		return error_no_memory();
	waiting->run->walk =
		(struct walk){ order->file,
			       order->file->sources.items[waiting->rank >> START_BITS],
			       waiting->rank & ((UINT64_C(1) << START_BITS) - 1),
			       waiting->end,
			       order->open_runs++ < FEW_RUNS ? WALK_WINDOW : SMALL_WINDOW,
			       .is_checked = true };
	/* A recorder that wakes often leaves runs of a few records. */
	walk_borrow(&waiting->run->walk, &order->scan);
	return NULL;
}

static void close_run(struct record_run *run)
{
	if (run)
		walk_free(&run->walk);
	free(run);
}

/* A sample that reads counters may stand for those of other classes. */
static ALWAYS_INLINE bool is_unwanted(const struct record_order *order, const struct record *record,
				      const struct perf_attr *attr)
{
	return order->wanted && record->type == PERF_SAMPLE && !(attr->sample_type & SAMPLE_READ) &&
	       !order->wanted[(attr->tracepoint ? attr->tracepoint : &attr->plain)->index];
}

/* Moves the top run to its next record, or closes it. */
static ALWAYS_INLINE void step(struct record_order *order)
{
	struct waiting_run top = order->heap.items[0];
	struct record_run *run = top.run;
	bool has_next;

	do
		has_next = walk_next_event(&run->walk, &run->record, &run->attr) && run->attr;
	while (has_next && is_unwanted(order, &run->record, run->attr));
	if (likely(has_next)) {
		top.time = sort_time(order->file, &run->record, run->attr);
	} else {
		close_run(run);
		order->open_runs--;
		top = order->heap.items[--order->heap.count];
	}
	sift_down(order->heap.items, order->heap.count, top);
}

struct tl_error *order_next(struct record_order *order, const struct record_run **run)
{
	if (likely(order->is_taken))
		step(order);
	for (;;) {
		struct waiting_run *top = order->heap.count ? order->heap.items : NULL;

		if (unlikely(!top || top->time > order->limit)) {
			order->is_taken = false;
			*run = NULL;
			if (order->limit == UINT64_MAX)
				return NULL;
			TRY(scan(order));
		} else if (unlikely(!top->run)) {
			TRY(open_run(order, top));
			step(order);
		} else {
			order->is_taken = true;
			*run = top->run;
			return NULL;
		}
	}
}

struct saved_run {
	uint64_t time, rank, end;
	uint64_t record; /* the offset of its next; UINT64_MAX if it is not open yet */
};

struct saved_order {
	uint64_t skip_before, latest, limit, next_limit;
	uint64_t next_source, scanned;
	uint64_t count;
	struct saved_run runs[];
};

void order_save(const struct record_order *order, struct text *out)
{
	struct saved_order saved = { order->skip_before, order->latest,      order->limit,
				     order->next_limit,  order->next_source, order->scan.next,
				     order->heap.count };

	text_object(out, saved);
	vector_each(waiting, &order->heap) {
		struct saved_run run = { waiting->time, waiting->rank, waiting->end,
					 waiting->run ? waiting->run->record.offset : UINT64_MAX };

		text_object(out, run);
	}
}

static struct tl_error *restore_run(struct record_order *order, const struct saved_run *saved)
{
	if (!vector_push(&order->heap,
			 ((struct waiting_run){ saved->time, saved->rank, saved->end })))
		return error_no_memory();
	if (saved->record == UINT64_MAX)
		return NULL;
	TRY(open_run(order, vector_last(&order->heap)));
	struct record_run *run = vector_last(&order->heap)->run;

	run->walk.next = saved->record;
	run->walk.unread.size = 0;
	if (!walk_next_event(&run->walk, &run->record, &run->attr) || !run->attr)
		return error_failed("%s changed while it was open", order->file->trace.input.path);
	return NULL;
}

struct tl_error *order_restore(struct record_order *order, const void **bytes)
{
	const struct saved_order *saved = *bytes;

	order->skip_before = saved->skip_before;
	order->latest = saved->latest;
	order->limit = saved->limit;
	order->next_limit = saved->next_limit;
	order->next_source = (size_t)saved->next_source;
	if (order->next_source) {
		order->scan =
			walk_over(order->file, order->file->sources.items[order->next_source - 1]);
		order->scan.next = saved->scanned;
	}
	for (size_t i = 0; i < saved->count; i++)
		TRY(restore_run(order, &saved->runs[i]));
	*bytes = saved->runs + saved->count;
	return NULL;
}

void order_free(struct record_order *order)
{
	vector_each(waiting, &order->heap)
		close_run(waiting->run);
	vector_free(&order->heap);
	walk_free(&order->scan);
}
