/* Finds the field that gives a length or chooses an option. */
#pragma once

#include "formats/ctf/expand.h"

/* Sets `source` and `choices`. Only the nodes that are decoded before this one exist so far. */
struct tl_error *ctf_link(struct ctf_expander *expander, struct ctf_node *node);
