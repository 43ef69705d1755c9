#include "symbols/frame_rules.h"

#include <dwarf.h>

static const struct frame_rule undescribed = { FRAME_UNDESCRIBED };
static const struct frame_rule outermost = { FRAME_OUTERMOST };

static Dwarf_CFI *eh_frame(struct frame_tables *tables)
{
	if (!tables->tried_eh_frame && tables->program->elf)
		tables->eh_frame = dwarf_getcfi_elf(tables->program->elf);
	tables->tried_eh_frame = true;
	return tables->eh_frame;
}

static Dwarf_CFI *debug_frame(struct frame_tables *tables)
{
	struct found_file found;

	if (!tables->tried_debug_frame &&
	    search_section(tables->places, tables->identity, ".debug_frame", &found) &&
	    debug_file_open(&tables->debug, found.file, DEBUG_FRAMES))
		tables->debug_frame = dwarf_getcfi(tables->debug.dwarf);
	tables->tried_debug_frame = true;
	return tables->debug_frame;
}

static bool keep_expression(struct arena *arena, const Dwarf_Op *operations, size_t count,
			    struct register_rule *rule)
{
	struct expression *expression = arena_new(arena, struct expression);
	Dwarf_Op *copy = arena_array(arena, Dwarf_Op, count);

	if (!expression || !copy)
		return false;
	*expression = (struct expression){ memcpy(copy, operations, count * sizeof(*copy)), count };
	rule->expression = expression;
	return true;
}

static bool is_small(Dwarf_Word offset)
{
	return (int64_t)offset == (int32_t)offset;
}

static bool compile_cfa(struct arena *arena, const Dwarf_Op *operations, size_t count,
			struct register_rule *rule)
{
	if (count != 1 || operations->atom != DW_OP_bregx || operations->number >= MAX_REGISTERS ||
	    !is_small(operations->number2))
		return keep_expression(arena, operations, count, rule);
	rule->number = (uint8_t)operations->number;
	rule->offset = (int32_t)operations->number2;
	return true;
}

static bool compile_register(struct arena *arena, const Dwarf_Op *operations, size_t count,
			     struct register_rule *rule)
{
	if (count != 2 || operations[0].atom != DW_OP_call_frame_cfa ||
	    operations[1].atom != DW_OP_plus_uconst || !is_small(operations[1].number))
		return keep_expression(arena, operations, count, rule);
	rule->offset = (int32_t)operations[1].number;
	return true;
}

/* libdw says of the stack pointer that it is the CFA, which the unwinder assumes anyway. */
static bool is_the_cfa(const Dwarf_Op *operations, size_t count)
{
	return count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
	       operations[1].atom == DW_OP_stack_value;
}

static const struct frame_rule *compile(struct arena *arena, Dwarf_Frame *frame)
{
	struct register_rule registers[MAX_REGISTERS], cfa = { 0 };
	Dwarf_Op room[3], *operations;
	size_t count, used = 0;
	bool is_signal;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (return_register < 0 || return_register >= MAX_REGISTERS ||
	    dwarf_frame_cfa(frame, &operations, &count) || !count)
		return &outermost;
	if (!compile_cfa(arena, operations, count, &cfa))
		return NULL;
	for (int number = 0; number < MAX_REGISTERS; number++) {
		if (dwarf_frame_register(frame, number, room, &operations, &count))
			return &outermost;
		/*
		 * "Undefined" has operations and no count. It is believed only of the return
		 * address, as libdw's defaults say it of x86-64's rbx, which calls preserve.
		 */
		if (!count && operations && number == return_register)
			return &outermost;
		if (!count || is_the_cfa(operations, count))
			continue;
		registers[used] = (struct register_rule){ .number = (uint8_t)number };
		if (!compile_register(arena, operations, count, &registers[used++]))
			return NULL;
	}
	struct frame_rule *rule = arena_alloc(arena, 1, sizeof(*rule) + used * sizeof(cfa));

	if (!rule)
		return NULL;
	*rule = (struct frame_rule){ is_signal ? FRAME_SIGNAL : FRAME_CALL,
				     (uint8_t)return_register, (uint8_t)used, cfa };
	memcpy(rule->registers, registers, used * sizeof(cfa));
	return rule;
}

const struct frame_rule *frame_tables_find(struct frame_tables *tables, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;

	if (dwarf_cfi_addrframe(eh_frame(tables), address, &frame) &&
	    dwarf_cfi_addrframe(debug_frame(tables), address, &frame))
		return &undescribed;
	return compile(&tables->arena, frame);
}

void frame_tables_free(struct frame_tables *tables)
{
	if (tables->eh_frame)
		dwarf_cfi_end(tables->eh_frame);
	debug_file_close(&tables->debug);
	arena_free(&tables->arena);
}
