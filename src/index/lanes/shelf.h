/*
 * Keeps blocks that never change and are freed together. Beyond a budget they go into a mapped
 * temporary file, so that a trace of any length leaves the system memory that it can take back.
 */
#pragma once

#include "base/input.h"
#include "base/vector.h"

#define SHELF_SEGMENT (2 * MIB)
/* So many bytes can be read after any block. */
#define SHELF_SLACK sizeof(uint64_t)

/* Set the first, and zero the rest. */
struct shelf {
	size_t budget;
	VECTOR(char *) segments;
	char *at;
	size_t left;
	bool is_in_file;   /* the last segment */
	struct input file; /* its `path` is NULL until it is needed */
};

/* A copy of a block that is far smaller than a segment. NULL if there is no memory. */
const char *shelf_keep(struct shelf *shelf, struct span block);
/* Leaves it empty. */
void shelf_clear(struct shelf *shelf);
