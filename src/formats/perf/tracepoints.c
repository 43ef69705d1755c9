/* The tracing data: the start of a trace.dat, with no symbols and no pages. */
#include "formats/perf/file.h"

static struct tl_error *load_table(struct trace *trace, enum tracing_table table, byte_vector *text)
{
	struct span printk = perf_file_of(trace)->printk_text;

	if (table != TABLE_PRINTK || !printk.size)
		return NULL;
	return bytes_assign(text, printk);
}

struct tl_error *tracepoints_read(struct perf_file *file, uint64_t offset)
{
	struct tracing_data *tracing = &file->tracing;
	struct cursor in = cursor_over(bytes_span(&file->tracing_bytes), false);

	if (!span_is(cursor_bytes(&in, strlen(TRACING_MAGIC)), TRACING_MAGIC))
		return error_damaged("the formats of the tracepoints are unreadable");
	cursor_string(&in); /* the version */
	in.swap = (cursor_u8(&in) != 0) != HOST_IS_BIG_ENDIAN;
	tracing_data_init(tracing, &file->trace, in.swap, cursor_u8(&in));
	tracing->load = load_table;
	tracing->table_offsets[TABLE_PRINTK] = offset;
	cursor_u32(&in); /* the page size */
	TRY(absorb_damage(file, offset, tracing_read_headers(tracing, &in)));
	TRY(tracing_read_formats(tracing, &in, "ftrace", offset, true));
	TRY(tracing_read_formats(tracing, &in, NULL, offset, true));
	cursor_bytes(&in, cursor_u32(&in));
	file->printk_text = cursor_bytes(&in, cursor_u32(&in));
	return tracing_finish(tracing);
}
