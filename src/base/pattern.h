/* Regular expressions as trace-cmd takes them: POSIX basic ones that ignore case. And globs. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "base/span.h"

enum pattern_kind {
	PATTERN_WHOLE,    /* must match all of the text */
	PATTERN_ANYWHERE, /* may match any part */
	PATTERN_GLOB,
};

/* Threads may share it. */
struct pattern {
	enum pattern_kind kind;
	char *source;
	bool is_literal;
	regex_t regex;
};

/* Leaves nothing to free if it fails. */
struct tl_error *pattern_compile(struct pattern *pattern, struct span source,
				 enum pattern_kind kind);
bool pattern_matches(const struct pattern *pattern, struct span text);
void pattern_free(struct pattern *pattern);
