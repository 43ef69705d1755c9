/* Reads one stream, packet by packet and through a window. */
#pragma once

#include "formats/ctf/packet.h"

struct ctf_reader {
	struct reader reader;
	size_t next_packet;
	struct input file; /* open between reads only while descriptors are plentiful */
	bool is_open, stays_open;
	bool has_sought;
	int64_t sought;

	/* The packet at hand, or the last one. */
	struct ctf_head head;
	struct ctf_head_buffer buffer;
	bool in_packet;
	bool follows_damage; /* which explains a gap in the packets' numbers */
	uint64_t at, end;    /* in bits */
	uint64_t clock, latest_clock;
	bool was_big_endian;
	uint16_t flags; /* for the next event */
};

struct tl_error *ctf_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				 int64_t time);
struct tl_error *ctf_reader_read(struct reader *reader, struct reader_scratch *scratch,
				 struct chunk *chunk);
struct tl_error *ctf_find_gaps(const struct stream *stream, gap_vector *gaps);
bool ctf_reader_save(struct reader *reader, struct text *out);
struct tl_error *ctf_reader_restore(struct reader *reader, const void *saved);
void ctf_reader_release(struct reader *reader);
