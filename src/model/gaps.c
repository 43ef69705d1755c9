#include "model/gaps.h"

#include "base/times.h"

#define ONE_PAGE (4 * KIB)

struct search {
	struct gap_signs signs;
	gap_vector *gaps;
	int cpu;
	int64_t first, last;    /* INT64_MIN before the first event */
	uint64_t longest_pause; /* within the last page */
	bool is_in_gap;
};

/*
 * Nothing shows where a full buffer refused events. It does so until its reader has made room,
 * which takes longer than the pauses of a page that filled so fast.
 */
static bool follows_refusal(const struct search *search, int64_t time)
{
	return search->signs.was_full && search->last > INT64_MIN &&
	       time_between(search->last, time) > search->longest_pause;
}

static struct tl_error *take_page(struct search *search, const struct chunk *chunk)
{
	if (!chunk->events.count)
		return NULL;
	const struct event *first = chunk->events.items;

	search->cpu = first->cpu;
	if (search->is_in_gap || follows_refusal(search, first->time))
		TRY(gaps_add(search->gaps, search->cpu, search->last, first->time));
	search->first = search->last == INT64_MIN ? first->time : search->first;
	search->last = first->time;
	search->longest_pause = 0;
	search->is_in_gap = false;
	vector_each(event, &chunk->events) {
		search->longest_pause =
			MAX(search->longest_pause, time_between(search->last, event->time));
		search->last = event->time;
		search->signs.was_overwritten &= event->class->role != ROLE_LOSS;
	}
	return NULL;
}

struct tl_error *gaps_by_reading(const struct stream *stream, struct gap_signs signs,
				 gap_vector *gaps)
{
	CLEANUP(reader_free) struct reader *reader = reader_new(stream, ONE_PAGE, NULL);
	CLEANUP(reader_scratch_free) struct reader_scratch scratch = { 0 };
	CLEANUP(chunk_free) struct chunk chunk = { 0 };
	struct search search = { signs, gaps, stream->cpu, INT64_MIN, INT64_MIN };

	if (!reader)
		return error_no_memory();
	while (!reader->finished) {
		reader->ends_in_gap = false;
		TRY(reader_format(reader)->read(reader, &scratch, &chunk));
		TRY(take_page(&search, &chunk));
		search.is_in_gap |= reader->ends_in_gap;
	}
	if (search.signs.was_overwritten)
		TRY(gaps_add(gaps, search.cpu, INT64_MIN, search.first));
	return search.is_in_gap || signs.was_full || signs.lacks_end ?
		       gaps_add(gaps, search.cpu, search.last, INT64_MAX) :
		       NULL;
}
