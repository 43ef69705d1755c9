/* Opening and closing. */
#include "formats/ctf/clocks.h"
#include "formats/ctf/compile.h"
#include "formats/ctf/folder.h"
#include "formats/ctf/mappings.h"
#include "formats/ctf/metadata.h"
#include "formats/ctf/print.h"
#include "formats/ctf/reader.h"
#include "formats/ctf/streams.h"
#include "formats/ctf/tracers.h"

static struct tl_error *load_metadata(const char *folder, struct arena *arena,
				      struct ctf_metadata *metadata, const char **path)
{
	*path = ctf_path_in(arena, folder, CTF_METADATA_FILE);
	return *path ? ctf_metadata_load(metadata, *path) : error_no_memory();
}

/* Takes over `*damage`, which may be NULL. */
static void note_damage(struct ctf_trace *trace, const char *path, struct tl_error **damage)
{
	if (*damage)
		findings_omit(&trace->trace.findings, error_wrap(*damage, "%s", path));
	*damage = NULL;
}

static struct tl_error *read_metadata(struct ctf_trace *trace)
{
	CLEANUP(ctf_metadata_free) struct ctf_metadata metadata = { 0 };
	const char *path;
	struct tl_error *error =
		load_metadata(trace->trace.input.path, &trace->trace.arena, &metadata, &path);

	if (!error)
		error = ctf_metadata_parse(&metadata, &trace->schema);
	if (!error)
		error = ctf_compile(trace);
	trace->schema.source = SPAN("");
	note_damage(trace, path, &metadata.damage);
	note_damage(trace, path, &trace->schema.damage);
	vector_each(slip, &trace->schema.slips)
		findings_notice(&trace->trace.findings, "in the metadata, at %s", *slip);
	return error && path ? error_wrap(error, "%s", path) : error;
}

static struct tl_error *open_trace(struct ctf_trace *trace, const char *root, const char *folder,
				   const struct open_options *options)
{
	trace_init(&trace->trace, &ctf_format, (struct input){ .fd = -1 });
	const char *path = trace->trace.input.path =
		arena_string(&trace->trace.arena, span_of(folder));

	if (!path || !vector_push(&trace->folders, path))
		return error_no_memory();
	trace->options = *options;
	trace->subfolder = path + strlen(root);
	trace->subfolder += *trace->subfolder == '/';
	return read_metadata(trace);
}

static bool are_parts_of_one(const struct ctf_trace *a, const struct ctf_trace *b)
{
	return a->schema.identity && b->schema.identity &&
	       !strcmp(a->schema.identity, b->schema.identity) &&
	       a->options.time.offset == b->options.time.offset;
}

/* Metadata only grows, so that with the most classes explains all parts. Closes the other. */
static struct tl_error *join(struct trace **kept, struct trace *part)
{
	if (part->classes.count > (*kept)->classes.count) {
		struct trace *smaller = *kept;

		part->argument = smaller->argument;
		*kept = part;
		part = smaller;
	}
	struct ctf_trace *whole = ctf_trace_of(*kept);
	bool joined = true;

	whole->subfolder = "";
	vector_each(folder, &ctf_trace_of(part)->folders) {
		const char *copy = arena_string(&whole->trace.arena, span_of(*folder));

		joined &= copy && vector_push(&whole->folders, copy);
	}
	findings_omit(&whole->trace.findings, part->findings.omission);
	part->findings.omission = NULL;
	trace_close(part);
	return joined ? NULL : error_no_memory();
}

/* Takes over `trace`: adds it to the traces from `first` on, or to the one that it is part of. */
static struct tl_error *add_or_join(trace_vector *traces, size_t first, struct trace *trace)
{
	for (size_t i = first; trace->format == &ctf_format && i < traces->count; i++) {
		if (traces->items[i]->format == &ctf_format &&
		    are_parts_of_one(ctf_trace_of(traces->items[i]), ctf_trace_of(trace)))
			return join(&traces->items[i], trace);
	}
	if (vector_push(traces, trace))
		return NULL;
	trace_close(trace);
	return error_no_memory();
}

static struct tl_error *add_folder(const char *root, const char *folder,
				   const struct open_options *options, trace_vector *traces,
				   size_t first)
{
	struct ctf_trace *trace = calloc(1, sizeof(*trace));

	if (!trace)
		return error_no_memory();
	struct tl_error *error = open_trace(trace, root, folder, options);

	if (!error)
		return add_or_join(traces, first, &trace->trace);
	trace_close(&trace->trace);
	return error;
}

static struct tl_error *open_folder(const char *path, const struct open_options *options,
				    trace_vector *traces)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(ctf_path_free) string_vector folders = { 0 };
	struct tl_error *refusal = NULL;
	size_t first = traces->count;

	TRY(ctf_find_folders(path, &arena, &folders));
	vector_each(folder, &folders) {
		struct tl_error *error = add_folder(path, *folder, options, traces, first);

		if (refusal)
			error_free(error);
		else
			refusal = error;
	}
	if (!refusal || traces->count == first)
		return refusal;
	/* One unreadable trace does not cost the others. */
	findings_omit(&traces->items[first]->findings, refusal);
	return NULL;
}

/* Of events with equal times, Babeltrace prints first that of the trace with the lower UUID. */
static int compare_traces(const void *left, const void *right)
{
	const struct ctf_trace *a = ctf_trace_of(*(struct trace *const *)left);
	const struct ctf_trace *b = ctf_trace_of(*(struct trace *const *)right);
	int order = a->schema.uid && b->schema.uid ? strcmp(a->schema.uid, b->schema.uid) :
						     COMPARE(!b->schema.uid, !a->schema.uid);

	return order ? order : strcmp(a->trace.input.path, b->trace.input.path);
}

static struct tl_error *link_traces(trace_vector *traces)
{
	size_t count = traces->count;
	struct tl_error *error = NULL;
	bool all_ctf = true;

	traces->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (error)
			trace_close(traces->items[i]);
		else
			error = add_or_join(traces, 0, traces->items[i]);
	}
	TRY(error);
	vector_each(trace, traces) {
		if ((*trace)->format != &ctf_format) {
			all_ctf = false;
			continue;
		}
		TRY(ctf_describe(ctf_trace_of(*trace)));
		TRY(ctf_find_streams(ctf_trace_of(*trace)));
	}
	if (all_ctf)
		vector_sort(traces, compare_traces);
	return ctf_check_clocks(traces);
}

static void close_trace(struct trace *base)
{
	struct ctf_trace *trace = ctf_trace_of(base);

	vector_each(stream, &base->streams)
		ctf_stream_free(ctf_stream_of(*stream));
	for (size_t i = 0; i < trace->stream_classes.capacity; i++) {
		struct ctf_stream_class *class = (void *)trace->stream_classes.slots[i].value;

		if (class)
			map_free(&class->events);
	}
	map_free(&trace->stream_classes);
	map_free(&trace->binaries);
	intern_free(&trace->paths);
	vector_free(&trace->folders);
	ctf_schema_free(&trace->schema);
}

static void print_payload(const struct event *event, struct text *out)
{
	const struct ctf_program *program = ctf_class_of(event->class)->payload_text;

	if (program)
		ctf_print(program, ctf_packet_record(event), event->payload, out);
}

struct tl_error *ctf_print_metadata(const char *folder, struct text *out)
{
	CLEANUP(ctf_metadata_free) struct ctf_metadata metadata = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	const char *path;
	struct tl_error *error = load_metadata(folder, &arena, &metadata, &path);

	if (!error) {
		error = metadata.damage;
		metadata.damage = NULL;
	}
	if (error)
		return error_wrap(error, "the metadata of %s", folder);
	struct span text = bytes_span(&metadata.text);

	/* Packets state the version themselves, and plain text needs this in their place. */
	if (text.size && text.data[0] != CTF_RECORD_SEPARATOR && !span_starts(text, "/* CTF 1.8"))
		text_string(out, "/* CTF 1.8 */\n\n");
	text_span(out, text);
	text_char(out, '\n');
	return text_error(out);
}

bool ctf_stream_lacks_start(const struct stream *stream, int64_t *begin)
{
	if (stream->instance->trace->format != &ctf_format)
		return false;
	const struct ctf_stream *own = container_of(stream, const struct ctf_stream, stream);

	if (!own->has_begins || !own->packets.count || !own->packets.items[0].sequence)
		return false;
	*begin = ctf_time(ctf_timeline_of(stream), own->packets.items[0].begin);
	return true;
}

bool ctf_is_kernel_trace(const struct trace *trace)
{
	return trace->format == &ctf_format &&
	       !strcmp(ctf_setting_text(&ctf_trace_of(trace)->schema, "domain"), "kernel");
}

int64_t ctf_loss_end(const struct event *loss)
{
	struct ctf_loss own = { 0 };

	if (loss->class->trace->format == &ctf_format)
		memcpy(&own, loss->payload, sizeof(own));
	if (!own.has_times)
		return loss->time;
	return MAX(loss->time, add_saturating(own.end, loss->stream->instance->shift));
}

const struct trace_format ctf_format = {
	.name = "ctf",
	.style = "babeltrace",
	.merges_as_stored = true,
	.open_folder = open_folder,
	.link = link_traces,
	.close = close_trace,
	.reader_size = sizeof(struct ctf_reader),
	.seek = ctf_reader_seek,
	.read = ctf_reader_read,
	.save = ctf_reader_save,
	.restore = ctf_reader_restore,
	.describe_mapping = ctf_describe_mapping,
	.find_gaps = ctf_find_gaps,
	.release = ctf_reader_release,
	.print_payload = print_payload,
	.cycles = ctf_cycles,
};
