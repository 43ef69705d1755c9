/* Other uses for what a job's `process` appends than a sink. */
#pragma once

#include "engine/pipeline.h"

/* For the `follow_up` of a job without a sink, which must empty it. */
struct text *pipeline_text_of(const struct batch *batch);
/* Runs `process` outside of any pipeline. `out` grows as far as it must. */
struct tl_error *pipeline_process_apart(const struct job *job, void *worker,
					const struct batch *batch, struct text *out);
