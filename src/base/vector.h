/* Arrays that grow. A vector starts zeroed; growing moves its items. */
#pragma once

#include "base/macros.h"

#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Makes room for `wanted` items in all. False if there is no memory. */
#define vector_reserve(vector, wanted)     \
	((wanted) <= (vector)->capacity || \
	 vector_grow(&(vector)->items, &(vector)->capacity, wanted, sizeof(*(vector)->items)))

/* False if there is no memory. */
#define vector_push(vector, item)                       \
	(vector_reserve(vector, (vector)->count + 1) && \
	 ((vector)->items[(vector)->count++] = (item), true))

#define vector_each(item, vector)                                    \
	for (__typeof__((vector)->items[0]) *item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                          \
	((vector)->count ?                                                                    \
		 qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : \
		 (void)0)

#define vector_free(vector)                                     \
	(free((void *)(vector)->items), (vector)->items = NULL, \
	 (vector)->count = (vector)->capacity = 0)

typedef VECTOR(char) byte_vector;
typedef VECTOR(const char *) string_vector;

bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

static inline void byte_vector_free(byte_vector *bytes)
{
	vector_free(bytes);
}

static inline void string_vector_free(string_vector *strings)
{
	vector_free(strings);
}
