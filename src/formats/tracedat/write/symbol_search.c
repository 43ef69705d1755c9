/* Looks through an assembly's pages for what needs the kernel's symbols, which are slow to read. */
#include "formats/tracedat/page.h"
#include "formats/tracedat/write/parts.h"

/* Above it lie no symbols, but negative numbers. */
#define KERNEL_END (-(uint64_t)(16 * MIB))

/* What an event's class tells of its need for symbols. */
enum symbol_need {
	NEED_UNKNOWN,
	NEEDS_NONE,
	NEEDS_BY_VALUE,
	NEEDS_ALL,
};

static bool has_room_for_address(const struct field *field)
{
	return !field->is_common && field->kind != FIELD_STRING &&
	       field->element_size >= sizeof(uint64_t);
}

static enum symbol_need need_of(const struct event_class *class)
{
	class_prepare(class);
	struct span format = tracepoint_of(class)->print_format;

	if (class->role == ROLE_LOSS)
		return NEEDS_NONE;
	/* The tracer's own events hold more than their formats say. */
	if (tracepoint_of(class)->is_built_in || !strcmp(class->system, "ftrace") ||
	    usage_next_variable(class, &format).size)
		return NEEDS_ALL;
	for (size_t i = 0; i < class->field_count; i++) {
		if (has_room_for_address(&class->fields[i]))
			return NEEDS_BY_VALUE;
	}
	return NEEDS_NONE;
}

/* Whether printed or not: a plugin, a filter or a query may ask for the name of any. */
static bool holds_address(const struct event *event)
{
	const struct event_class *class = event->class;

	for (const struct field *field = class->fields; field < class->fields + class->field_count;
	     field++) {
		struct span bytes =
			has_room_for_address(field) ? field_bytes(field, event) : SPAN("");

		for (; bytes.size >= sizeof(uint64_t); bytes = span_from(bytes, sizeof(uint64_t))) {
			uint64_t value = load_u64(bytes.data, HOST_IS_BIG_ENDIAN);

			if (value > INT64_MAX && value < KERNEL_END)
				return true;
		}
	}
	return false;
}

struct symbol_search {
	struct page_decoder decoder;
	bool *wanted; /* these two are for each class */
	enum symbol_need *needs;
	const struct event_class *marker;
	const struct field *writer; /* of a marker; or NULL */
	uint64_t highest;
};

static void search_event(struct symbol_search *search, const struct event *event)
{
	enum symbol_need *need = &search->needs[event->class->index];

	if (*need == NEED_UNKNOWN)
		search->wanted[event->class->index] = (*need = need_of(event->class)) != NEEDS_NONE;
	if (search->writer && event->class == search->marker) {
		/* A marker needs only the function that wrote it. A second one may be a module's,
		 * which can lie anywhere. */
		uint64_t address = field_integer(search->writer, event);

		search->highest =
			search->highest && search->highest != address ? UINT64_MAX : address;
	} else if (*need == NEEDS_ALL || (*need == NEEDS_BY_VALUE && holds_address(event))) {
		search->highest = UINT64_MAX;
	}
}

static struct tl_error *search_source(struct symbol_search *search, const struct input *input,
				      uint32_t page_size)
{
	struct page_decoder *decoder = &search->decoder;
	size_t step = (size_t)align_up(LARGE_BLOCK, page_size), got;
	AUTO_FREE struct event *events = calloc(page_capacity(page_size) + 1, sizeof(*events));
	AUTO_FREE char *block = calloc(step + CHUNK_SLACK, 1);
	struct page_header header;

	if (!events || !block)
		return error_no_memory();
	for (uint64_t offset = 0; offset < input->size && search->highest < UINT64_MAX;
	     offset += step) {
		TRY(input_read(input, offset, block, step, &got));
		for (size_t at = 0; at + page_size <= got; at += page_size) {
			page_read_header(decoder->tracing, (struct span){ block + at, page_size },
					 &header);
			decoder->next = events;
			page_decode(decoder, &header);
			for (const struct event *event = events; event < decoder->next; event++)
				search_event(search, event);
		}
	}
	return NULL;
}

struct tl_error *assembly_symbols_needed(const struct dat_assembly *assembly, uint64_t *highest)
{
	CLEANUP(close_trace) struct trace *trace = NULL;

	*highest = UINT64_MAX;
	TRY(assembly_describe(assembly, &trace));
	/* On other machines, such as s390, the kernel need not lie in the upper half. */
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an error is never NULL */
	if (trace->tracing->long_size < sizeof(uint64_t) || assembly->swap != HOST_IS_BIG_ENDIAN)
		return NULL;
	for (enum option_id id = OPTION_FTRACE_EVENTS; id <= OPTION_EVENT_FORMATS; id++) {
		struct cursor in = cursor_over(
			text_since(&assembly->tables[id - OPTION_HEADER_INFO], 0), assembly->swap);

		TRY(tracing_read_formats(trace->tracing, &in,
					 id == OPTION_FTRACE_EVENTS ? "ftrace" : NULL, 0, false));
	}
	TRY(tracing_finish(trace->tracing));
	AUTO_FREE bool *wanted = calloc(trace->classes.count + 1, sizeof(*wanted));
	AUTO_FREE enum symbol_need *needs = calloc(trace->classes.count + 1, sizeof(*needs));
	const struct tracepoint *marker = tracing_find(trace->tracing, "ftrace", "print");
	struct symbol_search search = { { trace->tracing, &(struct stream){ 0 }, wanted },
					wanted,
					needs,
					marker ? &marker->class : NULL,
					marker ? class_field(&marker->class, SPAN("ip")) : NULL };

	if (!wanted || !needs)
		return error_no_memory();
	memset(wanted, true, trace->classes.count);
	vector_each(buffer, &assembly->buffers) {
		if ((*buffer)->is_text)
			return NULL;
		vector_each(source, &(*buffer)->sources)
			TRY(search_source(&search, &source->input, (*buffer)->page_size));
	}
	*highest = search.highest;
	return NULL;
}
