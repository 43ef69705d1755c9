/* Many small allocations that are freed together. Starts zeroed; not thread-safe. */
#pragma once

#include "base/span.h"

struct arena {
	struct arena_block *blocks;
	char *at;
	size_t left;
};

/* Zeroed memory, or NULL. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* A copy with a NUL after it, or NULL. */
char *arena_string(struct arena *arena, struct span text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_free(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
