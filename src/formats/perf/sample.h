/* What a sample holds. */
#pragma once

#include "formats/perf/attr.h"

/* The `detail` of every event from a perf.data. */
struct perf_record {
	const struct perf_attr *attr; /* gives the record's layout */
	const struct perf_attr
		*source;   /* the event that it counts: another one, in a group's sample */
	struct span bytes; /* the whole record */
	uint64_t period;
	struct span deferred; /* the rest of its call chain, where that came later */
	const struct record_source *origin;
	uint64_t offset; /* in `origin` */
};

struct registers {
	uint64_t abi; /* 0 if there are none */
	struct span values;
};

/* What the attr does not ask for is 0 or empty. */
struct perf_sample {
	uint64_t ip, addr, id, stream_id, period;
	struct span read, callchain, raw, branches, branch_counters;
	struct registers user, interrupt;
	struct span stack, aux;
	uint64_t weight, instruction_latency, retire_latency, data_src, transaction;
	uint64_t phys_addr, cgroup, data_page_size, code_page_size;
};

static inline const struct perf_record *perf_record_of(const struct event *event)
{
	return event->detail;
}

static inline uint32_t perf_record_type(const struct perf_record *record)
{
	return load_u32(record->bytes.data, record->attr->swap);
}

static inline uint16_t perf_record_misc(const struct perf_record *record)
{
	return load_u16(record->bytes.data + sizeof(uint32_t), record->attr->swap);
}

/* What follows the header, without the trailer that records other than samples have. */
struct cursor perf_record_body(const struct perf_record *record);

/* False if the record is too short; what could be read is set all the same. */
bool perf_sample_parse(const struct perf_record *record, struct perf_sample *sample);
/* Where the sample's last member ends. */
size_t perf_sample_size(const struct perf_record *record);

/* One counter of a sample's READ part. */
struct read_value {
	uint64_t value, id;
	const char *place; /* of the value */
};

size_t perf_read_count(const struct perf_attr *attr, struct span read);
struct read_value perf_read_value(const struct perf_attr *attr, struct span read, size_t index);

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, aborted;
	unsigned cycles, type, speculation, new_type;
};

struct branch perf_branch(const struct perf_attr *attr, struct span branches, size_t index);

struct chain_entry {
	uint64_t address;
	enum cpu_mode mode;
};

/* The recorded call chain, innermost first, without its markers. Returns how many it stored. */
size_t perf_callchain(const struct perf_record *record, const struct perf_sample *sample,
		      struct chain_entry *entries, size_t capacity);
/* The cookie that the rest of the chain will come with. False if the chain is whole. */
bool perf_deferred_cookie(const struct perf_attr *attr, struct span callchain, uint64_t *cookie);
