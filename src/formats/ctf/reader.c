#include "formats/ctf/reader.h"

#include <sys/resource.h>

#include "formats/ctf/clocks.h"
#include "formats/ctf/events.h"
#include "formats/ctf/streams.h"
#include "model/gaps.h"

#define SMALLEST_WINDOW 256
#define SMALL_CHUNK (4 * KIB)
#define DEFAULT_WINDOW (16 * KIB)
/* A chunk has places for one event in this many bytes of its window. */
#define BYTES_PER_EVENT 24
/* One of packets and one of events. */
#define MOST_LOSSES 2

/* What a chunk's bytes start with. The head's record, the window and the events' records follow. */
struct preface {
	struct ctf_detail detail;
	struct ctf_loss losses[MOST_LOSSES];
};

static struct ctf_reader *ctf_reader_of(struct reader *reader)
{
	return container_of(reader, struct ctf_reader, reader);
}

static const struct ctf_stream *stream_of(const struct ctf_reader *reader)
{
	return ctf_stream_of(reader->reader.stream);
}

static struct ctf_trace *trace_of(const struct ctf_reader *reader)
{
	return ctf_trace_of(reader->reader.stream->instance->trace);
}

static const struct ctf_packet *packet_at_hand(const struct ctf_reader *reader)
{
	return &stream_of(reader)->packets.items[reader->next_packet - 1];
}

static void close_file(struct ctf_reader *reader)
{
	if (reader->is_open)
		input_close(&reader->file);
	reader->is_open = false;
}

static struct tl_error *open_file(struct ctf_reader *reader, const struct ctf_packet *packet)
{
	const char *path = stream_of(reader)->files.items[packet->file];
	struct rlimit limit;

	if (reader->is_open && reader->file.path == path)
		return NULL;
	close_file(reader);
	TRY(input_open(&reader->file, path));
	reader->is_open = true;
	/* A new descriptor is the lowest free one, so its number tells how many are in use. */
	reader->stays_open =
		!getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)reader->file.fd < limit.rlim_cur / 4;
	return NULL;
}

/* Of a packet that ends before it begins, the neighbours tell which time is wrong. */
static bool has_wrong_begin(const struct ctf_reader *reader, const struct ctf_packet *packet,
			    const struct ctf_head *head)
{
	const struct ctf_stream *stream = stream_of(reader);
	uint64_t begin = ctf_head_begin(head, packet->begin), end = ctf_head_end(head, begin);
	bool is_last = packet == vector_last(&stream->packets);

	if (!end || end >= begin || (!is_last && packet[1].begin >= begin))
		return false;
	/* Another tracer's clock may have wrapped or started again. */
	return trace_of(reader)->keeps_order ||
	       (stream->setbacks == 1 && !is_last && packet != stream->packets.items &&
		packet[-1].begin <= end);
}

static struct tl_error *read_head(struct ctf_reader *reader, const struct ctf_packet *packet,
				  struct ctf_head *head)
{
	const struct ctf_stream *stream = stream_of(reader);

	TRY(open_file(reader, packet));
	TRY(ctf_read_head(trace_of(reader), &reader->file, packet->offset, &reader->buffer, head));
	if (head->class != stream->class)
		return error_damaged("a packet is of another stream than its file");
	return has_wrong_begin(reader, packet, head) ?
		       error_damaged("a packet ends before it begins") :
		       NULL;
}

/* By how much a counter that may wrap has risen since the packet before. */
static uint64_t rise(const struct ctf_facts *before, const struct ctf_facts *now,
		     enum ctf_meaning counter)
{
	if (!ctf_knows(before, counter) || !ctf_knows(now, counter))
		return 0;
	uint64_t old = before->values[counter];
	uint64_t risen = ctf_clock_after(old, now->values[counter], now->bits[counter]) - old;

	/* One of 64 bits does not wrap: it has started again, as it does in a new snapshot. */
	return risen > INT64_MAX ? 0 : risen;
}

/* Compares the head of the packet at `index` with the last one. Returns how many losses it set. */
static size_t find_losses(const struct ctf_reader *reader, const struct ctf_head *head,
			  size_t index, struct ctf_loss *losses)
{
	const struct ctf_stream *stream = stream_of(reader);
	const struct ctf_timeline *timeline = ctf_timeline_of(&stream->stream);
	const struct ctf_facts *before = &reader->head.facts, *now = &head->facts;
	int64_t begin = ctf_time(timeline, stream->packets.items[index].begin);
	struct ctf_loss loss = {
		.begin = index ? ctf_time(timeline, ctf_packet_end(stream, index - 1)) : begin,
		.end = ctf_time(timeline, ctf_packet_end(stream, index)),
		.has_times = ctf_knows(now, CTF_BEGIN_TIME) && ctf_knows(now, CTF_END_TIME),
	};
	uint64_t advance = rise(before, now, CTF_SEQUENCE);
	size_t count = 0;

	/* What a later packet has counted may have been lost before the trace begins. */
	if (!index && ctf_knows(now, CTF_SEQUENCE) && !now->values[CTF_SEQUENCE])
		loss.events = now->values[CTF_DISCARDED];
	else
		loss.events = rise(before, now, CTF_DISCARDED);
	if (loss.events)
		losses[count++] = loss;
	if (advance > 1 && !reader->follows_damage)
		losses[count++] =
			(struct ctf_loss){ 0, advance - 1, loss.begin, begin, loss.has_times };
	return count;
}

/*
 * The last time that an event of the packet at hand can have; UINT64_MAX if nothing tells. The
 * packet's own end may be the time that is wrong, so the next packet must agree.
 */
static uint64_t latest_clock(const struct ctf_reader *reader, const struct ctf_packet *packet)
{
	const struct ctf_stream *stream = stream_of(reader);
	uint64_t end = MAX(ctf_head_end(&reader->head, reader->clock), packet->end);
	bool is_last = packet == vector_last(&stream->packets);

	if (trace_of(reader)->keeps_order)
		return !end ? UINT64_MAX : is_last ? end : MAX(end, packet[1].begin);
	/* A narrower field may have wrapped any number of times. */
	if (is_last || stream->setbacks || reader->head.facts.bits[CTF_END_TIME] != 64 ||
	    packet[1].end <= MAX(packet[1].begin, reader->clock))
		return UINT64_MAX;
	return MAX(end, packet[1].end);
}

static void enter(struct ctf_reader *reader, const struct ctf_packet *packet,
		  const struct ctf_head *head)
{
	bool has_begin = ctf_knows(&head->facts, CTF_BEGIN_TIME);

	reader->head = *head;
	reader->in_packet = true;
	reader->at = head->size;
	reader->end = MAX(MIN(head->content_size, 8 * packet->size), head->size);
	reader->was_big_endian = head->ends_big_endian;
	reader->clock = ctf_head_begin(head, has_begin ? packet->begin : reader->clock);
	reader->latest_clock = latest_clock(reader, packet);
	reader->flags |= EVENT_STARTS_PAGE;
}

/* Leaves `in_packet` false if the packet is damaged. */
static struct tl_error *begin_packet(struct ctf_reader *reader, struct ctf_loss *losses,
				     size_t *loss_count)
{
	size_t index = reader->next_packet++;
	const struct ctf_packet *packet = &stream_of(reader)->packets.items[index];
	struct findings *findings = &trace_of(reader)->trace.findings;
	struct ctf_head head;
	struct tl_error *error = read_head(reader, packet, &head);

	if (error) {
		reader->follows_damage = reader->reader.ends_in_gap = true;
		return findings_absorb_in(findings, reader->file.path, packet->offset, error);
	}
	if (head.packet_size / 8 != packet->size)
		findings_damage_in(findings, reader->file.path, packet->offset,
				   "a packet is not of the size that it claims");
	if (trace_of(reader)->keeps_order &&
	    ctf_head_begin(&head, 0) < ctf_head_begin(&reader->head, 0))
		findings_damage_in(findings, reader->file.path, packet->offset,
				   "a packet is dated before the one that it follows");
	reader->follows_damage |= index && packet[-1].file == packet->file &&
				  packet[-1].offset + packet[-1].size < packet->offset;
	*loss_count = find_losses(reader, &head, index, losses);
	reader->follows_damage = false;
	enter(reader, packet, &head);
	return NULL;
}

/* Decodes the packet's head into the chunk, whose events need its record and its slots. */
static void restore_head(struct ctf_reader *reader, struct preface *preface,
			 struct ctf_decoder *decoder)
{
	const struct ctf_stream_class *class;
	char *room = (char *)(preface + 1);

	*decoder = (struct ctf_decoder){ reader->buffer.bytes.items, .limit = reader->head.size,
					 .room = room, .room_end = room + reader->head.record_size,
					 .slots = reader->buffer.slots.items };
	ctf_decode_head(trace_of(reader), decoder, &class);
	preface->detail.packet = decoder->record;
}

/* Loads up to `size` bytes from where the reader stands, with twice as much room for records. */
static struct tl_error *load_window(struct ctf_reader *reader, size_t size, struct chunk *chunk,
				    struct ctf_decoder *decoder)
{
	const struct ctf_packet *packet = packet_at_hand(reader);
	size_t front = sizeof(struct preface) + reader->head.record_size, got;
	uint64_t first = reader->at / 8, left = (reader->end + 7) / 8 - first;

	if (!vector_reserve(&chunk->bytes, front + 3 * size + CHUNK_SLACK))
		return error_no_memory();
	char *window = chunk->bytes.items + front;

	TRY(open_file(reader, packet));
	TRY(input_read(&reader->file, packet->offset + first, window, (size_t)MIN(size, left),
		       &got));
	restore_head(reader, (struct preface *)(void *)chunk->bytes.items, decoder);
	decoder->window = window;
	decoder->start = 8 * first;
	decoder->at = reader->at;
	decoder->limit = MAX(MIN(8 * (first + got), reader->end), reader->at);
	decoder->was_big_endian = reader->was_big_endian;
	decoder->clock = reader->clock;
	decoder->room = window + got;
	decoder->room_end = decoder->room + 2 * size;
	return NULL;
}

static struct event model_event(const struct ctf_reader *reader, const struct chunk *chunk)
{
	return (struct event){ .stream = reader->reader.stream,
			       .detail = chunk->bytes.items,
			       .tid = UNKNOWN_ID,
			       .pid = trace_of(reader)->pid,
			       .cpu = (int16_t)ctf_cpu(&reader->head.facts),
			       .flags = reader->flags };
}

static void abandon_packet(struct ctf_reader *reader, enum ctf_outcome outcome)
{
	const struct ctf_packet *packet = packet_at_hand(reader);
	bool is_padding = outcome == CTF_PAST_LIMIT && reader->at % 8 &&
			  reader->end - reader->at < 8 &&
			  !ctf_knows(&reader->head.facts, CTF_CONTENT_SIZE);

	reader->reader.ends_in_gap |= !is_padding;
	if (!is_padding)
		findings_damage_in(&trace_of(reader)->trace.findings, reader->file.path,
				   packet->offset + reader->at / 8,
				   "an event %s, so the rest of its packet is left out",
				   ctf_outcome_text(outcome));
	reader->at = reader->end;
}

static void report_late_events(struct ctf_reader *reader, uint64_t at)
{
	const struct ctf_packet *packet = packet_at_hand(reader);

	reader->reader.ends_in_gap = true;
	findings_damage_in(&trace_of(reader)->trace.findings, reader->file.path,
			   packet->offset + at / 8, "an event %s, so it is left out",
			   ctf_outcome_text(CTF_TIME_AHEAD));
}

/* Of a packet whose events have all been read. */
static void check_end(const struct ctf_reader *reader)
{
	const struct ctf_packet *packet = packet_at_hand(reader);
	struct ctf_trace *trace = trace_of(reader);
	uint64_t end = ctf_head_end(&reader->head, packet->begin);

	if (end && end < reader->clock && !trace->ends_early &&
	    reader->head.facts.bits[CTF_END_TIME] == 64)
		findings_damage_in(&trace->trace.findings, reader->file.path, packet->offset,
				   "a packet ends before its last event");
}

/* Whether the index had to skip what follows the packet in its file. */
static bool precedes_damage(const struct ctf_reader *reader)
{
	const struct ctf_stream *stream = stream_of(reader);
	const struct ctf_packet *packet = packet_at_hand(reader);
	bool has_next =
		reader->next_packet < stream->packets.count && packet[1].file == packet->file;

	return packet->offset + packet->size < (has_next ? packet[1].offset : reader->file.size);
}

static size_t window_size(size_t chunk_size)
{
	if (!chunk_size)
		return DEFAULT_WINDOW;
	/* Small chunks mean many streams, and then the room for records counts. */
	return MAX(chunk_size < SMALL_CHUNK ? chunk_size / 2 : chunk_size, SMALLEST_WINDOW);
}

/* Appends the events of one window, which grows until it holds one. */
static struct tl_error *read_window(struct ctf_reader *reader, struct chunk *chunk)
{
	size_t size = window_size(reader->reader.chunk_size);
	size_t places = chunk->events.count + size / BYTES_PER_EVENT;
	struct ctf_event_run run = { .wanted = reader->reader.wanted,
				     .end = reader->end,
				     .latest_clock = reader->latest_clock,
				     .keeps_order = trace_of(reader)->keeps_order };
	enum ctf_outcome outcome;
	bool wants_more;

	if (!vector_reserve(&chunk->events, places))
		return error_no_memory();
	run.next = chunk->events.items + chunk->events.count;
	run.last = chunk->events.items + places;
	do {
		TRY(load_window(reader, size, chunk, &run.decoder));
		run.model = model_event(reader, chunk);
		outcome = ctf_decode_events(&run);
		wants_more = outcome == CTF_OUT_OF_ROOM ||
			     (outcome == CTF_PAST_LIMIT && run.decoder.limit < reader->end);
	} while (wants_more && run.decoder.at == reader->at && (size *= 2) <= CTF_MAX_EVENT);
	bool is_stuck = outcome && (!wants_more || run.decoder.at == reader->at);

	chunk->events.count = (size_t)(run.next - chunk->events.items);
	chunk->bytes.count = (size_t)(run.decoder.room - chunk->bytes.items);
	reader->at = run.decoder.at;
	reader->clock = run.decoder.clock;
	reader->was_big_endian = run.decoder.was_big_endian;
	reader->flags = run.model.flags;
	if (outcome == CTF_TIME_AHEAD)
		report_late_events(reader, run.late_at);
	else if (is_stuck)
		abandon_packet(reader, wants_more ? CTF_OUT_OF_ROOM : outcome);
	reader->in_packet = reader->at < reader->end;
	if (!reader->in_packet && !is_stuck)
		check_end(reader);
	reader->reader.ends_in_gap |= !reader->in_packet && precedes_damage(reader);
	return NULL;
}

/* Its beginning; but one that lasts into the window that was sought must be inside that window. */
static int64_t time_of_loss(const struct ctf_reader *reader, const struct ctf_loss *loss,
			    int64_t packet_start)
{
	if (!loss->has_times)
		return packet_start;
	if (reader->has_sought && loss->begin < reader->sought && loss->end >= reader->sought)
		return reader->sought;
	return MIN(loss->begin, packet_start);
}

/* Fills in the places that were left for them. */
static void add_losses(const struct ctf_reader *reader, const struct ctf_loss *losses, size_t count,
		       int64_t packet_start, struct chunk *chunk)
{
	struct preface *preface = (struct preface *)(void *)chunk->bytes.items;

	for (size_t i = 0; i < count; i++) {
		struct event *event = &chunk->events.items[i];

		preface->losses[i] = losses[i];
		*event = model_event(reader, chunk);
		event->time = time_of_loss(reader, &losses[i], packet_start);
		event->class = &trace_of(reader)->loss;
		event->payload = (const char *)&preface->losses[i];
		event->size = sizeof(*losses);
		event->flags = 0;
	}
}

static struct tl_error *read_chunk(struct ctf_reader *reader, struct chunk *chunk)
{
	const struct ctf_timeline *timeline = ctf_timeline_of(reader->reader.stream);
	struct ctf_loss losses[MOST_LOSSES];
	size_t loss_count = 0;

	if (!reader->in_packet)
		TRY(begin_packet(reader, losses, &loss_count));
	if (!reader->in_packet)
		return NULL;
	int64_t start = ctf_time(timeline, reader->clock);

	chunk->events.count = loss_count;
	TRY(read_window(reader, chunk));
	if (chunk->events.count > loss_count)
		start = MIN(start, chunk->events.items[loss_count].time);
	add_losses(reader, losses, loss_count, start, chunk);
	/* A beginning that no event confirms may be damaged, or one that barectf set late. */
	if (chunk->events.count > loss_count)
		reader->reader.reached = vector_last(&chunk->events)->time;
	else if (reader->in_packet)
		reader->reader.reached = ctf_time(timeline, reader->clock);
	return NULL;
}

static void keep_intersection(const struct ctf_trace *trace, struct chunk *chunk)
{
	size_t kept = 0;

	vector_each(event, &chunk->events) {
		if (event->time >= trace->first_time && event->time <= trace->last_time)
			chunk->events.items[kept++] = *event;
	}
	chunk->events.count = kept;
}

struct tl_error *ctf_reader_read(struct reader *base, struct reader_scratch *scratch,
				 struct chunk *chunk)
{
	struct ctf_reader *reader = ctf_reader_of(base);

	(void)scratch;
	chunk->events.count = chunk->bytes.count = 0;
	base->finished =
		!reader->in_packet && reader->next_packet == stream_of(reader)->packets.count;
	if (base->finished) {
		ctf_reader_release(base);
		return NULL;
	}
	TRY(read_chunk(reader, chunk));
	if (trace_of(reader)->options.intersect_streams)
		keep_intersection(trace_of(reader), chunk);
	if (!reader->stays_open)
		close_file(reader);
	return NULL;
}

struct tl_error *ctf_reader_seek(struct reader *base, struct reader_scratch *scratch, int64_t time)
{
	struct ctf_reader *reader = ctf_reader_of(base);
	const struct ctf_stream *stream = stream_of(reader);
	const struct ctf_packet *packets = stream->packets.items;
	/* The packet at `low` is the first, or begins before `time`. None from `high` on does. */
	size_t low = 0, high = stream->has_begins ? stream->packets.count : 1;

	(void)scratch;
	reader->has_sought = true;
	reader->sought = time;
	time = MIN(time, trace_of(reader)->last_time);
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (ctf_time(ctf_timeline_of(base->stream), packets[middle].begin) < time)
			low = middle;
		else
			high = middle;
	}
	while (low && packets[low].is_empty)
		low--;
	reader->next_packet = low;
	/* Losses are told by comparing with the packet before. */
	struct tl_error *error = low ? read_head(reader, &packets[low - 1], &reader->head) : NULL;

	if (error)
		reader->head.facts.known = 0;
	error_free(error);
	return NULL;
}

struct tl_error *ctf_find_gaps(const struct stream *stream, gap_vector *gaps)
{
	return gaps_by_reading(stream, (struct gap_signs){ 0 }, gaps);
}

bool ctf_reader_save(struct reader *reader, struct text *out)
{
	text_object(out, *ctf_reader_of(reader));
	return true;
}

struct tl_error *ctf_reader_restore(struct reader *base, const void *saved)
{
	struct ctf_reader *reader = ctf_reader_of(base);
	struct reader fresh = *base;
	struct ctf_head head;

	*reader = *(const struct ctf_reader *)saved;
	reader->reader = fresh;
	reader->is_open = false;
	reader->buffer = (struct ctf_head_buffer){ 0 };
	if (!reader->in_packet)
		return NULL;
	/* Each window decodes the packet's head anew, from the buffer. */
	TRY(read_head(reader, packet_at_hand(reader), &head));
	if (!reader->stays_open)
		close_file(reader);
	return head.size == reader->head.size && head.record_size == reader->head.record_size ?
		       NULL :
		       error_failed("%s changed while it was open", reader->file.path);
}

void ctf_reader_release(struct reader *reader)
{
	close_file(ctf_reader_of(reader));
	ctf_head_buffer_free(&ctf_reader_of(reader)->buffer);
}
