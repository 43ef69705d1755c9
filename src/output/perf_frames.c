/* Addresses in the perf style: symbols, binaries, source lines and call chains. */
#include "output/perf_line.h"

#define ADDRESS_COLUMNS 16
#define DEFAULT_MAX_STACK 127
/* No record holds more, and unwinding gets no further. */
#define DEEPEST_CHAIN (LONGEST_RECORD / 8)

#define FRAME_FIELDS (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE)

/* The values join FRAME_FIELDS in a memo's key, so they are bits of other fields. */
enum address_use {
	OWN_ADDRESS = 0,
	RECORDED_FRAME = SHOW_IP,
	UNWOUND_FRAME = SHOW_ADDR, /* perf shows inlined functions only for these */
};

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
	const struct address_space *space = space_for(line, mode);
	const struct mapping *mapping = address_space_find(space, address);

	return !mapping && space && mode == MODE_KERNEL ?
		       symbolizer_kernel_mapping(line->symbolizer, address) :
		       mapping;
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
	if (mapping && line->fields & SHOW_DSOFF &&
	    !symbolizer_uses_kallsyms(line->symbolizer, mapping)) {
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

/* An address with all that its lines show. */
struct place {
	const struct mapping *mapping;
	uint64_t address;
	struct symbol symbol;
	const struct source_frames *sources;
};

static bool is_stub(struct span name)
{
	return span_ends(name, "@plt") || span_is(name, ".plt");
}

/* "??:0" is what addr2line says of a symbol that the debug information leaves out. */
static void print_source(const struct perf_line *line, const struct place *place, size_t depth)
{
	const struct source_frames *sources = place->sources;
	const char *file = sources && depth < sources->count ? sources->frames[depth].file : NULL;
	struct text *out = line->print.out;

	text_string(out, "\n  ");
	if (file) {
		text_string(out, line->options->full_source_paths ? file : base_name(file));
		text_char(out, ':');
		text_unsigned(out, sources->frames[depth].line);
	} else if (sources && place->symbol.name && !is_stub(span_of(place->symbol.name))) {
		text_string(out, "??:0");
	} else {
		text_string(out, base_name(place->mapping->binary->label));
		text_char(out, '[');
		text_hex(out,
			 symbolizer_link_address(line->symbolizer, place->mapping, place->address),
			 1);
		text_char(out, ']');
	}
}

/* `inlined` is the function to show instead of the symbol, or NULL. */
static void print_frame(const struct perf_line *line, const struct place *place, size_t depth,
			const char *inlined)
{
	struct text *out = line->print.out;
	size_t mark = out->size;

	text_hex(out, place->address, 1);
	text_pad_left(out, mark, ADDRESS_COLUMNS, ' ');
	if (line->fields & SHOW_SYM) {
		text_char(out, ' ');
		print_name(out,
			   (struct symbol){ inlined ?: place->symbol.name, place->symbol.offset },
			   line->fields & SHOW_SYMOFF);
	}
	if (line->fields & SHOW_DSO && !inlined)
		perf_print_binary(line, place->mapping, place->address);
	if (line->fields & SHOW_SRCLINE && place->mapping)
		print_source(line, place, depth);
	if (inlined)
		text_string(out, " (inlined)");
}

/* perf takes the outermost function for inlined too, if its name is not its symbol's. */
static const char *inlined_name(const struct place *place, size_t depth)
{
	const char *function = place->sources->frames[depth].function;

	if (!function)
		return depth + 1 < place->sources->count ? "??" : NULL;
	return strcmp(function, place->symbol.name) != 0 ? function : NULL;
}

static NO_INLINE void look_up_address(const struct perf_line *line, enum cpu_mode mode,
				      uint64_t address, enum address_use use)
{
	struct place place = { perf_find_mapping(line, mode, address), address };
	bool expand = use == UNWOUND_FRAME && !line->options->no_inline;

	if (expand || line->fields & (SHOW_SYM | SHOW_SRCLINE))
		place.symbol = symbol_at(line, place.mapping, address);
	expand &= place.symbol.name != NULL;
	if (expand || line->fields & SHOW_SRCLINE)
		place.sources = symbolizer_source(line->symbolizer, place.mapping, address);
	expand &= place.sources && place.sources->count;
	for (size_t depth = 0; depth < (expand ? place.sources->count : 1); depth++) {
		text_char(line->print.out, use == OWN_ADDRESS ? ' ' : '\t');
		print_frame(line, &place, depth, expand ? inlined_name(&place, depth) : NULL);
		if (use != OWN_ADDRESS)
			text_char(line->print.out, '\n');
	}
}

static ALWAYS_INLINE void print_address(const struct perf_line *line, enum cpu_mode mode,
					uint64_t address, enum address_use use)
{
	const struct address_space *space = space_for(line, mode);
	struct memo_key key = { space ? (const void *)space : line->options, address,
				(line->fields & FRAME_FIELDS) | use };
	size_t mark = line->print.out->size;

	if (memo_recall(line->print.memo, key, line->print.out))
		return;
	look_up_address(line, mode, address, use);
	memo_keep(line->print.memo, key, text_since(line->print.out, mark));
}

void perf_print_ip(const struct perf_line *line)
{
	print_address(line, perf_line_mode(line), line->sample.ip, OWN_ADDRESS);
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
		print_address(line, MODE_USER, addresses[i], UNWOUND_FRAME);
}

void perf_print_callchain(const struct perf_line *line)
{
	size_t most = line->options->max_stack ?
			      (size_t)MIN(line->options->max_stack, DEEPEST_CHAIN) :
			      DEFAULT_MAX_STACK;
	struct chain_entry entries[DEEPEST_CHAIN];
	size_t count = perf_callchain(line->record, &line->sample, entries, most);

	for (size_t i = 0; i < count; i++)
		print_address(line, entries[i].mode, entries[i].address, RECORDED_FRAME);
	if (line->sample.user.abi && line->sample.stack.size)
		print_unwound(line, most);
}
