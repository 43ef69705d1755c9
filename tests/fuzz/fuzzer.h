/* What libFuzzer calls, and how a target gives up. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Between the pieces of an input. */
#define SEPARATOR "\n@next@\n"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	abort();
}

static inline void require_success(struct tl_error *error)
{
	require(!error, error ? error->message : "");
}
