/* Finds out whether somebody else is using an instance. */
#pragma once

#include "record/setup.h"

/*
 * Fails if another process records from the instance, and sets `was_running`.
 * Other runs of tracelathe are then kept out until `instance->lock` is closed.
 */
struct tl_error *occupy_instance(struct setup *setup, struct setup_instance *instance);
/* Whether an event or a tracer is set in an instance that is not one of the set-up's. */
bool others_are_tracing(struct setup *setup);
/* The same, or whether events wait there. */
bool others_have_traced(struct setup *setup);
