/* The tracing data: the start of a trace.dat, with no symbols and no pages. */
#include "formats/perf/walk.h"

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

/* Where the kernel's code began, which perf records before any sample. 0 if it did not. */
static uint64_t kernel_address(const struct perf_file *file)
{
	CLEANUP(walk_free) struct walk walk = walk_over(file, file->sources.items[0]);
	struct record record;

	while (walk_next(&walk, &record) && record.type != PERF_SAMPLE) {
		struct cursor in = record_cursor(file, &record);

		cursor_u64(&in); /* the task */
		if ((record.type == PERF_MMAP || record.type == PERF_MMAP2) &&
		    (record.misc & MISC_MODE_MASK) == MODE_KERNEL &&
		    span_contains(record.bytes, KERNEL_NAME))
			return cursor_u64(&in);
	}
	return 0;
}

struct tl_error *tracepoints_borrow(struct perf_file *file, const char *path)
{
	struct input input;

	if (!path || file->features[FEATURE_TRACING_DATA].input || file->tracing_bytes.count)
		return NULL;
	TRY(input_open(&input, path));
	struct tl_error *error =
		perf_format.open(input, &(struct open_options){ 0 }, &file->lender);

	if (error && error->kind != ERROR_DAMAGED)
		return error;
	const struct perf_file *lender = perf_file_of(file->lender);
	bool has_formats =
		!error && lender->trace.tracing && lender->features[FEATURE_TRACING_DATA].input;

	error_free(error);
	if (!has_formats)
		return error_failed("%s is not a perf.data with formats of tracepoints", path);
	uint64_t own = kernel_address(file), other = kernel_address(lender);

	if (own && other && own != other)
		return error_failed("%s is of another boot, whose formats may differ", path);
	file->features[FEATURE_TRACING_DATA] = lender->features[FEATURE_TRACING_DATA];
	return NULL;
}
