#include "formats/ctf/packet.h"

#include <inttypes.h>

#define USUAL_HEAD_SIZE 128
/* Values in a record are larger than in a packet. */
#define ROOM_FACTOR 2

void ctf_head_buffer_free(struct ctf_head_buffer *buffer)
{
	vector_free(&buffer->bytes);
	vector_free(&buffer->slots);
}

enum ctf_outcome ctf_decode_head(const struct ctf_trace *trace, struct ctf_decoder *decoder,
				 const struct ctf_stream_class **class)
{
	const struct ctf_facts *facts = &decoder->facts;

	*class = NULL;
	CTF_DECODE(ctf_begin_record(decoder, trace->header_shape.size));
	CTF_DECODE(ctf_decode(decoder, trace->packet_header));
	*class = ctf_knows(facts, CTF_STREAM_CLASS_ID) ?
			 map_get(&trace->stream_classes, facts->values[CTF_STREAM_CLASS_ID]) :
			 trace->only_stream_class;
	if (!*class)
		return CTF_DECODED;
	CTF_DECODE(ctf_begin_record(decoder, (*class)->packet_shape.size));
	return ctf_decode(decoder, (*class)->packet_context);
}

static struct tl_error *check_magic(const struct ctf_facts *facts)
{
	uint64_t magic = facts->values[CTF_MAGIC];

	if (!ctf_knows(facts, CTF_MAGIC) || magic == CTF_PACKET_MAGIC ||
	    magic == __builtin_bswap32(CTF_PACKET_MAGIC))
		return NULL;
	return error_damaged("a packet lacks the magic number");
}

/* A packet that gives only one size has no padding; one that gives none fills the file. */
static struct tl_error *find_sizes(struct ctf_head *head, uint64_t bytes_left)
{
	const struct ctf_facts *facts = &head->facts;
	bool has_content = ctf_knows(facts, CTF_CONTENT_SIZE);

	head->content_size = facts->values[CTF_CONTENT_SIZE];
	head->packet_size = ctf_knows(facts, CTF_PACKET_SIZE) ? facts->values[CTF_PACKET_SIZE] :
			    has_content                       ? head->content_size :
								8 * bytes_left;
	if (!ctf_knows(facts, CTF_PACKET_SIZE))
		head->packet_size = align_up(head->packet_size, 8);
	if (!has_content)
		head->content_size = head->packet_size;
	if (head->packet_size % 8 || head->content_size > head->packet_size ||
	    head->content_size < head->size || !head->packet_size)
		return error_damaged("a packet claims %" PRIu64 " bits of content in %" PRIu64,
				     head->content_size, head->packet_size);
	return NULL;
}

struct tl_error *ctf_read_head(const struct ctf_trace *trace, const struct input *file,
			       uint64_t offset, struct ctf_head_buffer *buffer,
			       struct ctf_head *head)
{
	struct ctf_decoder decoder;
	enum ctf_outcome outcome;
	char *room;

	for (size_t size = USUAL_HEAD_SIZE;; size *= 2) {
		if (!vector_reserve(&buffer->bytes, (1 + ROOM_FACTOR) * size + CHUNK_SLACK) ||
		    !vector_reserve(&buffer->slots, trace->slot_count))
			return error_no_memory();
		TRY(input_load(file, offset, size, &buffer->bytes));
		room = buffer->bytes.items + size;
		memset(buffer->slots.items, 0, trace->slot_count * sizeof(uint64_t));
		decoder =
			(struct ctf_decoder){ buffer->bytes.items, .limit = 8 * buffer->bytes.count,
					      .room = room, .room_end = room + ROOM_FACTOR * size,
					      .slots = buffer->slots.items };
		outcome = ctf_decode_head(trace, &decoder, &head->class);
		TRY(check_magic(&decoder.facts));
		if (ROOM_FACTOR * size >= CTF_MAX_EVENT ||
		    (outcome != CTF_OUT_OF_ROOM &&
		     (outcome != CTF_PAST_LIMIT || buffer->bytes.count < size)))
			break;
	}
	if (outcome)
		return error_damaged("a packet's header %s", outcome == CTF_PAST_LIMIT ?
								     "is cut short" :
								     ctf_outcome_text(outcome));
	if (!head->class)
		return error_damaged("a packet is of a stream that the metadata does not declare");
	head->facts = decoder.facts;
	head->size = decoder.at;
	head->ends_big_endian = decoder.was_big_endian;
	head->record_size = (size_t)(decoder.room - room);
	return find_sizes(head, file->size - offset);
}

static uint64_t time_after(const struct ctf_facts *facts, enum ctf_meaning meaning, uint64_t clock)
{
	return ctf_clock_after(clock, facts->values[meaning], facts->bits[meaning]);
}

uint64_t ctf_head_begin(const struct ctf_head *head, uint64_t clock)
{
	return ctf_knows(&head->facts, CTF_BEGIN_TIME) ?
		       time_after(&head->facts, CTF_BEGIN_TIME, clock) :
		       clock;
}

uint64_t ctf_head_end(const struct ctf_head *head, uint64_t begin)
{
	return ctf_knows(&head->facts, CTF_END_TIME) ?
		       time_after(&head->facts, CTF_END_TIME, begin) :
		       0;
}
