/* Addresses in the perf style: symbols, binaries, source lines and call chains. */
#include "engine/stacks.h"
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
	UNWOUND_FRAME = SHOW_ADDR,
};

const struct mapping *perf_find_mapping(const struct perf_line *line, enum cpu_mode mode,
					uint64_t address)
{
	struct stack_entry entry = { { address }, address_kind_of(mode) };

	return code_place_find(line->symbolizer, line->print.note, entry, 0).mapping;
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

static bool is_stub(struct span name)
{
	return span_ends(name, "@plt") || span_is(name, ".plt");
}

/* "??:0" is what addr2line says of a symbol that the debug information leaves out. */
static void print_source(const struct perf_line *line, const struct code_place *place, size_t depth)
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
static void print_frame(const struct perf_line *line, const struct code_place *place, size_t depth,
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

static NO_INLINE void look_up_address(const struct perf_line *line, struct stack_entry entry,
				      enum address_use use)
{
	unsigned details = (line->fields & (SHOW_SYM | SHOW_SRCLINE) ? WITH_SYMBOL : 0) |
			   (line->fields & SHOW_SRCLINE ? WITH_SOURCES : 0) |
			   (line->options->no_inline ? 0 : WITH_INLINED);
	struct code_place place =
		code_place_find(line->symbolizer, line->print.note, entry, details);

	for (size_t depth = 0; depth < MAX(place.inlined, 1); depth++) {
		text_char(line->print.out, use == OWN_ADDRESS ? ' ' : '\t');
		print_frame(line, &place, depth, code_place_inlined(&place, depth));
		if (use != OWN_ADDRESS)
			text_char(line->print.out, '\n');
	}
}

static ALWAYS_INLINE void print_address(const struct perf_line *line, struct stack_entry entry,
					enum address_use use)
{
	const struct address_space *space = address_space_for(line->print.note, entry.kind);
	struct memo_key key = { space ? (const void *)space : line->options, entry.address,
				(line->fields & FRAME_FIELDS) | use };
	size_t mark = line->print.out->size;

	if (memo_recall(line->print.memo, key, line->print.out))
		return;
	look_up_address(line, entry, use);
	memo_keep(line->print.memo, key, text_since(line->print.out, mark));
}

void perf_print_ip(const struct perf_line *line)
{
	struct stack_entry entry = { { line->sample.ip }, address_kind_of(perf_line_mode(line)) };

	print_address(line, entry, OWN_ADDRESS);
}

void perf_print_callchain(const struct perf_line *line)
{
	size_t most = (size_t)MIN(line->options->max_stack ?: DEFAULT_MAX_STACK, DEEPEST_CHAIN);
	struct stack_entry entries[2 * DEEPEST_CHAIN];
	size_t count = sample_stack(line->symbolizer, line->record, &line->sample, line->print.note,
				    most, entries, ARRAY_SIZE(entries));

	for (size_t i = 0; i < count; i++)
		print_address(line, entries[i],
			      entries[i].kind == ADDRESS_UNWOUND ? UNWOUND_FRAME : RECORDED_FRAME);
}
