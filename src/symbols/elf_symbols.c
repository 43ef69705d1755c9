#include "symbols/elf_symbols.h"

#include <limits.h>

#define PAGE 4096

struct section_use {
	uint64_t base; /* to add to its symbols' values */
	bool is_loaded, takes_labels;
};

typedef VECTOR(struct section_use) section_uses;

bool elf_symbols_open(struct elf_symbols *table, const struct elf_file *file, const char *section)
{
	struct elf_section found;

	if (!elf_file_section(file, section, &found))
		return false;
	*table = (struct elf_symbols){ file->elf, elf_getdata(found.handle, NULL),
				       found.header.sh_link };
	return table->entries != NULL;
}

const char *elf_symbols_at(const struct elf_symbols *table, size_t index, GElf_Sym *symbol)
{
	if (index > INT_MAX || !gelf_getsym(table->entries, (int)index, symbol))
		return NULL;
	return elf_strptr(table->elf, table->strings, symbol->st_name) ?: "";
}

uint64_t elf_symbols_address_of(const struct elf_file *file, const char *name)
{
	struct elf_symbols table;
	const char *found;
	GElf_Sym symbol;

	if (!elf_symbols_open(&table, file, ".symtab"))
		return 0;
	for (size_t i = 0; (found = elf_symbols_at(&table, i, &symbol)); i++) {
		if (!strcmp(found, name))
			return symbol.st_value;
	}
	return 0;
}

/* The kernel lays a module's code out section after section, but for what only starts it. */
static void place_in_module(const struct elf_section *section, uint64_t *end,
			    struct section_use *use)
{
	use->is_loaded &= section->header.sh_flags & SHF_EXECINSTR &&
			  !span_starts(span_of(section->name), ".init");
	if (use->is_loaded) {
		use->base = align_up(*end, MAX(section->header.sh_addralign, 1));
		*end = use->base + section->header.sh_size;
	}
}

static bool read_section_uses(const struct elf_file *file, section_uses *uses)
{
	uint64_t module_end = 0;

	if (!vector_push(uses, (struct section_use){ 0 }))
		return false;
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		struct section_use use = {
			.is_loaded = section.header.sh_flags & SHF_ALLOC,
			.takes_labels =
				strstr(section.name, "text") || strstr(section.name, "data"),
		};

		if (file->header.e_type == ET_REL)
			place_in_module(&section, &module_end, &use);
		if (!vector_push(uses, use))
			return false;
	}
	return true;
}

static bool names_an_address(const GElf_Sym *symbol, const char *name, const section_uses *uses)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (!*name || symbol->st_shndx >= MIN(uses->count, SHN_LORESERVE) ||
	    !uses->items[symbol->st_shndx].is_loaded)
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
	/* ARM and RISC-V mark code and data with "$x", "$d" and the like. */
	return uses->items[symbol->st_shndx].takes_labels && visibility != STV_HIDDEN &&
	       visibility != STV_INTERNAL &&
	       !(name[0] == '$' && name[1] && strchr("adtx", name[1]));
}

static int binding_rank(const struct range *symbol)
{
	return symbol->tag == STB_GLOBAL ? 2 : symbol->tag != STB_WEAK;
}

/* Whether `a` is a better name for its address than `b`, which comes later in the file. */
static bool is_better_alias(const struct range *a, const struct range *b,
			    struct demangler *demangler)
{
	int order = COMPARE(a->end > a->start, b->end > b->start) ?:
			    COMPARE(binding_rank(a), binding_rank(b));

	if (order || !strcmp(a->value, b->value))
		return order >= 0;
	const char *first = demangle(demangler, a->value), *second = demangle(demangler, b->value);

	order = COMPARE(strspn(second, "_"), strspn(first, "_")) ?:
			COMPARE(strlen(first), strlen(second));
	if (order)
		return order > 0;
	return !span_starts(span_of(first), "SyS") && !span_starts(span_of(first), "compat_SyS");
}

uint64_t last_symbol_end(uint64_t start)
{
	return align_up(start, PAGE) + PAGE;
}

/* Sizes come first, so of several names without one only the last gets one, and wins. */
static void settle(range_vector *symbols, struct demangler *demangler)
{
	struct range *items = symbols->items;
	size_t kept = 0;

	ranges_sort(symbols);
	for (size_t i = 0; i < symbols->count; i++) {
		struct range symbol = items[i];

		if (symbol.end == symbol.start)
			symbol.end = i + 1 < symbols->count ? items[i + 1].start :
							      last_symbol_end(symbol.start);
		if (!kept || items[kept - 1].start != symbol.start)
			items[kept++] = symbol;
		else if (!is_better_alias(&items[kept - 1], &symbol, demangler))
			items[kept - 1] = symbol;
	}
	symbols->count = kept;
}

bool elf_symbols_add(range_vector *symbols, const struct elf_file *file, const char *section,
		     struct demangler *demangler)
{
	struct elf_symbols table;
	section_uses uses = { 0 };
	const char *name;
	GElf_Sym symbol;

	if (!elf_symbols_open(&table, file, section))
		return true;
	bool enough = read_section_uses(file, &uses);

	for (size_t i = 0; enough && (name = elf_symbols_at(&table, i, &symbol)); i++) {
		if (!names_an_address(&symbol, name, &uses))
			continue;
		uint64_t start = uses.items[symbol.st_shndx].base + symbol.st_value;

		/* The lowest bit selects Thumb code. */
		if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			start &= ~(uint64_t)1;
		struct range range = { start, start + symbol.st_size, name,
				       .tag = GELF_ST_BIND(symbol.st_info) };

		enough = vector_push(symbols, range);
	}
	vector_free(&uses);
	settle(symbols, demangler);
	return enough;
}
