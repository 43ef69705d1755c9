/* The members of a sample that the perf style shows only for some events, or when asked to. */
#include <inttypes.h>

#include "output/perf_line.h"

#define BYTES_PER_ROW 8

void perf_print_misc(const struct perf_record *record, struct text *out)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	uint16_t misc = perf_record_misc(record);
	uint32_t type = perf_record_type(record);
	size_t mark = out->size;

	text_string(out, modes[misc & MISC_MODE_MASK]);
	if ((type == PERF_MMAP || type == PERF_MMAP2) && misc & MISC_MMAP_DATA)
		text_char(out, 'M');
	if (type == PERF_COMM && misc & MISC_COMM_EXEC)
		text_char(out, 'E');
	if ((type == PERF_SWITCH || type == PERF_SWITCH_CPU_WIDE) && misc & MISC_SWITCH_OUT)
		text_string(out, misc & MISC_SWITCH_PREEMPT ? "Sp" : "S");
	text_pad_right(out, mark, 6);
}

/* A data address or a branch's end may lie on the other side of the kernel's border than the
 * sample. */
static const struct mapping *find_anywhere(const struct perf_line *line, uint64_t address)
{
	const struct mapping *mapping = perf_find_mapping(line, perf_line_mode(line), address);

	return mapping ? mapping :
			 perf_find_mapping(
				 line, perf_line_mode(line) == MODE_USER ? MODE_KERNEL : MODE_USER,
				 address);
}

static void print_data_address(const struct perf_line *line)
{
	const struct perf_attr *attr = line->record->source;
	const struct mapping *mapping = find_anywhere(line, line->sample.addr);
	bool is_fault = attr->type == TYPE_SOFTWARE && (attr->config == SOFTWARE_PAGE_FAULTS ||
							attr->config == SOFTWARE_MINOR_FAULTS ||
							attr->config == SOFTWARE_MAJOR_FAULTS);

	text_printf(line->print.out, "%16" PRIx64, line->sample.addr);
	if (is_fault && line->fields & SHOW_SYM) {
		text_char(line->print.out, ' ');
		perf_print_symbol(line, mapping, line->sample.addr, line->fields & SHOW_SYMOFF);
	}
	if (is_fault && line->fields & SHOW_DSO)
		perf_print_binary(line, mapping, line->sample.addr);
}

void perf_print_members_before(const struct perf_line *line)
{
	const struct perf_sample *sample = &line->sample;
	struct text *out = line->print.out;

	if (line->fields & SHOW_ADDR)
		print_data_address(line);
	if (line->fields & SHOW_DATA_SRC)
		perf_print_data_source(sample->data_src, line->source_columns, out);
	if (line->fields & SHOW_WEIGHT)
		text_printf(out, "%16" PRIu64, sample->weight);
	if (line->fields & SHOW_INS_LAT)
		text_printf(out, "%16" PRIu64, sample->instruction_latency);
	if (line->fields & SHOW_RETIRE_LAT)
		text_printf(out, "%16" PRIu64, sample->retire_latency);
	if (line->fields & SHOW_CGROUP) {
		const char *path =
			perf_cgroup_path(line->print.input.event->class->trace, sample->cgroup);

		text_printf(out, " %s", path ? path : "unknown");
	}
}

static void print_branch_end(const struct perf_line *line, uint64_t address)
{
	bool as_symbol = !(line->fields & SHOW_BRSTACK) && line->fields & SHOW_BRSTACKSYM;
	bool as_offset = !(line->fields & SHOW_BRSTACK) && !as_symbol;
	const struct mapping *mapping = as_symbol || as_offset || line->fields & SHOW_DSO ?
						find_anywhere(line, address) :
						NULL;

	if (as_symbol)
		perf_print_symbol(line, mapping, address, true);
	else
		text_0x(line->print.out,
			as_offset && mapping ?
				address - mapping->start +
					(mapping->binary->kind == BINARY_KERNEL ? 0 :
										  mapping->offset) :
				address);
	if (line->fields & SHOW_DSO)
		perf_print_binary(line, mapping, address);
}

static void print_branch_flags(struct branch branch, struct text *out)
{
	static const char *const types[] = { "",         "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX" };
	static const char *const new_types[16] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
						   "ARCH_1",     "ARCH_2",     "ARCH_3",
						   "ARCH_4",     "ARCH_5" };
	static const char *const speculations[] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						    "SPEC_CORRECT_PATH" };
	const char *type =
		branch.type < ARRAY_SIZE(types) ? types[branch.type] : new_types[branch.new_type];

	text_char(out, '/');
	text_char(out, branch.predicted ? 'P' : branch.mispredicted ? 'M' : '-');
	text_string(out, branch.in_transaction ? "/X/" : "/-/");
	text_string(out, branch.aborted ? "A/" : "-/");
	text_unsigned(out, branch.cycles);
	text_char(out, '/');
	text_string(out, type ? type : "");
	text_char(out, '/');
	text_string(out, speculations[branch.speculation]);
	text_char(out, ' ');
}

static void print_branches(const struct perf_line *line)
{
	for (size_t i = 0; i < line->sample.branches.size / BRANCH_ENTRY_SIZE; i++) {
		struct branch branch = perf_branch(line->record->attr, line->sample.branches, i);

		if (line->fields & SHOW_BRSTACK || !(line->fields & SHOW_BRSTACKSYM))
			text_char(line->print.out, ' ');
		print_branch_end(line, branch.from);
		text_char(line->print.out, '/');
		print_branch_end(line, branch.to);
		print_branch_flags(branch, line->print.out);
	}
}

static void print_bpf_output(struct span raw, struct text *out)
{
	struct span string = span_to_nul(raw);
	bool is_string = string.size && string.size < raw.size;

	text_char(out, '\n');
	for (size_t at = 0; at < raw.size; at += BYTES_PER_ROW) {
		struct span row = span_first(span_from(raw, at), BYTES_PER_ROW);

		text_printf(out, "%17s %04zx: ", at ? "" : "BPF output:", at);
		size_t mark = out->size;

		text_hex_bytes(out, row, " ");
		text_pad_right(out, mark, 3 * BYTES_PER_ROW + 1);
		for (size_t i = 0; i < row.size; i++) {
			text_char(out, (char)(is_printable(row.data[i]) ? row.data[i] : '.'));
			is_string &= at + i < string.size ?
					     is_printable(row.data[i]) || is_space(row.data[i]) :
					     !row.data[i];
		}
		text_char(out, '\n');
	}
	if (is_string)
		text_printf(out, "%17s \"%.*s\"\n", "BPF string:", SPAN_ARGS(string));
}

static void print_page_size(uint64_t size, struct text *out)
{
	text_string(out, size ? " " : " N/A");
	if (size)
		text_rough_size(out, size);
}

void perf_print_members_after(const struct perf_line *line)
{
	const struct perf_attr *attr = line->record->attr;
	const struct perf_sample *sample = &line->sample;
	struct text *out = line->print.out;

	if (line->fields & SHOW_IREGS)
		perf_print_registers(line, attr->interrupt_registers, sample->interrupt);
	if (line->fields & SHOW_UREGS)
		perf_print_registers(line, attr->user_registers, sample->user);
	if (line->fields & (SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF))
		print_branches(line);
	if (line->fields & SHOW_BPF_OUTPUT && attr_is_bpf_output(attr))
		print_bpf_output(sample->raw, out);
	if (line->fields & SHOW_PHYS_ADDR)
		text_printf(out, "%16" PRIx64, sample->phys_addr);
	if (line->fields & SHOW_DATA_PAGE_SIZE)
		print_page_size(sample->data_page_size, out);
	if (line->fields & SHOW_CODE_PAGE_SIZE)
		print_page_size(sample->code_page_size, out);
}
