#include "base/vector.h"

#include <string.h>

bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t roomy = MAX(*capacity + *capacity / 2, 8);
	size_t count = MAX(wanted, roomy);
	void *memory;

	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, count, item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = count;
	return true;
}
