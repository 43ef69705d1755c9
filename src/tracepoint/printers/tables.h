/* __print_symbolic and __print_flags: names for numbers, from a table of { value, "name" } pairs.
 */
#pragma once

#include "model/expr.h"

/* False for the entry that ends a table, and for one whose value the trace does not hold. */
bool table_entry(const struct expr *entry, uint64_t *value, struct span *name);
/* The first call of __print_flags inside `expr`, or NULL. Its table starts at argument 2. */
const struct expr *table_find_flags(const struct expr *expr);
