/* Any value under any conversion. Compiled programs have shortcuts for the common ones. */
#pragma once

#include "tracepoint/print/pieces.h"

/* The piece's value, without its literal. */
void print_piece(struct print_context *context, const struct piece *piece);
/* What %s makes of an expression. */
void print_text(struct print_context *context, const struct expr *expr);

/* %p and those of its extensions that print the pointer's value. */
void print_pointer(struct print_context *context, const struct conversion *conversion,
		   uint64_t value);
/* The extensions of %p that print what the pointer points at. */
void print_pointee(struct print_context *context, const struct conversion *conversion,
		   struct span bytes);
bool pointer_is_followed(struct span suffix);

/* A mask of `bits` bits in kernel longs: as hexadecimal words, or as a list of ranges. */
void print_bitmap(struct print_context *context, struct span bytes, size_t bits, bool as_list);

bool find_symbol(const struct print_context *context, uint64_t address,
		 struct kernel_symbol *symbol);
/* %ps, or with `offset` %pS. */
void print_symbol(struct print_context *context, uint64_t address, bool offset);
