#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>

#define BLOCK_SIZE (32 * KIB)

struct arena_block {
	struct arena_block *next;
	alignas(max_align_t) char data[];
};

static char *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return NULL;
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 2)
		return NULL;
	size = align_up(MAX(size, 1), alignof(max_align_t));
	if (size > BLOCK_SIZE / 4)
		return add_block(arena, size);
	if (size > arena->left) {
		char *fresh = add_block(arena, BLOCK_SIZE);

		if (!fresh)
			return NULL;
		arena->at = fresh;
		arena->left = BLOCK_SIZE;
	}
	arena->at += size;
	arena->left -= size;
	return arena->at - size;
}

char *arena_string(struct arena *arena, struct span text)
{
	char *copy = arena_alloc(arena, text.size + 1, 1);

	if (copy && text.size)
		memcpy(copy, text.data, text.size);
	return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);

	va_end(arguments);
	if (size < 0)
		return NULL;
	char *copy = arena_string(arena, span_of(text));

	free(text);
	return copy;
}

void arena_free(struct arena *arena)
{
	for (struct arena_block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
