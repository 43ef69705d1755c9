/*
 * What the kernel's tracer defines and a recorder saves: the page layout, event formats, symbols,
 * constant strings and task names. trace.dat and perf.data both carry it.
 */
#pragma once

#include "base/cursor.h"
#include "model/trace.h"
#include "tracepoint/kallsyms.h"
#include "tracepoint/printk_table.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

/* Every record starts with a u16 event id, two bytes of flags and the s32 thread id. */
#define RECORD_TID_OFFSET 4
#define RECORD_COMMON_SIZE 8

#define KERNEL_RELEASE(major, minor) ((major) << 8 | (minor))

struct tracepoint {
	struct event_class class;
	uint32_t id;
	struct span text; /* the whole format file */
	uint64_t offset;  /* where the file holds it, for messages */
	bool is_built_in; /* the file has no format for it */
	/* Once prepared. */
	struct span print_format; /* what follows "print fmt: " */
	bool is_malformed;
};

/* The two tables that are large, and that many traces never need. */
enum tracing_table {
	TABLE_KALLSYMS,
	TABLE_PRINTK,
	TRACING_TABLES,
};

struct tracing_data {
	struct trace *trace;
	bool swap;
	uint8_t long_size;  /* the kernel's */
	uint32_t page_size; /* of the ring buffer, or 0 if the file does not say */
	unsigned release;   /* KERNEL_RELEASE(), or 0 if the file does not say */

	VECTOR(struct tracepoint *) by_id;
	/* A loss's payload is its count, a kernel long. */
	struct tracepoint loss, unreadable;

	/* Set by the format: reads a table's text. */
	struct tl_error *(*load)(struct trace *trace, enum tracing_table table, byte_vector *text);
	uint64_t table_offsets[TRACING_TABLES]; /* for messages */
	pthread_mutex_t lock;
	atomic_bool loaded[TRACING_TABLES];
	struct kallsyms kallsyms;
	struct printk_table printk;
};

void tracing_data_init(struct tracing_data *tracing, struct trace *trace, bool swap,
		       unsigned long_size);
void tracing_data_free(struct tracing_data *tracing);

/* The texts of header_page and header_event, each after its name and size. False if they are not.
 */
bool tracing_split_headers(struct cursor *in, struct span *page, struct span *event);
struct tl_error *tracing_read_headers(struct tracing_data *tracing, struct cursor *in);
/* Lines of "tid name". */
struct tl_error *tracing_read_task_names(struct tracing_data *tracing, struct span text);
/* `text` must last as long as the trace. ERROR_DAMAGED if it is no format. */
struct tl_error *tracing_add_format(struct tracing_data *tracing, const char *system,
				    struct span text, uint64_t offset);
/*
 * A list as in format_list.h, whose bytes must last as long as the trace. For messages, the cursor
 * starts at `offset` in the file, or unless `in_place`, in data that were compressed there.
 */
struct tl_error *tracing_read_formats(struct tracing_data *tracing, struct cursor *in,
				      const char *only_system, uint64_t offset, bool in_place);
/* Adds what the kernel has no format file for. Call it after the last format, with `machine` set.
 */
struct tl_error *tracing_finish(struct tracing_data *tracing);
/* Takes the symbols from a file instead of the trace. */
struct tl_error *tracing_use_kallsyms(struct tracing_data *tracing, const char *path);

/*
 * These read their table at first use. What goes wrong then is put in the trace's findings.
 * A trace without `tracing` has empty tables.
 */
const struct kallsyms *tracing_kallsyms(const struct tracing_data *tracing);
const struct printk_table *tracing_printk(const struct tracing_data *tracing);

const struct tracepoint *tracing_find(const struct tracing_data *tracing, const char *system,
				      const char *name);

static inline const struct tracepoint *tracepoint_of(const struct event_class *class)
{
	return container_of(class, const struct tracepoint, class);
}

/* The prepared class of a record, or `unreadable` if no format explains it. */
static ALWAYS_INLINE const struct event_class *
tracing_classify(const struct tracing_data *tracing, const char *record, size_t size, bool swap)
{
	uint16_t id = load_u16(record, swap);
	const struct tracepoint *tracepoint =
		id < tracing->by_id.count ? tracing->by_id.items[id] : NULL;

	if (unlikely(!tracepoint))
		return &tracing->unreadable.class;
	class_prepare(&tracepoint->class);
	return likely(size >= tracepoint->class.least_size) ? &tracepoint->class :
							      &tracing->unreadable.class;
}
