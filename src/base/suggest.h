/* Finds the known names that are closest to a mistyped one. */
#pragma once

#include "base/span.h"

#define SUGGESTIONS 3

/* Start with only `wanted` set. */
struct suggestions {
	struct span wanted;
	const char *names[SUGGESTIONS];
	unsigned distances[SUGGESTIONS];
	char sentence[256];
};

/* `name` must outlive the suggestions. */
void suggest_consider(struct suggestions *suggestions, const char *name);
/* "; did you mean a or b?", or "" if nothing is close. */
const char *suggest_sentence(struct suggestions *suggestions);
