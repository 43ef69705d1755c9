/* cut, for perf.data. */
#include "formats/perf/cut.h"
#include "output/cut.h"

struct choosing {
	struct job job;
	struct perf_cut *cut;
};

static struct tl_error *choose(const struct job *job, const struct batch *batch)
{
	struct perf_cut *cut = container_of(job, struct choosing, job)->cut;

	for (size_t i = 0; i < batch->count; i++)
		TRY(perf_cut_choose(cut, &batch->events[i]));
	return NULL;
}

static struct tl_error *write_cut(struct export *export)
{
	struct trace *trace;

	TRY(export_only_trace(export, &trace));
	CLEANUP(perf_cut_free) struct perf_cut cut = { trace, export_covers_recording(export) };
	struct choosing choosing = { { .follow_up = choose }, &cut };

	TRY(perf_cut_start(&cut));
	TRY(pipeline_run(&choosing.job, export->selection, export->resources));
	export->losses = choosing.job.losses;
	if (cut.samples.first > cut.samples.last)
		findings_notice(&trace->findings, "none of its events is selected");
	if (trace->time.offset)
		findings_notice(&trace->findings, "a perf.data cannot hold --ts-offset, so the cut "
						  "has the recorded times");
	return perf_cut_write(&cut, &export->destination->sink);
}

const struct export_target perf_cut_target = {
	.name = "perf.data",
	.needs_seek = true,
	.write = write_cut,
};
