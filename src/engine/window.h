/* The times that users type for --begin and --end, and are told about. */
#pragma once

#include "engine/session.h"

/*
 * `text` is "25.3" (seconds, or counts of a clock that has no seconds), "+100ms" after the start,
 * "-2s" before the end, "40%", or a date and time.
 */
struct tl_error *parse_time(const char *text, struct time_span trace, enum clock_unit unit,
			    int64_t *time);
/* "100ms", "2.5s", or without a unit seconds or counts. */
bool parse_duration(struct span text, enum clock_unit unit, int64_t *value);
/* "FIRST to LAST" */
void text_time_span(struct text *out, struct time_span span, enum clock_unit unit);
