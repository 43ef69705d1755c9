/* Gathers the pages of each piece, and starts its file. */
#include "formats/tracedat/reader.h"
#include "formats/tracedat/write/page_builder.h"
#include "formats/tracedat/write/parts.h"

/* perf's tracepoint records can be 8 KiB long, which a usual page does not hold. */
#define PERF_PAGE_SIZE (16 * KIB)
/* How much the CPUs together, and each alone, gather before it goes to the temporary file. */
#define ALL_RUNS_SIZE (8 * MIB)
#define LONGEST_RUN (128 * KIB)

/* One CPU of one instance. */
struct lane {
	struct page_builder builder;
	size_t piece;
	struct cpu_pages *pages; /* in that piece; NULL if it has none yet */
};

struct dat_settings dat_settings_of(const struct trace *trace)
{
	return (struct dat_settings){ tracedat_of(trace)->version,
				      tracedat_of(trace)->compression };
}

static struct tl_error *check_version6(const struct dat_writer *writer)
{
	struct trace *trace = writer->trace;
	const struct instance *top = top_instance(writer);

	vector_each(instance, &trace->instances) {
		if (*instance != top && writer->settings.names[(*instance)->index] &&
		    ((*instance)->is_text || (top && top->is_text)))
			return error_failed("version 6 holds a latency text only as its one "
					    "instance; write version 7");
	}
	vector_each(option, &writer->file->options) {
		if (points_at_attachment(writer, option))
			findings_notice(&trace->findings, "version 6 cannot hold its %s",
					option->id == OPTION_BTF_FILE ? "BTF" : "list of modules");
	}
	return NULL;
}

/* Version 6 has one size for all instances. */
static uint32_t choose_page_size(const struct dat_writer *writer)
{
	uint32_t size = 0, machine = writer->file->page_size;

	vector_each(instance, &writer->trace->instances)
		size = MAX(size, buffer_of(*instance)->page_size);
	bool is_sane = is_power_of_two(machine) && machine >= MIN_PAGE_SIZE && machine <= size;

	return writer->settings.version > 6 && is_sane ? machine : size ? size : PERF_PAGE_SIZE;
}

struct tl_error *dat_writer_new(struct trace *trace, const struct dat_settings *settings,
				struct dat_writer **result)
{
	struct dat_writer *writer = *result = calloc(1, sizeof(*writer));

	if (!writer)
		return error_no_memory();
	writer->trace = trace;
	writer->settings = *settings;
	writer->spool.fd = -1;
	writer->cpu_count = MAX(trace->cpu_count, 1);
	writer->page_size = PERF_PAGE_SIZE;
	if (trace->time.frequency)
		findings_notice(
			&trace->findings,
			"a trace.dat cannot hold --ts2secs; give it again to read the output");
	if (trace->format != &tracedat_format)
		return NULL;
	writer->file = tracedat_of(trace);
	writer->page_size = choose_page_size(writer);
	return settings->version == 6 ? check_version6(writer) : NULL;
}

void dat_writer_free(struct dat_writer **pointer)
{
	struct dat_writer *writer = *pointer;

	if (!writer)
		return;
	for (size_t i = 0; i < writer->lanes.capacity; i++) {
		struct lane *lane = (struct lane *)writer->lanes.slots[i].value;

		if (lane)
			text_free(&lane->builder.pages);
	}
	vector_each(piece, &writer->pieces) {
		vector_each(pages, &(*piece)->cpus)
			vector_free(&(*pages)->runs);
		vector_free(&(*piece)->cpus);
		usage_free(&(*piece)->usage);
	}
	input_close(&writer->spool);
	map_free(&writer->lanes);
	vector_free(&writer->pieces);
	intern_free(&writer->cache.names);
	arena_free(&writer->arena);
	free(writer);
}

/* NULL if there is no memory, as with the next two. */
static struct dat_piece *piece_at(struct dat_writer *writer, size_t index)
{
	while (writer->pieces.count <= index) {
		struct dat_piece *piece = arena_new(&writer->arena, struct dat_piece);

		if (!piece || !vector_push(&writer->pieces, piece))
			return NULL;
	}
	return writer->pieces.items[index];
}

static struct cpu_pages *add_cpu(struct dat_writer *writer, size_t index,
				 const struct instance *instance, uint32_t cpu)
{
	struct cpu_pages *pages = arena_new(&writer->arena, struct cpu_pages);
	struct dat_piece *piece = piece_at(writer, index);

	if (!pages || !piece || !vector_push(&piece->cpus, pages))
		return NULL;
	*pages = (struct cpu_pages){ instance, cpu };
	writer->cpu_count = MAX(writer->cpu_count, cpu + 1);
	return pages;
}

static uint32_t cpu_of(const struct event *event)
{
	return (uint32_t)MAX(event->cpu, 0);
}

static uint64_t lane_key(const struct event *event)
{
	return (uint64_t)event->stream->instance->index * MAX_CPUS + cpu_of(event);
}

static struct lane *lane_of(struct dat_writer *writer, const struct event *event)
{
	struct lane *lane = map_get(&writer->lanes, lane_key(event));

	if (likely(lane))
		return lane;
	if (!(lane = arena_new(&writer->arena, struct lane)) ||
	    !map_put(&writer->lanes, lane_key(event), lane))
		return NULL;
	lane->builder.tracing = writer->trace->tracing;
	lane->builder.page_size = page_size_of(writer, event->stream->instance);
	return lane;
}

bool dat_writer_can_copy(const struct dat_writer *writer)
{
	if (!writer->file || writer->settings.prunes || writer->trace->findings.damage)
		return false;
	vector_each(stream, &writer->trace->streams) {
		const struct buffer *buffer = buffer_of((*stream)->instance);
		const struct cpu_data *data = cpu_data_of(*stream);

		if (buffer->page_size != page_size_of(writer, &buffer->instance) ||
		    (!buffer->compressed && (data->end - data->offset) % buffer->page_size))
			return false;
	}
	return true;
}

struct tl_error *dat_writer_copy(struct dat_writer *writer)
{
	vector_each(stream, &writer->trace->streams) {
		struct block_source source = blocks_of_cpu(cpu_data_of(*stream));

		if (blocks_finished(&source))
			continue;
		struct cpu_pages *pages =
			add_cpu(writer, 0, (*stream)->instance, (uint32_t)(*stream)->cpu);

		if (!pages)
			return error_no_memory();
		pages->original = cpu_data_of(*stream);
	}
	return NULL;
}

struct tl_error *dat_writer_add_source(struct dat_writer *writer, const struct instance *instance,
				       const struct dat_source *source)
{
	uint32_t unit = instance->is_text ? 1 : page_size_of(writer, instance);
	uint64_t size = source->input.size - source->input.size % unit;
	bool has_many = writer->cpu_count * writer->trace->instances.count > MOST_LARGE_BLOCKS;
	/* A run is packed as one block, and gives up its room as a whole. */
	uint64_t step = writer->settings.compression || writer->settings.frees_sources ?
				align_up(has_many ? SMALL_BLOCK : LARGE_BLOCK, unit) :
				size;
	struct dat_piece *piece = piece_at(writer, 0);
	struct cpu_pages *pages = NULL;

	if (!piece)
		return error_no_memory();
	vector_each(known, &piece->cpus) {
		if ((*known)->instance == instance && (*known)->cpu == source->cpu)
			pages = *known;
	}
	if (size && !pages && !(pages = add_cpu(writer, 0, instance, source->cpu)))
		return error_no_memory();
	for (uint64_t offset = 0; offset < size; offset += step) {
		struct page_run run = { &source->input, offset, MIN(step, size - offset) };

		if (!vector_push(&pages->runs, run))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *spool_pages(struct dat_writer *writer, struct lane *lane)
{
	struct span closed = page_builder_closed(&lane->builder);

	if (!closed.size)
		return NULL;
	if (writer->spool.fd < 0)
		TRY(input_create(&writer->spool, writer->trace->input.path));
	if (!vector_push(&lane->pages->runs,
			 ((struct page_run){ &writer->spool, writer->spool.size, closed.size })))
		return error_no_memory();
	TRY(input_append(&writer->spool, closed));
	page_builder_drop_closed(&lane->builder);
	return NULL;
}

static struct tl_error *leave_piece(struct dat_writer *writer, struct lane *lane)
{
	if (!lane->pages)
		return NULL;
	TRY(page_builder_finish(&lane->builder));
	TRY(spool_pages(writer, lane));
	lane->pages = NULL;
	return NULL;
}

/* Pages hold the clock's own counts, and the options that correct them are written too. */
static uint64_t stored_time(const struct dat_writer *writer, const struct event *event)
{
	return writer->file ? page_event_stored_time(event) :
			      (uint64_t)event->time - (uint64_t)event->stream->instance->shift;
}

static struct tl_error *add_record(struct dat_writer *writer, struct lane *lane,
				   const struct event *event, const char *task_name)
{
	struct usage *usage = &writer->pieces.items[lane->piece]->usage;

	if (event->size > page_builder_limit(&lane->builder) || event->size < RECORD_COMMON_SIZE) {
		findings_notice(&writer->trace->findings,
				"some events of %s%s%s fit no page, and are left out",
				CLASS_NAME_ARGS(event->class));
		return NULL;
	}
	if (writer->settings.prunes || !writer->file)
		TRY(usage_add_task(usage, &writer->cache, event, task_name));
	if (writer->settings.prunes)
		TRY(usage_add_event(usage, &writer->cache, event));
	return page_builder_add(&lane->builder, stored_time(writer, event), event_payload(event));
}

struct tl_error *dat_writer_add(struct dat_writer *writer, size_t piece, const struct event *event,
				const char *task_name)
{
	struct lane *lane = lane_of(writer, event);

	if (!lane)
		return error_no_memory();
	if (lane->piece != piece)
		TRY(leave_piece(writer, lane));
	lane->piece = piece;
	if (!lane->pages &&
	    !(lane->pages = add_cpu(writer, piece, event->stream->instance, cpu_of(event))))
		return error_no_memory();
	size_t before = lane->builder.pages.size;

	TRY(event->class->role == ROLE_LOSS ?
		    page_builder_lose(&lane->builder, stored_time(writer, event),
				      event_part(event, PART_COUNT)) :
		    add_record(writer, lane, event, task_name));
	bool is_due = lane->builder.pages.size != before &&
		      before >= MIN(LONGEST_RUN, ALL_RUNS_SIZE / writer->lanes.count);

	return is_due ? spool_pages(writer, lane) : NULL;
}

bool dat_writer_starts_page(const struct dat_writer *writer, const struct event *event)
{
	const struct lane *lane = map_get(&writer->lanes, lane_key(event));

	return !lane || !page_builder_fits(&lane->builder, stored_time(writer, event), event->size);
}

static int compare_cpus(const void *left, const void *right)
{
	return COMPARE((*(struct cpu_pages *const *)left)->cpu,
		       (*(struct cpu_pages *const *)right)->cpu);
}

static void output_free(struct dat_output *output)
{
	draft_free(&output->draft);
	compressor_free(&output->compressor);
}

struct tl_error *dat_writer_write(struct dat_writer *writer, size_t piece, const struct sink *sink)
{
	const struct tracing_data *tracing = writer->trace->tracing;
	CLEANUP(output_free)
	struct dat_output output = { writer, piece_at(writer, piece), { sink, tracing->swap } };
	struct draft *draft = &output.draft;

	if (!output.piece)
		return error_no_memory();
	for (size_t i = 0; i < writer->lanes.capacity; i++) {
		if (writer->lanes.slots[i].value)
			TRY(leave_piece(writer, (struct lane *)writer->lanes.slots[i].value));
	}
	vector_sort(&output.piece->cpus, compare_cpus);
	text_printf(&draft->pending, "%s%u%c", TRACING_MAGIC, writer->settings.version, 0);
	draft_integer(draft, tracing->swap != HOST_IS_BIG_ENDIAN, 1);
	draft_integer(draft, writer->file ? writer->file->user_long_size : tracing->long_size, 1);
	draft_integer(draft, writer->page_size, 4);
	TRY(writer->settings.version == 6 ? write_version6(&output) : write_version7(&output));
	return draft_flush(draft);
}
