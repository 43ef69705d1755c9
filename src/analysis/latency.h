/* What `latency` shares with the other analyses of the scheduler. */
#pragma once

#include "analysis/threads.h"
#include "analysis/worst.h"

/* Whether the span is a whole wait for a CPU that ends in the window and is selected. */
bool is_selected_wait(const struct scan *scan, const struct thread_span *span);
void offer_latency(struct worst *worst, const struct thread_span *span);
/* The table "worst". */
struct table *add_worst_latencies(struct worst *worst, struct result *result);
/* Fails if the pass saw no switches or no wake-ups. */
struct tl_error *require_wakeups(const struct scan *scan);
