/* What filters need beyond C's integers: real numbers, and fields that an event may lack. */
#pragma once

#include "model/expr.h"

/* Like the builders of model/expr.h, these pass NULL on. */
const struct expr *real_field(struct arena *arena, const struct field *field);
/* NULL also if `text` is no number. */
const struct expr *real_literal(struct arena *arena, struct span text);
/* expr_binary(), unless an operand is real; NULL also if the operator needs integers. */
const struct expr *number_binary(struct arena *arena, enum expr_operator op,
				 const struct expr *left, const struct expr *right);
/* `test`, made false for the events that lack a field of it. */
const struct expr *where_present(struct arena *arena, const struct expr *test);
