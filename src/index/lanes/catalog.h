/* The names of lanes, and their order. */
#pragma once

#include "index/lanes/store.h"

#define BUSIEST_TASKS 16
#define FIRST_COUNTERS 16

/* In the order in which they are listed. */
enum lane_group {
	GROUP_CPUS,
	GROUP_COUNTERS,
	GROUP_TASKS,
	LANE_GROUPS,
};

extern const char *const lane_group_names[LANE_GROUPS];

enum lane_group lane_group(const struct lane *lane);
/* False for a lane with nothing to show, even in its children. */
bool lane_is_shown(const struct lane *lane);

/* The one that holds its spans. */
static inline const struct lane *lane_source(const struct lane *lane)
{
	return lane->kind == LANE_VCPU ? lane->guest : lane;
}

void lane_write_id(struct text *out, enum lane_kind kind, const struct lane *lane);
void lane_write_title(struct text *out, const struct lane *lane);
/* NULL unless such a lane is shown. */
const struct lane *lane_with_id(const struct lane_store *store, struct span id);

struct listed_lane {
	uint64_t rank;
	const struct lane *lane;
};

typedef VECTOR(struct listed_lane) lane_list;

static inline void lane_list_free(lane_list *list)
{
	vector_free(list);
}

/*
 * The top lanes of a group, or with LANE_GROUPS of all, whose title holds `search`. With neither,
 * the usual ones: of tasks only the busiest, and those that run guests.
 */
struct tl_error *lanes_list(const struct lane_store *store, enum lane_group group,
			    const char *search, lane_list *list);
