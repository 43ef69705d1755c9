/* How to get from a frame to its caller's, from .eh_frame and .debug_frame. */
#pragma once

#include "symbols/debug_file.h"
#include "symbols/search.h"

/* DWARF numbers the general registers, and x86-64's return address, below this. */
#define MAX_REGISTERS 32

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

/* A register's value in the caller. The usual case has no expression: saved at CFA + `offset`. */
struct register_rule {
	const struct expression *expression;
	int32_t offset;
	uint8_t number;
};

enum frame_kind {
	FRAME_UNDESCRIBED,
	FRAME_OUTERMOST,
	FRAME_CALL,
	FRAME_SIGNAL, /* its caller did not call, but was interrupted */
};

/* The CFA is the caller's stack pointer. Registers without a rule keep their values. */
struct frame_rule {
	enum frame_kind kind;
	uint8_t return_register, count;
	struct register_rule cfa; /* without an expression: register `number` + `offset` */
	struct register_rule registers[];
};

/* For one thread at a time. Starts zeroed but for the first three members. */
struct frame_tables {
	const struct places *places;
	const struct identity *identity;
	const struct elf_file *program;
	Dwarf_CFI *eh_frame, *debug_frame;
	bool tried_eh_frame, tried_debug_frame;
	struct debug_file debug;
	struct arena arena;
};

/* The rule never changes, and lasts as long as the tables. NULL if there is no memory. */
const struct frame_rule *frame_tables_find(struct frame_tables *tables, uint64_t address);
void frame_tables_free(struct frame_tables *tables);
