#include "formats/perf/sample.h"

#define WORD 8
#define NO_REGISTERS ((struct registers){ 0, SPAN("") })

struct cursor perf_record_body(const struct perf_record *record)
{
	struct span body = span_from(record->bytes, RECORD_HEADER_SIZE);

	body.size -= MIN(body.size, record->attr->trailer.size);
	return cursor_over(body, record->attr->swap);
}

static struct span take_array(struct cursor *in, uint64_t count, size_t size)
{
	return cursor_bytes(in, MIN(count, UINT32_MAX) * size);
}

static size_t words_for(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static size_t read_times(const struct perf_attr *attr)
{
	return words_for(attr->read_format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
}

static size_t read_entry_words(const struct perf_attr *attr)
{
	return 1 + words_for(attr->read_format & (READ_ID | READ_LOST));
}

static struct span take_read(const struct perf_attr *attr, struct cursor *in)
{
	const char *start = in->at;
	uint64_t count = attr->read_format & READ_GROUP ? cursor_u64(in) : 1;

	take_array(in, read_times(attr), WORD);
	take_array(in, count, read_entry_words(attr) * WORD);
	return cursor_overran(in) ? SPAN("") : span_between(start, in->at);
}

size_t perf_read_count(const struct perf_attr *attr, struct span read)
{
	if (!read.size)
		return 0;
	return attr->read_format & READ_GROUP ? (size_t)load_u64(read.data, attr->swap) : 1;
}

/* A group is the count, the times and the entries. A single counter has the times inside its entry.
 */
struct read_value perf_read_value(const struct perf_attr *attr, struct span read, size_t index)
{
	bool group = attr->read_format & READ_GROUP;
	size_t value = group ? 1 + read_times(attr) + index * read_entry_words(attr) : 0;
	size_t id = value + 1 + (group ? 0 : read_times(attr));

	return (struct read_value){ load_u64(read.data + value * WORD, attr->swap),
				    attr->read_format & READ_ID ?
					    load_u64(read.data + id * WORD, attr->swap) :
					    0,
				    read.data + value * WORD };
}

struct branch perf_branch(const struct perf_attr *attr, struct span branches, size_t index)
{
	static const uint8_t widths[] = { 1, 1, 1, 1, 16, 4, 2, 4 };
	struct cursor in = cursor_over(span_from(branches, index * BRANCH_ENTRY_SIZE), attr->swap);
	uint64_t from = cursor_u64(&in);
	uint64_t to = cursor_u64(&in);
	uint64_t flags = cursor_u64(&in);

	if (attr->swap != HOST_IS_BIG_ENDIAN)
		flags = little_endian_bit_fields(flags, widths, ARRAY_SIZE(widths));
	return (struct branch){ from,
				to,
				flags & 1,
				flags & 2,
				flags & 4,
				flags & 8,
				flags >> 4 & 0xffff,
				flags >> 20 & 0xf,
				flags >> 24 & 3,
				flags >> 26 & 0xf };
}

static struct registers take_registers(struct cursor *in, uint64_t mask)
{
	struct registers registers = { cursor_u64(in), SPAN("") };

	if (registers.abi)
		registers.values = take_array(in, words_for(mask), WORD);
	if (registers.abi & REGS_ABI_SIMD) {
		uint64_t vectors = cursor_u64(in);
		uint64_t words = vectors * cursor_u64(in);
		uint64_t predicates = cursor_u64(in);

		take_array(in, words + predicates * cursor_u64(in), WORD);
	}
	return registers;
}

static struct span take_stack(struct cursor *in)
{
	uint64_t size = cursor_u64(in);
	struct span stack = cursor_bytes(in, size);
	uint64_t used = size ? cursor_u64(in) : 0;

	return span_first(stack, (size_t)MIN(used, stack.size));
}

static uint64_t take_if(struct cursor *in, uint64_t asked)
{
	return asked ? cursor_u64(in) : 0;
}

/* What follows the user's stack. */
static ALWAYS_INLINE void take_tail(const struct perf_attr *attr, struct cursor *in,
				    struct perf_sample *sample)
{
	uint64_t type = attr->sample_type;

	sample->weight = take_if(in, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	sample->instruction_latency = sample->retire_latency = 0;
	if (type & SAMPLE_WEIGHT_STRUCT) {
		sample->instruction_latency = sample->weight >> 32 & 0xffff;
		sample->retire_latency = sample->weight >> 48;
		sample->weight &= UINT32_MAX;
	}
	sample->data_src = take_if(in, type & SAMPLE_DATA_SRC);
	sample->transaction = take_if(in, type & SAMPLE_TRANSACTION);
	sample->interrupt = type & SAMPLE_REGS_INTR ?
				    take_registers(in, attr->interrupt_registers) :
				    NO_REGISTERS;
	sample->phys_addr = take_if(in, type & SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(in, type & SAMPLE_CGROUP);
	sample->data_page_size = take_if(in, type & SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(in, type & SAMPLE_CODE_PAGE_SIZE);
	sample->aux = type & SAMPLE_AUX ? cursor_bytes(in, cursor_u64(in)) : SPAN("");
}

static ALWAYS_INLINE void take_after_branches(const struct perf_attr *attr, struct cursor *in,
					      struct perf_sample *sample)
{
	uint64_t type = attr->sample_type;

	sample->user =
		type & SAMPLE_REGS_USER ? take_registers(in, attr->user_registers) : NO_REGISTERS;
	sample->stack = type & SAMPLE_STACK_USER ? take_stack(in) : SPAN("");
	take_tail(attr, in, sample);
}

/* If the PMU gave no stack at all, the kernel leaves out the index. Only the size tells. */
static bool lacks_index(const struct perf_attr *attr, struct cursor rest)
{
	take_after_branches(attr, &rest, &(struct perf_sample){ 0 });
	return !cursor_overran(&rest) && !cursor_left(&rest);
}

static void take_branches(const struct perf_attr *attr, struct cursor *in,
			  struct perf_sample *sample)
{
	uint64_t count = cursor_u64(in);

	if (attr->branch_sample_type & BRANCH_HW_INDEX && (count || !lacks_index(attr, *in)))
		cursor_u64(in);
	sample->branches = take_array(in, count, BRANCH_ENTRY_SIZE);
	if (attr->has_branch_counters)
		sample->branch_counters = take_array(in, count, WORD);
}

/* BPF writes such a sample when the task runs again, from whichever task ran before. */
static bool unwrap_off_cpu(const struct perf_attr *attr, struct perf_sample *sample)
{
	struct cursor in = cursor_over(span_from(sample->raw, OFF_CPU_CALLCHAIN), attr->swap);

	sample->callchain = take_array(&in, cursor_u64(&in), WORD);
	sample->cgroup = cursor_u64(&in);
	/* The first entry is the marker of user space. */
	sample->ip = sample->callchain.size > WORD ?
			     load_u64(sample->callchain.data + WORD, attr->swap) :
			     0;
	return !cursor_overran(&in);
}

static uint64_t fixed_member(const struct perf_record *record, unsigned offset)
{
	return offset ? load_u64(record->bytes.data + offset, record->attr->swap) : 0;
}

/* Readers deliver no sample that is too short for its fixed members. */
static ALWAYS_INLINE struct cursor take_members(const struct perf_record *record,
						struct perf_sample *sample)
{
	const struct perf_attr *attr = record->attr;
	struct cursor in = cursor_over(span_from(record->bytes, attr->sample.size), attr->swap);
	uint64_t type = attr->sample_type;
	struct span none = SPAN("");

	/* Every member is set by itself: clearing them all first costs more than the rest. */
	sample->ip = fixed_member(record, attr->sample.ip);
	sample->addr = fixed_member(record, attr->sample.addr);
	sample->id = fixed_member(record, attr->sample.id);
	sample->stream_id = fixed_member(record, attr->sample.stream_id);
	sample->period = record->period;
	sample->read = type & SAMPLE_READ ? take_read(attr, &in) : none;
	sample->callchain = type & SAMPLE_CALLCHAIN ? take_array(&in, cursor_u64(&in), WORD) : none;
	sample->raw = type & SAMPLE_RAW ? cursor_bytes(&in, cursor_u32(&in)) : none;
	sample->branches = sample->branch_counters = none;
	if (type & SAMPLE_BRANCH_STACK)
		take_branches(attr, &in, sample);
	take_after_branches(attr, &in, sample);
	return in;
}

bool perf_sample_parse(const struct perf_record *record, struct perf_sample *sample)
{
	struct cursor rest = take_members(record, sample);

	return (!record->attr->is_off_cpu || unwrap_off_cpu(record->attr, sample)) &&
	       !cursor_overran(&rest);
}

size_t perf_sample_size(const struct perf_record *record)
{
	struct perf_sample sample;
	struct cursor rest = take_members(record, &sample);

	return record->bytes.size - (cursor_overran(&rest) ? 0 : cursor_left(&rest));
}

bool perf_deferred_cookie(const struct perf_attr *attr, struct span callchain, uint64_t *cookie)
{
	if (callchain.size < 2 * (size_t)WORD ||
	    load_u64(span_end(callchain) - 2 * (size_t)WORD, attr->swap) != CONTEXT_USER_DEFERRED)
		return false;
	*cookie = load_u64(span_end(callchain) - WORD, attr->swap);
	return true;
}

struct chain {
	struct chain_entry *entries;
	size_t count, capacity;
	enum cpu_mode mode;
};

static void add_entry(struct chain *chain, uint64_t address)
{
	if (chain->count < chain->capacity)
		chain->entries[chain->count++] = (struct chain_entry){ address, chain->mode };
}

/* Returns true if it stopped where the user's part starts, as `kernel_only` asks. */
static bool add_entries(struct chain *chain, struct span words, bool swap, bool kernel_only)
{
	for (const char *at = words.data; at < span_end(words) && chain->count < chain->capacity;
	     at += WORD) {
		uint64_t word = load_u64(at, swap);

		if (likely(word < CONTEXT_MARKERS)) {
			add_entry(chain, word);
			continue;
		}
		bool is_user = word == CONTEXT_USER || word == CONTEXT_USER_DEFERRED;

		/* Like perf, take any other marker for a sign that the whole chain is garbage. */
		if (!is_user && word != CONTEXT_KERNEL && word != CONTEXT_HYPERVISOR) {
			chain->count = 0;
			return false;
		}
		chain->mode = is_user                ? MODE_USER :
			      word == CONTEXT_KERNEL ? MODE_KERNEL :
						       MODE_UNKNOWN;
		if (word == CONTEXT_USER_DEFERRED || (is_user && kernel_only))
			return true;
	}
	return false;
}

size_t perf_callchain(const struct perf_record *record, const struct perf_sample *sample,
		      struct chain_entry *entries, size_t capacity)
{
	const struct perf_attr *attr = record->attr;
	struct chain chain = { entries, 0, capacity, MODE_USER };
	size_t calls = attr->branch_sample_type & BRANCH_CALL_STACK ?
			       sample->branches.size / BRANCH_ENTRY_SIZE :
			       0;

	if (!add_entries(&chain, sample->callchain, attr->swap, calls != 0))
		return chain.count;
	add_entries(&chain, record->deferred, attr->swap, false);
	/* The hardware's own call stack stands in for the user's frames. */
	for (size_t i = 0; i < calls; i++) {
		struct branch call = perf_branch(attr, sample->branches, i);

		if (!i)
			add_entry(&chain, call.to);
		add_entry(&chain, call.from);
	}
	return chain.count;
}
