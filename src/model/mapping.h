/* What lies at an address of a process or of the kernel. */
#pragma once

#include "base/arena.h"

#define MAX_BUILD_ID_SIZE 20

struct build_id {
	uint8_t size; /* 0 if unknown. Old recorders pad a shorter id with zeros to 20. */
	uint8_t bytes[MAX_BUILD_ID_SIZE];
};

enum binary_kind {
	BINARY_FILE,   /* a program, a library, or "[vdso]" */
	BINARY_KERNEL, /* `anchor` was at `anchor_address`, unless that is 0 */
	BINARY_MODULE,
	BINARY_JIT, /* anonymous code, whose names are in the file "/tmp/perf-PID.map" at `path` */
	BINARY_SYMBOL, /* one function, such as a BPF program, whose name is `path` */
};

/* A trace has one for each distinct path and build id. It lasts as long as the trace. */
struct binary {
	enum binary_kind kind;
	uint32_t index; /* counts up from 0 in its trace */
	/* On the traced machine, or a name such as "[kernel.kallsyms]" or "[ext4]". */
	const char *path;
	const char *label; /* what perf shows: the path, or a module's name in brackets */
	struct build_id build_id;
	const char *anchor;
	uint64_t anchor_address;
};

/* As a mapping's offset: it holds all segments of the file, as far apart as they were linked. */
#define WHOLE_IMAGE UINT64_MAX

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in the file, of `start` */
	const struct binary *binary;
};

/* The mappings at one moment. It never changes, so threads share it. NULL is an empty one. */
struct address_space;

/* `space` with one more mapping, which hides what it overlaps. NULL if there is no memory. */
const struct address_space *address_space_add(const struct address_space *space,
					      struct mapping mapping, struct arena *arena);
/* NULL if nothing is mapped there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
/* The newest mapping of a space that is not empty, which becomes the space before it. */
const struct mapping *address_space_pop(const struct address_space **space);
