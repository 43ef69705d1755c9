#include "engine/stacks.h"

#include "base/intern.h"
#include "formats/ftrace_text/ftrace_text.h"
#include "formats/perf/perf.h"
#include "tracepoint/tracing_data.h"

#define KERNEL_LABEL "[kernel.kallsyms]"
/* What ftrace records in place of one of its trampolines. */
#define TRAMPOLINE_MARK INT32_MAX

struct namer {
	/* For traces that say nothing of their kernel, if the user named its symbols. */
	bool has_named_kernel;
	struct binary kernel;
	struct mapping whole_kernel;
	pthread_mutex_t lock;
	struct intern_table names;
	size_t count;
	struct symbolizer *symbolizers[]; /* by trace index */
};

struct tl_error *namer_new(const struct session *session, const struct symbol_options *options,
			   struct namer **made)
{
	struct namer *namer = *made =
		calloc(1, sizeof(*namer) + session->traces.count * sizeof(struct symbolizer *));

	if (!namer)
		return error_no_memory();
	pthread_mutex_init(&namer->lock, NULL);
	namer->count = session->traces.count;
	namer->has_named_kernel = options->kallsyms || options->vmlinux;
	namer->kernel = (struct binary){ BINARY_KERNEL, UINT32_MAX, KERNEL_LABEL, KERNEL_LABEL };
	namer->whole_kernel = (struct mapping){ 0, UINT64_MAX, 0, &namer->kernel };
	vector_each(trace, &session->traces)
		TRY(symbolizer_new(*trace, options, &namer->symbolizers[(*trace)->index]));
	return NULL;
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	for (size_t i = 0; i < namer->count; i++)
		symbolizer_free(namer->symbolizers[i]);
	intern_free(&namer->names);
	pthread_mutex_destroy(&namer->lock);
	free(namer);
}

void namer_hush(struct namer *namer)
{
	for (size_t i = 0; i < namer->count; i++)
		symbolizer_hush(namer->symbolizers[i]);
}

void namer_notice_missing(struct namer *namer, const struct trace *trace)
{
	symbolizer_notice_missing(namer->symbolizers[trace->index]);
}

size_t sample_stack(struct symbolizer *symbolizer, const struct perf_record *record,
		    const struct perf_sample *sample, const struct annotation *note, size_t most,
		    struct stack_entry *entries, size_t capacity)
{
	union {
		struct chain_entry recorded[LONGEST_RECORD / 8];
		uint64_t unwound[LONGEST_RECORD / 8];
	} found;

	most = MIN(most, ARRAY_SIZE(found.recorded));
	size_t count = perf_callchain(record, sample, found.recorded, MIN(most, capacity));

	for (size_t i = 0; i < count; i++)
		entries[i] = (struct stack_entry){ { found.recorded[i].address },
						   address_kind_of(found.recorded[i].mode) };
	if (!sample->user.abi || !sample->stack.size)
		return count;
	struct user_state state = { sample->user.abi & REGS_ABI_32, record->attr->swap,
				    record->attr->user_registers, sample->user.values,
				    sample->stack };
	size_t unwound = symbolizer_unwind(symbolizer, note->user_space, &state, found.unwound,
					   MIN(most, capacity - count));

	for (size_t i = 0; i < unwound; i++)
		entries[count++] = (struct stack_entry){ { found.unwound[i] }, ADDRESS_UNWOUND };
	return count;
}

struct entry_list {
	struct stack_entry *at, *end;
};

/* ftrace declares eight frames, whatever the record holds. Kernels before 3.1 do not count them. */
static void add_array(struct entry_list *list, const struct event *event, enum part part)
{
	const struct field *field = event->class->parts[part];

	if (!field)
		return;
	bool is_ftrace = event->class->role == ROLE_STACK && event->class->is_tracepoint;
	unsigned size = is_ftrace ? event->class->trace->tracing->long_size : field->element_size;
	struct cursor in = cursor_over(is_ftrace ? span_from(event_payload(event), field->offset) :
						   field_bytes(field, event),
				       field->swap);
	uint64_t left = (is_ftrace ? event_part(event, PART_COUNT) : 0) ?: UINT64_MAX;

	for (; left && list->at < list->end; left--) {
		uint64_t address = cursor_unsigned(&in, size);

		if (!address || (uint32_t)address == UINT32_MAX)
			break;
		if (address != TRAMPOLINE_MARK)
			*list->at++ = (struct stack_entry){
				{ address }, part == PART_USER_STACK ? ADDRESS_USER : ADDRESS_KERNEL
			};
	}
}

static const char *lasting_name(struct namer *namer, struct span name)
{
	pthread_mutex_lock(&namer->lock);
	const char *kept = intern(&namer->names, span_to_nul(name));

	pthread_mutex_unlock(&namer->lock);
	return kept;
}

/* "=> name", "=> name+0x1/0x20 [module]", "=> name (ffff...)", "=> <7f...>" or "=> 0x7f...". */
static void add_lines(struct entry_list *list, struct namer *namer, const struct event *event)
{
	struct span rest = event_payload(event);
	bool in_kernel = !strcmp(event->class->name, "kernel_stack");

	while (list->at < list->end && span_seek(&rest, "=>")) {
		struct span line = span_trim(span_split(&rest, '\n'));
		struct span word = span_split(&line, ' ');
		struct stack_entry entry = { .kind = in_kernel ? ADDRESS_KERNEL : ADDRESS_USER };

		if (span_skip(&word, "<") || span_skip(&word, "0x")) {
			if (span_take_u64(&word, 16, &entry.address) && entry.address)
				*list->at++ = entry;
		} else if (word.size && !span_is(word, "[FTRACE") && !span_is(word, "??")) {
			entry.kind = ADDRESS_NAMED;
			if ((entry.name = lasting_name(namer, span_split(&word, '+'))))
				*list->at++ = entry;
			else
				findings_fail(&event->class->trace->findings, error_no_memory());
		}
	}
}

static void add_own(struct entry_list *list, struct namer *namer, const struct event *event)
{
	if (event->class->role == ROLE_STACK &&
	    event->class->trace->format == &ftrace_text_format) {
		add_lines(list, namer, event);
		return;
	}
	add_array(list, event, PART_KERNEL_STACK);
	add_array(list, event, PART_USER_STACK);
}

size_t stack_entries(struct namer *namer, const struct event *event, const struct annotation *note,
		     struct stack_entry *entries, size_t capacity)
{
	const struct trace *trace = event->class->trace;
	struct entry_list list = { entries, entries + capacity };

	if (trace->format == &perf_format) {
		const struct perf_record *record = perf_record_of(event);
		struct perf_sample sample;

		if (!record || event->class->is_side || class_is_remark(event->class) ||
		    !(attr_members(record->attr) & SAMPLE_CALLCHAIN))
			return 0;
		perf_sample_parse(record, &sample);
		return sample_stack(namer->symbolizers[trace->index], record, &sample, note,
				    capacity, entries, capacity);
	}
	add_own(&list, namer, event);
	for (size_t i = 0; event->flags & EVENT_HAS_STACKS && i < note->stacks->count; i++)
		add_own(&list, namer, &note->stacks->events[i]);
	return (size_t)(list.at - entries);
}

bool sample_address(const struct event *event, struct stack_entry *entry)
{
	const struct perf_record *record =
		event->class->trace->format == &perf_format ? perf_record_of(event) : NULL;
	struct perf_sample sample;

	if (!record || !(record->attr->sample_type & SAMPLE_IP))
		return false;
	perf_sample_parse(record, &sample);
	*entry = (struct stack_entry){ { sample.ip },
				       address_kind_of(perf_record_misc(record) & MISC_MODE_MASK) };
	return true;
}

struct code_place code_place_find(struct symbolizer *symbolizer, const struct annotation *note,
				  struct stack_entry entry, unsigned details)
{
	const struct address_space *space = address_space_for(note, entry.kind);
	struct code_place place = { address_space_find(space, entry.address), entry.address };
	bool expand = entry.kind == ADDRESS_UNWOUND && details & WITH_INLINED;

	if (!place.mapping && space && entry.kind == ADDRESS_KERNEL)
		place.mapping = symbolizer_kernel_mapping(symbolizer, entry.address);
	if (place.mapping && (expand || details & WITH_SYMBOL))
		symbolizer_find(symbolizer, place.mapping, entry.address, &place.symbol);
	expand &= place.symbol.name != NULL;
	if (expand || details & WITH_SOURCES)
		place.sources = symbolizer_source(symbolizer, place.mapping, entry.address);
	place.inlined = expand && place.sources ? place.sources->count : 0;
	return place;
}

/* perf takes the outermost function for inlined too, if its name is not its symbol's. */
const char *code_place_inlined(const struct code_place *place, size_t depth)
{
	if (!place->inlined)
		return NULL;
	const char *function = place->sources->frames[depth].function;

	if (!function)
		return depth + 1 < place->inlined ? "??" : NULL;
	return strcmp(function, place->symbol.name) != 0 ? function : NULL;
}

/* Where no mappings of the kernel are known: the trace's own list, or the files the user named. */
static void name_unmapped(struct namer *namer, const struct trace *trace, struct stack_frame *frame)
{
	struct symbolizer *symbolizer = namer->symbolizers[trace->index];
	const struct mapping *kernel = symbolizer_kernel_mapping(symbolizer, frame->address);
	struct kernel_symbol listed;
	struct symbol symbol;

	frame->binary = SPAN(KERNEL_LABEL);
	if (!trace->kernel &&
	    kallsyms_find(tracing_kallsyms(trace->tracing), frame->address, ALIAS_FIRST, &listed)) {
		frame->name = listed.name;
		frame->offset = frame->address - listed.address;
		/* The list has the module in brackets, unless it is cut short there. */
		const byte_vector *list = &trace->tracing->kallsyms.text;

		if (listed.module.size && span_end(listed.module) < list->items + list->count)
			frame->binary =
				span_between(listed.module.data - 1, span_end(listed.module) + 1);
		return;
	}
	if (!trace->kernel && namer->has_named_kernel)
		kernel = &namer->whole_kernel;
	if (kernel && symbolizer_find(symbolizer, kernel, frame->address, &symbol)) {
		frame->name = span_of(symbol.name);
		frame->offset = symbol.offset;
	}
}

size_t stack_entry_frames(struct namer *namer, const struct trace *trace,
			  const struct annotation *note, struct stack_entry entry,
			  struct stack_frame *frames, size_t capacity)
{
	if (entry.kind == ADDRESS_NAMED) {
		*frames = (struct stack_frame){ 0, span_of(entry.name), SPAN(KERNEL_LABEL), true };
		return 1;
	}
	struct code_place place = code_place_find(namer->symbolizers[trace->index], note, entry,
						  WITH_SYMBOL | WITH_INLINED);
	size_t count = MIN(MAX(place.inlined, 1), capacity);

	for (size_t depth = 0; depth < count; depth++) {
		const char *name = code_place_inlined(&place, depth) ?: place.symbol.name;

		frames[depth] = (struct stack_frame){
			entry.address,
			span_of(name ?: ""),
			span_of(place.mapping ? place.mapping->binary->label : ""),
			entry.kind == ADDRESS_KERNEL,
			depth + 1 < place.inlined,
			place.symbol.offset
		};
	}
	if (!note->kernel_space && entry.kind == ADDRESS_KERNEL)
		name_unmapped(namer, trace, frames);
	return count;
}

size_t stack_frames(struct namer *namer, const struct event *event, const struct annotation *note,
		    struct stack_frame *frames, size_t capacity)
{
	struct stack_entry entries[MAX_FRAMES];
	size_t found = stack_entries(namer, event, note, entries, MIN(capacity, MAX_FRAMES));
	size_t count = 0;

	for (size_t i = 0; i < found && count < capacity; i++)
		count += stack_entry_frames(namer, event->class->trace, note, entries[i],
					    frames + count, capacity - count);
	return count;
}

struct stack_frame kernel_frame(struct namer *namer, const struct trace *trace,
				const struct annotation *note, uint64_t address)
{
	static const struct annotation nothing;
	struct stack_frame frame;

	stack_entry_frames(namer, trace, note ?: &nothing,
			   (struct stack_entry){ { address }, ADDRESS_KERNEL }, &frame, 1);
	return frame;
}
