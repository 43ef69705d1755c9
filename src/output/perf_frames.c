/* Addresses in the perf style: symbols, binaries, source lines and call chains. */
#include "output/perf_line.h"

#define ADDRESS_COLUMNS 16
#define DEFAULT_MAX_STACK 127
/* No record holds more, and unwinding gets no further. */
#define DEEPEST_CHAIN (LONGEST_RECORD / 8)
#define DEEPEST_INLINING 64

#define FRAME_FIELDS (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE)
/* Tells a frame of a chain from a sample's own address, in a memo's key. */
#define IN_CHAIN SHOW_IP

static const struct address_space *space_for(const struct perf_line *line, enum cpu_mode mode)
{
	const struct annotation *note = line->print.note;

	return mode == MODE_KERNEL ? note->kernel_space :
	       mode == MODE_USER   ? note->user_space :
				     NULL;
}

const struct mapping *perf_find_mapping(const struct perf_line *line, enum cpu_mode mode,
					uint64_t address)
{
	return address_space_find(space_for(line, mode), address);
}

/* The kernel's addresses are shown as they are. */
static uint64_t offset_in_binary(const struct mapping *mapping, uint64_t address)
{
	return mapping->binary->kind == BINARY_KERNEL ? address :
							address - mapping->start + mapping->offset;
}

static void print_name(struct text *out, struct symbol symbol, bool offset)
{
	text_string(out, symbol.name ? symbol.name : "[unknown]");
	if (symbol.name && offset) {
		text_char(out, '+');
		text_0x(out, symbol.offset);
	}
}

static struct symbol symbol_at(const struct perf_line *line, const struct mapping *mapping,
			       uint64_t address)
{
	struct symbol symbol;

	return mapping && symbolizer_find(line->symbolizer, mapping, address, &symbol) ?
		       symbol :
		       (struct symbol){ 0 };
}

void perf_print_symbol(const struct perf_line *line, const struct mapping *mapping,
		       uint64_t address, bool offset)
{
	print_name(line->print.out, symbol_at(line, mapping, address), offset);
}

void perf_print_binary(const struct perf_line *line, const struct mapping *mapping,
		       uint64_t address)
{
	struct text *out = line->print.out;

	text_string(out, " (");
	text_string(out, !mapping                  ? "[unknown]" :
			 line->fields & SHOW_DSOFF ? mapping->binary->path :
						     mapping->binary->label);
	if (mapping && line->fields & SHOW_DSOFF) {
		text_char(out, '+');
		text_0x(out, offset_in_binary(mapping, address));
	}
	text_char(out, ')');
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void print_source(const struct perf_line *line, const struct mapping *mapping,
			 uint64_t address, const struct source_frame *source)
{
	struct text *out = line->print.out;

	text_string(out, "\n  ");
	if (source && source->file) {
		text_printf(out, "%s:%u",
			    line->options->full_source_paths ? source->file :
							       base_name(source->file),
			    source->line);
		return;
	}
	text_printf(out, "%s[", base_name(mapping->binary->label));
	text_hex(out, offset_in_binary(mapping, address), 1);
	text_char(out, ']');
}

static void print_frame(const struct perf_line *line, const struct mapping *mapping,
			uint64_t address, struct symbol symbol, const struct source_frame *source,
			bool inlined)
{
	struct text *out = line->print.out;
	size_t mark = out->size;

	text_hex(out, address, 1);
	text_pad_left(out, mark, ADDRESS_COLUMNS, ' ');
	if (line->fields & SHOW_SYM) {
		text_char(out, ' ');
		print_name(out, symbol, line->fields & SHOW_SYMOFF);
	}
	if (line->fields & SHOW_DSO && !inlined)
		perf_print_binary(line, mapping, address);
	if (line->fields & SHOW_SRCLINE && mapping)
		print_source(line, mapping, address, source);
	if (inlined)
		text_string(out, " (inlined)");
}

static NO_INLINE void look_up_address(const struct perf_line *line,
				      const struct address_space *space, uint64_t address,
				      bool in_chain)
{
	const struct mapping *mapping = address_space_find(space, address);
	struct symbol symbol = line->fields & SHOW_SYM || in_chain ?
				       symbol_at(line, mapping, address) :
				       (struct symbol){ 0 };
	bool inlines = in_chain && symbol.name && !line->options->no_inline;
	struct source_frame sources[DEEPEST_INLINING];
	size_t count = 0;

	if (mapping && (inlines || line->fields & SHOW_SRCLINE))
		count = symbolizer_source(line->symbolizer, mapping, address, sources,
					  ARRAY_SIZE(sources));
	for (size_t i = 0; inlines && i + 1 < count; i++) {
		text_char(line->print.out, '\t');
		print_frame(line, mapping, address,
			    (struct symbol){ sources[i].function, symbol.offset }, &sources[i],
			    true);
		text_char(line->print.out, '\n');
	}
	text_char(line->print.out, in_chain ? '\t' : ' ');
	print_frame(line, mapping, address, symbol,
		    !count  ? NULL :
		    inlines ? &sources[count - 1] :
			      sources,
		    false);
	if (in_chain)
		text_char(line->print.out, '\n');
}

static ALWAYS_INLINE void print_address(const struct perf_line *line, enum cpu_mode mode,
					uint64_t address, bool in_chain)
{
	const struct address_space *space = space_for(line, mode);
	struct memo_key key = { space ? (const void *)space : line->options, address,
				(line->fields & FRAME_FIELDS) | (in_chain ? IN_CHAIN : 0) };
	size_t mark = line->print.out->size;

	if (memo_recall(line->print.memo, key, line->print.out))
		return;
	look_up_address(line, space, address, in_chain);
	memo_keep(line->print.memo, key, text_since(line->print.out, mark));
}

void perf_print_ip(const struct perf_line *line)
{
	print_address(line, perf_line_mode(line), line->sample.ip, false);
}

static void print_unwound(const struct perf_line *line, size_t most)
{
	const struct perf_attr *attr = line->record->attr;
	struct user_state state = { line->sample.user.abi & REGS_ABI_32, attr->swap,
				    attr->user_registers, line->sample.user.values,
				    line->sample.stack };
	uint64_t addresses[DEEPEST_CHAIN];
	size_t count = symbolizer_unwind(line->symbolizer, line->print.note->user_space, &state,
					 addresses, most);

	for (size_t i = 0; i < count; i++)
		print_address(line, MODE_USER, addresses[i], true);
}

void perf_print_callchain(const struct perf_line *line)
{
	size_t most = line->options->max_stack ?
			      (size_t)MIN(line->options->max_stack, DEEPEST_CHAIN) :
			      DEFAULT_MAX_STACK;
	struct chain_entry entries[DEEPEST_CHAIN];
	size_t count = perf_callchain(line->record, &line->sample, entries, most);

	for (size_t i = 0; i < count; i++)
		print_address(line, entries[i].mode, entries[i].address, true);
	if (line->sample.user.abi && line->sample.stack.size)
		print_unwound(line, most);
}
