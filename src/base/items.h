/* Walks the items of several lists with commas, with blanks trimmed and empty items left out. */
#pragma once

#include "base/span.h"
#include "base/vector.h"

struct items {
	const string_vector *lists;
	size_t next;
	struct span rest, item;
};

static inline struct items items_of(const string_vector *lists)
{
	return (struct items){ lists, .rest = SPAN("") };
}

static inline bool items_next(struct items *items)
{
	do {
		if (!items->rest.size && items->next == items->lists->count)
			return false;
		if (!items->rest.size)
			items->rest = span_of(items->lists->items[items->next++]);
		items->item = span_trim(span_split(&items->rest, ','));
	} while (!items->item.size);
	return true;
}
