#include "formats/tracedat/write/page_builder.h"

#include "formats/tracedat/layout.h"

#define WORD ((size_t)4)
#define TIME_RECORD_SIZE (2 * WORD)
#define LONGEST_SHORT_EVENT ((RECORD_PADDING - 1) * WORD)
#define DELTA_RANGE ((uint64_t)1 << RECORD_DELTA_BITS)

static size_t header_size(const struct page_builder *builder)
{
	return PAGE_TIME_SIZE + (size_t)builder->tracing->long_size;
}

static size_t record_size(size_t payload)
{
	return (payload > LONGEST_SHORT_EVENT ? 2 * WORD : WORD) + (size_t)align_up(payload, WORD);
}

static char *open_page(const struct page_builder *builder)
{
	return builder->pages.data + builder->pages.size - builder->page_size;
}

static bool needs_time_record(const struct page_builder *builder, uint64_t time)
{
	return time - builder->time >= DELTA_RANGE;
}

/* Time records hold only the low bits. */
static bool is_within_reach(uint64_t from, uint64_t to)
{
	return !((from ^ to) >> ABSOLUTE_TIME_BITS);
}

static size_t room_for_count(const struct page_builder *builder)
{
	return builder->loss.count ? builder->tracing->long_size : 0;
}

size_t page_builder_limit(const struct page_builder *builder)
{
	return builder->page_size - header_size(builder) - 2 * WORD;
}

bool page_builder_fits(const struct page_builder *builder, uint64_t time, size_t size)
{
	size_t needed = record_size(size) + room_for_count(builder) +
			(needs_time_record(builder, time) ? TIME_RECORD_SIZE : 0);

	return builder->used && !builder->next_loss.happened &&
	       is_within_reach(builder->time, time) && builder->used + needed <= builder->page_size;
}

static void close_page(struct page_builder *builder)
{
	const struct tracing_data *tracing = builder->tracing;

	if (!builder->used)
		return;
	char *page = open_page(builder);
	uint64_t commit = builder->used - header_size(builder);

	if (builder->loss.happened)
		commit |= COMMIT_LOSS;
	if (builder->loss.count && builder->used + tracing->long_size <= builder->page_size) {
		commit |= COMMIT_LOSS_COUNTED;
		store_unsigned(page + builder->used, builder->loss.count, tracing->long_size,
			       tracing->swap);
	}
	store_unsigned(page, builder->page_time, PAGE_TIME_SIZE, tracing->swap);
	store_unsigned(page + PAGE_TIME_SIZE, commit, tracing->long_size, tracing->swap);
	builder->used = 0;
}

static struct tl_error *start_page(struct page_builder *builder, uint64_t time)
{
	close_page(builder);
	text_fill(&builder->pages, 0, builder->page_size);
	TRY(text_error(&builder->pages));
	builder->used = header_size(builder);
	builder->page_time = builder->time = time;
	builder->loss = builder->next_loss;
	builder->next_loss = (struct page_loss){ 0 };
	return NULL;
}

static void put_word(struct page_builder *builder, uint64_t word)
{
	store_unsigned(open_page(builder) + builder->used, word, WORD, builder->tracing->swap);
	builder->used += WORD;
}

static void put_header(struct page_builder *builder, uint64_t type, uint64_t delta)
{
	bool big_endian = builder->tracing->swap != HOST_IS_BIG_ENDIAN;

	put_word(builder,
		 big_endian ? type << RECORD_DELTA_BITS | delta : delta << RECORD_TYPE_BITS | type);
}

static void put_time(struct page_builder *builder, uint64_t time)
{
	bool steps_back = time < builder->time;
	uint64_t wide = steps_back ? time : time - builder->time;

	put_header(builder, steps_back ? RECORD_ABSOLUTE_TIME : RECORD_TIME_EXTEND,
		   wide % DELTA_RANGE);
	put_word(builder, wide / DELTA_RANGE);
	builder->time = time;
}

/* A page that is dated before the one that it follows looks damaged, so a late event steps back. */
static uint64_t date_for(const struct page_builder *builder, uint64_t time, size_t size)
{
	bool can_step_back = is_within_reach(builder->page_time, time) &&
			     size + TIME_RECORD_SIZE <= page_builder_limit(builder);

	return can_step_back ? MAX(time, builder->page_time) : time;
}

struct tl_error *page_builder_add(struct page_builder *builder, uint64_t time, struct span payload)
{
	size_t size = (size_t)align_up(payload.size, WORD);

	if (!page_builder_fits(builder, time, size))
		TRY(start_page(builder, date_for(builder, time, size)));
	if (needs_time_record(builder, time))
		put_time(builder, time);
	put_header(builder, size > LONGEST_SHORT_EVENT ? RECORD_LONG_EVENT : size / WORD,
		   time - builder->time);
	if (size > LONGEST_SHORT_EVENT)
		put_word(builder, size + WORD);
	memcpy(open_page(builder) + builder->used, payload.data, payload.size);
	builder->used += size;
	builder->time = time;
	return NULL;
}

/* trace-cmd shows a loss only with an event of its page, so losses in a row are added up. */
struct tl_error *page_builder_lose(struct page_builder *builder, uint64_t time, uint64_t count)
{
	struct page_loss *loss = &builder->next_loss;

	if (loss->happened && !loss->count != !count)
		TRY(start_page(builder, loss->time));
	*loss = (struct page_loss){ true, loss->count + count, time };
	return NULL;
}

struct tl_error *page_builder_finish(struct page_builder *builder)
{
	if (builder->next_loss.happened)
		TRY(start_page(builder, builder->next_loss.time));
	close_page(builder);
	return NULL;
}

struct span page_builder_closed(const struct page_builder *builder)
{
	return span_first(text_since(&builder->pages, 0),
			  builder->pages.size - (builder->used ? builder->page_size : 0));
}

void page_builder_drop_closed(struct page_builder *builder)
{
	if (builder->used)
		memmove(builder->pages.data, open_page(builder), builder->page_size);
	builder->pages.size = builder->used ? builder->page_size : 0;
}
