/* The loser tree, against a stable sort. */
#include "engine/merge.h"
#include "unit.h"

#define MOST_RUNS 70
#define LONGEST_RUN 24
#define MOST_EVENTS (MOST_RUNS * LONGEST_RUN)
#define LARGEST_BATCH 40

/* The runs lie end to end, and each event's `tid` is its index. */
struct source {
	struct random *random;
	struct event events[MOST_EVENTS];
	size_t count, next[MOST_RUNS], end[MOST_RUNS];
};

static int compare_events(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->tid, b->tid);
}

static int64_t random_time(struct random *random)
{
	static const int64_t ties[] = { INT64_MIN, -1, 0, 1, 2, INT64_MAX - 1, INT64_MAX };

	return random_below(random, 2) ? random_item(random, ties) : (int64_t)random_bits(random);
}

static void add_run(struct source *source, size_t run)
{
	size_t size =
		random_below(source->random, 4) ? random_below(source->random, LONGEST_RUN + 1) : 0;
	struct event *events = source->events + source->count;

	for (size_t i = 0; i < size; i++)
		events[i].time = random_time(source->random);
	qsort(events, size, sizeof(*events), compare_events);
	source->next[run] = source->count;
	for (size_t i = 0; i < size; i++)
		events[i].tid = (int32_t)source->count++;
	source->end[run] = source->count;
}

static struct tl_error *refill(void *context, size_t index, struct run *run, bool *pause)
{
	struct source *source = context;
	size_t next = source->next[index] + 1 + random_below(source->random, 5);

	run->next = source->events + source->next[index];
	source->next[index] = MIN(next, source->end[index]);
	run->end = source->events + source->next[index];
	*pause = !random_below(source->random, 8);
	return NULL;
}

static void check_merge(struct random *random, size_t runs)
{
	struct source source = { random };
	CLEANUP(merge_free) struct merge merge = { runs, .refill = refill, .context = &source };
	struct event sorted[MOST_EVENTS], batch[LARGEST_BATCH];
	size_t done = 0, taken;

	for (size_t run = 0; run < runs; run++)
		add_run(&source, run);
	memcpy(sorted, source.events, sizeof(sorted));
	qsort(sorted, source.count, sizeof(*sorted), compare_events);
	assert_null(merge_init(&merge));
	do {
		size_t capacity = 1 + random_below(random, LARGEST_BATCH);

		assert_null(merge_take(&merge, batch, capacity, &taken));
		assert_in_range(taken, 0, MIN(capacity, source.count - done));
		for (size_t i = 0; i < taken; i++)
			assert_int_equal(batch[i].tid, sorted[done++].tid);
	} while (taken);
	assert_int_equal(done, source.count);
}

TEST(any_number_of_runs_merges_as_a_stable_sort)
{
	struct random random = { 1 };

	for (size_t runs = 0; runs <= MOST_RUNS; runs++) {
		for (int round = 0; round < 20; round++)
			check_merge(&random, runs);
	}
}

static struct tl_error *refill_once(void *context, size_t index, struct run *run, bool *pause)
{
	struct event *events = context;

	*pause = false;
	if (run->next)
		return error_failed("unreadable");
	*run = (struct run){ events + index, events + index + 1 };
	return NULL;
}

TEST(a_failed_refill_ends_the_merge)
{
	struct event events[2] = { 0 }, batch[2];
	CLEANUP(merge_free) struct merge merge = { 2, .refill = refill_once, .context = events };
	size_t taken;

	assert_null(merge_init(&merge));
	struct tl_error *error = merge_take(&merge, batch, 2, &taken);

	assert_non_null(error);
	assert_string_equal(error->message, "unreadable");
	error_free(error);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_number_of_runs_merges_as_a_stable_sort),
		cmocka_unit_test(a_failed_refill_ends_the_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
