#include "symbols/sources.h"

#include <dwarf.h>

#include "symbols/debug_file.h"
#include "symbols/ranges.h"

#define MAX_NESTING 256

/*
 * A unit, a function, or a call that was inlined. What lies directly inside it is indexed when an
 * address first falls into it, so most of a large program's DWARF is never read.
 */
struct scope {
	Dwarf_Die die;
	range_vector inner;
	bool is_indexed;
	bool is_searched_fully; /* a unit: also for functions inside of functions */
	struct scope *next_indexed;
};

struct sources {
	struct debug_file debug, supplement;
	struct demangler *demangler;
	range_vector units;
	struct scope *indexed;
	struct arena arena;
	bool out_of_memory;
};

static void add_scope(struct sources *sources, range_vector *ranges, Dwarf_Die *die)
{
	struct scope *scope = NULL;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker moves what it discards to address 0. */
		if (!start || start >= end)
			continue;
		scope = scope ?: arena_new(&sources->arena, struct scope);
		if (!scope || !vector_push(ranges, ((struct range){ start, end, scope }))) {
			sources->out_of_memory = true;
			return;
		}
		scope->die = *die;
	}
}

/* Whether the code that belongs to `owner` may be described below an entry with that tag. */
static bool may_hold_code(const struct scope *owner, int tag)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	case DW_TAG_subprogram:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return owner->is_searched_fully;
	default:
		return false;
	}
}

static void add_inner_scopes(struct sources *sources, struct scope *owner, Dwarf_Die *parent,
			     int wanted_tag, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == wanted_tag)
			add_scope(sources, &owner->inner, &die);
		if (may_hold_code(owner, tag))
			add_inner_scopes(sources, owner, &die, wanted_tag, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static struct scope *scope_at(const range_vector *ranges, uint64_t address)
{
	const struct range *range = ranges_find(ranges, address);

	return range ? (struct scope *)range->value : NULL;
}

static void index_scope(struct sources *sources, struct scope *scope, int tag)
{
	scope->inner.count = 0;
	add_inner_scopes(sources, scope, &scope->die, tag, 0);
	ranges_index(&scope->inner);
	if (!scope->is_indexed) {
		scope->is_indexed = true;
		scope->next_indexed = sources->indexed;
		sources->indexed = scope;
	}
}

static struct scope *inner_scope(struct sources *sources, struct scope *scope, int tag,
				 uint64_t address)
{
	if (!scope->is_indexed)
		index_scope(sources, scope, tag);
	return scope_at(&scope->inner, address);
}

/* Few functions are described inside a type or a function, and looking there reads everything. */
static struct scope *function_at(struct sources *sources, struct scope *unit, uint64_t address)
{
	struct scope *function = inner_scope(sources, unit, DW_TAG_subprogram, address);

	if (function || unit->is_searched_fully)
		return function;
	unit->is_searched_fully = true;
	index_scope(sources, unit, DW_TAG_subprogram);
	return scope_at(&unit->inner, address);
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool has_plain_names(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language != DW_LANG_C_plus_plus && language != DW_LANG_C_plus_plus_03 &&
	       language != DW_LANG_C_plus_plus_11 && language != DW_LANG_C_plus_plus_14 &&
	       language != DW_LANG_Rust;
}

/* gcc gives local C++ functions no linkage name; for one that has a symbol, that says more. */
static const char *function_name(struct sources *sources, Dwarf_Die *unit, Dwarf_Die *die)
{
	const char *name = string_attribute(die, DW_AT_linkage_name) ?:
				   string_attribute(die, DW_AT_MIPS_linkage_name);

	if (name)
		return demangle(sources->demangler, name);
	if (dwarf_tag(die) == DW_TAG_subprogram && !has_plain_names(unit))
		return NULL;
	return string_attribute(die, DW_AT_name);
}

static struct source_frame line_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number;

	if (!line || dwarf_lineno(line, &number))
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = dwarf_linesrc(line, NULL, NULL),
				      .line = (unsigned)number };
}

static struct source_frame call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
	struct source_frame site = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value))
		site.line = (unsigned)value;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		site.file = dwarf_filesrc(files, (size_t)value, NULL, NULL);
	return site;
}

/* Makes a path whole that starts from the compiler's folder. */
static const char *whole_path(struct sources *sources, Dwarf_Die *unit, const char *file)
{
	const char *folder = file && *file != '/' ? string_attribute(unit, DW_AT_comp_dir) : NULL;

	if (!folder || span_starts(span_of(file), folder))
		return file;
	return arena_printf(&sources->arena, "%s/%s", folder, file) ?: file;
}

const struct source_frames *sources_find(struct sources *sources, uint64_t address)
{
	struct scope *unit = scope_at(&sources->units, address);
	struct scope *scopes[MAX_NESTING];
	size_t depth = 0;

	for (struct scope *scope = unit ? function_at(sources, unit, address) : NULL;
	     scope && depth < MAX_NESTING;
	     scope = inner_scope(sources, scope, DW_TAG_inlined_subroutine, address))
		scopes[depth++] = scope;
	struct source_frame line = unit ? line_at(&unit->die, address) : (struct source_frame){ 0 };
	/* Assembly has lines but no functions. */
	size_t count = depth ?: line.file != NULL;
	struct source_frames *found =
		arena_alloc(&sources->arena, 1, sizeof(*found) + count * sizeof(line));

	if (!found || sources->out_of_memory)
		return NULL;
	found->count = count;
	for (size_t i = 0; i < count; i++) {
		struct source_frame *frame = &found->frames[i];

		*frame = i ? call_site(&unit->die, &scopes[depth - i]->die) : line;
		frame->file = whole_path(sources, &unit->die, frame->file);
		if (depth)
			frame->function =
				function_name(sources, &unit->die, &scopes[depth - i - 1]->die);
	}
	return found;
}

/* The units' own ranges are used, as clang and rustc may write no .debug_aranges. */
static void index_units(struct sources *sources)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(sources->debug.dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		add_scope(sources, &sources->units, &die);
	ranges_index(&sources->units);
}

bool sources_open(struct sources **opened, const struct places *places,
		  const struct identity *identity, struct demangler *demangler)
{
	struct found_file debug, supplement;

	if (!search_section(places, identity, ".debug_line", &debug))
		return true;
	struct sources *sources = *opened = calloc(1, sizeof(*sources));

	if (!sources) {
		elf_file_close(&debug.file);
		return false;
	}
	sources->demangler = demangler;
	if (search_supplement(places, &debug, &supplement))
		debug_file_open(&sources->supplement, supplement.file, DEBUG_SOURCES);
	if (debug_file_open(&sources->debug, debug.file, DEBUG_SOURCES)) {
		if (sources->supplement.dwarf)
			dwarf_setalt(sources->debug.dwarf, sources->supplement.dwarf);
		index_units(sources);
	}
	return !sources->out_of_memory;
}

void sources_close(struct sources *sources)
{
	if (!sources)
		return;
	for (struct scope *scope = sources->indexed; scope; scope = scope->next_indexed)
		vector_free(&scope->inner);
	vector_free(&sources->units);
	debug_file_close(&sources->debug);
	debug_file_close(&sources->supplement);
	arena_free(&sources->arena);
	free(sources);
}
