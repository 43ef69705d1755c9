/* Huge pages for what is filled once and kept: small ones would cost more in faults than the work.
 */
#pragma once

#include "base/macros.h"

#define SLAB_ALIGNMENT 64

/* Lasts until all that it has given out is released. */
struct slab;

/*
 * `size` bytes that are so aligned, from `*slab`, which starts NULL and is replaced when it is
 * full. They hold a reference to `*slab`, and so does that variable. NULL if there is no memory.
 */
char *slab_take(struct slab **slab, size_t size);
void slab_release(struct slab *slab);
