#include "engine/checkpoints.h"

#define LEAST_SPACING 4096

void checkpoints_init(struct checkpoints *checkpoints, const struct selection *selection,
		      struct annotate_options options)
{
	*checkpoints = (struct checkpoints){ selection, options,
					     .journal = { PTHREAD_MUTEX_INITIALIZER, .date = 1 },
					     .next_row = LEAST_SPACING,
					     .lock = PTHREAD_MUTEX_INITIALIZER };
}

void checkpoints_free(struct checkpoints *checkpoints)
{
	annotator_free(checkpoints->annotator);
	journal_free(&checkpoints->journal);
	vector_free(&checkpoints->list);
	arena_free(&checkpoints->arena);
	pthread_mutex_destroy(&checkpoints->lock);
}

static void *allocate(struct checkpoints *checkpoints, size_t size)
{
	pthread_mutex_lock(&checkpoints->lock);
	void *room = arena_alloc(&checkpoints->arena, 1, size);

	pthread_mutex_unlock(&checkpoints->lock);
	return room;
}

void *checkpoints_keep(struct checkpoints *checkpoints, struct span bytes)
{
	void *room = allocate(checkpoints, bytes.size);

	return room ? memcpy(room, bytes.data, bytes.size) : NULL;
}

struct tl_error *checkpoints_add(struct checkpoints *checkpoints, uint64_t row, int64_t latest,
				 const struct feed_place *places, size_t count)
{
	CLEANUP(text_free) struct text state = { 0 };
	size_t size = sizeof(struct checkpoint) + count * sizeof(*places);

	annotator_save(checkpoints->annotator, &state);
	TRY(text_error(&state));
	struct checkpoint *added = allocate(checkpoints, size);
	const char *saved = checkpoints_keep(checkpoints, text_since(&state, 0));

	if (!added || !saved)
		return error_no_memory();
	*added = (struct checkpoint){
		row, latest, checkpoints->journal.date++, { saved, state.size }
	};
	memcpy(added->places, places, count * sizeof(*places));
	checkpoints->next_row =
		row + MAX(LEAST_SPACING, EVENTS_PER_SAVED_BYTE * (size + state.size));
	pthread_mutex_lock(&checkpoints->lock);
	bool pushed = vector_push(&checkpoints->list, added);

	pthread_mutex_unlock(&checkpoints->lock);
	return pushed ? NULL : error_no_memory();
}

static const struct checkpoint *find(struct checkpoints *checkpoints, bool by_time, uint64_t row,
				     int64_t time)
{
	pthread_mutex_lock(&checkpoints->lock);
	size_t low = 0, high = checkpoints->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct checkpoint *checkpoint = checkpoints->list.items[middle];

		if (by_time ? checkpoint->latest < time : checkpoint->row <= row)
			low = middle + 1;
		else
			high = middle;
	}
	const struct checkpoint *found = low ? checkpoints->list.items[low - 1] : NULL;

	pthread_mutex_unlock(&checkpoints->lock);
	return found;
}

const struct checkpoint *checkpoint_for_row(struct checkpoints *checkpoints, uint64_t row)
{
	return find(checkpoints, false, row, 0);
}

const struct checkpoint *checkpoint_for_time(struct checkpoints *checkpoints, int64_t time)
{
	return find(checkpoints, true, 0, time);
}
