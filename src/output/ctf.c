/*
 * The targets ctf and ctf2. Each input becomes one CTF trace. Events are encoded in the pipeline's
 * ordered step, straight into their stream's buffer, while other threads read ahead.
 */
#include <stdio.h>

#include "formats/ctf/adapt.h"
#include "formats/ctf/encode.h"
#include "formats/ctf/index.h"
#include "formats/ctf/metadata.h"
#include "formats/ctf/packet_writer.h"
#include "formats/ctf/streams.h"
#include "formats/perf/perf.h"
#include "output/ctf_describe.h"
#include "output/ctf_values.h"
#include "output/cut.h"
#include "output/targets.h"

#define BUFFER_MEMORY (8 * MIB)
#define LARGEST_BUFFER (128 * KIB)
#define SMALLEST_BUFFER (2 * KIB)
/* How many streams one CPU may get for events that come out of order. */
#define MOST_LANES 16

struct written_trace {
	struct ctf_blueprint blueprint;
	const char *folder; /* "" or with a slash at its end */
	bool is_ctf;
	uint64_t lane_count;
};

struct written_class {
	struct ctf_event_plan plan;
	uint32_t copied_size; /* of a CTF event whose record is its encoding; else 0 */
	struct translation translation;
};

/* One stream of the output. */
struct lane {
	struct ctf_packet_writer writer;
	struct written_trace *trace;
	const struct stream *stream;
	/* The record that its context came from, which is valid only in that batch. */
	const char *packet;
	uint64_t batch;
	struct lane *late; /* for events that are earlier than its last */
	uint64_t end;      /* of its last packet, at the least */
};

struct ctf_job {
	struct job job;
	struct export *export;
	struct arena arena;
	struct time_base time;
	struct translator translator;
	struct printk_printer printk;
	struct written_trace *traces;   /* by trace index */
	struct written_class **classes; /* by class number, for streams with a CPU and without */
	struct map lane_by_key;
	VECTOR(struct lane *) lanes;
	struct intern_table paths;
	struct text scratch;
	size_t buffer_size;
	uint64_t batch;
	bool adds_state; /* in the run for a cut's state dump */
};

static bool lacks_cpu(const struct written_trace *trace, const struct event *event)
{
	return !trace->is_ctf && event->cpu == UNKNOWN_ID;
}

static struct tl_error *find_stream_plan(struct ctf_job *job, struct written_trace *trace,
					 const struct event *event, struct ctf_stream_plan **plan)
{
	const struct ctf_stream_class *class =
		trace->is_ctf ? ctf_stream_of(event->stream)->class : NULL;
	uint64_t id = class ? class->id : lacks_cpu(trace, event);

	vector_each(known, &trace->blueprint.streams) {
		if ((*plan = *known)->id == id)
			return NULL;
	}
	if (!(*plan = arena_new(&job->arena, struct ctf_stream_plan)) ||
	    !vector_push(&trace->blueprint.streams, *plan))
		return error_no_memory();
	(*plan)->id = id;
	TRY(describe_clock(&job->time, event->stream->instance, &job->arena, &trace->blueprint,
			   &(*plan)->clock));
	if (class) {
		(*plan)->packet_context = class->packet_context;
		(*plan)->common_context = class->common_context;
	} else {
		TRY(translate_contexts(&job->arena, event->stream->instance->trace, !id, *plan));
	}
	return ctf_adapt_stream(&trace->blueprint, &job->arena, *plan);
}

static uint32_t copied_size(const struct ctf_event_class *class)
{
	return class->shape.is_built || class->shape.strict_mask >= 8 ? 0 : class->shape.size;
}

static NO_INLINE struct tl_error *add_class(struct ctf_job *job, struct written_trace *trace,
					    const struct event *event, struct written_class **place)
{
	struct written_class *class = *place = arena_new(&job->arena, struct written_class);
	struct ctf_stream_plan *stream;

	if (!class || !vector_push(&trace->blueprint.events, &class->plan))
		return error_no_memory();
	TRY(find_stream_plan(job, trace, event, &stream));
	if (trace->is_ctf) {
		const struct ctf_event_class *own = ctf_class_of(event->class);

		class->plan =
			(struct ctf_event_plan){ own->type->name, .log_level = own->type->log_level,
						 own->type->emf_uri, own->context, own->payload };
		class->copied_size = copied_size(own);
	} else {
		TRY(translation_make(&job->translator, event->class, &class->translation));
		class->plan = (struct ctf_event_plan){ class->translation.name,
						       .log_level = CTF_NO_LOG_LEVEL,
						       .payload = class->translation.payload };
	}
	class->plan.id = stream->event_count++;
	class->plan.stream = stream;
	return ctf_adapt_event(&trace->blueprint, &job->arena, &class->plan);
}

static const char *last_name(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* A name for a file or a folder that is like `wish`, and that nothing in `folder` has yet. */
static const char *free_name(struct ctf_job *job, const char *folder, const char *wish)
{
	char *stem = wish ? arena_printf(&job->arena, "%.100s", *wish ? wish : "trace") : NULL;

	for (char *at = stem; at && *at; at++)
		*at = is_word(*at) || *at == '-' || (*at == '.' && at > stem) ? *at : '_';
	const char *name = stem;

	for (unsigned n = 1; name; name = arena_printf(&job->arena, "%s_%u", stem, n++)) {
		const char *path = arena_printf(&job->arena, "%s%s", folder, name);

		if (!path)
			return NULL;
		if (strcmp(name, CTF_METADATA_FILE) != 0 && strcmp(name, "index") != 0 &&
		    !intern_find(&job->paths, span_of(path)))
			return intern(&job->paths, span_of(path)) ? name : NULL;
	}
	return NULL;
}

static const char *stream_name(struct ctf_job *job, const struct event *event)
{
	const struct instance *instance = event->stream->instance;
	const char *prefix = instance->trace->format == &perf_format ? "perf" : instance->name;

	if (instance->trace->format == &ctf_format)
		return arena_printf(&job->arena, "%s%s", job->adds_state ? "state_" : "",
				    last_name(ctf_stream_of(event->stream)->files.items[0]));
	return arena_printf(&job->arena, event->cpu < 0 ? "%s%sstream" : "%s%sstream_%d", prefix,
			    *prefix ? "_" : "", event->cpu);
}

/* The part of the window in which a CTF stream was being recorded. */
static void find_extent(const struct ctf_job *job, const struct lane *lane, uint64_t *begin,
			uint64_t *end)
{
	const struct ctf_stream *stream = ctf_stream_of(lane->stream);
	struct time_span window = job->export->selection->window;

	*begin = MAX(stream->packets.items->begin,
		     cycles_at(&job->time, lane->stream, window.first));
	*end = MIN(ctf_packet_end(stream, stream->packets.count - 1),
		   cycles_at(&job->time, lane->stream, window.last));
}

static NO_INLINE struct tl_error *add_lane(struct ctf_job *job, const struct event *event,
					   uint64_t time, bool is_first, struct lane **place)
{
	struct written_trace *trace = &job->traces[event->class->trace->index];
	struct lane *lane = *place = arena_new(&job->arena, struct lane);
	const char *name = free_name(job, trace->folder, stream_name(job, event));
	struct ctf_stream_plan *plan;

	if (!lane || !name || !vector_push(&job->lanes, lane))
		return error_no_memory();
	TRY(find_stream_plan(job, trace, event, &plan));
	/* Readers order events of one time by these ids, so those of the input are kept. */
	uint64_t own_id = trace->is_ctf ? ctf_stream_of(event->stream)->id :
					  (uint64_t)event->stream->instance->index * MAX_CPUS +
						  (uint64_t)MAX(event->cpu, 0);

	*lane = (struct lane){
		{ job->export->destination, arena_printf(&job->arena, "%s%s", trace->folder, name),
		  arena_printf(&job->arena, "%sindex/%s.idx", trace->folder, name), plan,
		  is_first ? own_id : own_id + (++trace->lane_count << 32), job->buffer_size,
		  time },
		trace,
		event->stream,
	};
	if (!lane->writer.path || !lane->writer.index_path)
		return error_no_memory();
	if (!trace->is_ctf) {
		write_packet_context(event, &lane->writer.context);
	} else if (is_first) {
		uint64_t begin, end;

		find_extent(job, lane, &begin, &end);
		lane->writer.last = MIN(time, begin);
		lane->end = end;
	}
	return NULL;
}

static NO_INLINE struct tl_error *find_late_lane(struct ctf_job *job, const struct event *event,
						 uint64_t *time, struct lane **lane)
{
	for (unsigned count = 1; *time < (*lane)->writer.last; count++) {
		if (count == MOST_LANES) {
			findings_notice(
				&event->class->trace->findings,
				"CTF's times cannot go back, so some events that are out of "
				"order got the time of the one before");
			*time = (*lane)->writer.last;
			break;
		}
		if (!(*lane)->late)
			TRY(add_lane(job, event, *time, false, &(*lane)->late));
		*lane = (*lane)->late;
	}
	return NULL;
}

static ALWAYS_INLINE struct tl_error *find_lane(struct ctf_job *job, const struct event *event,
						bool is_ctf, uint64_t time, struct lane **lane)
{
	uint64_t key = (uint64_t)event->stream->index << 16 |
		       (is_ctf ? job->adds_state : (uint16_t)event->cpu);

	if (likely(*lane = map_get(&job->lane_by_key, key)))
		return NULL;
	TRY(add_lane(job, event, time, !job->adds_state, lane));
	return map_put(&job->lane_by_key, key, *lane) ? NULL : error_no_memory();
}

static struct tl_error *follow_packet(struct ctf_job *job, struct lane *lane,
				      const struct event *event)
{
	struct ctf_encoder encoder = { &lane->trace->blueprint, &job->scratch,
				       ctf_packet_record(event) };

	lane->packet = encoder.record;
	lane->batch = job->batch;
	job->scratch.size = 0;
	ctf_encode(&encoder, lane->writer.plan->packet_context);
	TRY(text_error(&job->scratch));
	return ctf_writer_set_context(&lane->writer, text_since(&job->scratch, 0),
				      encoder.spare_bits);
}

/* A loss that the tracer did not count is written as one of a packet. */
static NO_INLINE struct tl_error *write_loss(struct ctf_job *job, const struct event *event,
					     bool is_ctf)
{
	struct ctf_loss loss = { event_part(event, PART_COUNT), !event_part(event, PART_COUNT) };
	uint64_t begin = cycles_at(&job->time, event->stream, event->time), end = begin;
	int64_t shift = event->stream->instance->shift;
	struct lane *lane;

	if (is_ctf)
		memcpy(&loss, event->payload, sizeof(loss));
	if (loss.has_times) {
		begin = cycles_at(&job->time, event->stream, add_saturating(loss.begin, shift));
		end = cycles_at(&job->time, event->stream, add_saturating(loss.end, shift));
	}
	TRY(find_lane(job, event, is_ctf, begin, &lane));
	if (is_ctf)
		TRY(follow_packet(job, lane, event));
	return ctf_writer_lose(&lane->writer, loss.events, loss.packets,
			       loss.has_times ? begin : lane->writer.last, end);
}

static ALWAYS_INLINE void write_record(struct lane *lane, const struct written_class *class,
				       const struct event *event)
{
	struct ctf_encoder encoder = { &lane->trace->blueprint, &lane->writer.buffer,
				       event->payload };

	if (class->copied_size) {
		text_span(encoder.out, (struct span){ event->payload, class->copied_size });
		return;
	}
	ctf_encode(&encoder, lane->writer.plan->common_context);
	ctf_encode(&encoder, class->plan.context);
	ctf_encode(&encoder, class->plan.payload);
	lane->writer.spare_bits = encoder.spare_bits;
}

static ALWAYS_INLINE struct tl_error *write_event(struct ctf_job *job, const struct event *event,
						  const struct annotation *note)
{
	struct written_trace *trace = &job->traces[event->class->trace->index];
	struct written_class **class =
		&job->classes[2 * event->class->number + lacks_cpu(trace, event)];
	struct lane *lane;

	if (unlikely(event->class->role == ROLE_LOSS))
		return write_loss(job, event, trace->is_ctf);
	uint64_t time = trace->is_ctf ? event_cycles(event) :
					cycles_at(&job->time, event->stream, event->time);

	if (unlikely(!*class))
		TRY(add_class(job, trace, event, class));
	TRY(find_lane(job, event, trace->is_ctf, time, &lane));
	if (unlikely(time < lane->writer.last))
		TRY(find_late_lane(job, event, &time, &lane));
	if (trace->is_ctf &&
	    (lane->packet != ctf_packet_record(event) || lane->batch != job->batch))
		TRY(follow_packet(job, lane, event));
	TRY(ctf_writer_begin_event(&lane->writer, (*class)->plan.id, time));
	if (trace->is_ctf) {
		write_record(lane, *class, event);
		return NULL;
	}
	if (lane->writer.plan->common_context)
		write_task_context(event, note, &lane->writer.buffer);
	translation_write(&job->translator, &(*class)->translation, event, note,
			  &lane->writer.buffer);
	return NULL;
}

/* Whether the run for the selection itself writes an event of the state dump. */
static bool is_selected_too(const struct selection *selection, const struct event *event,
			    const struct annotation *note)
{
	bool kept_previous = false;

	return event->class->role == ROLE_LOSS ||
	       (selection_in_window(selection, event->time) &&
		selection_may_read(selection, event->stream) &&
		selection_may_keep(selection, event->class) &&
		selection_keeps(selection, event, note->name, &kept_previous));
}

static struct tl_error *write_batch(const struct job *base, const struct batch *batch)
{
	struct ctf_job *job = container_of(base, struct ctf_job, job);

	job->batch++;
	for (size_t i = 0; i < batch->count; i++) {
		if (likely(!job->adds_state) ||
		    !is_selected_too(job->export->selection, &batch->events[i], &batch->notes[i]))
			TRY(write_event(job, &batch->events[i], &batch->notes[i]));
	}
	return NULL;
}

static void notice_compromises(struct trace *trace, unsigned compromises)
{
	static const struct {
		enum ctf_compromise compromise;
		const char *text;
	} notices[] = {
		{ CTF_RENAMED, "names in CTF 1.8 have only letters, digits and '_', so other "
			       "characters became their codes" },
		{ CTF_NUMBERED, "names that would repeat end in '_dupl_' and a number" },
		{ CTF_SUFFIXED, "CTF reserves some names in a packet's context, so such fields "
				"end in '_own'" },
		{ CTF_LABELLED, "labels in CTF 2 are UTF-8 and not empty, so other bytes became "
				"their codes, and no text '(empty)'" },
		{ CTF_MOVED, "Babeltrace reads no sequence or variant in an event's own context in "
			     "CTF 1.8, so such a context became the field 'event_context'" },
		{ CTF_AS_INTEGERS,
		  "CTF 1.8 has no booleans, bit maps and BLOBs, so they became integers" },
		{ CTF_TAGGED,
		  "variants, optional fields and sequences that could not refer to their "
		  "tag or length became structures with one of their own" },
	};

	array_each(notice, notices) {
		if (compromises & notice->compromise)
			findings_notice(&trace->findings, "%s", notice->text);
	}
}

static struct tl_error *write_metadata(struct ctf_job *job, struct trace *trace)
{
	struct written_trace *written = &job->traces[trace->index];
	struct ctf_blueprint *blueprint = &written->blueprint;
	const char *path = arena_printf(&job->arena, "%s" CTF_METADATA_FILE, written->folder);
	struct ctf_stream_plan *none = arena_new(&job->arena, struct ctf_stream_plan);

	/* Readers want a class of streams even where there is no stream. */
	if (!path || !none ||
	    (!blueprint->streams.count && !vector_push(&blueprint->streams, none)))
		return error_no_memory();
	TRY(describe_environment(trace, &job->arena, blueprint));
	TRY(ctf_adapt_globals(blueprint, &job->arena));
	job->scratch.size = 0;
	(blueprint->is_ctf2 ? ctf_print_json : ctf_print_tsdl)(blueprint, &job->scratch);
	TRY(text_error(&job->scratch));
	notice_compromises(trace, blueprint->compromises);
	return ctf_append_file(job->export->destination, path, &job->scratch);
}

enum version {
	VERSION_1_8,
	VERSION_2,
	VERSION_OF_INPUT,
};

static struct tl_error *add_trace(struct ctf_job *job, struct trace *trace, enum version version)
{
	struct written_trace *written = &job->traces[trace->index];
	bool is_ctf = written->is_ctf = trace->format == &ctf_format;
	bool is_from_ctf2 = is_ctf && ctf_trace_of(trace)->schema.is_ctf2;
	const char *wish = is_ctf && *ctf_trace_of(trace)->subfolder ?
				   ctf_trace_of(trace)->subfolder :
				   trace_short_name(trace);

	written->blueprint.is_ctf2 =
		version == VERSION_OF_INPUT ? is_from_ctf2 : version == VERSION_2;
	written->folder = "";
	if (job->export->selection->session->traces.count > 1 &&
	    (!(wish = free_name(job, "", wish)) ||
	     !(written->folder = arena_printf(&job->arena, "%s/", wish))))
		return error_no_memory();
	if (!is_ctf && trace->format != &perf_format) {
		job->job.annotate.naming = NAMING_CURRENT;
		job->job.ignores_order = false;
	}
	if (is_ctf && job->translator.for_trace_compass)
		findings_notice(&trace->findings, "it is CTF already, so --for changes nothing");
	vector_each(instance, &trace->instances) {
		if ((*instance)->is_text)
			findings_notice(&trace->findings,
					"a latency tracer's finished text is left out of CTF");
	}
	return NULL;
}

static struct tl_error *set_up(struct ctf_job *job, enum version version)
{
	const struct selection *selection = job->export->selection;
	const struct session *session = selection->session;
	size_t streams = session->streams.count + 1;

	job->job = (struct job){ .annotate.naming =
					 selection->needs_names ? NAMING_CURRENT : NAMING_SAVED,
				 .annotate.shows_no_tasks = true,
				 .ignores_order = true,
				 .follow_up = write_batch };
	job->translator.arena = &job->arena;
	job->translator.printk = &job->printk;
	job->translator.for_trace_compass = job->export->options->for_trace_compass;
	job->traces = arena_array(&job->arena, struct written_trace, session->traces.count);
	job->classes =
		arena_array(&job->arena, struct written_class *, 2 * session->class_count + 1);
	if (!job->traces || !job->classes)
		return error_no_memory();
	vector_each(trace, &session->traces) {
		TRY(add_trace(job, *trace, version));
		streams += (*trace)->format == &perf_format ? (*trace)->cpu_count : 0;
	}
	job->buffer_size = MAX(MIN(BUFFER_MEMORY / streams, LARGEST_BUFFER), SMALLEST_BUFFER);
	TRY(printk_printer_init(&job->printk, session));
	TRY(namer_new(session, job->export->symbols, &job->translator.namer));
	return time_base_init(&job->time, job->export);
}

static bool is_state_dump(const struct event_class *class)
{
	return span_starts(span_of(class->name), "lttng_statedump_") ||
	       !strcmp(class->system, "lttng_ust_statedump") ||
	       !strcmp(class->system, "lttng_ust_lib");
}

/* It names the tasks and the libraries. What the selection lacks of it gets streams of its own. */
static struct tl_error *add_state_dump(struct ctf_job *job)
{
	CLEANUP(selection_free) struct selection dump = { 0 };
	const struct selection *selection = job->export->selection;
	const struct session *session = selection->session;
	bool has_dump = false;

	TRY(selection_compile(&dump, session, &(struct selection_options){ 0 }));
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes)
			has_dump |= dump.rules[(*class)->number].is_listed = is_state_dump(*class);
	}
	dump.tests_events = true;
	dump.has_window = selection->has_window;
	dump.window.last = selection->window.last;
	job->adds_state = true;
	struct resources resources = { job->export->resources.threads,
				       job->export->resources.memory };

	return has_dump ? pipeline_run(&job->job, &dump, resources) : NULL;
}

static void job_free(struct ctf_job *job)
{
	vector_each(lane, &job->lanes)
		ctf_writer_free(&(*lane)->writer);
	for (size_t i = 0; job->traces && i < job->export->selection->session->traces.count; i++)
		ctf_blueprint_free(&job->traces[i].blueprint);
	namer_free(job->translator.namer);
	printk_printer_free(&job->printk);
	vector_free(&job->lanes);
	map_free(&job->lane_by_key);
	intern_free(&job->paths);
	text_free(&job->scratch);
	arena_free(&job->arena);
}

static struct tl_error *write_traces(struct export *export, enum version version)
{
	CLEANUP(job_free) struct ctf_job job = { .export = export };
	struct selection selection = selection_with_stacks(export->selection);

	TRY(set_up(&job, version));
	TRY(pipeline_run(&job.job, &selection, export->resources));
	export->losses = loss_totals_complete(job.job.losses, export->selection);
	if (version == VERSION_OF_INPUT)
		TRY(add_state_dump(&job));
	vector_each(lane, &job.lanes)
		TRY(ctf_writer_finish(&(*lane)->writer, (*lane)->end));
	vector_each(trace, &export->selection->session->traces)
		TRY(write_metadata(&job, *trace));
	return NULL;
}

static struct tl_error *write_ctf(struct export *export)
{
	return write_traces(export, VERSION_1_8);
}

static struct tl_error *write_ctf2(struct export *export)
{
	return write_traces(export, VERSION_2);
}

static struct tl_error *write_cut(struct export *export)
{
	return write_traces(export, VERSION_OF_INPUT);
}

/* By their first bytes. */
static bool is_ctf_file(const char *path, const char *relative)
{
	char head[sizeof("/* CTF") - 1] = { 0 };
	FILE *file = fopen(path, "rbe");
	bool is_whole = file && fread(head, sizeof(head), 1, file) == 1;

	if (file)
		(void)fclose(file);
	if (!is_whole)
		return false;
	uint32_t magic = load_u32(head, false), swapped = load_u32(head, true);

	if (!strcmp(last_name(relative), CTF_METADATA_FILE))
		return head[0] == CTF_RECORD_SEPARATOR || !memcmp(head, "/* CTF", sizeof(head)) ||
		       magic == CTF_METADATA_MAGIC || swapped == CTF_METADATA_MAGIC;
	return magic == CTF_PACKET_MAGIC || swapped == CTF_PACKET_MAGIC ||
	       load_u32(head, !HOST_IS_BIG_ENDIAN) == CTF_INDEX_MAGIC;
}

const struct export_target ctf_target = { "ctf", ".ctf", .owns = is_ctf_file, .write = write_ctf };
const struct export_target ctf2_target = { "ctf2", ".ctf2", .owns = is_ctf_file,
					   .write = write_ctf2 };
const struct export_target ctf_cut_target = { "ctf", .owns = is_ctf_file, .write = write_cut };
