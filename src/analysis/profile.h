/* report --profile: where each task's time went, from all kinds of span at once. */
#pragma once

#include "analysis/analysis.h"

/* trace-cmd's options. */
struct profile_options {
	string_vector hooks; /* -H */
	bool irqs_apart;     /* -G: interrupts belong to no task */
	bool by_comm;
};

/* The request's context is a struct profile_options. */
extern const struct analysis profile_analysis;
