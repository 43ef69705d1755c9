/* One step of a block request, whether a block event or the blk tracer tells of it. */
#pragma once

#include "model/trace.h"

#define SECTOR_SHIFT 9
#define MINOR_BITS 20

enum block_operation {
	BLOCK_OTHER,
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_DISCARD,
	BLOCK_FLUSH,
};

struct block_step {
	enum role role; /* ROLE_BLOCK_INSERT to _APPEND; ROLE_NONE for any other step */
	enum block_operation operation;
	uint32_t device, sectors;
	uint64_t sector;
	int32_t error;
};

/* For an event of one of those roles, or of ROLE_BLOCK_STEP. */
struct block_step block_step_of(const struct event *event);
const char *block_operation_name(enum block_operation operation);

/* From the blk tracer's letter for a step. */
enum role block_role_of(char letter);
