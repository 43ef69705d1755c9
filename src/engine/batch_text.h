/* Other uses for what a job's `process` appends than a sink. */
#pragma once

#include "engine/pipeline.h"

/* Runs `process` outside of any pipeline. `out` grows as far as it must. */
struct tl_error *pipeline_process_apart(const struct job *job, void *worker,
					const struct batch *batch, struct text *out);

/* For `follow_up`: what `process` made of its batch. */
struct span pipeline_text_of(const struct batch *batch);
