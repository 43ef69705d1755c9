/* Version 6: one part after another, each as long as it says. */
#include "formats/tracedat/payloads.h"
#include "tracepoint/format_list.h"

#define FIRST_WINDOW (512 * KIB)
/* More than any one format, so a list that ends this far inside a window has really ended. */
#define WINDOW_MARGIN (128 * KIB)
#define MAX_CLOCK_TEXT 256

static struct tl_error *add_section(struct tracedat *file, enum option_id id, uint64_t offset,
				    uint64_t end)
{
	struct section section = {
		.id = id, .header = offset, .offset = offset, .size = end - offset
	};

	return vector_push(&file->sections, section) ? NULL : error_no_memory();
}

/* Steps over a list of formats. False if it is damaged; it then takes all later formats too. */
static bool skip_formats(struct cursor *in, const char *system)
{
	struct format_list list = format_list_over(in, system);
	struct listed_format format;

	while (format_list_next(&list, &format))
		continue;
	return !list.damage;
}

/* Where the two page headers, the tracer's formats and the other formats end in the window. */
static void measure_formats(struct cursor in, size_t ends[3])
{
	struct cursor headers = in;
	struct span page, event;

	if (tracing_split_headers(&headers, &page, &event))
		in = headers;
	ends[0] = cursor_position(&in);
	bool whole = skip_formats(&in, "ftrace");

	ends[1] = cursor_position(&in);
	if (whole)
		skip_formats(&in, NULL);
	ends[2] = cursor_position(&in);
}

static struct tl_error *find_formats(struct tracedat *file, uint64_t *offset)
{
	static const enum option_id ids[] = { OPTION_HEADER_INFO, OPTION_FTRACE_EVENTS,
					      OPTION_EVENT_FORMATS };
	CLEANUP(byte_vector_free) byte_vector window = { 0 };
	uint64_t start = *offset;
	size_t ends[ARRAY_SIZE(ids)];

	for (size_t size = FIRST_WINDOW;; size *= 3) {
		TRY(input_load(&file->trace.input, start, size, &window));
		measure_formats(cursor_over(bytes_span(&window), file->swap), ends);
		if (window.count < size || ends[2] + WINDOW_MARGIN < size ||
		    size > MAX_SECTION_SIZE)
			break;
	}
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		if (start + ends[i] > *offset || !i)
			TRY(add_section(file, ids[i], *offset, start + ends[i]));
		*offset = start + ends[i];
	}
	return NULL;
}

static struct tl_error *read_number(const struct tracedat *file, uint64_t offset, unsigned size,
				    uint64_t *value)
{
	struct cursor in;
	char room[8];

	TRY(file_peek(file, offset, room, size, &in));
	*value = cursor_unsigned(&in, size);
	return NULL;
}

static struct tl_error *has_tag(const struct tracedat *file, uint64_t offset, const char *tag,
				bool *found)
{
	char room[TAG_SIZE];
	struct cursor in;

	TRY(file_peek(file, offset, room, sizeof(room), &in));
	*found = cursor_accept(&in, tag);
	return NULL;
}

/* Moves `*offset` to the first tag from `from` on, or to the end of the file. */
static struct tl_error *search_tag(const struct tracedat *file, uint64_t from, uint64_t *offset)
{
	static const char *const tags[] = { TAG_FLYRECORD, TAG_LATENCY, TAG_OPTIONS };
	const struct input *input = &file->trace.input;

	*offset = MIN(input->size, from + MAX_SECTION_SIZE);
	array_each(tag, tags)
		TRY(input_find(input, (struct span){ *tag, TAG_SIZE }, from, *offset, offset));
	return NULL;
}

/* Symbols, constant strings, task names and the number of CPUs. Leaves `*offset` at the tag. */
static struct tl_error *find_tables(struct tracedat *file, uint64_t *offset)
{
	static const enum option_id ids[] = { OPTION_KALLSYMS, OPTION_PRINTK, OPTION_CMDLINES };
	uint64_t start = *offset, size, tag;

	array_each(id, ids) {
		unsigned prefix = *id == OPTION_CMDLINES ? 8 : 4;

		TRY(read_number(file, *offset, prefix, &size));
		if (size > MAX_SECTION_SIZE ||
		    !range_fits(*offset, prefix + size, file->trace.input.size))
			break;
		TRY(add_section(file, *id, *offset, *offset + prefix + size));
		*offset += prefix + size;
	}
	bool found = false;

	tag = *offset + sizeof(uint32_t);
	TRY(has_tag(file, tag, TAG_OPTIONS, &found));
	if (!found)
		TRY(search_tag(file, start, &tag));
	if (tag != *offset + sizeof(uint32_t) && tag < file->trace.input.size)
		note_damage(file, start, "the sizes of the symbols and task names do not add up");
	*offset = tag;
	TRY(read_number(file, tag - sizeof(uint32_t), sizeof(uint32_t), &size));
	file->trace.cpu_count = tag < file->trace.input.size ? (unsigned)MIN(size, MAX_CPUS) : 0;
	return NULL;
}

static struct tl_error *read_options(struct tracedat *file, uint64_t *offset)
{
	for (;;) {
		CLEANUP(byte_vector_free) byte_vector payload = { 0 };
		struct option_record option = { .offset = *offset };
		char room[OPTION_HEADER_SIZE];
		struct cursor in;

		TRY(file_peek(file, *offset, room, sizeof(room), &in));
		option.id = cursor_u16(&in);
		*offset += sizeof(option.id);
		if (option.id == OPTION_DONE)
			return NULL;
		uint32_t size = cursor_u32(&in);

		*offset += sizeof(size);
		if (size > MAX_SECTION_SIZE || !range_fits(*offset, size, file->trace.input.size))
			return NULL;
		TRY(input_load(&file->trace.input, *offset, size, &payload));
		TRY(file_keep(file, &payload, &option.payload));
		if (!vector_push(&file->options, option))
			return error_no_memory();
		*offset += size;
	}
}

/* `offset` is that of the tag, which a table of CPUs and perhaps the clock follow. */
static struct tl_error *read_flyrecord(struct tracedat *file, struct span name, uint64_t offset,
				       unsigned cpu_count)
{
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };
	size_t table_size = (size_t)cpu_count * CPU_ENTRY_SIZE;
	struct span clock_text = SPAN("");
	struct buffer *buffer;

	TRY(input_load(&file->trace.input, offset, TAG_SIZE + table_size + MAX_CLOCK_TEXT, &bytes));
	struct cursor in = cursor_over(bytes_span(&bytes), file->swap);

	if (!cursor_accept(&in, TAG_FLYRECORD))
		return error_damaged("the table of CPUs is missing");
	struct cursor table = cursor_over(span_first(cursor_rest(&in), table_size), file->swap);

	cursor_bytes(&in, table_size);
	if (option_find(file, OPTION_TRACECLOCK))
		clock_text = cursor_bytes(&in, cursor_u64(&in));
	if (!file->trace.instances.count) {
		struct span kept;

		TRY(file_keep(file, &bytes, &kept));
		file->tail.cpu_table = cursor_rest(&table);
		file->tail.clock_text = clock_text;
	}
	struct span clock = selected_clock(clock_text);

	if (!clock.size && file->trace.instances.count)
		clock = span_of(file->trace.instances.items[0]->clock.name);
	TRY(buffer_add(file, name, clock, 0, &buffer));
	buffer->header = offset;
	for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
		uint64_t start = cursor_u64(&table);
		uint64_t size = cursor_u64(&table);

		if (cursor_overran(&table))
			return error_damaged("the file ends inside the table of CPUs");
		TRY(buffer_add_cpu(file, buffer, cpu, start, size));
	}
	return NULL;
}

static struct tl_error *read_latency(struct tracedat *file, uint64_t offset)
{
	struct buffer *buffer;

	TRY(buffer_add(file, SPAN(""), SPAN(""), 0, &buffer));
	buffer->instance.is_text = true;
	buffer->header = offset;
	buffer->text_offset = offset + TAG_SIZE;
	buffer->text_size = file->trace.input.size - buffer->text_offset;
	return NULL;
}

static struct tl_error *read_instances(struct tracedat *file, unsigned top_cpu_count)
{
	vector_each(option, &file->options) {
		const struct option_record *next =
			option < vector_last(&file->options) ? option + 1 : NULL;
		uint32_t count = top_cpu_count;
		struct buffer_option said;

		if (option->id != OPTION_BUFFER)
			continue;
		if (next && next->id == OPTION_CPUCOUNT && next->payload.size == sizeof(count))
			count = load_u32(next->payload.data, file->swap);
		if (!buffer_option_read(file, option, &said)) {
			note_damage(file, option->offset, "a BUFFER option is too short");
			continue;
		}
		TRY(absorb_damage(
			file, MIN(said.header, file->trace.input.size),
			read_flyrecord(file, said.name, said.header, MIN(count, MAX_CPUS))));
	}
	return NULL;
}

/* For a file whose table of CPUs is destroyed. The pages lie somewhere after `offset`. */
static struct tl_error *search_pages(struct tracedat *file, uint64_t offset)
{
	struct buffer *buffer = buffer_find(file, SPAN(""));

	if (!buffer)
		TRY(buffer_add(file, SPAN(""), SPAN(""), 0, &buffer));
	return salvage_unlisted(file, buffer, 0, offset, file->trace.input.size);
}

struct tl_error *version6_read(struct tracedat *file)
{
	uint64_t offset = file->header_size;
	bool has_pages, has_text;

	TRY(find_formats(file, &offset));
	uint64_t tables = offset;

	TRY(find_tables(file, &offset));
	unsigned cpu_count = file->trace.cpu_count;
	uint64_t options = offset;

	file->tail = (struct version6_tail){ cpu_count, false, SPAN(""), SPAN("") };
	TRY(has_tag(file, offset, TAG_OPTIONS, &file->tail.has_options));
	if (file->tail.has_options) {
		offset += TAG_SIZE;
		TRY(read_options(file, &offset));
	}
	TRY(has_tag(file, offset, TAG_LATENCY, &has_text));
	TRY(has_tag(file, offset, TAG_FLYRECORD, &has_pages));
	if (!has_text && !has_pages) {
		TRY(search_tag(file, options + 1, &offset));
		if (offset >= file->trace.input.size) {
			note_damage(file, file->trace.input.size,
				    "the file ends before its events begin");
			TRY(metadata_read(file));
			return search_pages(file, tables);
		}
		note_damage(file, options, "the options are unreadable");
		TRY(has_tag(file, offset, TAG_LATENCY, &has_text));
	}
	TRY(metadata_read(file));
	if (has_text)
		return read_latency(file, offset);
	TRY(absorb_damage(file, offset, read_flyrecord(file, SPAN(""), offset, cpu_count)));
	TRY(read_instances(file, cpu_count));
	/* Without instances, nothing but the CPUs' pages follows their table. */
	return file->trace.instances.count > 1 ? NULL : search_pages(file, offset);
}
