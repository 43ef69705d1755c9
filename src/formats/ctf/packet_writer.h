/* Cuts one stream's events into packets, and writes its file and its index. Times are cycles. */
#pragma once

#include "base/destination.h"
#include "formats/ctf/blueprint.h"

/* Set the members down to `last`, and zero the rest. */
struct ctf_packet_writer {
	const struct destination *destination;
	const char *path, *index_path; /* in that folder */
	const struct ctf_stream_plan *plan;
	uint64_t id;
	size_t buffer_size;
	uint64_t last; /* nothing earlier can be written */

	struct text buffer;  /* an event's fields are appended to it */
	unsigned spare_bits; /* of its last byte; for whoever appends to set */
	struct text context, index;
	unsigned context_spare_bits;
	uint64_t written, packet_offset; /* in the file */
	uint64_t begin, discarded, sequence;
	/* The packet that reports a loss must end when the loss did, whatever its size. */
	bool reports_loss, in_packet, has_index;
	uint64_t loss_end;
	size_t attention; /* the size of the buffer from which the next event needs some */
};

struct tl_error *ctf_writer_prepare(struct ctf_packet_writer *writer, uint64_t time);

static ALWAYS_INLINE struct tl_error *ctf_writer_begin_event(struct ctf_packet_writer *writer,
							     uint32_t id, uint64_t time)
{
	if (unlikely(writer->buffer.size >= writer->attention))
		TRY(ctf_writer_prepare(writer, time));
	char *at = text_room(&writer->buffer);

	memcpy(at, &id, sizeof(id));
	memcpy(at + sizeof(id), &time, sizeof(time));
	text_commit(&writer->buffer, at + sizeof(id) + (writer->plan->clock ? sizeof(time) : 0));
	writer->last = time;
	writer->spare_bits = 0;
	return NULL;
}

/* The encoded members of the plan's packet context, for what follows. */
struct tl_error *ctf_writer_set_context(struct ctf_packet_writer *writer, struct span context,
					unsigned spare_bits);
struct tl_error *ctf_writer_lose(struct ctf_packet_writer *writer, uint64_t events,
				 uint64_t packets, uint64_t begin, uint64_t end);
/* The last packet lasts at least until `end`. */
struct tl_error *ctf_writer_finish(struct ctf_packet_writer *writer, uint64_t end);
void ctf_writer_free(struct ctf_packet_writer *writer);

/* Appends the text to a file of the folder, and empties it. */
struct tl_error *ctf_append_file(const struct destination *destination, const char *path,
				 struct text *text);
