/* MMAP and MMAP2 records, taken apart. */
#pragma once

#include "formats/perf/sample.h"
#include "model/mapping.h"

#define PROTECTION_READ 1
#define PROTECTION_WRITE 2
#define PROTECTION_EXECUTE 4
#define MAPPING_SHARED 1

struct mmap_record {
	int32_t pid, tid;
	uint64_t start, size, offset;
	/* MMAP2 has either the file's place or its build id. */
	uint32_t major, minor;
	uint64_t inode, generation;
	struct build_id build_id;
	uint32_t protection, flags;
	struct span path;
};

struct mmap_record perf_mmap_record(const struct perf_record *record);
