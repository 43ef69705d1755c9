/* What the files of the perf style share. */
#pragma once

#include "formats/perf/perf.h"
#include "output/lines.h"

/* One event on its way into text. */
struct perf_line {
	struct print_context print;
	const struct perf_options *options;
	struct symbolizer *symbolizer; /* of the event's trace */
	uint32_t fields;
	size_t *source_columns; /* the widest data source so far */
	/* Set for a sample, if its fields need more than the event has. */
	const struct perf_record *record;
	struct perf_sample sample;
};

static inline enum cpu_mode perf_line_mode(const struct perf_line *line)
{
	return perf_record_misc(line->record) & MISC_MODE_MASK;
}

/* perf_frames.c: addresses. */
const struct mapping *perf_find_mapping(const struct perf_line *line, enum cpu_mode mode,
					uint64_t address);
/* "name+0x1f" or "[unknown]". `mapping` may be NULL. */
void perf_print_symbol(const struct perf_line *line, const struct mapping *mapping,
		       uint64_t address, bool offset);
/* " (path)" */
void perf_print_binary(const struct perf_line *line, const struct mapping *mapping,
		       uint64_t address);
/* The sample's own address, on the event's line. */
void perf_print_ip(const struct perf_line *line);
/* A line for each frame of its call chain. */
void perf_print_callchain(const struct perf_line *line);

/* perf_members.c: the fields between the event's name and its address, and those after it. */
void perf_print_members_before(const struct perf_line *line);
void perf_print_members_after(const struct perf_line *line);
void perf_print_misc(const struct perf_record *record, struct text *out);

/* perf_memory.c: where a memory access found its data. Widens `columns` to fit. */
void perf_print_data_source(uint64_t source, size_t *columns, struct text *out);
/* perf_registers.c */
void perf_print_registers(const struct perf_line *line, uint64_t mask, struct registers registers);
/* perf_records.c: "PERF_RECORD_..." for an event that is no sample. */
void perf_print_side_record(const struct event *event, struct text *out);
