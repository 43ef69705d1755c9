/* Changes to a compiled selection that depend on what the trace holds. Each reads the trace once.
 */
#pragma once

#include "engine/pipeline.h"

/* Narrows the window to the time from the latest first event of a CPU to the earliest last one. */
struct tl_error *selection_intersect(struct selection *selection, struct resources resources);
/*
 * Adds what the scheduler was doing when the window began: the last switch of each selected CPU,
 * and the wake-ups whose tasks had not run yet. Call it once the window is final.
 */
struct tl_error *selection_add_context(struct selection *selection, struct resources resources);
