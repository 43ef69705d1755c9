#include "formats/tracedat/page.h"

#define WORD 4
#define DELTA_MASK ((1U << RECORD_DELTA_BITS) - 1)
#define TYPE_MASK ((1U << RECORD_TYPE_BITS) - 1)
#define ABSOLUTE_TIME_RANGE ((uint64_t)1 << ABSOLUTE_TIME_BITS)

/* The payload of a loss whose size the kernel had no room to store. */
static const char uncounted[CHUNK_SLACK];

bool page_read_header(const struct tracing_data *tracing, struct span page,
		      struct page_header *header)
{
	struct cursor in = cursor_over(page, tracing->swap);

	header->time = cursor_u64(&in);
	header->commit = (uint32_t)cursor_unsigned(&in, tracing->long_size);
	header->rest = cursor_rest(&in);
	return !cursor_overran(&in);
}

static uint64_t absolute_time(uint64_t before, uint64_t low_bits)
{
	uint64_t high_bits = before & ~(ABSOLUTE_TIME_RANGE - 1);
	uint64_t time = high_bits | low_bits;

	/* A small step back is a clock that was set, and no carry into the high bits. */
	bool wrapped = high_bits && time < before && before - time > ABSOLUTE_TIME_RANGE / 2;

	return wrapped ? time + ABSOLUTE_TIME_RANGE : time;
}

struct record {
	const char *payload; /* NULL unless it is an event */
	size_t size;         /* of the payload */
	size_t length;       /* of the whole record; more than is left if it makes no sense */
	uint64_t time;
};

/* The records whose type is not their size. CHUNK_SLACK makes their second word safe to read. */
static NO_INLINE struct record rare_record(const char *at, size_t left, enum record_type type,
					   uint32_t delta, uint64_t time, bool swap)
{
	uint32_t word = load_u32(at + WORD, swap);
	uint64_t wide = ((uint64_t)word << RECORD_DELTA_BITS) + delta;
	size_t sized = word >= WORD && word < left ? WORD + align_up(word, WORD) : SIZE_MAX;

	switch (type) {
	case RECORD_LONG_EVENT:
		return (struct record){ at + 2 * (size_t)WORD, sized - 2 * (size_t)WORD, sized,
					time + delta };
	case RECORD_PADDING:
		return (struct record){ .length = delta ? sized : left, .time = time + delta };
	case RECORD_TIME_EXTEND:
		return (struct record){ .length = 2 * (size_t)WORD, .time = time + wide };
	default:
		return (struct record){ .length = 2 * (size_t)WORD,
					.time = absolute_time(time, wide) };
	}
}

static ALWAYS_INLINE struct record next_record(const char *at, size_t left, uint64_t time,
					       bool swap)
{
	uint32_t header = load_u32(at, swap);
	bool big_endian = swap != HOST_IS_BIG_ENDIAN;
	uint32_t type = big_endian ? header >> RECORD_DELTA_BITS : header & TYPE_MASK;
	uint32_t delta = big_endian ? header & DELTA_MASK : header >> RECORD_TYPE_BITS;

	if (unlikely(type == RECORD_LONG_EVENT || type >= RECORD_PADDING))
		return rare_record(at, left, type, delta, time, swap);
	return (struct record){ at + WORD, (size_t)type * WORD, WORD + (size_t)type * WORD,
				time + delta };
}

static ALWAYS_INLINE bool record_fits(struct record record, size_t left)
{
	return record.length <= left && (!record.payload || record.size >= RECORD_COMMON_SIZE);
}

/* False if the records do not add up to the data. */
static ALWAYS_INLINE bool decode_records(struct page_decoder *decoder, struct span data, bool swap)
{
	const struct tracing_data *tracing = decoder->tracing;
	const struct stream *stream = decoder->stream;
	const bool *wanted = decoder->wanted;
	struct event *next = decoder->next;
	uint64_t time = decoder->last_time;
	uint16_t flags = EVENT_STARTS_PAGE | (decoder->skipping ? EVENT_AFTER_GAP : 0);
	int16_t cpu = (int16_t)stream->cpu;
	const char *at = data.data, *end = span_end(data);

	while (at < end) {
		struct record record = next_record(at, (size_t)(end - at), time, swap);

		if (unlikely(!record_fits(record, (size_t)(end - at))))
			break;
		at += record.length;
		time = record.time;
		if (unlikely(!record.payload))
			continue;
		const struct event_class *class =
			tracing_classify(tracing, record.payload, record.size, swap);

		if (unlikely(class == &tracing->unreadable.class))
			decoder->complaint = "has an event that fits no format";
		if (wanted && !wanted[class->index]) {
			flags = EVENT_AFTER_GAP;
			continue;
		}
		*next++ = (struct event){
			.time = (int64_t)time,
			.class = class,
			.stream = stream,
			.payload = record.payload,
			.size = (uint32_t)record.size,
			.tid = (int32_t)load_u32(record.payload + RECORD_TID_OFFSET, swap),
			.pid = UNKNOWN_ID,
			.cpu = cpu,
			.flags = flags,
		};
		flags = 0;
	}
	decoder->next = next;
	decoder->last_time = time;
	decoder->skipping = flags & EVENT_AFTER_GAP;
	return at == end;
}

static void add_loss(struct page_decoder *decoder, const struct page_header *header)
{
	const struct tracing_data *tracing = decoder->tracing;
	struct span count = span_from(header->rest, page_data_size(header));
	bool counted = header->commit & COMMIT_LOSS_COUNTED && count.size >= tracing->long_size;

	*decoder->next++ = (struct event){
		.time = (int64_t)header->time,
		.class = &tracing->loss.class,
		.stream = decoder->stream,
		.payload = counted ? count.data : uncounted,
		.size = tracing->long_size,
		.tid = UNKNOWN_ID,
		.pid = UNKNOWN_ID,
		.cpu = (int16_t)decoder->stream->cpu,
	};
}

/* Once records stop making sense, what only looked like records is of no use. */
static void drop_from_first_unreadable(struct page_decoder *decoder, struct event *first)
{
	while (first < decoder->next && first->class->role != ROLE_UNREADABLE)
		first++;
	decoder->next = first;
}

void page_decode(struct page_decoder *decoder, const struct page_header *header)
{
	struct span data = span_first(header->rest, page_data_size(header));
	struct event *first = decoder->next;

	decoder->complaint = NULL;
	decoder->last_time = header->time;
	if (header->commit & COMMIT_LOSS)
		add_loss(decoder, header);
	/* Two copies of the loop, so that neither asks about the byte order. */
	bool adds_up = decoder->tracing->swap ? decode_records(decoder, data, true) :
						decode_records(decoder, data, false);

	if (!adds_up || data.size < page_data_size(header)) {
		decoder->complaint = "has records that do not add up";
		drop_from_first_unreadable(decoder, first);
	}
	/* A loss is shown right before the event that follows it. */
	if (header->commit & COMMIT_LOSS && decoder->next > first + 1 &&
	    first[1].flags & EVENT_STARTS_PAGE)
		first->time = first[1].time;
}

static ALWAYS_INLINE struct page_survey survey_records(const struct tracing_data *tracing,
						       struct span data, uint64_t start, bool swap)
{
	const char *at = data.data, *end = span_end(data);
	uint64_t time = start;

	while (at < end) {
		struct record record = next_record(at, (size_t)(end - at), time, swap);

		if (unlikely(!record_fits(record, (size_t)(end - at)) ||
			     (record.payload &&
			      tracing_classify(tracing, record.payload, record.size, swap) ==
				      &tracing->unreadable.class)))
			break;
		at += record.length;
		time = record.time;
	}
	return (struct page_survey){ start, MAX(start, time), at != end };
}

void page_survey_join(struct page_survey *survey, struct page_survey next)
{
	survey->is_suspect |= next.is_suspect || next.first_time < survey->last_time;
	survey->last_time = next.last_time;
}

struct page_survey page_survey(const struct tracing_data *tracing, struct span pages,
			       size_t page_size)
{
	struct page_survey survey = { 0 };

	for (size_t position = 0; position < pages.size; position += page_size) {
		struct page_header header;

		if (!page_read_header(tracing, span_first(span_from(pages, position), page_size),
				      &header) ||
		    !header.time || page_data_size(&header) > header.rest.size)
			return (struct page_survey){ .is_suspect = true };
		struct span data = span_first(header.rest, page_data_size(&header));

		survey.first_time = position ? survey.first_time : header.time;
		page_survey_join(&survey,
				 tracing->swap ? survey_records(tracing, data, header.time, true) :
						 survey_records(tracing, data, header.time, false));
	}
	return survey;
}
