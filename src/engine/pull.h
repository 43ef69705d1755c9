/* A run whose batches a thread fetches one by one. It takes the place of one of the run's own. */
#pragma once

#include "engine/pipeline.h"

struct pipeline;

/*
 * As pipeline_run(), for a job without `follow_up` and sink. The run lasts until `lend` returns,
 * which it does with an error unless the last batch was pulled. One thread at a time may pull.
 */
struct tl_error *
pipeline_lend(struct job *job, const struct selection *selection, struct resources resources,
	      struct tl_error *(*lend)(const struct job *job, struct pipeline *pipeline));
/* The next batch, perhaps an empty one, until the next call. NULL at the end or after an error. */
const struct batch *pipeline_pull(struct pipeline *pipeline);
