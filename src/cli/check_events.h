/* tracelathe check-events, which is also report --check-events. */
#pragma once

#include "cli/reading.h"

/* Lists the open traces' events that print as bare fields. Any such event fails the check. */
struct tl_error *check_events(struct reading *reading, bool no_plugins, const struct sink *sink);
