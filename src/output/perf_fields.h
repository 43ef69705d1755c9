/* The columns of the perf style: perf script -F. */
#pragma once

#include "base/error.h"
#include "formats/perf/attr.h"

/* In the order in which they are printed. */
enum perf_field {
	SHOW_COMM = 1 << 0,
	SHOW_PID = 1 << 1,
	SHOW_TID = 1 << 2,
	SHOW_CPU = 1 << 3,
	SHOW_MISC = 1 << 4,
	SHOW_TOD = 1 << 5,
	SHOW_TIME = 1 << 6,
	SHOW_PERIOD = 1 << 7,
	SHOW_EVENT = 1 << 8,
	SHOW_FLAGS = 1 << 9,
	SHOW_TRACE = 1 << 10,
	SHOW_ADDR = 1 << 11,
	SHOW_DATA_SRC = 1 << 12,
	SHOW_WEIGHT = 1 << 13,
	SHOW_INS_LAT = 1 << 14,
	SHOW_RETIRE_LAT = 1 << 15,
	SHOW_CGROUP = 1 << 16,
	SHOW_IP = 1 << 17,
	SHOW_SYM = 1 << 18,
	SHOW_SYMOFF = 1 << 19,
	SHOW_DSO = 1 << 20,
	SHOW_DSOFF = 1 << 21,
	SHOW_SRCLINE = 1 << 22,
	SHOW_IREGS = 1 << 23,
	SHOW_UREGS = 1 << 24,
	SHOW_BRSTACK = 1 << 25,
	SHOW_BRSTACKSYM = 1 << 26,
	SHOW_BRSTACKOFF = 1 << 27,
	SHOW_BPF_OUTPUT = 1 << 28,
	SHOW_PHYS_ADDR = 1 << 29,
	SHOW_DATA_PAGE_SIZE = 1 << 30,
};

/* Beyond what an enum holds. */
#define SHOW_CODE_PAGE_SIZE ((uint32_t)1 << 31)

/* By enum event_type. Starts zeroed, which means perf's defaults. */
struct perf_field_choice {
	bool is_replaced[TYPE_OTHER + 1];
	bool is_typed[TYPE_OTHER + 1]; /* the last list named the type */
	uint32_t added[TYPE_OTHER + 1], removed[TYPE_OTHER + 1];
};

/* `list` is "[TYPE:]FIELD,..." or "[TYPE:]+FIELD,-FIELD,...". */
struct tl_error *perf_fields_choose(struct perf_field_choice *choice, const char *list);

/*
 * The fields for events of that type. `attr` is NULL for those that are not from perf.
 * `has_chains`: tracepoints then show their addresses.
 */
uint32_t perf_fields_of(const struct perf_field_choice *choice, enum event_type type,
			const struct perf_attr *attr, bool has_chains);
/* Fails if a list for all types names a field that `recorded` has no member for, as perf does. */
struct tl_error *perf_fields_check(const struct perf_field_choice *choice, enum event_type type,
				   uint64_t recorded);
