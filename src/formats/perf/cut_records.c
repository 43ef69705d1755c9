/* Which records a cut keeps. */
#include "formats/perf/cut.h"
#include "formats/perf/walk.h"

/* In the body of a record about a task. A fork or an exit has the parent's id after each. */
#define PID_WORD 0
#define TID_WORD 1
#define PARENT_PID_WORD 1
#define CHILD_TID_WORD 2
#define PARENT_TID_WORD 3
#define KERNEL_PID UINT32_MAX

/* Of a counter that samples read. */
struct counter {
	uint64_t last, dropped;
};

struct copying {
	struct perf_cut *cut;
	struct perf_file *file;
	struct draft *draft;
	bool ends_round; /* the last record that was kept */
	byte_vector edited;
	struct map counters;
	struct arena arena;
};

static void copying_free(struct copying *copying)
{
	vector_free(&copying->edited);
	map_free(&copying->counters);
	arena_free(&copying->arena);
}

/* The sources count as laid end to end. `source` may be NULL for the end of all. */
static uint64_t bit_of(const struct perf_file *file, const struct record_source *source,
		       uint64_t offset)
{
	vector_each(earlier, &file->sources) {
		if (*earlier == source)
			break;
		offset += (*earlier)->end;
	}
	return offset / RECORD_HEADER_SIZE;
}

struct tl_error *perf_cut_start(struct perf_cut *cut)
{
	cut->samples = cut->records = EMPTY_SPAN;
	cut->chosen = calloc((size_t)(bit_of(perf_file_of(cut->trace), NULL, 0) / 8 + 1), 1);
	return cut->chosen ? NULL : error_no_memory();
}

void perf_cut_free(struct perf_cut *cut)
{
	free(cut->chosen);
	map_free(&cut->tasks);
	map_free(&cut->deferred);
}

static bool use_task(struct perf_cut *cut, uint64_t id)
{
	return map_put(&cut->tasks, (uint32_t)id, cut);
}

static bool uses_task(const struct perf_cut *cut, uint32_t id)
{
	return map_get(&cut->tasks, id) != NULL;
}

static bool use_deferred(struct perf_cut *cut, const struct event *event)
{
	const struct perf_record *record = perf_record_of(event);
	struct perf_sample sample;
	uint64_t cookie;

	perf_sample_parse(record, &sample);
	return !perf_deferred_cookie(record->attr, sample.callchain, &cookie) ||
	       map_put(&cut->deferred, deferred_key(cookie, event->tid), cut);
}

struct tl_error *perf_cut_choose(struct perf_cut *cut, const struct event *event)
{
	const struct perf_record *record = perf_record_of(event);
	uint64_t bit = bit_of(perf_file_of(cut->trace), record->origin, record->offset);
	int64_t time = event->time - event->stream->instance->shift;

	cut->chosen[bit / 8] |= (uint8_t)(1 << bit % 8);
	time_span_cover(&cut->records, time, time);
	if (!event->class->is_side)
		time_span_cover(&cut->samples, time, time);
	bool has_memory = use_task(cut, (uint32_t)event->tid) &&
			  use_task(cut, (uint32_t)event->pid) &&
			  use_task(cut, event_part(event, PART_TID)) &&
			  use_task(cut, event_part(event, PART_OTHER_TID)) &&
			  (!record->deferred.size || use_deferred(cut, event));

	return has_memory ? NULL : error_no_memory();
}

/* 0 beyond the end. */
static uint32_t word_of(const struct perf_file *file, const struct record *record, size_t index)
{
	struct cursor in = record_cursor(file, record);

	cursor_bytes(&in, index * sizeof(uint32_t));
	return cursor_u32(&in);
}

struct birth {
	uint64_t time;
	uint32_t tid, parent_tid, parent_pid;
};

typedef VECTOR(struct birth) birth_vector;

static void births_free(birth_vector *births)
{
	vector_free(births);
}

static int latest_first(const void *left, const void *right)
{
	return COMPARE(((const struct birth *)right)->time, ((const struct birth *)left)->time);
}

static struct tl_error *list_births(const struct perf_file *file,
				    const struct record_source *source, birth_vector *births)
{
	CLEANUP(walk_free) struct walk walk = walk_over(file, source);
	const struct perf_attr *attr;
	struct record record;

	while (walk_next_event(&walk, &record, &attr)) {
		if (record.type != PERF_FORK)
			continue;
		struct birth birth = { record_time(&record, attr),
				       word_of(file, &record, CHILD_TID_WORD),
				       word_of(file, &record, PARENT_TID_WORD),
				       word_of(file, &record, PARENT_PID_WORD) };

		if (!vector_push(births, birth))
			return error_no_memory();
	}
	return NULL;
}

/* A task has the name and the mappings of its parent until it gets its own. */
static struct tl_error *use_ancestors(struct perf_cut *cut, const struct perf_file *file)
{
	CLEANUP(births_free) birth_vector births = { 0 };

	vector_each(source, &file->sources)
		TRY(list_births(file, *source, &births));
	vector_sort(&births, latest_first);
	for (size_t known = 0; known < cut->tasks.count;) {
		known = cut->tasks.count;
		vector_each(birth, &births) {
			if (uses_task(cut, birth->tid) &&
			    !(use_task(cut, birth->parent_tid) && use_task(cut, birth->parent_pid)))
				return error_no_memory();
		}
	}
	return NULL;
}

/* For a record of the kernel's that was not chosen itself. */
static bool explains_chosen(const struct copying *copying, const struct record *record,
			    const struct perf_attr *attr)
{
	const struct perf_cut *cut = copying->cut;
	const struct perf_file *file = copying->file;
	struct cursor body = record_cursor(file, record);
	int64_t time = (int64_t)record_time(record, attr);
	bool in_time = !time || time <= cut->records.last;

	switch (record->type) {
	case PERF_MMAP:
	case PERF_MMAP2:
		return in_time && (word_of(file, record, PID_WORD) == KERNEL_PID ||
				   (record->misc & MISC_MODE_MASK) == MODE_KERNEL ||
				   (record->misc & MISC_MODE_MASK) == MODE_GUEST_KERNEL ||
				   uses_task(cut, word_of(file, record, PID_WORD)));
	case PERF_COMM:
	case PERF_NAMESPACES:
		return in_time && uses_task(cut, word_of(file, record, TID_WORD));
	case PERF_FORK:
	case PERF_EXIT:
		return in_time && uses_task(cut, word_of(file, record, CHILD_TID_WORD));
	case PERF_KSYMBOL:
	case PERF_BPF_EVENT:
	case PERF_CGROUP:
	case PERF_TEXT_POKE:
		return in_time;
	case PERF_LOST_SAMPLES:
		return !time && cut->is_whole;
	case PERF_CALLCHAIN_DEFERRED:
		return map_get(&cut->deferred, deferred_key(cursor_u64(&body),
							    record_thread(record, attr))) != NULL;
	default:
		return false;
	}
}

/* `at` holds a running total, from which what the dropped samples counted is taken. */
static struct tl_error *settle_counter(struct copying *copying, uint64_t key, char *at,
				       bool is_kept)
{
	struct counter *counter = map_get(&copying->counters, key);
	uint64_t value = load_u64(at, copying->file->swap);

	if (!counter && (!(counter = arena_new(&copying->arena, struct counter)) ||
			 !map_put(&copying->counters, key, counter)))
		return error_no_memory();
	counter->dropped += is_kept ? 0 : value - counter->last;
	counter->last = value;
	store_unsigned(at, value - counter->dropped, sizeof(value), copying->file->swap);
	return NULL;
}

/* A sample that reads counters weighs their rise since the one before, which must not change. */
static struct tl_error *settle_counters(struct copying *copying, struct record *record,
					const struct perf_attr *attr, bool is_kept)
{
	struct perf_sample sample;

	if (!record->bytes.size)
		return NULL;
	TRY(bytes_assign(&copying->edited, record->bytes));
	record->bytes = bytes_span(&copying->edited);
	if (!perf_sample_parse(&(struct perf_record){ attr, attr, record->bytes }, &sample))
		return NULL;
	for (size_t i = 0; i < perf_read_count(attr, sample.read); i++) {
		struct read_value read = perf_read_value(attr, sample.read, i);
		uint64_t key = counter_key(attr, read.id, record_thread(record, attr));

		TRY(settle_counter(copying, key, (char *)read.place, is_kept));
	}
	return NULL;
}

static struct tl_error *copy_kernel_record(struct copying *copying, const struct walk *walk,
					   struct record *record)
{
	const struct perf_attr *attr = record_attr(copying->file, record);
	uint64_t bit = bit_of(copying->file, walk->source, record->offset);

	if (!attr)
		return NULL;
	bool is_kept = copying->cut->chosen[bit / 8] >> bit % 8 & 1 ||
		       explains_chosen(copying, record, attr);

	if (record->type == PERF_SAMPLE && attr_reads_counters(attr))
		TRY(settle_counters(copying, record, attr, is_kept));
	copying->ends_round &= !is_kept;
	return is_kept ? draft_write(copying->draft, record->bytes) : NULL;
}

static struct tl_error *copy_recorder_record(struct copying *copying, const struct walk *walk,
					     const struct record *record)
{
	uint64_t end = record->offset + record->bytes.size;

	if (record->type == PERF_AUXTRACE || record->type == PERF_AUXTRACE_INFO ||
	    is_compressed_type(record->type))
		return NULL;
	/* Fewer rounds only make perf wait longer. With several sources they promise nothing. */
	if (record->type == PERF_FINISHED_ROUND &&
	    (copying->ends_round || copying->file->sources.count > 1))
		return NULL;
	copying->ends_round = record->type == PERF_FINISHED_ROUND;
	TRY(draft_write(copying->draft, record->bytes));
	return walk->next > end ?
		       draft_copy(copying->draft, &walk->source->input, end, walk->next - end) :
		       NULL;
}

static struct tl_error *copy_source(struct copying *copying, const struct record_source *source)
{
	CLEANUP(walk_free) struct walk walk = walk_over(copying->file, source);
	struct record record;

	while (walk_next_whole(&walk, &record))
		TRY(record.type < PERF_ATTR ? copy_kernel_record(copying, &walk, &record) :
					      copy_recorder_record(copying, &walk, &record));
	return NULL;
}

struct tl_error *perf_cut_copy_records(struct perf_cut *cut, struct draft *draft)
{
	CLEANUP(copying_free) struct copying copying = { cut, perf_file_of(cut->trace), draft };

	TRY(use_ancestors(cut, copying.file));
	vector_each(source, &copying.file->sources)
		TRY(copy_source(&copying, *source));
	return NULL;
}
