#include "symbols/plt.h"

#include <inttypes.h>
#include <limits.h>

#include "base/bytes.h"

struct stubs {
	const struct elf_file *file;
	range_vector *symbols;
	struct demangler *demangler;
	struct arena *arena;
	range_vector found;
	bool out_of_memory;
};

static bool read_relocation(Elf_Data *data, size_t index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (index > INT_MAX)
		return false;
	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, (int)index, relocation) != NULL;
	if (!gelf_getrel(data, (int)index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

/* A function that is chosen when the program starts has only its chooser's address. */
static const char *chooser_name(const struct stubs *stubs, const GElf_Rela *relocation)
{
	uint64_t address = (uint64_t)relocation->r_addend;

	if (stubs->file->header.e_machine != EM_X86_64 ||
	    GELF_R_TYPE(relocation->r_info) != R_X86_64_IRELATIVE)
		return "";
	const struct range *symbol = ranges_find(stubs->symbols, address);

	return symbol && symbol->start == address ? symbol->value : "";
}

/* The slots that the section's relocations fill, each with the name of what goes there. */
static range_vector read_slots(struct stubs *stubs, const char *name, bool only_named)
{
	struct elf_symbols table = { 0 };
	struct elf_section section;
	range_vector slots = { 0 };
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!elf_file_section(stubs->file, name, &section))
		return slots;
	Elf_Data *data = elf_getdata(section.handle, NULL);

	elf_symbols_open(&table, stubs->file, ".dynsym");
	for (size_t i = 0; data && read_relocation(data, i, &relocation); i++) {
		size_t index = GELF_R_SYM(relocation.r_info);

		if (!index && only_named)
			continue;
		const char *target = index ? elf_symbols_at(&table, index, &symbol) :
					     chooser_name(stubs, &relocation);
		struct range slot = { relocation.r_offset, relocation.r_offset + 1, target ?: "" };

		stubs->out_of_memory |= !vector_push(&slots, slot);
	}
	ranges_index(&slots);
	return slots;
}

static void add_range(struct stubs *stubs, uint64_t start, uint64_t size, const char *name)
{
	struct range range = { start, start + size, name };

	stubs->out_of_memory |= !name || !vector_push(&stubs->found, range);
}

static void add_stub(struct stubs *stubs, const GElf_Shdr *section, uint64_t at, uint64_t size,
		     const char *target)
{
	add_range(stubs, section->sh_addr + at, size,
		  *target ?
			  arena_printf(stubs->arena, "%s@plt", demangle(stubs->demangler, target)) :
			  arena_printf(stubs->arena, "offset_%#" PRIx64 "@plt",
				       section->sh_offset + at));
}

struct stub_sizes {
	uint64_t header, entry;
};

static struct stub_sizes stub_sizes(unsigned machine, const GElf_Shdr *section)
{
	switch (machine) {
	case EM_ARM:
		return (struct stub_sizes){ 20, 12 };
	case EM_AARCH64:
	case EM_RISCV:
		return (struct stub_sizes){ 32, 16 };
	case EM_386:
	case EM_X86_64:
		if (section->sh_entsize == 8 ||
		    (section->sh_entsize != 16 && section->sh_addralign == 8))
			return (struct stub_sizes){ 8, 8 };
		return (struct stub_sizes){ 16, 16 };
	default:
		return (struct stub_sizes){ section->sh_entsize, section->sh_entsize };
	}
}

/* These stubs are in the order of their slots. With .plt.sec, .plt holds only their slow halves. */
static void add_lazy_stubs(struct stubs *stubs)
{
	struct elf_section plt, second;

	if (!elf_file_section(stubs->file, ".plt", &plt))
		return;
	struct range *before = (struct range *)ranges_find(stubs->symbols, plt.header.sh_addr);

	/* _init has no size, and so was taken to reach over the stubs. */
	if (before && before->start < plt.header.sh_addr)
		before->end = plt.header.sh_addr;
	bool is_split = elf_file_section(stubs->file, ".plt.sec", &second);
	const GElf_Shdr *section = is_split ? &second.header : &plt.header;
	struct stub_sizes sizes = stub_sizes(stubs->file->header.e_machine, section);
	range_vector slots = read_slots(stubs, ".rela.plt", false);

	if (!slots.count)
		slots = read_slots(stubs, ".rel.plt", false);
	/* A static program's has no header. */
	uint64_t at = is_split || slots.count * sizes.entry == section->sh_size ? 0 : sizes.header;

	add_range(stubs, plt.header.sh_addr, is_split ? plt.header.sh_size : at, ".plt");
	vector_each(slot, &slots) {
		if (range_fits(at, sizes.entry, section->sh_size))
			add_stub(stubs, section, at, sizes.entry, slot->value);
		at += sizes.entry;
	}
	vector_free(&slots);
}

/* Where the "jmp *slot(%rip)" of an x86-64 stub reads; or 0. */
static uint64_t jump_slot(struct span code, uint64_t address)
{
	struct span rest = code;

	span_skip(&rest, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	span_skip(&rest, "\xf2");             /* bnd */
	if (!span_skip(&rest, "\xff\x25") || rest.size < 4)
		return 0;
	return address + (code.size - rest.size) + 4 +
	       extend(load_u32(rest.data, HOST_IS_BIG_ENDIAN), 4, true);
}

/* The stubs of functions whose address is also taken. */
static void add_eager_stubs(struct stubs *stubs)
{
	struct span code = elf_file_bytes(stubs->file, ".plt.got");
	struct elf_section section;

	if (stubs->file->header.e_machine != EM_X86_64 ||
	    !elf_file_section(stubs->file, ".plt.got", &section))
		return;
	uint64_t size = stub_sizes(EM_X86_64, &section.header).entry;
	range_vector slots = read_slots(stubs, ".rela.dyn", true);

	for (size_t at = 0; at < code.size; at += size) {
		const struct range *slot = ranges_find(
			&slots, jump_slot(span_from(code, at), section.header.sh_addr + at));

		add_stub(stubs, &section.header, at, size, slot ? slot->value : "");
	}
	vector_free(&slots);
}

bool plt_add(range_vector *symbols, const struct elf_file *file, struct demangler *demangler,
	     struct arena *arena)
{
	struct stubs stubs = { file, symbols, demangler, arena };

	add_lazy_stubs(&stubs);
	add_eager_stubs(&stubs);
	vector_each(stub, &stubs.found)
		stubs.out_of_memory |= !vector_push(symbols, *stub);
	vector_free(&stubs.found);
	ranges_index(symbols);
	return !stubs.out_of_memory;
}
