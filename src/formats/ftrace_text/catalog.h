/* What a text does not say about the kernel's events: their systems, and how they are printed. */
#pragma once

#include "formats/ftrace_text/message.h"

/* "" if the event is not well known. */
const char *catalog_system(const char *name);
/* Sets `*forms` to a list, or to NULL if there are none. False if there is no memory. */
bool catalog_forms(struct arena *arena, const char *name, const struct form **forms);
