/* Options as the library takes them: "name=value" or "name", from the command line's tables. */
#pragma once

#include "base/arena.h"
#include "base/option.h"

static inline struct span option_name(const char *option)
{
	struct span rest = span_of(option);

	return span_split(&rest, '=');
}

/* `groups` ends with a zeroed one. Of two options with one name, the first counts. Or NULL. */
const struct option_spec *options_find(const struct option_group *groups, struct span name,
				       void **settings);
/* `options` ends with NULL, or is NULL. The values are copied into `arena`. */
struct tl_error *options_apply(const struct option_group *groups, const char *const *options,
			       struct arena *arena);
