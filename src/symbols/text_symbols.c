#include "symbols/text_symbols.h"

#include "base/huge.h"
#include "base/input.h"
#include "symbols/elf_symbols.h"
#include "tracepoint/kallsyms.h"

/* A symbol's tag is the length of its name, if "[MODULE]" follows that in the text; else 0. */
static const char *module_of(const struct range *symbol)
{
	return symbol->tag ? (const char *)symbol->value + symbol->tag + 1 : "";
}

/* Code and writable data, as in perf. */
static bool is_wanted_type(char type)
{
	type |= 0x20;
	return type == 't' || type == 'w' || type == 'd' || type == 'b';
}

/* Ends the name, and the module after it, with NULs. */
static struct range cut_symbol(char *name, uint64_t address)
{
	char *end = name + strcspn(name, " \t\r\n");
	bool has_module = (*end == '\t' || *end == ' ') && end[1] == '[';

	if (has_module)
		end[strcspn(end, "\r\n")] = 0;
	*end = 0;
	return (struct range){ address, last_symbol_end(address), name,
			       .tag = has_module ? (uint32_t)(end - name) : 0 };
}

/* A symbol reaches to the next one, unless a gap lies between their modules. */
static bool add_kernel_symbols(struct kernel_symbols *symbols, const struct kallsyms *table)
{
	struct range *previous = NULL;

	if (!huge_reserve(&symbols->kernel, table->entries.count))
		return false;
	vector_each(entry, &table->entries) {
		char *name = table->text.items + entry->name;

		if (!is_wanted_type(name[-2]))
			continue;
		struct range symbol = cut_symbol(name, entry->address);
		range_vector *list = symbol.tag ? &symbols->modules : &symbols->kernel;

		if (previous && (symbol.start < previous->end ||
				 !strcmp(module_of(previous), module_of(&symbol))))
			previous->end = symbol.start;
		if (!vector_push(list, symbol))
			return false;
		previous = vector_last(list);
	}
	return true;
}

bool kernel_symbols_parse(struct kernel_symbols *symbols, byte_vector *kallsyms, const char *anchor)
{
	struct kallsyms table = { .text = *kallsyms };
	struct tl_error *error = kallsyms_parse(&table);
	bool enough = !error || error->kind == ERROR_DAMAGED;

	error_free(error);
	if (enough) {
		symbols->anchor_address = anchor ? kallsyms_address_of(&table, span_of(anchor)) : 0;
		enough = add_kernel_symbols(symbols, &table);
	}
	vector_free(&table.entries);
	ranges_index(&symbols->kernel);
	ranges_index(&symbols->modules);
	return enough;
}

bool kernel_symbol_is_of(const struct range *symbol, const char *path)
{
	const char *name = module_of(symbol) + 1;
	const char *file = *path == '[' ? path + 1 : basename(path);

	/* The kernel turns the dashes of a file's name into underscores. */
	for (; *name && *name != ']'; name++, file++) {
		if (*name != *file && !(*name == '_' && *file == '-'))
			return false;
	}
	return *file == ']' || *file == '.';
}

static bool take_hex_word(struct span *line, uint64_t *value)
{
	span_skip(line, "0x");
	return span_take_u64(line, 16, value) && (span_skip(line, " ") || span_skip(line, "\t"));
}

bool jit_symbols_parse(range_vector *symbols, byte_vector *map)
{
	bool enough = true;

	for (struct span rest = bytes_span(map); enough && rest.size;) {
		struct span line = span_split(&rest, '\n');
		uint64_t start, size;

		if (!take_hex_word(&line, &start) || !take_hex_word(&line, &size) || !line.size)
			continue;
		map->items[span_end(line) - map->items] = 0;
		enough = vector_push(symbols,
				     ((struct range){ start, start + MAX(size, 1), line.data }));
	}
	ranges_index(symbols);
	return enough;
}
