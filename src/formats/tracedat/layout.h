/* The constants of trace.dat and of the kernel's ring-buffer pages. */
#pragma once

/* Version 6: what follows the CPU count. Each ends in a NUL. */
#define TAG_OPTIONS "options  "
#define TAG_FLYRECORD "flyrecord"
#define TAG_LATENCY "latency  "
#define TAG_SIZE 10
/* u64 offset, u64 size */
#define CPU_ENTRY_SIZE 16

/* In version 7 a section has the id of the option that points at it. */
enum option_id {
	OPTION_DONE,
	OPTION_DATE,
	OPTION_CPUSTAT,
	OPTION_BUFFER,
	OPTION_TRACECLOCK,
	OPTION_UNAME,
	OPTION_HOOK,
	OPTION_OFFSET,
	OPTION_CPUCOUNT,
	OPTION_VERSION,
	OPTION_PROCMAPS,
	OPTION_TRACEID,
	OPTION_TIME_SHIFT,
	OPTION_GUEST,
	OPTION_TSC2NSEC,
	OPTION_STRINGS,
	OPTION_HEADER_INFO,
	OPTION_FTRACE_EVENTS,
	OPTION_EVENT_FORMATS,
	OPTION_KALLSYMS,
	OPTION_PRINTK,
	OPTION_CMDLINES,
	OPTION_BUFFER_TEXT,
	OPTION_BTF_FILE,
	OPTION_LAST_BOOT_INFO,
	OPTION_MODULES_FILE,
	KNOWN_OPTIONS,
	/* Ours, which trace-cmd skips: lines of a thread's id and its process's, as in saved_tgids.
	 */
	OPTION_PROCESSES = 0x544c,
};

#define SECTION_OPTIONS OPTION_DONE
/* u16 id, u32 size */
#define OPTION_HEADER_SIZE 6
/* u16 id, u16 flags, u32 description, u64 size */
#define SECTION_HEADER_SIZE 16
#define SECTION_COMPRESSED 1

/* Compressed data is a u32 count of blocks, each a u32 packed size, a u32 plain size and bytes. */
#define BLOCK_COUNT_SIZE 4
#define BLOCK_HEADER_SIZE 8

#define TIME_SHIFT_INTERPOLATE 1

/* A page is a u64 time, a kernel long "commit", and records. */
#define PAGE_TIME_SIZE 8
#define COMMIT_SIZE_MASK ((1U << 27) - 1)
#define COMMIT_LOSS_COUNTED (1U << 30)
#define COMMIT_LOSS (1U << 31)

/* A record starts with a u32 of 5 bits of type and 27 of time since the record before. */
#define RECORD_TYPE_BITS 5
#define RECORD_DELTA_BITS 27
#define ABSOLUTE_TIME_BITS 59

enum record_type {
	RECORD_LONG_EVENT = 0, /* the next u32 is the size; types up to 28 are the size in words */
	RECORD_PADDING = 29,
	RECORD_TIME_EXTEND = 30,
	RECORD_ABSOLUTE_TIME = 31,
};

/* Limits on what a file may claim. They sit well above real traces. */
#define MIN_PAGE_SIZE 128
#define MAX_PAGE_SIZE (16 * MIB)
#define MAX_BLOCK_SIZE (256 * MIB)
#define MAX_SECTION_SIZE (512 * MIB)
