/* What perf stat record saves instead of samples: the value of each counter, round by round. */
#include <inttypes.h>

#include "formats/perf/walk.h"

#define THREAD_ENTRY_SIZE 24
#define CPU_MAP_LIST 0
#define CPU_MAP_MASK 1
#define PLACE_BITS 22 /* enough for the index of any thread or CPU */

/* A STAT record names its CPU and its thread by their places in these. */
struct maps {
	VECTOR(int64_t) threads;
	VECTOR(int32_t) cpus;
};

struct amounts {
	uint64_t value, enabled, running;
};

struct count {
	const struct perf_attr *attr;
	uint64_t place; /* in the table: by event, then thread, then CPU */
	int64_t cpu, thread;
	struct amounts rise;
};

struct table {
	struct maps maps;
	VECTOR(struct count) round;
	struct map totals; /* by place, the amounts of the round before */
	struct arena arena;
	bool has_heading;
};

static void table_free(struct table *table)
{
	vector_free(&table->maps.threads);
	vector_free(&table->maps.cpus);
	vector_free(&table->round);
	map_free(&table->totals);
	arena_free(&table->arena);
}

static bool read_threads(struct maps *maps, struct cursor *in)
{
	maps->threads.count = 0;
	for (uint64_t count = cursor_u64(in); count && cursor_left(in) >= THREAD_ENTRY_SIZE;
	     count--) {
		if (!vector_push(&maps->threads, (int64_t)cursor_u64(in)))
			return false;
		cursor_bytes(in, THREAD_ENTRY_SIZE - sizeof(uint64_t));
	}
	return true;
}

static bool read_cpu_mask(struct maps *maps, struct cursor *in)
{
	unsigned count = cursor_u16(in);
	unsigned size = cursor_u16(in) == 4 ? 4 : 8;

	cursor_bytes(in, size - 4); /* padding */
	for (unsigned word = 0; word < count && cursor_left(in); word++) {
		for (uint64_t bits = cursor_unsigned(in, size); bits; bits &= bits - 1) {
			if (!vector_push(&maps->cpus,
					 (int32_t)(8 * size * word) + __builtin_ctzll(bits)))
				return false;
		}
	}
	return true;
}

/* A list, a mask, or else a range that "any CPU" may precede. */
static bool read_cpus(struct maps *maps, struct cursor *in)
{
	unsigned kind = cursor_u16(in);
	bool added = true;

	maps->cpus.count = 0;
	if (kind == CPU_MAP_MASK)
		return read_cpu_mask(maps, in);
	if (kind == CPU_MAP_LIST) {
		for (unsigned count = cursor_u16(in); count && cursor_left(in); count--)
			added = added && vector_push(&maps->cpus, (int16_t)cursor_u16(in));
		return added;
	}
	if (cursor_u8(in))
		added = vector_push(&maps->cpus, UNKNOWN_ID);
	cursor_u8(in);
	int32_t cpu = cursor_u16(in);

	for (int32_t last = cursor_u16(in); cpu <= last; cpu++)
		added = added && vector_push(&maps->cpus, cpu);
	return added;
}

static uint64_t take_rise(struct cursor *in, uint64_t *total)
{
	uint64_t before = *total;

	*total = cursor_u64(in);
	return *total - before;
}

static bool read_count(const struct perf_file *file, struct table *table, struct cursor *in)
{
	struct count count = { map_get(&file->attr_by_id, cursor_u64(in)) };
	uint32_t cpu = cursor_u32(in);
	uint32_t thread = cursor_u32(in);

	count.cpu = cpu < table->maps.cpus.count ? table->maps.cpus.items[cpu] : UNKNOWN_ID;
	count.thread =
		thread < table->maps.threads.count ? table->maps.threads.items[thread] : UNKNOWN_ID;
	if (!count.attr)
		return true;
	count.place = ((uint64_t)count.attr->index << PLACE_BITS | thread) << PLACE_BITS | cpu;
	struct amounts *total = map_get(&table->totals, count.place);

	if (!total && (!(total = arena_new(&table->arena, struct amounts)) ||
		       !map_put(&table->totals, count.place, total)))
		return false;
	count.rise.value = take_rise(in, &total->value);
	count.rise.enabled = take_rise(in, &total->enabled);
	count.rise.running = take_rise(in, &total->running);
	return vector_push(&table->round, count);
}

static int compare_places(const void *a, const void *b)
{
	uint64_t first = ((const struct count *)a)->place;
	uint64_t second = ((const struct count *)b)->place;

	return COMPARE(first, second);
}

static void print_round(struct table *table, struct cursor *in, struct text *out)
{
	cursor_u64(in); /* whether it is the last */
	uint64_t time = cursor_u64(in);

	if (!table->has_heading)
		text_printf(out, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA",
			    "RUN", "TIME", "EVENT");
	table->has_heading = true;
	vector_sort(&table->round, compare_places);
	vector_each(count, &table->round)
		text_printf(out,
			    "%3" PRId64 " %8" PRId64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64
			    " %15" PRIu64 " %s\n",
			    count->cpu, count->thread, count->rise.value, count->rise.enabled,
			    count->rise.running, time, count->attr->name);
	table->round.count = 0;
}

bool perf_has_counts(const struct trace *trace)
{
	return perf_file_of(trace)->has_feature[FEATURE_STAT];
}

struct tl_error *perf_print_counts(const struct trace *trace, struct text *out)
{
	const struct perf_file *file = perf_file_of(trace);

	if (!perf_has_counts(trace) || !trace->streams.count)
		return NULL;
	CLEANUP(walk_free) struct walk walk = walk_over(file, file->sources.items[0]);
	CLEANUP(table_free) struct table table = { 0 };
	struct record record;

	while (walk_next(&walk, &record)) {
		struct cursor in = record_cursor(file, &record);

		if (record.type == PERF_STAT_ROUND)
			print_round(&table, &in, out);
		if ((record.type == PERF_THREAD_MAP && !read_threads(&table.maps, &in)) ||
		    (record.type == PERF_CPU_MAP && !read_cpus(&table.maps, &in)) ||
		    (record.type == PERF_STAT && !read_count(file, &table, &in)))
			return error_no_memory();
	}
	return NULL;
}
