#include "engine/merge.h"

#define MERGE_ENDED ((uint32_t)1 << 31)

struct tl_error *merge_init(struct merge *merge)
{
	merge->runs = calloc(merge->count + 1, sizeof(*merge->runs));
	merge->tree = calloc(merge->count + 1, sizeof(*merge->tree));
	return merge->runs && merge->tree ? NULL : error_no_memory();
}

void merge_free(struct merge *merge)
{
	free(merge->runs);
	free(merge->tree);
}

static inline struct contender contender_of(const struct run *run, uint32_t index)
{
	if (unlikely(run->next == run->end))
		return (struct contender){ INT64_MAX, index | MERGE_ENDED };
	return (struct contender){ run->next->time, index };
}

static inline bool precedes(struct contender a, struct contender b)
{
	return (a.time < b.time) | ((a.time == b.time) & (a.rank < b.rank));
}

/* Plays the matches below `node`. Nodes from `count` on are the runs. */
static struct contender build(struct merge *merge, size_t node)
{
	if (node >= merge->count)
		return contender_of(&merge->runs[node - merge->count],
				    (uint32_t)(node - merge->count));
	struct contender a = build(merge, 2 * node), b = build(merge, 2 * node + 1);

	merge->tree[node] = precedes(a, b) ? b : a;
	return precedes(a, b) ? a : b;
}

static struct tl_error *start(struct merge *merge)
{
	bool pause;

	merge->started = true;
	for (size_t i = 0; i < merge->count; i++)
		TRY(merge->refill(merge->context, i, &merge->runs[i], &pause));
	merge->tree[0] = merge->count ? build(merge, 1) : (struct contender){ 0, MERGE_ENDED };
	return NULL;
}

/* Which CPU comes next is a coin toss, so the swaps are done with masks instead of branches. */
static inline struct contender replay(struct contender *tree, size_t leaf, struct contender winner)
{
	for (size_t node = leaf / 2; node; node /= 2) {
		struct contender other = tree[node];
		int64_t swap = -(int64_t)precedes(other, winner);
		int64_t times = (other.time ^ winner.time) & swap;
		uint32_t ranks = (other.rank ^ winner.rank) & (uint32_t)swap;

		tree[node] = (struct contender){ other.time ^ times, other.rank ^ ranks };
		winner = (struct contender){ winner.time ^ times, winner.rank ^ ranks };
	}
	return winner;
}

struct tl_error *merge_take(struct merge *merge, struct event *events, size_t capacity,
			    size_t *count)
{
	if (!merge->started)
		TRY(start(merge));
	struct contender *tree = merge->tree;
	struct contender winner = tree[0];
	struct run *runs = merge->runs;
	size_t leaves = merge->count;
	size_t taken = 0;

	while (taken < capacity && !(winner.rank & MERGE_ENDED)) {
		struct run *run = &runs[winner.rank];

		events[taken++] = *run->next++;
		if (unlikely(run->next == run->end)) {
			bool pause = false;

			TRY(merge->refill(merge->context, winner.rank, run, &pause));
			capacity = pause ? taken : capacity;
		}
		winner = replay(tree, leaves + winner.rank, contender_of(run, winner.rank));
	}
	tree[0] = winner;
	*count = taken;
	return NULL;
}

struct event *merge_peek(const struct merge *merge, const struct instance *instance,
			 const struct stream *stream)
{
	struct event *earliest = NULL;

	for (const struct run *run = merge->runs; run < merge->runs + merge->count; run++) {
		if (run->next == run->end || run->next->stream->instance != instance)
			continue;
		if (stream ? run->next->stream == stream :
			     !earliest || run->next->time < earliest->time)
			earliest = run->next;
	}
	return earliest;
}
