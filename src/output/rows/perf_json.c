/* The JSON of perf data convert --to-json. */
#include "formats/perf/perf.h"
#include "output/rows/values.h"
#include "output/targets.h"
#include "tracepoint/print/symbolic.h"

#define MEMBER "\n\t\t\t"
#define FRAME_MEMBER "\n\t\t\t\t\t"

/* A tracepoint's field, as trace-cmd report -R shows it. */
struct shown_field {
	const struct print_op *program; /* prints the key too; NULL ends a list */
	size_t key_size;
	bool is_number;
};

struct json_job {
	struct job job;
	struct namer *namer;
	struct shown_field **fields; /* by class number; NULL if it is no tracepoint */
	struct arena arena;
	bool has_samples;
};

struct json_worker {
	struct memo memo;
	struct chain_entry entries[LONGEST_RECORD / 8];
};

static bool is_sample(const struct event *event)
{
	return !event->class->is_side && !class_is_remark(event->class) && perf_record_of(event);
}

static struct span base_name(struct span path)
{
	const char *slash = memrchr(path.data, '/', path.size);

	return slash ? span_between(slash + 1, span_end(path)) : path;
}

static void print_frame(const struct json_job *job, struct print_context *print,
			struct chain_entry entry)
{
	struct stack_entry code = { { entry.address }, address_kind_of(entry.mode) };
	const void *space = address_space_for(print->note, code.kind);
	struct memo_key key = { space ?: job, entry.address, code.kind };
	struct text *out = print->out;
	struct stack_frame frame;
	size_t mark = out->size;

	if (memo_recall(print->memo, key, out))
		return;
	stack_entry_frames(job->namer, print->input.event->class->trace, print->note, code, &frame,
			   1);
	text_string(out, "\n\t\t\t\t{" FRAME_MEMBER "\"ip\": \"");
	text_0x(out, entry.address);
	text_char(out, '"');
	if (frame.name.size) {
		text_string(out, "," FRAME_MEMBER "\"symbol\": ");
		text_json_string(out, frame.name);
		text_string(out, "," FRAME_MEMBER "\"dso\": ");
		text_json_string(out, base_name(frame.binary));
	}
	text_string(out, "\n\t\t\t\t}");
	memo_keep(print->memo, key, text_since(out, mark));
}

static void print_callchain(const struct json_job *job, struct json_worker *worker,
			    struct print_context *print)
{
	const struct perf_record *record = perf_record_of(print->input.event);
	struct perf_sample sample;
	size_t count = 1;

	perf_sample_parse(record, &sample);
	worker->entries[0] =
		(struct chain_entry){ sample.ip, perf_record_misc(record) & MISC_MODE_MASK };
	if (attr_members(record->attr) & SAMPLE_CALLCHAIN)
		count = perf_callchain(record, &sample, worker->entries,
				       ARRAY_SIZE(worker->entries));
	text_string(print->out, "," MEMBER "\"callchain\": [");
	for (size_t i = 0; i < count; i++) {
		if (i)
			text_char(print->out, ',');
		print_frame(job, print, worker->entries[i]);
	}
	text_string(print->out, MEMBER "]");
}

static void print_field(const struct shown_field *field, struct print_context *print,
			struct text *scratch)
{
	struct text *out = print->out;

	if (field->is_number) {
		program_run(field->program, print);
		text_char(out, '"');
		return;
	}
	print->out = scratch;
	scratch->size = 0;
	program_run(field->program, print);
	print->out = out;
	text_span(out, span_first(text_since(scratch, 0), field->key_size - 1));
	text_json_string(out, text_since(scratch, field->key_size));
}

static void print_head(const struct event *event, const char *name, struct text *out)
{
	text_string(out, "\n\t\t{" MEMBER "\"timestamp\": ");
	text_signed(out, event->time);
	text_string(out, "," MEMBER "\"pid\": ");
	text_signed(out, event->pid);
	text_string(out, "," MEMBER "\"tid\": ");
	text_signed(out, event->tid);
	if (event->cpu != UNKNOWN_ID) {
		text_string(out, "," MEMBER "\"cpu\": ");
		text_signed(out, event->cpu);
	}
	text_string(out, "," MEMBER "\"comm\": ");
	if (name)
		text_json_string(out, span_of(name));
	else
		text_printf(out, "\":%d\"", event->tid);
}

/* As in perf, addresses in fields stay numbers. */
static bool find_no_symbol(const struct print_context *context, uint64_t address,
			   struct kernel_symbol *symbol)
{
	(void)context;
	(void)address;
	(void)symbol;
	return false;
}

/* The comma before the first sample is left to separate_batches(). */
static struct tl_error *print_batch(const struct job *base, void *state, const struct batch *batch,
				    struct text *out)
{
	static const struct print_options options = { .dialect = DIALECT_TRACE_CMD };
	const struct json_job *job = container_of(base, struct json_job, job);
	struct json_worker *worker = state;
	struct print_context print = { out, &worker->memo, &options,
				       .find_symbol = find_no_symbol };
	CLEANUP(text_free) struct text scratch = { 0 };
	bool is_first = true;

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		const struct shown_field *field = job->fields[event->class->number];

		if (!is_sample(event))
			continue;
		print.input.event = event;
		print.note = &batch->notes[i];
		print.tracing = event->class->trace->tracing;
		if (!is_first)
			text_char(out, ',');
		is_first = false;
		print_head(event, print.note->name, out);
		print_callchain(job, worker, &print);
		for (; field && field->program; field++)
			print_field(field, &print, &scratch);
		text_string(out, "\n\t\t}");
	}
	return text_error(&scratch);
}

static struct tl_error *separate_batches(const struct job *base, const struct batch *batch)
{
	struct json_job *job = container_of(base, struct json_job, job);

	for (size_t i = 0; i < batch->count; i++) {
		if (batch->events[i].class->role == ROLE_LOSS)
			findings_notice(&batch->events[i].class->trace->findings,
					"perf's layout has no place for losses; --to json has");
	}
	for (size_t i = 0; i < batch->count; i++) {
		if (!is_sample(&batch->events[i]))
			continue;
		struct span comma = job->has_samples ? SPAN(",") : SPAN("");

		job->has_samples = true;
		return sink_write(base->sink, comma);
	}
	return NULL;
}

static struct tl_error *compile_fields(struct json_job *job, const struct event_class *class)
{
	CLEANUP(own_format_free) struct own_format format = { 0 };
	CLEANUP(text_free) struct text key = { 0 };

	class_prepare(class);
	own_format_parse(&format, class, &job->arena);
	struct shown_field *shown = job->fields[class->number] =
		arena_array(&job->arena, struct shown_field, class->field_count + 1);

	for (size_t i = 0; shown && i < class->field_count; i++) {
		if (class->fields[i].is_common)
			continue;
		key.size = 0;
		text_printf(&key, "," MEMBER "\"%s\": \"", class->fields[i].name);
		shown->key_size = key.size;
		shown->program = raw_field_program(&format, &class->fields[i], text_since(&key, 0),
						   &shown->is_number);
		shown = shown->program ? shown + 1 : NULL;
	}
	return shown ? text_error(&key) : error_no_memory();
}

static struct tl_error *run(struct json_job *job, const struct export *export)
{
	const struct session *session = export->selection->session;
	const struct trace *trace = session->traces.items[0];
	CLEANUP(text_free) struct text out = { 0 };

	if (session->traces.count != 1 || trace->format != &perf_format)
		return error_usage("perf's layout holds one perf.data; --to json takes any traces");
	if (export->options->all || export->options->time_of_day)
		return error_usage("as in perf, --all and --tod do not go with --to-json");
	TRY(namer_new(session, export->symbols, &job->namer));
	job->fields = arena_array(&job->arena, struct shown_field *, session->class_count + 1);
	if (!job->fields)
		return error_no_memory();
	vector_each(attr, perf_attrs(trace)) {
		if ((*attr)->tracepoint)
			TRY(compile_fields(job, (*attr)->tracepoint));
	}
	text_string(&out, "{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {");
	TRY(perf_print_json_header(trace, &out));
	text_string(&out, "\n\t},\n\t\"samples\": [");
	TRY(sink_flush(job->job.sink, &out));
	TRY(pipeline_run(&job->job, export->selection, export->resources));
	return sink_write(job->job.sink, SPAN("\n\t]\n}\n"));
}

static struct tl_error *write_perf_json(struct export *export)
{
	struct json_job job = { {
		.annotate = { .naming = NAMING_CURRENT,
			      .follow_spaces = true,
			      .forget_at_exit = true },
		.worker_size = sizeof(struct json_worker),
		.process = print_batch,
		.follow_up = separate_batches,
		.sink = &export->destination->sink,
	} };
	struct tl_error *error = run(&job, export);

	export->losses = job.job.losses;
	namer_free(job.namer);
	arena_free(&job.arena);
	return error;
}

const struct export_target perf_json_target = {
	.name = "perf-json",
	.is_text = true,
	.write = write_perf_json,
};
