/* Reads one CPU's pages, and tells the damaged from the intact. */
#pragma once

#include "formats/tracedat/blocks.h"

struct page_reader {
	struct reader reader;
	struct block_source source; /* set up at first use */
	uint64_t page_time;         /* of the last page that had events */
	bool skipping;
	byte_vector block; /* an unpacked one that is handed out in parts */
	size_t taken;      /* how much of it has been */
};

struct tl_error *page_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				  int64_t time);
struct tl_error *page_reader_read(struct reader *reader, struct reader_scratch *scratch,
				  struct chunk *chunk);
struct tl_error *page_reader_find_gaps(const struct stream *stream, gap_vector *gaps);
bool page_reader_save(struct reader *reader, struct text *out);
struct tl_error *page_reader_restore(struct reader *reader, const void *saved);
void page_reader_release(struct reader *reader);

/* The time as its page has it, before any correction or shift. */
static inline uint64_t page_event_stored_time(const struct event *event)
{
	return event->detail ? load_u64(event->detail, false) :
			       (uint64_t)event->time - (uint64_t)event->stream->instance->shift;
}
