/* Lanes that show a numeric field, named "SYSTEM:EVENT.FIELD", and "@MACHINE" if need be. */
#pragma once

#include "index/lanes/store.h"

/* False unless an event on some machine has such a field. */
bool field_lane_machine(const struct scan *scan, struct span name, uint32_t *machine);
/* Reads the traces for it. `lock` guards the store; the scan must know all losses. */
struct tl_error *field_lane_fill(struct lane_store *store, pthread_rwlock_t *lock,
				 struct scan *scan, struct lane *lane);
