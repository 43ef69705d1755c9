/* The targets dat and dat6, and cut for trace.dat. */
#include "output/dat.h"

#include "base/pool.h"
#include "formats/perf/perf.h"
#include "formats/tracedat/tracedat.h"
#include "output/cut.h"
#include "output/targets.h"

/* Each thread that compresses holds a block twice, and the library's tables. */
#define MOST_THREADS 16

struct gathering {
	struct job job;
	struct dat_writer *writer;
	struct dat_router *router;
	bool *seen; /* by class number */
	bool has_events, lacks_cpu;
};

/* What a sample holds besides the tracepoint's record has no place in a page. */
static void note_sample_members(const struct event *event)
{
	uint64_t usual = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU |
			 SAMPLE_PERIOD | SAMPLE_STREAM_ID | SAMPLE_RAW | SAMPLE_IDENTIFIER;

	if (perf_record_of(event)->attr->sample_type & ~usual)
		findings_notice(&event->class->trace->findings,
				"a trace.dat holds the tracepoints' own fields, and not the call "
				"chains, registers or counters of their samples");
}

static bool can_hold(const struct event_class *class)
{
	return class->role == ROLE_LOSS || (class->is_tracepoint && class->role != ROLE_UNREADABLE);
}

static void note_first_of_class(struct gathering *gathering, const struct event *event)
{
	const struct event_class *class = event->class;

	gathering->seen[class->number] = true;
	gathering->has_events |= can_hold(class) && !class_is_remark(class);
	if (class->role == ROLE_UNREADABLE)
		findings_notice(&class->trace->findings, "records that fit no format are left out");
	else if (!can_hold(class))
		findings_notice(&class->trace->findings,
				"a trace.dat holds only tracepoints, so %s%s%s is left out",
				CLASS_NAME_ARGS(class));
	else if (class->trace->format == &perf_format && class->is_tracepoint)
		note_sample_members(event);
}

static struct tl_error *gather(const struct job *job, const struct batch *batch)
{
	struct gathering *gathering = container_of(job, struct gathering, job);
	struct dat_router *router = gathering->router;

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (unlikely(!gathering->seen[event->class->number]))
			note_first_of_class(gathering, event);
		if (!can_hold(event->class))
			continue;
		size_t piece = router ? router->route(router, event) : 0;

		if (piece == ALL_PIECES_FULL)
			return error_new(ERROR_CLOSED, "all pieces are full");
		gathering->lacks_cpu |= event->cpu == UNKNOWN_ID && event->class->is_tracepoint;
		if (piece != NO_PIECE)
			TRY(dat_writer_add(gathering->writer, piece, event, batch->notes[i].name));
	}
	return NULL;
}

struct tl_error *dat_gather(struct export *export, struct dat_writer *writer,
			    struct dat_router *router)
{
	const struct session *session = export->selection->session;
	struct findings *findings = &session->traces.items[0]->findings;
	AUTO_FREE bool *seen = calloc(session->class_count + 1, sizeof(*seen));
	struct selection selection = selection_with_stacks(export->selection);
	enum naming naming = selection.needs_names ? NAMING_CURRENT : NAMING_LEARNED;
	struct gathering gathering = {
		{ .annotate.naming = naming, .follow_up = gather }, writer, router, seen
	};

	if (!seen)
		return error_no_memory();
	struct tl_error *error = pipeline_run(&gathering.job, &selection, export->resources);

	if (error && error->kind != ERROR_CLOSED)
		return error;
	error_free(error);
	export->losses = gathering.job.losses;
	if (!gathering.has_events && session->streams.count)
		findings_notice(findings, "none of its events is selected");
	if (gathering.lacks_cpu)
		findings_notice(findings,
				"events that were recorded without a CPU are put on CPU 0");
	return NULL;
}

static struct dat_settings settings_for(const struct export *export, unsigned version,
					enum compression compression)
{
	uint64_t threads = export->resources.threads ? export->resources.threads : pool_cores();

	return (struct dat_settings){ version, compression,
				      .keeps_statistics = export_covers_recording(export),
				      .threads = (unsigned)MIN(threads, MOST_THREADS) };
}

struct dat_settings dat_cut_settings(const struct export *export, const struct trace *trace)
{
	struct dat_settings own = dat_settings_of(trace);
	struct dat_settings settings = settings_for(export, own.version, own.compression);

	settings.prunes = true;
	return settings;
}

/* An instance without events is kept unless others were picked. The top one always exists. */
static void name_instances(const struct selection *selection, const struct trace *trace,
			   const char **names)
{
	bool keeps_all = true;

	vector_each(stream, &selection->session->streams) {
		const struct instance *instance = (*stream)->instance;

		keeps_all &= selection->instances[(*stream)->index];
		if (selection->instances[(*stream)->index])
			names[instance->index] = instance->name;
	}
	vector_each(instance, &trace->instances) {
		if (keeps_all || (!*(*instance)->name && !(*instance)->is_text))
			names[(*instance)->index] = (*instance)->name;
	}
}

static struct tl_error *check_texts(struct trace *trace, const char *const *names)
{
	vector_each(instance, &trace->instances) {
		if (!(*instance)->is_text || !names[(*instance)->index])
			continue;
		if (!trace->streams.count)
			return error_failed("%s holds a latency tracer's text, from which nothing "
					    "can be selected",
					    trace->input.path);
		findings_notice(&trace->findings, "its latency text is kept whole");
	}
	return NULL;
}

static struct tl_error *write_file(struct export *export, struct trace *trace,
				   struct dat_settings settings)
{
	AUTO_FREE const char **names = calloc(trace->instances.count + 1, sizeof(*names));
	CLEANUP(dat_writer_free) struct dat_writer *writer = NULL;
	bool takes_all = export_covers_recording(export) && !export->selection->tests_events;

	if (settings.version == 6 && settings.compression)
		return error_usage("version 6 of trace.dat cannot be compressed");
	if (!(settings.names = names))
		return error_no_memory();
	name_instances(export->selection, trace, names);
	if (!takes_all)
		TRY(check_texts(trace, names));
	TRY(dat_writer_new(trace, &settings, &writer));
	/* --strict has to hear of the losses, which only decoding finds. */
	export->is_verbatim =
		takes_all && !export->options->counts_losses && dat_writer_can_copy(writer);
	if (export->is_verbatim)
		TRY(dat_writer_copy(writer));
	else
		TRY(dat_gather(export, writer, NULL));
	return dat_writer_write(writer, 0, &export->destination->sink);
}

static struct tl_error *convert(struct export *export, unsigned version)
{
	const struct export_options *options = export->options;
	enum compression usual = version == 6 ? COMPRESSION_NONE : COMPRESSION_ZSTD;
	enum compression compression = options->names_compression ? options->compression : usual;
	struct trace *trace;

	TRY(export_only_trace(export, &trace));
	if (trace->format != &tracedat_format && (trace->format != &perf_format || !trace->tracing))
		return error_failed("%s has no tracepoint records, which is all that a trace.dat "
				    "holds; convert it to ctf or perfetto",
				    trace->input.path);
	return write_file(export, trace, settings_for(export, version, compression));
}

static struct tl_error *convert_to_7(struct export *export)
{
	return convert(export, 7);
}

static struct tl_error *convert_to_6(struct export *export)
{
	return convert(export, 6);
}

static struct tl_error *cut(struct export *export)
{
	struct trace *trace;

	TRY(export_only_trace(export, &trace));
	struct dat_settings settings = dat_cut_settings(export, trace);

	if (export->options->names_compression)
		settings.compression = export->options->compression;
	else if (settings.version > 6 && !settings.compression)
		settings.compression = COMPRESSION_ZSTD;
	return write_file(export, trace, settings);
}

const struct export_target dat_target = { "dat", ".dat", .needs_seek = true,
					  .write = convert_to_7 };
const struct export_target dat6_target = { "dat6", .needs_seek = true, .write = convert_to_6 };
const struct export_target dat_cut_target = { "trace.dat", .needs_seek = true, .write = cut };
