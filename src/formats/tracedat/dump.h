/* A file's structure and metadata, in the text of trace-cmd dump. */
#pragma once

#include "model/format.h"

enum dump_item {
	DUMP_SUMMARY = 1 << 0,
	DUMP_HEAD_PAGE = 1 << 1,
	DUMP_HEAD_EVENT = 1 << 2,
	DUMP_FTRACE_EVENTS = 1 << 3,
	DUMP_SYSTEMS = 1 << 4,
	DUMP_EVENTS = 1 << 5,
	DUMP_KALLSYMS = 1 << 6,
	DUMP_PRINTK = 1 << 7,
	DUMP_CMDLINES = 1 << 8,
	DUMP_OPTIONS = 1 << 9,
	DUMP_FLYRECORD = 1 << 10,
	DUMP_CLOCK = 1 << 11,
	DUMP_STRINGS = 1 << 12,
	DUMP_SECTIONS = 1 << 13,
};

#define DUMP_ITEMS 14
#define DUMP_ALL ((1U << DUMP_ITEMS) - 1)

/* `items` is a set of dump_item. Damage goes to the trace's findings. */
struct tl_error *tracedat_dump(struct trace *trace, unsigned items, const struct sink *sink);
