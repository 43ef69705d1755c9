/* One copy of each distinct string, so that equal strings are equal pointers. Starts zeroed. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct intern_table {
	struct map strings;
	struct arena arena;
};

/* `text` holds no NUL. NULL if there is no memory. */
const char *intern(struct intern_table *table, struct span text);
/* NULL unless the string is in the table already. */
const char *intern_find(const struct intern_table *table, struct span text);
void intern_free(struct intern_table *table);
