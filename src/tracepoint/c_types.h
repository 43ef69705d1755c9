/* The C types that the kernel's event formats name. */
#pragma once

#include "base/lexer.h"
#include "model/expr.h"

struct c_type {
	/* False for structures and for typedefs that the trace does not define. */
	bool is_known;
	bool is_bool;
	struct integer_type integer; /* of the type, or of what it points to */
	unsigned pointers;
};

/* Whether the word can only be the start of a type. */
bool c_type_starts(struct span word);
/* Reads a type and any stars. False, with the lexer anywhere, if none comes next. */
bool c_type_parse(struct lexer *lexer, unsigned long_size, struct c_type *type);
