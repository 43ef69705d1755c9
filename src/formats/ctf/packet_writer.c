#include "formats/ctf/packet_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/ctf/index.h"

#define PACKET_SIZE (256 * KIB)
#define LONGEST_INDEX_TEXT (4 * KIB)
#define LONGEST_FRAME (CTF_FRAME_FIELDS * sizeof(uint64_t))

/* A trace may have more streams than a process may have open files, so none stays open. */
static struct tl_error *close_file(const struct sink *file, struct tl_error *error)
{
	if (close(file->fd) && !error)
		return error_system("cannot write %s", file->name);
	return error;
}

/* Moves the first `size` bytes of the text. */
static struct tl_error *append(const struct destination *destination, const char *path,
			       struct text *text, size_t size)
{
	struct sink file;

	TRY(text_error(text));
	TRY(destination_file(destination, path, &file));
	TRY(close_file(&file, sink_write(&file, (struct span){ text->data, size })));
	if (text->size -= size)
		memmove(text->data, text->data + size, text->size);
	return NULL;
}

struct tl_error *ctf_append_file(const struct destination *destination, const char *path,
				 struct text *text)
{
	return append(destination, path, text, text->size);
}

/* The kernel takes aligned blocks a third faster, as it then uses fewer and larger folios. */
static struct tl_error *flush_blocks(struct ctf_packet_writer *writer)
{
	if (writer->buffer.size < writer->buffer_size)
		return NULL;
	size_t size = writer->buffer.size - writer->buffer.size % writer->buffer_size;

	writer->written += size;
	return append(writer->destination, writer->path, &writer->buffer, size);
}

static struct tl_error *rewrite_frame(struct ctf_packet_writer *writer, struct span frame)
{
	uint64_t buffered = MAX(writer->packet_offset, writer->written);
	size_t in_file = (size_t)MIN(buffered - writer->packet_offset, frame.size);
	struct sink file;

	TRY(text_error(&writer->buffer));
	memcpy(writer->buffer.data + (buffered - writer->written), frame.data + in_file,
	       frame.size - in_file);
	if (!in_file)
		return NULL;
	TRY(destination_file(writer->destination, writer->path, &file));
	if (fcntl(file.fd, F_SETFL, 0) ||
	    lseek(file.fd, (off_t)writer->packet_offset, SEEK_SET) < 0)
		return close_file(&file, error_system("cannot write %s", file.name));
	return close_file(&file, sink_write(&file, span_first(frame, in_file)));
}

static struct span put_frame(const struct ctf_packet_writer *writer,
			     const uint64_t values[CTF_MEANINGS], char room[LONGEST_FRAME])
{
	char *at = room;

	array_each(field, ctf_frame) {
		if (field->meaning >= CTF_EVENT_ID || (field->needs_clock && !writer->plan->clock))
			continue;
		store_unsigned(at, values[field->meaning], field->size, false);
		at += field->size;
	}
	return span_between(room, at);
}

static void put_big_endian(struct text *out, uint64_t value, unsigned size)
{
	char *at = text_room(out);

	store_unsigned(at, value, size, !HOST_IS_BIG_ENDIAN);
	text_commit(out, at + size);
}

/* Version 1.1 of LTTng's index. */
static struct tl_error *add_to_index(struct ctf_packet_writer *writer,
				     const uint64_t values[CTF_MEANINGS])
{
	static const enum ctf_meaning columns[] = { CTF_PACKET_SIZE, CTF_CONTENT_SIZE,
						    CTF_BEGIN_TIME,  CTF_END_TIME,
						    CTF_DISCARDED,   CTF_STREAM_CLASS_ID,
						    CTF_STREAM_ID,   CTF_SEQUENCE };
	static const uint32_t head[] = { CTF_INDEX_MAGIC, 1, 1,
					 (1 + ARRAY_SIZE(columns)) * sizeof(uint64_t) };

	for (size_t i = 0; !writer->has_index && i < ARRAY_SIZE(head); i++)
		put_big_endian(&writer->index, head[i], sizeof(*head));
	writer->has_index = true;
	put_big_endian(&writer->index, writer->packet_offset, sizeof(uint64_t));
	array_each(column, columns)
		put_big_endian(&writer->index, values[*column], sizeof(uint64_t));
	if (writer->index.size < LONGEST_INDEX_TEXT)
		return NULL;
	return ctf_append_file(writer->destination, writer->index_path, &writer->index);
}

static uint64_t packet_size(const struct ctf_packet_writer *writer)
{
	return writer->written + writer->buffer.size - writer->packet_offset;
}

static void open_packet(struct ctf_packet_writer *writer)
{
	static const uint64_t zeros[CTF_MEANINGS];
	char room[LONGEST_FRAME];

	if (writer->in_packet)
		return;
	writer->in_packet = true;
	writer->begin = writer->last;
	writer->packet_offset = writer->written + writer->buffer.size;
	text_span(&writer->buffer, put_frame(writer, zeros, room));
	text_span(&writer->buffer, text_since(&writer->context, 0));
	writer->spare_bits = writer->context_spare_bits;
}

/* If none is open, it writes an empty one. */
static struct tl_error *close_packet(struct ctf_packet_writer *writer, uint64_t end)
{
	char room[LONGEST_FRAME];

	open_packet(writer);
	writer->last = MAX(writer->last, MAX(end, writer->loss_end));
	const uint64_t values[CTF_MEANINGS] = {
		[CTF_MAGIC] = CTF_PACKET_MAGIC,
		[CTF_STREAM_CLASS_ID] = writer->plan->id,
		[CTF_STREAM_ID] = writer->id,
		[CTF_BEGIN_TIME] = writer->begin,
		[CTF_END_TIME] = writer->last,
		[CTF_CONTENT_SIZE] = 8 * packet_size(writer) - writer->spare_bits,
		[CTF_PACKET_SIZE] = 8 * packet_size(writer),
		[CTF_SEQUENCE] = writer->sequence++,
		[CTF_DISCARDED] = writer->discarded,
	};

	writer->in_packet = writer->reports_loss = false;
	writer->attention = 0;
	TRY(rewrite_frame(writer, put_frame(writer, values, room)));
	TRY(flush_blocks(writer));
	return writer->plan->clock ? add_to_index(writer, values) : NULL;
}

struct tl_error *ctf_writer_prepare(struct ctf_packet_writer *writer, uint64_t time)
{
	if (writer->reports_loss ? time > writer->loss_end :
				   writer->in_packet && packet_size(writer) >= PACKET_SIZE)
		TRY(close_packet(writer, 0));
	TRY(flush_blocks(writer));
	open_packet(writer);
	size_t left = PACKET_SIZE - (size_t)MIN(packet_size(writer), PACKET_SIZE);

	writer->attention =
		writer->reports_loss ? 0 : MIN(writer->buffer_size, writer->buffer.size + left);
	return NULL;
}

struct tl_error *ctf_writer_set_context(struct ctf_packet_writer *writer, struct span context,
					unsigned spare_bits)
{
	if (span_equal(context, text_since(&writer->context, 0)))
		return NULL;
	if (writer->in_packet) {
		writer->loss_end = 0;
		TRY(close_packet(writer, 0));
	}
	writer->context.size = 0;
	text_span(&writer->context, context);
	writer->context_spare_bits = spare_bits;
	return text_error(&writer->context);
}

/*
 * Readers date lost events between the ends of two packets, and lost packets between the end of
 * one and the beginning of the next. So a loss needs a packet before it, if only an empty one.
 */
struct tl_error *ctf_writer_lose(struct ctf_packet_writer *writer, uint64_t events,
				 uint64_t packets, uint64_t begin, uint64_t end)
{
	if (writer->in_packet || !writer->sequence || begin > writer->last)
		TRY(close_packet(writer, begin));
	writer->discarded += events;
	writer->sequence += packets;
	if (events) {
		writer->reports_loss = true;
		writer->loss_end = end;
	} else {
		writer->last = MAX(writer->last, end);
	}
	return NULL;
}

struct tl_error *ctf_writer_finish(struct ctf_packet_writer *writer, uint64_t end)
{
	if (writer->reports_loss && end > writer->loss_end)
		TRY(close_packet(writer, 0));
	TRY(close_packet(writer, end));
	TRY(ctf_append_file(writer->destination, writer->path, &writer->buffer));
	if (!writer->index.size)
		return NULL;
	return ctf_append_file(writer->destination, writer->index_path, &writer->index);
}

void ctf_writer_free(struct ctf_packet_writer *writer)
{
	text_free(&writer->buffer);
	text_free(&writer->context);
	text_free(&writer->index);
}
