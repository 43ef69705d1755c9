#include "formats/perf/attr.h"

#include <inttypes.h>

uint64_t little_endian_bit_fields(uint64_t word, const uint8_t *widths, size_t count)
{
	uint64_t result = 0;

	for (unsigned at = 0, i = 0; at < 64; i++) {
		unsigned width = i < count ? widths[i] : 1;

		result |= (word << at >> (64 - width)) << at;
		at += width;
	}
	return result;
}

/* Gives the member the next eight bytes, if the attr asks for it. */
static uint8_t place(struct fixed_layout *layout, uint64_t asked)
{
	layout->size += asked ? 8 : 0;
	return asked ? layout->size - 8 : 0;
}

/* Neither order is that of the bits. */
static void lay_out(struct perf_attr *attr)
{
	struct fixed_layout *sample = &attr->sample, *trailer = &attr->trailer;
	uint64_t type = attr->sample_type;

	sample->size = RECORD_HEADER_SIZE;
	uint8_t identifier = place(sample, type & SAMPLE_IDENTIFIER);

	sample->ip = place(sample, type & SAMPLE_IP);
	sample->tid = place(sample, type & SAMPLE_TID);
	sample->time = place(sample, type & SAMPLE_TIME);
	sample->addr = place(sample, type & SAMPLE_ADDR);
	sample->id = place(sample, type & SAMPLE_ID);
	sample->id = identifier ? identifier : sample->id;
	sample->stream_id = place(sample, type & SAMPLE_STREAM_ID);
	sample->cpu = place(sample, type & SAMPLE_CPU);
	sample->period = place(sample, type & SAMPLE_PERIOD);

	type = attr_has(attr, ATTR_SAMPLE_ID_ALL) ? type : 0;
	trailer->size = 8;
	identifier = place(trailer, type & SAMPLE_IDENTIFIER);
	trailer->cpu = place(trailer, type & SAMPLE_CPU);
	trailer->stream_id = place(trailer, type & SAMPLE_STREAM_ID);
	trailer->id = place(trailer, type & SAMPLE_ID);
	trailer->id = identifier ? identifier : trailer->id;
	trailer->time = place(trailer, type & SAMPLE_TIME);
	trailer->tid = place(trailer, type & SAMPLE_TID);
	trailer->size -= 8;
}

size_t attr_parse(struct perf_attr *attr, struct span bytes, bool swap)
{
	static const uint8_t flag_widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2 };
	struct cursor in = cursor_over(bytes, swap);

	attr->type = cursor_u32(&in);
	size_t size = cursor_u32(&in);

	size = size ? size : FIRST_ATTR_SIZE;
	attr->bytes = span_first(bytes, size);
	attr->swap = swap;
	/* What an old attr lacks reads as zero. */
	in = cursor_over(span_from(attr->bytes, 2 * sizeof(uint32_t)), swap);
	attr->config = cursor_u64(&in);
	attr->period = cursor_u64(&in);
	attr->sample_type = cursor_u64(&in);
	attr->read_format = cursor_u64(&in);
	attr->flags = cursor_u64(&in);
	if (swap != HOST_IS_BIG_ENDIAN)
		attr->flags =
			little_endian_bit_fields(attr->flags, flag_widths, ARRAY_SIZE(flag_widths));
	cursor_u32(&in); /* wakeup_events */
	attr->breakpoint_type = cursor_u32(&in);
	attr->breakpoint_address = cursor_u64(&in);
	cursor_u64(&in); /* config2 */
	attr->branch_sample_type = cursor_u64(&in);
	attr->has_branch_counters = attr->branch_sample_type & BRANCH_COUNTERS;
	attr->user_registers = cursor_u64(&in);
	cursor_u32(&in); /* sample_stack_user */
	attr->clock_id = (int32_t)cursor_u32(&in);
	attr->interrupt_registers = cursor_u64(&in);
	lay_out(attr);
	return size;
}

static const char *pick(const char *const *names, size_t count, uint64_t index, const char *unknown)
{
	return index < count ? names[index] : unknown;
}

static void print_cache_name(uint64_t config, struct text *out)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",      "branch",    "node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };

	text_printf(out, "%s-%s", pick(caches, ARRAY_SIZE(caches), config & 0xff, "unknown"),
		    pick(config >> 16 & 0xff ? misses : accesses, ARRAY_SIZE(misses),
			 config >> 8 & 0xff, "unknown"));
}

static void print_base_name(const struct perf_attr *attr, struct text *out)
{
	static const char *const hardware[] = { "cycles",
						"instructions",
						"cache-references",
						"cache-misses",
						"branches",
						"branch-misses",
						"bus-cycles",
						"stalled-cycles-frontend",
						"stalled-cycles-backend",
						"ref-cycles" };
	static const char *const software[] = {
		"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"
	};
	uint32_t access = attr->breakpoint_type;

	/* On a hybrid machine the high half of `config` names the PMU. */
	if (attr->type == TYPE_HARDWARE)
		text_string(out, pick(hardware, ARRAY_SIZE(hardware), (uint32_t)attr->config,
				      "unknown-hardware"));
	else if (attr->type == TYPE_SOFTWARE)
		text_string(out,
			    pick(software, ARRAY_SIZE(software), attr->config, "unknown-software"));
	else if (attr->type == TYPE_CACHE)
		print_cache_name(attr->config, out);
	else if (attr->type == TYPE_RAW)
		text_printf(out, "raw 0x%" PRIx64, attr->config);
	else if (attr->type == TYPE_BREAKPOINT)
		text_printf(out, "mem:0x%" PRIx64 ":%s%s%s", attr->breakpoint_address,
			    access & 1 ? "r" : "", access & 2 ? "w" : "", access & 4 ? "x" : "");
	else
		text_printf(out, "unknown attr type: %" PRIu32, attr->type);
}

static void print_modifiers(const struct perf_attr *attr, struct text *out)
{
	bool user = !attr_has(attr, ATTR_EXCLUDE_USER),
	     kernel = !attr_has(attr, ATTR_EXCLUDE_KERNEL);
	bool hypervisor = !attr_has(attr, ATTR_EXCLUDE_HYPERVISOR);
	bool host = !attr_has(attr, ATTR_EXCLUDE_HOST), guest = !attr_has(attr, ATTR_EXCLUDE_GUEST);
	bool restricted = !user || !kernel || !hypervisor;
	size_t precision = attr->flags >> ATTR_PRECISE_IP & 3;

	if (restricted)
		text_printf(out, "%s%s%s", kernel ? "k" : "", user ? "u" : "",
			    hypervisor ? "h" : "");
	text_fill(out, 'p', precision);
	if (!host || guest != (restricted || precision))
		text_printf(out, "%s%s", host ? "H" : "", guest ? "G" : "");
}

const char *attr_usual_name(const struct perf_attr *attr, struct arena *arena)
{
	CLEANUP(text_free) struct text name = { 0 };

	if (attr->type == TYPE_TRACEPOINT)
		return arena_printf(arena, "tracepoint-%" PRIu64, attr->config);
	print_base_name(attr, &name);
	size_t mark = name.size;

	text_char(&name, ':');
	if (attr->type < TYPE_OTHER)
		print_modifiers(attr, &name);
	if (name.size == mark + 1)
		text_truncate(&name, mark);
	return name.failed ? NULL : arena_string(arena, text_since(&name, 0));
}
