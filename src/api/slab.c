#include "api/slab.h"

#include <sys/mman.h>

#include "api/handle.h"
#include "base/huge.h"

#define SLAB_SIZE (16 * MIB)

struct slab {
	atomic_size_t references;
	char *start;
	size_t size, used;
};

void slab_release(struct slab *slab)
{
	if (!slab || !reference_drop(&slab->references))
		return;
	munmap(slab->start, slab->size);
	free(slab);
}

/* The first starts with small pages, so that a small trace costs little. */
static struct slab *slab_new(size_t least, bool is_first)
{
	size_t size = MAX(least, SLAB_SIZE) + HUGE_PAGE;
	struct slab *slab = malloc(sizeof(*slab));
	char *start = slab ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0) :
			     MAP_FAILED;

	if (start == MAP_FAILED) {
		free(slab);
		return NULL;
	}
	*slab = (struct slab){ 1, start, size, is_first ? 0 : -(uintptr_t)start % HUGE_PAGE };
	size_t small = is_first ? HUGE_PAGE : 0;

	madvise(start + small, size - small, MADV_HUGEPAGE);
	return slab;
}

char *slab_take(struct slab **slab, size_t size)
{
	size = (size_t)align_up(size, SLAB_ALIGNMENT);
	if (!*slab || size > (*slab)->size - (*slab)->used) {
		struct slab *fresh = slab_new(size, !*slab);

		if (!fresh)
			return NULL;
		slab_release(*slab);
		*slab = fresh;
	}
	reference_add(&(*slab)->references);
	(*slab)->used += size;
	return (*slab)->start + (*slab)->used - size;
}
