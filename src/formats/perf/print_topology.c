/* The features that describe the machine's CPUs and memory: perf script --header -I. */
#include <inttypes.h>

#include "formats/perf/print_header.h"

/* A count of strings, each on a line after the label. */
static void print_list(struct cursor *in, const char *label, struct text *out)
{
	for (uint32_t count = cursor_u32(in); count && cursor_left(in); count--) {
		struct span cpus = feature_string(in);

		if (out)
			text_printf(out, "# sibling %-8s: %.*s\n", label, SPAN_ARGS(cpus));
	}
}

/* Sockets, threads and each CPU's core and socket; then, in newer files, dies and each CPU's die.
 */
void header_print_cpus(struct header_line *line)
{
	unsigned count = line->file->trace.cpu_count;
	struct cursor *in = &line->in;

	print_list(in, "sockets", line->out);
	struct cursor threads = *in;

	print_list(in, NULL, NULL);
	struct cursor ids =
		cursor_over(cursor_bytes(in, (uint64_t)count * 2 * sizeof(uint32_t)), in->swap);
	bool has_dies = cursor_left(in) != 0;

	print_list(in, "dies", line->out);
	print_list(&threads, "threads", line->out);
	if (!cursor_left(&ids))
		text_string(line->out, "# Core ID and Socket ID information is not available\n");
	for (unsigned cpu = 0; cursor_left(&ids); cpu++) {
		text_printf(line->out, "# CPU %u: Core ID %d, ", cpu, (int32_t)cursor_u32(&ids));
		if (has_dies)
			text_printf(line->out, "Die ID %d, ", (int32_t)cursor_u32(in));
		text_printf(line->out, "Socket ID %d\n", (int32_t)cursor_u32(&ids));
	}
}

void header_print_nodes(struct header_line *line)
{
	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		uint32_t node = cursor_u32(&line->in);
		uint64_t total = cursor_u64(&line->in);
		uint64_t unused = cursor_u64(&line->in);
		struct span cpus = feature_string(&line->in);

		text_printf(line->out,
			    "# node%" PRIu32 " meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			    " kB\n# node%" PRIu32 " cpu list : %.*s\n",
			    node, total, unused, node, SPAN_ARGS(cpus));
	}
}

void header_print_caches(struct header_line *line)
{
	cursor_u32(&line->in); /* the version */
	text_string(line->out, "# CPU cache info:\n");
	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		uint32_t level = cursor_u32(&line->in);

		cursor_bytes(&line->in, 3 * sizeof(uint32_t)); /* line size, sets and ways */
		struct span type = feature_string(&line->in);
		struct span size = feature_string(&line->in);
		struct span cpus = feature_string(&line->in);

		text_printf(line->out, "#  L%" PRIu32 " %-15.*s %8.*s [%.*s]\n", level,
			    SPAN_ARGS(type), SPAN_ARGS(size), SPAN_ARGS(cpus));
	}
}

/* A count of bits and their words, as ranges. Returns how many are set. */
static uint64_t print_blocks(struct cursor *in, struct text *out)
{
	uint64_t claimed = cursor_u64(in);
	uint64_t count = MIN(claimed, 8 * (uint64_t)cursor_left(in));
	uint64_t word = 0, run = 0, total = 0;

	for (uint64_t bit = 0; bit <= count; bit++, word >>= 1) {
		word = bit % 64 || bit == count ? word : cursor_u64(in);
		if (word & 1 && bit < count) {
			run++;
			continue;
		}
		if (run)
			text_printf(out, "%s%" PRIu64, total ? "," : "", bit - run);
		if (run > 1)
			text_printf(out, "-%" PRIu64, bit - 1);
		total += run;
		run = 0;
	}
	return total;
}

void header_print_memory_nodes(struct header_line *line)
{
	CLEANUP(text_free) struct text blocks = { 0 };

	cursor_u64(&line->in); /* the version */
	uint64_t block_size = cursor_u64(&line->in);
	uint64_t count = cursor_u64(&line->in);

	text_printf(line->out, "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n",
		    count, block_size);
	for (; count && cursor_left(&line->in); count--, blocks.size = 0) {
		uint64_t node = cursor_u64(&line->in);

		cursor_u64(&line->in); /* the count of bits, which comes again */
		uint64_t size = print_blocks(&line->in, &blocks) * block_size;

		text_printf(line->out, "#  %3" PRIu64 " [", node);
		text_rough_size(line->out, size);
		text_printf(line->out, "]: %.*s\n", SPAN_ARGS(text_since(&blocks, 0)));
	}
}

void header_print_hybrid_cpus(struct header_line *line)
{
	text_string(line->out, "# hybrid cpu system:\n");
	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		struct span pmu = feature_string(&line->in);
		struct span cpus = feature_string(&line->in);

		text_printf(line->out, "# %.*s cpu list : %.*s\n", SPAN_ARGS(pmu), SPAN_ARGS(cpus));
	}
}
