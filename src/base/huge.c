#include "base/huge.h"

#include <string.h>
#include <sys/mman.h>

void *huge_calloc(size_t count, size_t size)
{
	void *memory;

	if (__builtin_mul_overflow(count, size, &size))
		return NULL;
	if (size < HUGE_PAGE)
		return calloc(1, MAX(size, 1));
	if (posix_memalign(&memory, HUGE_PAGE, size))
		return NULL;
	/* Where the system has none, small pages do. */
	madvise(memory, size, MADV_HUGEPAGE);
	return memset(memory, 0, size);
}
