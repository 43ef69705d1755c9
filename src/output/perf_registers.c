/* Sampled registers, under the names of the traced machine's architecture. */
#include <inttypes.h>

#include "output/perf_line.h"

/* By their bits in an attr's mask. */
static const struct architecture {
	const char *machines; /* how uname's last word may start */
	const char *registers;
} architectures[] = {
	{ "x86 i386 i486 i586 i686",
	  "AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R8 R9 R10 R11 R12 R13 R14 R15" },
	{ "aarch64 arm64", "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 "
			   "x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 lr sp pc" },
	{ "arm", "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 fp ip sp lr pc" },
	{ "riscv", "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 "
		   "s10 s11 t3 t4 t5 t6" },
};

static struct span register_names(const struct trace *trace)
{
	/* Pipes from before Linux 4.14 do not say. */
	const char *last = strrchr(trace->machine ? trace->machine : " x86", ' ');

	array_each(architecture, architectures) {
		for (struct span machines = span_of(architecture->machines);
		     last && machines.size;) {
			struct span start = span_split(&machines, ' ');

			if (span_equal(span_first(span_of(last + 1), start.size), start))
				return span_of(architecture->registers);
		}
	}
	return SPAN("");
}

void perf_print_registers(const struct perf_line *line, uint64_t mask, struct registers registers)
{
	struct span names = register_names(line->print.input.event->class->trace);
	struct cursor in = cursor_over(registers.values, line->record->attr->swap);
	struct text *out = line->print.out;

	if (!registers.abi)
		return;
	text_printf(out, " ABI:%" PRIu64 " ", registers.abi);
	for (unsigned bit = 0; bit < 64 && cursor_left(&in); bit++) {
		struct span name = span_split(&names, ' ');
		size_t mark = out->size;

		if (!(mask >> bit & 1))
			continue;
		text_span(out, name);
		if (!name.size)
			text_printf(out, "reg%u", bit);
		text_pad_left(out, mark, 5, ' ');
		text_char(out, ':');
		text_0x(out, cursor_u64(&in));
		text_char(out, ' ');
	}
}
