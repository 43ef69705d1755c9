/* The sections and options that say what the events mean. Both versions have the same ones. */
#include "formats/tracedat/payloads.h"

static struct tl_error *read_section(struct tracedat *file, const struct section *section)
{
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };
	struct span body;

	TRY(section_load(file, section, &bytes));
	TRY(file_keep(file, &bytes, &body));
	struct cursor in = cursor_over(body, file->swap);

	if (section->id == OPTION_HEADER_INFO)
		return tracing_read_headers(&file->tracing, &in);
	if (section->id != OPTION_CMDLINES)
		return tracing_read_formats(
			&file->tracing, &in, section->id == OPTION_FTRACE_EVENTS ? "ftrace" : NULL,
			section->offset, !(section->flags & SECTION_COMPRESSED));
	uint64_t size = cursor_u64(&in);

	return tracing_read_task_names(&file->tracing,
				       span_first(cursor_rest(&in), MIN(size, SIZE_MAX)));
}

static const enum option_id table_sections[TRACING_TABLES] = {
	[TABLE_KALLSYMS] = OPTION_KALLSYMS,
	[TABLE_PRINTK] = OPTION_PRINTK,
};

/* A table is a u32 size and its text. */
static struct tl_error *load_table(struct trace *trace, enum tracing_table table, byte_vector *text)
{
	struct tracedat *file = tracedat_of(trace);
	const struct section *section = section_find(file, table_sections[table]);

	if (section)
		TRY(section_load(file, section, text));
	/* Empty lines in place of the size save moving megabytes. */
	if (text->count)
		memset(text->items, '\n', MIN(text->count, sizeof(uint32_t)));
	return table == TABLE_KALLSYMS ? last_boot_move_symbols(file, text) : NULL;
}

void metadata_init(struct tracedat *file)
{
	tracing_data_init(&file->tracing, &file->trace, file->swap, file->user_long_size);
	file->tracing.load = load_table;
}

struct span selected_clock(struct span text)
{
	return span_seek(&text, "[") ? span_split(&text, ']') : SPAN("");
}

static struct tl_error *read_guest(struct trace *trace, struct cursor *in)
{
	struct guest_option guest = guest_option_read(in);
	struct guest_cpu entry;

	while (guest_option_next(&guest, &entry)) {
		struct virtual_cpu cpu = { entry.host_tid, entry.cpu, guest.trace_id };

		if (!vector_push(&trace->virtual_cpus, cpu))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *read_text(struct trace *trace, struct span payload, const char **text)
{
	*text = arena_string(&trace->arena, span_to_nul(payload));
	return *text ? NULL : error_no_memory();
}

static struct tl_error *read_processes(struct tracedat *file, struct span text)
{
	while (text.size) {
		struct span line = span_split(&text, '\n');
		uint64_t tid, pid;

		if (!span_take_u64(&line, 10, &tid) || !span_skip(&line, " ") ||
		    !span_take_u64(&line, 10, &pid) || pid > INT32_MAX)
			continue;
		int32_t *kept = arena_new(&file->trace.arena, int32_t);

		if (!kept || !map_put(&file->processes, tid, kept))
			return error_no_memory();
		*kept = (int32_t)pid;
	}
	file->trace.knows_processes = true;
	return NULL;
}

static struct tl_error *read_option(struct tracedat *file, enum option_id id, struct cursor *in)
{
	struct trace *trace = &file->trace;
	uint32_t count;

	switch (id) {
	case OPTION_UNAME:
		return read_text(trace, cursor_rest(in), &trace->machine);
	case OPTION_VERSION:
		return read_text(trace, cursor_rest(in), &trace->recorder);
	case OPTION_CPUCOUNT:
		/* gpuvis's fork of trace-cmd uses the id for a text. */
		if (cursor_left(in) != sizeof(count))
			return NULL;
		if ((count = cursor_u32(in)) > MAX_CPUS)
			return error_damaged("the file claims more than %d CPUs", MAX_CPUS);
		trace->cpu_count = count;
		return NULL;
	case OPTION_TRACEID:
		trace->id = cursor_u64(in);
		return NULL;
	case OPTION_GUEST:
		return read_guest(trace, in);
	case OPTION_PROCESSES:
		return read_processes(file, cursor_rest(in));
	default:
		return timing_read_option(&file->timing, trace, id, in);
	}
}

struct tl_error *metadata_read(struct tracedat *file)
{
	static const enum option_id eager[] = { OPTION_HEADER_INFO, OPTION_FTRACE_EVENTS,
						OPTION_EVENT_FORMATS, OPTION_CMDLINES };

	array_each(id, eager) {
		const struct section *section = section_find(file, *id);

		if (section)
			TRY(absorb_damage(file, section->offset, read_section(file, section)));
	}
	for (unsigned table = 0; table < TRACING_TABLES; table++) {
		const struct section *section = section_find(file, table_sections[table]);

		file->tracing.table_offsets[table] = section ? section->offset : 0;
	}
	vector_each(option, &file->options) {
		struct cursor in = cursor_over(option->payload, file->swap);

		TRY(absorb_damage(file, option->offset, read_option(file, option->id, &in)));
		if (cursor_overran(&in))
			note_damage(file, option->offset, "option %u is too short", option->id);
	}
	return tracing_finish(&file->tracing);
}
