/* The "# event :" lines of perf script --header: each attr's members that are not zero. */
#include <inttypes.h>

#include "formats/perf/print_header.h"

#define FLAGS 40 /* the offset that stands for the bit fields */

static const char flag_names[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle "
	"mmap comm freq inherit_stat "
	"enable_on_exec task watermark precise_ip - mmap_data sample_id_all exclude_host "
	"exclude_guest exclude_callchain_kernel "
	"exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "
	"namespaces ksymbol bpf_event aux_output "
	"cgroup text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain "
	"defer_output";
static const char sample_names[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER "
	"TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_names[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_names[] = "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX "
				   "NO_TX COND CALL_STACK IND_JUMP CALL NO_FLAGS NO_CYCLES "
				   "TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char type_names[] =
	"PERF_TYPE_HARDWARE software tracepoint PERF_TYPE_HW_CACHE cpu breakpoint";
static const char hardware_names[] =
	"CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES "
	"BUS_CYCLES STALLED_CYCLES_FRONTEND "
	"STALLED_CYCLES_BACKEND REF_CPU_CYCLES";
static const char software_names[] =
	"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN "
	"PAGE_FAULTS_MAJ ALIGNMENT_FAULTS "
	"EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES";

static const struct member {
	const char *name;
	uint8_t offset, size;
	bool is_hex;
	const char *bit_names;
} members[] = {
	{ "{ sample_period, sample_freq }", 16, 8 },
	{ "sample_type", 24, 8, .bit_names = sample_names },
	{ "read_format", 32, 8, .bit_names = read_names },
	{ NULL, FLAGS, 8 },
	{ "{ wakeup_events, wakeup_watermark }", 48, 4 },
	{ "bp_type", 52, 4 },
	{ "{ bp_addr, config1 }", 56, 8, true },
	{ "{ bp_len, config2 }", 64, 8, true },
	{ "branch_sample_type", 72, 8, .bit_names = branch_names },
	{ "sample_regs_user", 80, 8, true },
	{ "sample_stack_user", 88, 4 },
	{ "clockid", 92, 4 },
	{ "sample_regs_intr", 96, 8, true },
	{ "aux_watermark", 104, 4 },
	{ "sample_max_stack", 108, 2 },
	{ "aux_sample_size", 112, 4 },
	{ "sig_data", 120, 8 },
};

/* Empty if the list has no such word. */
static struct span word_at(const char *words, uint64_t index)
{
	struct span rest = span_of(words);

	for (; index && rest.size; index--)
		span_split(&rest, ' ');
	return span_split(&rest, ' ');
}

static void print_flags(const struct perf_attr *attr, struct text *out)
{
	for (unsigned bit = 0; word_at(flag_names, bit).size; bit += 1 + (bit == ATTR_PRECISE_IP)) {
		unsigned value = attr->flags >> bit & (bit == ATTR_PRECISE_IP ? 3 : 1);

		if (value)
			text_printf(out, ", %.*s = %u", SPAN_ARGS(word_at(flag_names, bit)), value);
	}
}

/* perf's list of a sample's members is not quite in the order of their bits. */
static uint64_t next_sample_bit(uint64_t value)
{
	static const uint64_t groups[] = { SAMPLE_WEIGHT - 1, SAMPLE_IDENTIFIER, SAMPLE_REGS_INTR,
					   SAMPLE_DATA_SRC };

	array_each(group, groups) {
		if (value & *group)
			return (uint64_t)__builtin_ctzll(value & *group);
	}
	return (uint64_t)__builtin_ctzll(value);
}

static void print_bits(const char *names, uint64_t value, struct text *out)
{
	while (value) {
		uint64_t bit = names == sample_names ? next_sample_bit(value) :
						       (uint64_t)__builtin_ctzll(value);

		value &= ~(UINT64_C(1) << bit);
		text_printf(out, "%.*s%s", SPAN_ARGS(word_at(names, bit)), value ? "|" : "");
	}
}

static void print_member(const struct perf_attr *attr, const struct member *member,
			 struct text *out)
{
	struct cursor in = cursor_over(span_from(attr->bytes, member->offset), attr->swap);
	uint64_t value = cursor_unsigned(&in, member->size);

	if (!value)
		return;
	text_printf(out, ", %s = ", member->name);
	if (!member->bit_names)
		text_printf(out, member->is_hex ? "%#" PRIx64 : "%" PRIu64, value);
	else
		print_bits(member->bit_names, value, out);
}

static void print_identity(const struct perf_attr *attr, struct text *out)
{
	struct span type = word_at(type_names, attr->type);
	struct span config = word_at(attr->type == TYPE_HARDWARE ? hardware_names :
				     attr->type == TYPE_SOFTWARE ? software_names :
								   "",
				     attr->config);

	text_printf(out, ", type = %" PRIu32, attr->type);
	if (type.size)
		text_printf(out, " (%.*s)", SPAN_ARGS(type));
	text_printf(out, ", size = %zu, config = %#" PRIx64, attr->bytes.size, attr->config);
	if (config.size)
		text_printf(out, " (PERF_COUNT_%s_%.*s)", attr->type == TYPE_HARDWARE ? "HW" : "SW",
			    SPAN_ARGS(config));
	else if (attr->tracepoint)
		text_printf(out, " (%s:%s)", attr->tracepoint->system, attr->tracepoint->name);
}

void header_print_attrs(struct header_line *line)
{
	vector_each(entry, &line->file->attrs) {
		const struct perf_attr *attr = *entry;

		text_printf(line->out, "# event : name = %s, ", attr->name);
		vector_each(id, &attr->ids)
			text_printf(line->out, "%s %" PRIu64,
				    id == attr->ids.items ? ", id = {" : ",", *id);
		text_string(line->out, attr->ids.count ? " }" : "");
		print_identity(attr, line->out);
		array_each(member, members) {
			if (member->offset == FLAGS)
				print_flags(attr, line->out);
			else
				print_member(attr, member, line->out);
		}
		text_char(line->out, '\n');
	}
}
