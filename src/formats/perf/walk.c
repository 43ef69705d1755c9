#include "formats/perf/walk.h"

#include <stdarg.h>
#include <stdio.h>

#include "formats/perf/sample.h"

/* After damage, this many headers in a row must make sense. */
#define CONFIRMING_RECORDS 4
#define AUXTRACE_SIZE 48

void walk_free(struct walk *walk)
{
	vector_free(&walk->window);
}

void walk_damage(const struct walk *walk, uint64_t offset, const char *format, ...)
{
	const struct record_source *source = walk->source;
	char message[128];
	va_list arguments;

	if (walk->met_damage)
		*walk->met_damage = true;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	findings_damage_in(&walk->file->trace.findings, source->name,
			   source->is_expanded ? source->original_start : offset, "%s%s",
			   source->is_expanded ? "in the compressed data that start here, " : "",
			   message);
}

/* Has the window hold `size` bytes from `next` on, if the file does. */
static bool hold(struct walk *walk, size_t size)
{
	if (walk->unread.size >= size)
		return true;
	uint64_t left = walk->next < walk->end ? walk->end - walk->next : 0;
	struct tl_error *error = input_load(&walk->source->input, walk->next,
					    MIN(MAX(size, walk->window_size), left), &walk->window);

	findings_fail(&walk->file->trace.findings, error);
	walk->window_start = walk->next;
	walk->unread = bytes_span(&walk->window);
	return walk->unread.size >= size;
}

void walk_borrow(struct walk *walk, const struct walk *other)
{
	size_t size = (size_t)(walk->end - walk->next);

	if (walk->source != other->source || walk->next < other->window_start ||
	    walk->end > other->window_start + other->window.count || size > walk->window_size ||
	    !vector_reserve(&walk->window, size))
		return;
	memcpy(walk->window.items, other->window.items + (walk->next - other->window_start), size);
	walk->window.count = size;
	walk->window_start = walk->next;
	walk->unread = bytes_span(&walk->window);
}

static void advance(struct walk *walk, uint64_t size)
{
	size = MIN(size, walk->end - walk->next);
	walk->unread = span_from(walk->unread, (size_t)MIN(size, walk->unread.size));
	walk->next += size;
}

/* hiperf does not pad the records that it makes up. */
static size_t alignment(const struct perf_file *file)
{
	return file->is_vendor ? 1 : sizeof(uint32_t);
}

/* Sets the type, `misc`, and the size of `bytes`. False if the header makes no sense. */
static bool parse_header(const struct perf_file *file, struct span bytes, struct record *record)
{
	struct cursor in = cursor_over(bytes, file->swap);

	record->type = cursor_u32(&in);
	record->misc = cursor_u16(&in);
	record->bytes = (struct span){ bytes.data, cursor_u16(&in) };
	if (record->type >= SIMPLEPERF_RECORDS && record->type < SIMPLEPERF_RECORDS_END)
		record->bytes.size |= (size_t)record->misc << 16;
	if (record->bytes.size < RECORD_HEADER_SIZE || record->bytes.size > MAX_FEATURE_SIZE)
		return false;
	if (record->type == PERF_FINISHED_ROUND)
		return record->bytes.size == RECORD_HEADER_SIZE;
	if (record->type == PERF_AUXTRACE)
		return record->bytes.size == AUXTRACE_SIZE;
	if (record->type < PERF_ATTR)
		return record->type && record->bytes.size % alignment(file) == 0;
	return record->type < RECORDER_TYPES_END ||
	       (file->is_vendor && record->type >= SIMPLEPERF_RECORDS);
}

static bool is_common(uint32_t type)
{
	return type < KERNEL_RECORD_TYPES || type == PERF_FINISHED_ROUND ||
	       is_compressed_type(type);
}

static bool starts_records(const struct perf_file *file, struct span bytes)
{
	struct record record;

	for (unsigned i = 0; i < CONFIRMING_RECORDS && bytes.size; i++) {
		if (!parse_header(file, bytes, &record) || record.bytes.size > bytes.size)
			return i && bytes.size < LONGEST_RECORD && record.type &&
			       record.type < KERNEL_RECORD_TYPES;
		if (!is_common(record.type))
			return false;
		bytes = span_from(bytes, record.bytes.size);
	}
	return true;
}

/* Skips to where records make sense again. */
static void resume(struct walk *walk)
{
	size_t reach = CONFIRMING_RECORDS * (size_t)LONGEST_RECORD;

	do {
		advance(walk, alignment(walk->file));
		if (walk->unread.size < reach && walk->unread.size < walk->end - walk->next &&
		    !hold(walk, 2 * reach) && walk->unread.size < walk->end - walk->next)
			walk->end = walk->next + walk->unread.size;
	} while (walk->next < walk->end && !starts_records(walk->file, walk->unread));
}

/* By its members; SIZE_MAX if they do not tell. */
static size_t needed_size(const struct record *record, const struct perf_attr *attr)
{
	/* With the header, and without the name and the trailer. */
	static const uint8_t sizes[KERNEL_RECORD_TYPES] = {
		[PERF_MMAP] = 40,
		[PERF_MMAP2] = 72,
		[PERF_COMM] = 16,
		[PERF_FORK] = 32,
		[PERF_EXIT] = 32,
		[PERF_LOST] = 24,
		[PERF_LOST_SAMPLES] = 16,
		[PERF_THROTTLE] = 32,
		[PERF_UNTHROTTLE] = 32,
		[PERF_SWITCH] = 8,
		[PERF_SWITCH_CPU_WIDE] = 16,
	};
	size_t size = sizes[record->type];

	if (record->type == PERF_SAMPLE)
		return perf_sample_size(&(struct perf_record){ attr, attr, record->bytes });
	if (record->type == PERF_MMAP || record->type == PERF_MMAP2 || record->type == PERF_COMM)
		size += span_to_nul(span_from(record->bytes, size)).size + 1;
	return size ? align_up(size, sizeof(uint64_t)) + attr->trailer.size : SIZE_MAX;
}

/* Spare bytes alone prove nothing: newer kernels add members, and perf pads what it makes up. */
bool walk_overshot(struct walk *walk, const struct record *record, const struct perf_attr *attr)
{
	size_t size = needed_size(record, attr);
	struct record next;

	if (size >= record->bytes.size ||
	    !parse_header(walk->file, span_from(record->bytes, size), &next) ||
	    !is_common(next.type))
		return false;
	walk_damage(walk, record->offset, "a record claims to be longer than it is");
	walk->next = record->offset + size;
	walk->unread.size = 0;
	return true;
}

bool walk_next_whole(struct walk *walk, struct record *record)
{
	while (walk_next(walk, record)) {
		bool has_attr = record->type < KERNEL_RECORD_TYPES && walk->file->attrs.count;
		const struct perf_attr *attr = has_attr ? record_attr(walk->file, record) : NULL;

		if (!attr || !walk_overshot(walk, record, attr))
			return true;
	}
	return false;
}

/* Two kinds of record are followed by data that their size leaves out. */
static uint64_t trailing_size(const struct perf_file *file, const struct record *record)
{
	struct cursor in = record_cursor(file, record);

	if (record->type == PERF_AUXTRACE)
		return cursor_u64(&in);
	/* simpleperf counts its tracing data in the record. */
	return record->type == PERF_TRACING_DATA && cursor_left(&in) <= sizeof(uint64_t) ?
		       cursor_u32(&in) :
		       0;
}

bool walk_next_slowly(struct walk *walk, struct record *record)
{
	while (walk->next < walk->end) {
		bool whole = hold(walk, RECORD_HEADER_SIZE);

		if (whole && !parse_header(walk->file, walk->unread, record)) {
			walk_damage(walk, walk->next, "there is no record where one should start");
			resume(walk);
			continue;
		}
		if (!whole || !hold(walk, record->bytes.size)) {
			walk_damage(walk, walk->next, "the data end inside a record");
			resume(walk);
			continue;
		}
		record->bytes.data = walk->unread.data;
		record->offset = walk->next;
		advance(walk, record->bytes.size);
		uint64_t trailing = trailing_size(walk->file, record);

		if (record->type == PERF_AUXTRACE)
			findings_notice(&walk->file->trace.findings, AUX_NOTICE);
		if (record->type >= KERNEL_RECORD_TYPES && record->type < PERF_ATTR)
			findings_notice(&walk->file->trace.findings,
					"records of an unknown type are skipped");
		if (trailing > walk->end - walk->next)
			walk_damage(walk, record->offset, "the data end inside a record");
		advance(walk, trailing);
		return true;
	}
	return false;
}
