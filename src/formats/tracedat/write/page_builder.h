/* Puts one CPU's events into ring-buffer pages, as the kernel would. */
#pragma once

#include "tracepoint/tracing_data.h"

struct page_loss {
	bool happened;
	uint64_t count; /* 0 if unknown */
	uint64_t time;
};

/* Set the first two, and zero the rest. */
struct page_builder {
	const struct tracing_data *tracing;
	uint32_t page_size;
	struct text pages; /* the last is still open if `used` is not 0 */
	size_t used;       /* of that page, with its header */
	uint64_t page_time, time;
	struct page_loss loss, next_loss; /* before that page, and before the next event */
};

/* The largest payload that a page can hold. */
size_t page_builder_limit(const struct page_builder *builder);
bool page_builder_fits(const struct page_builder *builder, uint64_t time, size_t size);
struct tl_error *page_builder_add(struct page_builder *builder, uint64_t time, struct span payload);
struct tl_error *page_builder_lose(struct page_builder *builder, uint64_t time, uint64_t count);
/* Leaves no page open and no loss unwritten. */
struct tl_error *page_builder_finish(struct page_builder *builder);

/* The pages that are complete, and a way to be rid of them. */
struct span page_builder_closed(const struct page_builder *builder);
void page_builder_drop_closed(struct page_builder *builder);
