/* Steps from a sample's registers and stack to its callers. */
#pragma once

#include "symbols/frame.h"
#include "symbols/symbolizer.h"

struct architecture;

/* By uname's name for it. NULL if its stacks cannot be unwound. */
const struct architecture *architecture_named(struct span name);
/* False if the sample lacks what it takes. */
bool unwind_start(const struct architecture *architecture, const struct user_state *state,
		  struct frame *frame);
/* Turns the frame into its caller's, given the rule for its address. False at the end. */
bool unwind_step(const struct architecture *architecture, const struct frame_rule *rule,
		 struct frame *frame);
