#include "engine/merge.h"

#include "base/wide.h"

/*
 * A key is the time of a run's next event and the run's index in one integer, so that a match is a
 * minimum, with no branch to mispredict. The time counts from a base that moves every few hours.
 */
#define INDEX_BITS 20
#define INDEX_MASK (((uint64_t)1 << INDEX_BITS) - 1)
#define OUT_OF_REACH (UINT64_MAX >> INDEX_BITS)
/* From this mean length on, a burst saves more than the mispredicted branch at its end costs. */
#define WORTHWHILE_BURST 6

/* How much the winner gives at once. */
enum stride {
	STRIDE_EVENT,
	STRIDE_BURST, /* all that comes before any other run's next event */
	STRIDE_RUN,
};

struct tl_error *merge_init(struct merge *merge)
{
	if (merge->count > INDEX_MASK)
		return error_failed("there are more than %d streams", (int)INDEX_MASK);
	merge->runs = calloc(merge->count + 1, sizeof(*merge->runs));
	merge->tree = calloc(merge->count + 1, sizeof(*merge->tree));
	return merge->runs && merge->tree ? NULL : error_no_memory();
}

void merge_free(struct merge *merge)
{
	free(merge->runs);
	free(merge->tree);
}

static ALWAYS_INLINE uint64_t key_at(int64_t time, size_t index, int64_t base)
{
	uint64_t distance = (uint64_t)time - (uint64_t)base;

	/* An event before the base has stepped back in time, past all that wait. */
	if (unlikely(distance >= OUT_OF_REACH))
		distance = time < base ? 0 : OUT_OF_REACH;
	return distance << INDEX_BITS | index;
}

static ALWAYS_INLINE uint64_t key_of(const struct run *run, size_t index, int64_t base)
{
	return likely(run->next != run->end) ? key_at(run->next->time, index, base) :
					       OUT_OF_REACH << INDEX_BITS | index;
}

/* Plays the matches below `node`. Nodes from `count` on are the runs. */
static uint64_t build(struct merge *merge, size_t node)
{
	if (node >= merge->count)
		return key_of(&merge->runs[node - merge->count], node - merge->count, merge->base);
	uint64_t a = build(merge, 2 * node), b = build(merge, 2 * node + 1);

	merge->tree[node] = MAX(a, b);
	return MIN(a, b);
}

/* Starts afresh, just before the earliest event that waits. False if all runs have ended. */
static bool rebase(struct merge *merge)
{
	const struct event *earliest = merge_peek(merge, NULL, NULL);

	if (!earliest)
		return false;
	merge->base = add_saturating(earliest->time, -1);
	merge->tree[0] = build(merge, 1);
	return true;
}

static struct tl_error *start(struct merge *merge)
{
	bool pause;

	merge->started = true;
	merge->tree[0] = UINT64_MAX;
	for (size_t i = 0; i < merge->count; i++)
		TRY(merge->refill(merge->context, i, &merge->runs[i], &pause));
	return NULL;
}

static ALWAYS_INLINE uint64_t replay(uint64_t *tree, size_t leaf, uint64_t winner)
{
	for (size_t node = leaf / 2; node; node /= 2) {
		uint64_t other = tree[node];

		tree[node] = MAX(other, winner);
		winner = MIN(other, winner);
	}
	return winner;
}

static bool is_in_reach(uint64_t key)
{
	return key >> INDEX_BITS != OUT_OF_REACH;
}

/* Of the winner's next `most` events. The runner-up has lost to the winner, so it is on its path.
 */
static ALWAYS_INLINE size_t burst_length(const struct merge *merge, size_t index, size_t most)
{
	const struct event *events = merge->runs[index].next;
	uint64_t runner_up = OUT_OF_REACH << INDEX_BITS;
	size_t count = 1;

	for (size_t node = (merge->count + index) / 2; node; node /= 2)
		runner_up = MIN(runner_up, merge->tree[node]);
	/* The latest time whose key is still the lesser. */
	int64_t limit =
		add_saturating(merge->base, (int64_t)((runner_up - index - 1) >> INDEX_BITS));

	while (count < most && events[count].time <= limit)
		count++;
	return count;
}

/* Takes events until `end`, or until none is in reach. A pause moves `end`. */
static ALWAYS_INLINE struct tl_error *take_in_reach(struct merge *merge, struct event **next,
						    struct event **end, enum stride stride)
{
	uint64_t *tree = merge->tree, winner = tree[0];
	struct event *at = *next, *stop = *end;
	struct run *runs = merge->runs;
	size_t leaves = merge->count, turns = 0;
	int64_t base = merge->base;

	while (at < stop && is_in_reach(winner)) {
		size_t index = winner & INDEX_MASK;
		struct run *run = &runs[index];
		size_t count =
			stride == STRIDE_EVENT ? 1 : (size_t)MIN(run->end - run->next, stop - at);

		if (stride == STRIDE_BURST)
			count = burst_length(merge, index, count);
		at = mempcpy(at, run->next, count * sizeof(*at));
		run->next += count;
		if (unlikely(run->next == run->end)) {
			bool pause = false;

			TRY(merge->refill(merge->context, index, run, &pause));
			stop = pause ? at : stop;
		}
		winner = replay(tree, leaves + index, key_of(run, index, base));
		turns += (winner & INDEX_MASK) != index;
	}
	tree[0] = winner;
	merge->has_bursts = turns * WORTHWHILE_BURST <= (size_t)(at - *next);
	*next = at;
	*end = stop;
	return NULL;
}

struct tl_error *merge_take(struct merge *merge, struct event *events, size_t capacity,
			    size_t *count)
{
	struct event *next = events, *end = events + capacity;

	if (!merge->started)
		TRY(start(merge));
	while (next < end && (is_in_reach(merge->tree[0]) || rebase(merge))) {
		if (merge->is_coarse)
			TRY(take_in_reach(merge, &next, &end, STRIDE_RUN));
		else if (merge->has_bursts)
			TRY(take_in_reach(merge, &next, &end, STRIDE_BURST));
		else
			TRY(take_in_reach(merge, &next, &end, STRIDE_EVENT));
	}
	*count = (size_t)(next - events);
	return NULL;
}

struct event *merge_peek(const struct merge *merge, const struct instance *instance,
			 const struct stream *stream)
{
	struct event *earliest = NULL;

	for (const struct run *run = merge->runs; run < merge->runs + merge->count; run++) {
		if (run->next == run->end || (instance && run->next->stream->instance != instance))
			continue;
		if (stream ? run->next->stream == stream :
			     !earliest || run->next->time < earliest->time)
			earliest = run->next;
	}
	return earliest;
}
