/* The file's header, and the order of the other parts. */
#include "formats/tracedat/dump_parts.h"

static void dump_free(struct dump *dump)
{
	text_free(&dump->out);
	vector_free(&dump->strings);
	vector_free(&dump->sections);
}

static void print_header(const struct tracedat *file, struct text *out)
{
	bool big = tracedat_is_big_endian(&file->trace);

	text_printf(out, "\n Tracing meta data in file %s:\n", file->trace.input.path);
	text_printf(out, "\t[Initial format]\n\t\t%u\t[Version]\n", file->version);
	text_printf(out, "\t\t%d\t[%s endian]\n", big, big ? "Big" : "Little");
	text_printf(out, "\t\t%u\t[Bytes in a long]\n", file->user_long_size);
	text_printf(out, "\t\t%" PRIu32 "\t[Page size, bytes]\n", file->page_size);
	if (file->version == 6)
		return;
	text_printf(out, "\t\t%s\t[Compression algorithm]\n", compression_name(file->compression));
	text_printf(out, "\t\t%.*s\t[Compression version]\n", SPAN_ARGS(file->compression_version));
}

static void dump_cpu_table(struct dump *dump)
{
	struct cursor in = cursor_over(dump->file->tail.cpu_table, dump->file->swap);

	dump_printf(dump, DUMP_SUMMARY | DUMP_FLYRECORD, "\t[Flyrecord tracing data]\n");
	for (unsigned cpu = 0;; cpu++) {
		uint64_t offset = cursor_u64(&in);
		uint64_t size = cursor_u64(&in);

		if (cursor_overran(&in))
			return;
		/* As in trace-cmd, the precision makes a blank of 0. */
		dump_printf(dump, DUMP_FLYRECORD,
			    "\t %10.0" PRIu64 " %10.0" PRIu64 "\t[offset, size of cpu %u]\n",
			    offset, size, cpu);
	}
}

static void dump_clock(struct dump *dump)
{
	struct span clock = dump->file->tail.clock_text;

	if (!option_find(dump->file, OPTION_TRACECLOCK))
		clock = SPAN(" No tracing clock saved in the file");
	dump_printf(dump, DUMP_SUMMARY | DUMP_CLOCK, "\t[Tracing clock]\n\t\t%.*s\n",
		    SPAN_ARGS(clock));
}

static struct tl_error *dump_version6(struct dump *dump)
{
	const struct tracedat *file = dump->file;

	vector_each(section, &file->sections)
		TRY(dump_metadata(dump, section));
	if (!file->tail.has_options && !file->trace.instances.count)
		return NULL;
	dump_printf(dump, DUMP_SUMMARY, "\t%" PRIu32 " [CPUs with tracing data]\n",
		    file->tail.cpu_count);
	if (file->tail.has_options)
		TRY(dump_options(dump));
	if (!file->trace.instances.count)
		return NULL;
	if (file->trace.instances.items[0]->is_text) {
		dump_printf(dump, DUMP_SUMMARY, "\t[Latency tracing data]\n");
		return NULL;
	}
	dump_cpu_table(dump);
	dump_clock(dump);
	return NULL;
}

static struct tl_error *dump_version7(struct dump *dump)
{
	const struct tracedat *file = dump->file;

	TRY(dump_sections(dump));
	TRY(dump_options(dump));
	/* The reader lists these in the order of their options; trace-cmd prints the last first. */
	for (size_t i = file->sections.count; i--;)
		TRY(dump_metadata(dump, &file->sections.items[i]));
	dump_printf(dump, DUMP_SUMMARY | DUMP_SECTIONS, "\t[%zu sections]\n", file->sections.count);
	return NULL;
}

struct tl_error *tracedat_dump(struct trace *trace, unsigned items, const struct sink *sink)
{
	if (trace->format != &tracedat_format)
		return error_usage("%s is not a trace.dat file; try 'tracelathe info'",
				   trace->input.path);
	CLEANUP(dump_free) struct dump dump = { tracedat_of(trace), items, sink };

	/* A file that ends inside its header opens too, with nothing but that finding. */
	if (!dump.file->header_size)
		return NULL;
	if (dump_wants(&dump, DUMP_SUMMARY))
		print_header(dump.file, &dump.out);
	TRY(dump.file->version == 6 ? dump_version6(&dump) : dump_version7(&dump));
	return sink_flush(sink, &dump.out);
}
