/* Kprobes and uprobes. Users name their systems, so only their fields give them away. */
#pragma once

#include "tracepoint/print/pieces.h"

/* If `own` is a probe's format, makes it print its addresses as the kernel does. */
void probe_name_addresses(piece_vector *own, struct print_parser *parser);
/* The kernel prints a synthetic event without the commas of its format. */
void synthetic_drop_commas(piece_vector *own);
