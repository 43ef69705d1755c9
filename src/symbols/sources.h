/* Inlined functions and source lines, from DWARF. For one thread at a time. */
#pragma once

#include "symbols/demangler.h"
#include "symbols/search.h"
#include "symbols/symbolizer.h"

struct sources;

/* Leaves NULL if there is no debug information. False if there is no memory. */
bool sources_open(struct sources **sources, const struct places *places,
		  const struct identity *identity, struct demangler *demangler);
/* Takes NULL. */
void sources_close(struct sources *sources);
/* The answer lasts until `sources` is closed. NULL if there is no memory. */
const struct source_frames *sources_find(struct sources *sources, uint64_t address);
