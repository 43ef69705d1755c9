/* One page of the kernel's ring buffer. */
#pragma once

#include "formats/tracedat/file.h"

struct page_header {
	uint64_t time;
	uint32_t commit;
	struct span rest; /* the records, then whatever else the page holds */
};

/* False if `page` is too short for a header. */
bool page_read_header(const struct tracing_data *tracing, struct span page,
		      struct page_header *header);

static inline uint32_t page_data_size(const struct page_header *header)
{
	return header->commit & COMMIT_SIZE_MASK;
}

/* The most events that a page of this size can give. */
static inline size_t page_capacity(size_t size)
{
	return size / (sizeof(uint32_t) + RECORD_COMMON_SIZE) + 1;
}

struct page_decoder {
	const struct tracing_data *tracing;
	const struct stream *stream;
	const bool *wanted;
	struct event *next; /* has room for page_capacity() events */
	bool skipping;      /* the last event was unwanted */
	/* Results for the last page. */
	uint64_t last_time;
	const char *complaint; /* NULL if nothing is wrong with it */
};

/* Adds the page's events, with their times as they are stored. */
void page_decode(struct page_decoder *decoder, const struct page_header *header);

/* What a quick walk over a run of pages finds. Starts zeroed. */
struct page_survey {
	uint64_t first_time, last_time;
	bool is_suspect; /* a reader may find damage in them; else it cannot */
};

/* `pages` has CHUNK_SLACK after it. */
struct page_survey page_survey(const struct tracing_data *tracing, struct span pages,
			       size_t page_size);
/* Adds the pages that follow. */
void page_survey_join(struct page_survey *survey, struct page_survey next);
