#include "model/mapping.h"

#include "base/vector.h"

/*
 * An address space is a list, newest mapping first, so that all its versions and its children share
 * their past. To keep searches short, every so many mappings one carries a sorted summary of them.
 */
#define SMALL_SUMMARY 64
#define LARGE_SUMMARY 4096

/* A part of a mapping that no later one hides. */
struct piece {
	uint64_t start, end;
	const struct mapping *mapping;
};

struct summary {
	const struct address_space *before; /* what it does not cover */
	size_t count;
	struct piece pieces[];
};

struct address_space {
	struct mapping mapping;
	const struct address_space *before;
	const struct summary *summary;
	size_t length;
};

typedef VECTOR(struct piece) piece_vector;

/* The first piece that ends after the address. */
static size_t first_after(const struct piece *pieces, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (pieces[middle].end <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Gives the mapping the gaps that the pieces leave in its range. */
static bool fill_gaps(piece_vector *pieces, const struct mapping *mapping)
{
	size_t at = first_after(pieces->items, pieces->count, mapping->start);

	for (uint64_t from = mapping->start; from < mapping->end; from = pieces->items[at++].end) {
		uint64_t to = at < pieces->count ? MIN(pieces->items[at].start, mapping->end) :
						   mapping->end;

		if (from >= to)
			continue;
		if (!vector_reserve(pieces, pieces->count + 1))
			return false;
		memmove(pieces->items + at + 1, pieces->items + at,
			(pieces->count++ - at) * sizeof(struct piece));
		pieces->items[at] = (struct piece){ from, to, mapping };
	}
	return true;
}

static const struct summary *summarise(const struct address_space *space, size_t count,
				       struct arena *arena)
{
	struct summary *summary = NULL;
	piece_vector pieces = { 0 };

	for (; count && fill_gaps(&pieces, &space->mapping); count--)
		space = space->before;
	if (!count)
		summary = arena_alloc(arena, 1,
				      sizeof(*summary) + pieces.count * sizeof(struct piece));
	if (summary) {
		summary->before = space;
		vector_each(piece, &pieces)
			summary->pieces[summary->count++] = *piece;
	}
	vector_free(&pieces);
	return summary;
}

const struct address_space *address_space_add(const struct address_space *space,
					      struct mapping mapping, struct arena *arena)
{
	struct address_space *added = arena_new(arena, struct address_space);

	if (!added)
		return NULL;
	*added = (struct address_space){ mapping, space, NULL, space ? space->length + 1 : 1 };
	if (added->length % SMALL_SUMMARY)
		return added;
	added->summary = summarise(
		added, added->length % LARGE_SUMMARY ? SMALL_SUMMARY : LARGE_SUMMARY, arena);
	return added->summary ? added : NULL;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	while (space) {
		const struct summary *summary = space->summary;

		if (address >= space->mapping.start && address < space->mapping.end)
			return &space->mapping;
		size_t at = summary ? first_after(summary->pieces, summary->count, address) : 0;

		if (summary && at < summary->count && address >= summary->pieces[at].start)
			return summary->pieces[at].mapping;
		space = summary ? summary->before : space->before;
	}
	return NULL;
}

const struct mapping *address_space_pop(const struct address_space **space)
{
	const struct mapping *newest = &(*space)->mapping;

	*space = (*space)->before;
	return newest;
}
