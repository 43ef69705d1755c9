/* JSON lines: one object for each event. */
#include "output/targets.h"

static struct tl_error *process(const struct job *job, void *worker, const struct batch *batch,
				struct text *out)
{
	(void)job;
	(void)worker;
	for (size_t i = 0; i < batch->count; i++) {
		text_string(out, "{\"ts_ns\":");
		text_signed(out, batch->events[i].time);
		text_string(out, ",\"event\":");
		text_json_string(out, span_of(batch->events[i].class->name));
		text_string(out, "}\n");
	}
	return NULL;
}

static struct tl_error *write_json(struct export *export)
{
	struct job job = { .process = process, .sink = &export->destination->sink };

	TRY(pipeline_run(&job, export->selection, export->resources));
	export->losses = job.losses;
	return NULL;
}

const struct export_target json_target = {
	.name = "json",
	.extensions = ".json .jsonl .ndjson",
	.is_text = true,
	.write = write_json,
};
