/* Saves the events of an earlier trace that a set-up would cost, in a file of a new name. */
#pragma once

#include "record/change.h"

/* Before any change: merely to enable an event drops those of an earlier boot. */
struct tl_error *rescue_earlier_boot(const struct change *change);
/* Before the changes that empty the buffer or its snapshot. */
struct tl_error *rescue_events(const struct change *change);
