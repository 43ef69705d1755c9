/* The page layout, formats, symbols, strings and task names. Both versions store them alike. */
#include <inttypes.h>

#include "formats/tracedat/write/parts.h"

typedef VECTOR(struct map_slot) slot_vector;

static void slots_free(slot_vector *slots)
{
	vector_free(slots);
}

static int compare_keys(const void *left, const void *right)
{
	return COMPARE(((const struct map_slot *)left)->key, ((const struct map_slot *)right)->key);
}

/* A size or a count that is known only after what it describes. */
struct blank {
	struct text *text;
	size_t position;
	unsigned size;
	bool swap;
};

static struct blank leave_blank(const struct dat_output *output, struct text *out, unsigned size)
{
	struct blank blank = { out, out->size, size, output->draft.swap };

	text_fill(out, 0, size);
	return blank;
}

static void fill_blank(struct blank blank, uint64_t value)
{
	if (!blank.text->failed)
		store_unsigned(blank.text->data + blank.position, value, blank.size, blank.swap);
}

static void fill_size(struct blank blank)
{
	fill_blank(blank, blank.text->size - blank.position - blank.size);
}

static void append_headers(const struct dat_output *output, struct text *out)
{
	unsigned long_size = output->writer->trace->tracing->long_size;
	unsigned data = PAGE_TIME_SIZE + long_size;

	append_string(out, "header_page");
	struct blank size = leave_blank(output, out, 8);

	text_printf(out,
		    "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		    "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		    "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		    "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:1;\n",
		    long_size, data, output->writer->page_size - data);
	fill_size(size);
	append_string(out, "header_event");
	size = leave_blank(output, out, 8);
	text_printf(
		out,
		"# compressed entry header\n\ttype_len    : %4d bits\n\ttime_delta  : %4d bits\n"
		"\tarray       :   32 bits\n\n\tpadding     : type == %d\n"
		"\ttime_extend : type == %d\n\ttime_stamp : type == %d\n"
		"\tdata max type_len  == %d\n",
		RECORD_TYPE_BITS, RECORD_DELTA_BITS, RECORD_PADDING, RECORD_TIME_EXTEND,
		RECORD_ABSOLUTE_TIME, RECORD_PADDING - 1);
	fill_size(size);
}

/* Only the formats of the system "writeback" tell how long a jiffy is. */
static bool converts_jiffies(const struct usage *usage)
{
	for (size_t i = 0; i < usage->classes.capacity; i++) {
		const struct event_class *class = usage->classes.slots[i].value;

		if (class && span_contains(tracepoint_of(class)->print_format, "jiffies_to_"))
			return true;
	}
	return false;
}

/* The tracer's own formats always stay: readers look them up, and count from their ids. */
static bool keeps_format(const struct dat_output *output, const struct event_class *class)
{
	const struct usage *usage = &output->piece->usage;

	if (!class->is_tracepoint || tracepoint_of(class)->is_built_in)
		return false;
	return !output->writer->settings.prunes || !strcmp(class->system, "ftrace") ||
	       map_get(&usage->classes, class->index) ||
	       (!strcmp(class->system, "writeback") && converts_jiffies(usage) &&
		span_contains(tracepoint_of(class)->text, "dirtied_when) /"));
}

static void append_system(const struct dat_output *output, const char *system, struct text *out)
{
	struct blank blank = leave_blank(output, out, 4);
	uint32_t count = 0;

	vector_each(class, &output->writer->trace->classes) {
		if (strcmp((*class)->system, system) != 0 || !keeps_format(output, *class))
			continue;
		append_integer(out, tracepoint_of(*class)->text.size, 8, blank.swap);
		text_span(out, tracepoint_of(*class)->text);
		count++;
	}
	fill_blank(blank, count);
}

static struct tl_error *append_systems(const struct dat_output *output, struct text *out)
{
	CLEANUP(intern_free) struct intern_table done = { 0 };
	struct blank blank = leave_blank(output, out, 4);
	uint32_t count = 0;

	vector_each(class, &output->writer->trace->classes) {
		const char *system = (*class)->system;

		if (!keeps_format(output, *class) || !strcmp(system, "ftrace") ||
		    intern_find(&done, span_of(system)))
			continue;
		if (!intern(&done, span_of(system)))
			return error_no_memory();
		append_string(out, system);
		append_system(output, system, out);
		count++;
	}
	fill_blank(blank, count);
	return NULL;
}

static void append_symbol(const struct tracing_data *tracing, const struct map_slot *slot,
			  struct text *out)
{
	struct span text = bytes_span(&tracing->kallsyms.text);
	const char *start = slot->value;

	while (start > text.data && start[-1] != '\n')
		start--;
	text = span_between(start, span_end(text));
	text_span(out, span_to_nul(span_split(&text, '\n')));
	text_char(out, '\n');
}

static void append_constant(const struct tracing_data *tracing, const struct map_slot *slot,
			    struct text *out)
{
	const struct printk_entry *entry = slot->value;

	(void)tracing;
	text_printf(out, "0x%" PRIx64 " : \"%.*s\"\n", slot->key, SPAN_ARGS(entry->escaped));
}

static void append_name(const struct tracing_data *tracing, const struct map_slot *slot,
			struct text *out)
{
	struct span name = span_of(slot->value);

	(void)tracing;
	/* trace-cmd stops at the first line that is not an id and a name. */
	name = span_split(&name, '\n');
	if (slot->key && slot->key <= INT32_MAX && span_trim(name).size)
		text_printf(out, "%" PRIu64 " %.*s\n", slot->key, SPAN_ARGS(name));
}

/* A line for each entry, by rising key. */
static struct tl_error *append_lines(const struct dat_output *output, const struct map *map,
				     void (*append)(const struct tracing_data *tracing,
						    const struct map_slot *slot, struct text *out),
				     struct text *out)
{
	CLEANUP(slots_free) slot_vector slots = { 0 };

	for (size_t i = 0; i < map->capacity; i++) {
		if (map->slots[i].value && !vector_push(&slots, map->slots[i]))
			return error_no_memory();
	}
	vector_sort(&slots, compare_keys);
	vector_each(slot, &slots)
		append(output->writer->trace->tracing, slot, out);
	return NULL;
}

/* Without the lines that damage has touched. */
static void append_whole(const byte_vector *table, struct text *out)
{
	for (struct span text = bytes_span(table); text.size;) {
		struct span line = span_split(&text, '\n');

		if (line.size && span_to_nul(line).size == line.size) {
			text_span(out, line);
			text_char(out, '\n');
		}
	}
}

static struct tl_error *append_text(const struct dat_output *output, enum option_id id,
				    struct text *out)
{
	const struct dat_writer *writer = output->writer;
	const struct trace *trace = writer->trace;
	const struct usage *usage = &output->piece->usage;
	bool prunes = writer->settings.prunes;

	if (id == OPTION_CMDLINES)
		return append_lines(output,
				    prunes || !writer->file ? &usage->names : &trace->saved_names,
				    append_name, out);
	if (!prunes) {
		append_whole(id == OPTION_KALLSYMS ? &tracing_kallsyms(trace->tracing)->text :
						     &tracing_printk(trace->tracing)->text,
			     out);
		return NULL;
	}
	if (id == OPTION_PRINTK)
		return append_lines(output, &usage->strings, append_constant, out);
	TRY(append_lines(output, &usage->symbols, append_symbol, out));
	return append_lines(output, &usage->variables, append_symbol, out);
}

static struct tl_error *append_made(const struct dat_output *output, enum option_id id,
				    struct text *out)
{
	if (id == OPTION_HEADER_INFO) {
		append_headers(output, out);
	} else if (id == OPTION_FTRACE_EVENTS) {
		append_system(output, "ftrace", out);
	} else if (id == OPTION_EVENT_FORMATS) {
		TRY(append_systems(output, out));
	} else {
		struct blank size = leave_blank(output, out, id == OPTION_CMDLINES ? 8 : 4);

		TRY(append_text(output, id, out));
		fill_size(size);
	}
	return NULL;
}

/* Version 6 states its one size of pages there. */
static bool headers_change(const struct dat_writer *writer)
{
	return writer->settings.version == 6 &&
	       writer->page_size != writer->file->tracing.page_size;
}

/* The original's own section, if it can stay as it is; else NULL. */
static const struct section *reusable_section(const struct dat_writer *writer, enum option_id id)
{
	const struct tracedat *file = writer->file;

	if (!file || file->trace.findings.damage)
		return NULL;
	bool changes = id == OPTION_HEADER_INFO ? headers_change(writer) : writer->settings.prunes;

	return changes ? NULL : section_find(file, id);
}

struct span given_table(const struct dat_writer *writer, enum option_id id)
{
	if (!writer->tables || (id == OPTION_HEADER_INFO && headers_change(writer)))
		return SPAN("");
	return text_since(&writer->tables[id - OPTION_HEADER_INFO], 0);
}

struct tl_error *append_table(const struct dat_output *output, enum option_id id, struct text *out)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };
	const struct section *section = reusable_section(output->writer, id);
	struct tracedat *file = output->writer->file;

	if (section)
		TRY(absorb_damage(file, section->offset, section_load(file, section, &body)));
	struct span bytes = body.count ? bytes_span(&body) : given_table(output->writer, id);

	if (bytes.size)
		text_span(out, bytes);
	else
		TRY(append_made(output, id, out));
	return text_error(out);
}
