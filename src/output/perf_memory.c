/* A union perf_mem_data_src, in perf's words. */
#include <inttypes.h>

#include "output/perf_line.h"

/* perf cuts the text here. */
#define LONGEST_TEXT 99

#define NOT_AVAILABLE 1
#define HIT 2
#define MISS 4

static unsigned bits(uint64_t word, unsigned first, unsigned count)
{
	return (unsigned)(word >> first) & ((1U << count) - 1);
}

/* The names of the bits that are set, with "or" between them. */
static void print_names(struct text *out, size_t mark, unsigned set, const char *const *names,
			size_t count)
{
	for (size_t bit = 0; bit < count; bit++) {
		if (set >> bit & 1 && names[bit])
			text_printf(out, "%s%s", out->size > mark ? " or " : "", names[bit]);
	}
}

static void or_not_available(struct text *out, size_t mark)
{
	if (out->size == mark)
		text_string(out, "N/A");
}

static void print_operation(struct text *out, unsigned operation)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };

	text_string(out, operation ? names[__builtin_ctz(operation)] : "No");
}

static void print_level(struct text *out, uint64_t source)
{
	static const char *const old_levels[] = { "N/A",
						  NULL,
						  NULL,
						  "L1",
						  "LFB/MAB",
						  "L2",
						  "L3",
						  "Local RAM",
						  "Remote RAM (1 hop)",
						  "Remote RAM (2 hops)",
						  "Remote Cache (1 hop)",
						  "Remote Cache (2 hops)",
						  "I/O",
						  "Uncached" };
	static const char *const levels[16] = {
		NULL,   "L1",       "L2",  "L3",  "L4",        "L2 MHB",  "Memory-side Cache",
		NULL,   "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM", NULL
	};
	static const char *const hops[8] = { NULL, "core, same node", "node, same socket",
					     "socket, same board", "board" };
	unsigned old = bits(source, 5, 14);
	const char *level = levels[bits(source, 33, 4)], *hop = hops[bits(source, 43, 3)];
	const char *outcome = old & HIT ? "hit" : old & MISS ? "miss" : "N/A";
	size_t mark = out->size;

	if (level)
		text_printf(out, "%s%s%s%s", bits(source, 37, 1) ? "Remote " : "", hop ? hop : "",
			    hop ? " " : "", level);
	else if (!(old & NOT_AVAILABLE))
		print_names(out, mark, old, old_levels, ARRAY_SIZE(old_levels));
	if (out->size > mark)
		text_printf(out, " %s", outcome);
	or_not_available(out, mark);
}

static void print_snoop(struct text *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	size_t mark = out->size;

	print_names(out, mark, bits(source, 19, 5) | bits(source, 38, 2) << 5, names,
		    ARRAY_SIZE(names));
	or_not_available(out, mark);
}

static void print_tlb(struct text *out, unsigned tlb)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	size_t mark = out->size;

	print_names(out, mark, tlb, names, ARRAY_SIZE(names));
	or_not_available(out, mark);
	text_printf(out, "%s%s", tlb & HIT ? " hit" : "", tlb & MISS ? " miss" : "");
}

void perf_print_data_source(uint64_t source, size_t *columns, struct text *out)
{
	unsigned lock = bits(source, 24, 2), blocked = bits(source, 40, 3);
	size_t mark = out->size;

	text_printf(out, "%16" PRIx64 " |OP ", source);
	print_operation(out, bits(source, 0, 5));
	text_string(out, "|LVL ");
	print_level(out, source);
	text_string(out, "|SNP ");
	print_snoop(out, source);
	text_string(out, "|TLB ");
	print_tlb(out, bits(source, 26, 7));
	text_printf(out, "|LCK %s|BLK ", lock & NOT_AVAILABLE ? "N/A" : lock ? "Yes" : "No");
	if (!blocked || blocked & NOT_AVAILABLE)
		text_string(out, " N/A");
	else
		text_printf(out, "%s%s", blocked & 2 ? " Data" : "", blocked & 4 ? " Addr" : "");
	out->size = MIN(out->size, mark + LONGEST_TEXT);
	*columns = MAX(*columns, out->size - mark);
	text_pad_right(out, mark, *columns);
}
