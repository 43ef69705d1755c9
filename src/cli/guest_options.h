/* The options of record that concern its guests. The group's settings are a `struct guests`. */
#pragma once

#include "cli/command.h"
#include "record/remote/guests.h"

extern const struct option_spec guest_options[];

/* As they are before any option. */
struct guests guests_for(struct plan *plan);
/* For a limit in seconds. The target is an int, in milliseconds. */
struct tl_error *take_patience(void *target, const char *argument);
