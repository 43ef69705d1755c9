/* One recorded event: its perf_event_attr, and where that puts things in its records. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "formats/perf/layout.h"
#include "model/class.h"

/* Offsets of the members that every record of one kind has at the same place. 0 if absent. */
struct fixed_layout {
	uint8_t ip, tid, time, addr, id, stream_id, cpu, period;
	uint8_t size;
};

struct perf_attr {
	uint32_t index;
	const char *name;
	struct span bytes; /* as the file has them */
	VECTOR(uint64_t) ids;
	bool swap;

	uint32_t type;
	uint64_t config, period, sample_type, read_format;
	uint64_t flags; /* in the order of enum attr_flag, whatever the byte order */
	uint32_t breakpoint_type;
	uint64_t breakpoint_address, branch_sample_type, user_registers, interrupt_registers;
	int32_t clock_id;
	bool has_branch_counters; /* it or another event of its group asks for them */
	bool is_off_cpu;          /* a sample's RAW holds its task, period and call chain */

	struct fixed_layout sample;  /* from the start of a sample */
	struct fixed_layout trailer; /* back from the end of any other record */
	/* For samples with a tracepoint's record, or NULL; and for all others. */
	struct event_class *tracepoint;
	struct event_class plain;
};

/* `bytes` starts with an attr of any age. Returns the size that it claims. */
size_t attr_parse(struct perf_attr *attr, struct span bytes, bool swap);
/* The name that perf gives an event that the file does not name. NULL if there is no memory. */
const char *attr_usual_name(const struct perf_attr *attr, struct arena *arena);

static inline bool attr_has(const struct perf_attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}

/* What its samples yield: `sample_type`, and what comes wrapped in their RAW. */
static inline uint64_t attr_members(const struct perf_attr *attr)
{
	return attr->sample_type | (attr->is_off_cpu ? SAMPLE_CALLCHAIN : 0);
}

static inline bool attr_reads_counters(const struct perf_attr *attr)
{
	return attr->sample_type & SAMPLE_READ && attr->read_format & READ_ID;
}

static inline bool attr_is_bpf_output(const struct perf_attr *attr)
{
	return attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_BPF_OUTPUT &&
	       !attr->is_off_cpu;
}

/* C bit fields are allocated from the other end on a big-endian machine. This undoes that. */
uint64_t little_endian_bit_fields(uint64_t word, const uint8_t *widths, size_t count);
