#include "formats/tracedat/reader.h"

#include "formats/tracedat/page.h"

/* It takes such a leap in a block's last page to have the next block unpacked for a check. */
#define SUSPICIOUS_LEAP ((uint64_t)16 * NS_PER_MS)
#define LEAP_FACTOR 4
/* Interrupts leave events a little out of order. */
#define TOLERATED_OVERLAP ((uint64_t)NS_PER_MS)
/* What trace-cmd compresses at once. */
#define USUAL_BLOCK_PAGES 10

static struct page_reader *page_reader_of(struct reader *reader)
{
	struct page_reader *pages = container_of(reader, struct page_reader, reader);

	if (!pages->source.file)
		pages->source = blocks_of_cpu(cpu_data_of(reader->stream));
	return pages;
}

static void complain(struct page_reader *pages, size_t position, const char *complaint)
{
	const struct block_source *source = &pages->source;
	const char *instance = pages->reader.stream->instance->name;

	pages->reader.ends_in_gap = true;
	note_damage(source->file, source->current + (source->compressed ? 0 : position),
		    "a page of CPU %d%s%s %s", pages->reader.stream->cpu,
		    *instance ? " in instance " : "", instance, complaint);
}

/* Where a page lies. */
struct page_site {
	struct span block; /* from the chunk's first page on */
	size_t position;
	struct reader_scratch *scratch;
};

/* The time of the page that is `pages` further on; 0 if it is out of reach. */
static struct tl_error *peek_page_time(const struct block_source *source, struct page_site site,
				       size_t pages, uint64_t *time)
{
	size_t position = site.position + pages * source->unit;
	struct cursor in = cursor_over(span_from(site.block, position), source->file->swap);
	char room[PAGE_TIME_SIZE];

	if (position >= site.block.size && !source->compressed &&
	    source->current + position < source->end)
		TRY(file_peek(source->file, source->current + position, room, sizeof(room), &in));
	*time = cursor_u64(&in);
	return NULL;
}

static struct tl_error *peek_block_time(struct block_source source, struct reader_scratch *scratch,
					uint64_t *time)
{
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };

	if (!blocks_finished(&source))
		TRY(blocks_read(&source, 0, scratch, &bytes));
	*time = bytes.count >= PAGE_TIME_SIZE ? load_u64(bytes.items, source.file->swap) : 0;
	return NULL;
}

/* Whether this page, or the one before it, lasts long and far longer than the other. */
static bool leaps(uint64_t before, uint64_t start, uint64_t end)
{
	uint64_t longer = MAX(start - before, end - start);

	return longer > SUSPICIOUS_LEAP && longer / LEAP_FACTOR > MIN(start - before, end - start);
}

/*
 * One flipped bit can date events ahead, and the merge would hold back the rest of their CPU
 * until then. They give themselves away by being later than the next page. If that one is even
 * earlier than this one's start, either may be wrong, and the pages around them decide.
 */
static struct tl_error *drop_future_events(struct page_reader *pages, struct page_decoder *decoder,
					   const struct event *first, uint64_t start,
					   struct page_site site)
{
	const struct block_source *source = &pages->source;
	uint64_t next, after_next;

	TRY(peek_page_time(source, site, 1, &next));
	if (source->compressed && site.position + source->unit >= site.block.size &&
	    (decoder->complaint || leaps(pages->page_time, start, decoder->last_time)))
		TRY(peek_block_time(*source, site.scratch, &next));
	if (!next || next < pages->page_time || decoder->last_time <= next + TOLERATED_OVERLAP)
		return NULL;
	TRY(peek_page_time(source, site, 2, &after_next));
	if (next < start && (after_next ? after_next >= decoder->last_time : !pages->page_time))
		return NULL;
	while (decoder->next > first && (uint64_t)decoder->next[-1].time > next)
		decoder->next--;
	decoder->complaint = "has times that are later than the page after it";
	return NULL;
}

static struct tl_error *read_page(struct page_reader *pages, struct page_decoder *decoder,
				  struct span page, struct page_site site)
{
	const struct event *first = decoder->next;
	struct page_header header;

	if (!page_read_header(decoder->tracing, page, &header) ||
	    (!header.time && !header.commit)) {
		complain(pages, site.position,
			 page.size < pages->source.unit ? "is cut short" : "is zeroed");
		return NULL;
	}
	page_decode(decoder, &header);
	if (decoder->complaint && page.size < pages->source.unit)
		decoder->complaint = "is cut short";
	else if (page_data_size(&header) && header.time < pages->page_time)
		decoder->complaint = "is dated before the one that it follows";
	else if (page_data_size(&header))
		TRY(drop_future_events(pages, decoder, first, header.time, site));
	if (decoder->complaint)
		complain(pages, site.position, decoder->complaint);
	else if (page_data_size(&header))
		pages->page_time =
			MIN(header.time, decoder->last_time); /* clocks can be set back */
	return NULL;
}

/*
 * With many streams, the events of a whole compressed block for each would break the memory
 * budget. The reader then keeps the block, and hands out a few of its pages at a time.
 */
static struct tl_error *take_pages(struct page_reader *pages, struct reader_scratch *scratch,
				   byte_vector *bytes)
{
	struct block_source *source = &pages->source;
	size_t wanted = pages->reader.chunk_size;

	if (!source->compressed || !wanted || wanted >= (size_t)USUAL_BLOCK_PAGES * source->unit)
		return blocks_read(source, wanted, scratch, bytes);
	if (pages->taken == pages->block.count) {
		pages->taken = 0;
		TRY(blocks_read(source, wanted, scratch, &pages->block));
	}
	/* The block itself takes most of the stream's share. */
	size_t size = MIN(MAX(wanted / 4 / source->unit, 1) * source->unit,
			  pages->block.count - pages->taken);

	if (!vector_reserve(bytes, size + CHUNK_SLACK))
		return error_no_memory();
	if (size) /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): reserved above */
		memcpy(bytes->items, pages->block.items + pages->taken, size);
	bytes->count = size;
	pages->taken += size;
	return NULL;
}

void page_reader_release(struct reader *reader)
{
	vector_free(&page_reader_of(reader)->block);
}

/* Before any event points into the bytes. */
static bool reserve_stored_times(byte_vector *bytes, size_t page_size)
{
	size_t events = (bytes->count / page_size + 1) * page_capacity(page_size);

	return vector_reserve(bytes, bytes->count + CHUNK_SLACK + events * sizeof(uint64_t));
}

/* A correction cannot be undone, so each event's `detail` keeps what a writer has to store. */
static void correct_times(const struct buffer_timing *timing, struct chunk *chunk)
{
	size_t place = chunk->bytes.count + CHUNK_SLACK;

	vector_each(event, &chunk->events) {
		event->detail = chunk->bytes.items + place;
		store_unsigned(chunk->bytes.items + place, (uint64_t)event->time, sizeof(uint64_t),
			       false);
		place += sizeof(uint64_t);
		event->time = timing_correct(timing, event->cpu, (uint64_t)event->time);
	}
}

static void add_processes(const struct tracedat *file, struct chunk *chunk)
{
	int32_t tid = 0, pid = 0;

	vector_each(event, &chunk->events) {
		if (event->tid != tid) {
			const int32_t *saved = map_get(&file->processes, (uint32_t)event->tid);

			tid = event->tid;
			pid = saved ? *saved : tid ? UNKNOWN_ID : 0;
		}
		event->pid = pid;
	}
}

struct tl_error *page_reader_read(struct reader *reader, struct reader_scratch *scratch,
				  struct chunk *chunk)
{
	struct page_reader *pages = page_reader_of(reader);
	struct block_source *source = &pages->source;
	const struct buffer_timing *timing = &buffer_of(reader->stream->instance)->timing;
	struct page_decoder decoder = { &source->file->tracing, reader->stream, reader->wanted,
					.skipping = pages->skipping };

	chunk->events.count = 0;
	if ((reader->finished = blocks_finished(source) && pages->taken == pages->block.count))
		return NULL;
	TRY(take_pages(pages, scratch, &chunk->bytes));
	reader->ends_in_gap = !chunk->bytes.count;
	if (timing->changes_times && !reserve_stored_times(&chunk->bytes, source->unit))
		return error_no_memory();
	struct span bytes = bytes_span(&chunk->bytes);
	struct span block =
		pages->taken ? span_from(bytes_span(&pages->block), pages->taken - bytes.size) :
			       bytes;

	for (size_t position = 0; position < bytes.size; position += source->unit) {
		struct span page = span_first(span_from(bytes, position), source->unit);

		if (!vector_reserve(&chunk->events,
				    chunk->events.count + page_capacity(source->unit)))
			return error_no_memory();
		decoder.next = chunk->events.items + chunk->events.count;
		TRY(read_page(pages, &decoder, page,
			      (struct page_site){ block, position, scratch }));
		chunk->events.count = (size_t)(decoder.next - chunk->events.items);
	}
	pages->skipping = decoder.skipping;
	if (pages->page_time)
		reader->reached = timing_correct(timing, reader->stream->cpu, pages->page_time);
	if (timing->changes_times)
		correct_times(timing, chunk);
	if (source->file->trace.knows_processes)
		add_processes(source->file, chunk);
	return NULL;
}

/* Reads from `offset` to the first block with events that starts before `limit`, if there is one.
 */
static struct tl_error *probe(struct page_reader *pages, uint64_t offset, uint64_t limit,
			      struct reader_scratch *scratch, struct chunk *chunk)
{
	chunk->events.count = 0;
	TRY(blocks_move(&pages->source, offset));
	while (!chunk->events.count && !pages->reader.finished && pages->source.next < limit)
		TRY(page_reader_read(&pages->reader, scratch, chunk));
	return NULL;
}

struct tl_error *page_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				  int64_t time)
{
	struct page_reader *pages = page_reader_of(reader);
	CLEANUP(chunk_free) struct chunk chunk = { 0 };
	/* The block at `low` is the first, or starts before `time`. None from `high` on does. */
	uint64_t low = pages->source.start, high = pages->source.end;

	for (uint64_t from = low + 1; from < high;) {
		uint64_t middle = from + (high - from) / 2;
		struct page_reader trial = { .reader.stream = reader->stream,
					     .source = pages->source };

		TRY(probe(&trial, middle, high, scratch, &chunk));
		if (chunk.events.count && chunk.events.items[0].time < time) {
			low = trial.source.current;
			from = trial.source.next;
		} else {
			high = middle;
		}
	}
	pages->source.next = low;
	return NULL;
}

struct tl_error *page_reader_find_gaps(const struct stream *stream, gap_vector *gaps)
{
	struct gap_signs signs = statistics_of_losses(stream);
	uint32_t missing = buffer_of(stream->instance)->missing_cpu;

	signs.lacks_end = cpu_data_of(stream)->is_cut;
	if (missing)
		TRY(gaps_add(gaps, (int)missing - 1, INT64_MIN, INT64_MAX));
	return gaps_by_reading(stream, signs, gaps);
}

struct page_place {
	uint64_t offset, page_time;
};

bool page_reader_save(struct reader *reader, struct text *out)
{
	const struct page_reader *pages = page_reader_of(reader);
	struct page_place place = { pages->source.next, pages->page_time };

	text_object(out, place);
	return pages->taken == pages->block.count;
}

struct tl_error *page_reader_restore(struct reader *reader, const void *saved)
{
	struct page_reader *pages = page_reader_of(reader);
	const struct page_place *place = saved;

	pages->source.next = place->offset;
	pages->page_time = place->page_time;
	return NULL;
}
