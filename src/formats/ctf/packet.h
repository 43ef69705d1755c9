/* The head of a packet: its header and its context. */
#pragma once

#include "formats/ctf/trace.h"

#define CTF_PACKET_MAGIC 0xc1fc1fc1

struct ctf_head {
	const struct ctf_stream_class *class;
	struct ctf_facts facts;
	uint64_t size, content_size, packet_size; /* in bits */
	bool ends_big_endian;
	size_t record_size;
};

/* Working memory for decoding. Starts zeroed. */
struct ctf_head_buffer {
	byte_vector bytes; /* start with the last head that was read */
	VECTOR(uint64_t) slots;
};

void ctf_head_buffer_free(struct ctf_head_buffer *buffer);

/* Gives an ERROR_DAMAGED if no packet of the trace starts there. It may be cut short. */
struct tl_error *ctf_read_head(const struct ctf_trace *trace, const struct input *file,
			       uint64_t offset, struct ctf_head_buffer *buffer,
			       struct ctf_head *head);
/* Decodes from the start of the window. `*class` is NULL if the header names none. */
enum ctf_outcome ctf_decode_head(const struct ctf_trace *trace, struct ctf_decoder *decoder,
				 const struct ctf_stream_class **class);

/* The packet's times in cycles, where the stream's clock stood at `clock` before it. */
uint64_t ctf_head_begin(const struct ctf_head *head, uint64_t clock);
uint64_t ctf_head_end(const struct ctf_head *head, uint64_t begin);

static inline int ctf_cpu(const struct ctf_facts *facts)
{
	return ctf_knows(facts, CTF_CPU) && facts->values[CTF_CPU] < MAX_CPUS ?
		       (int)facts->values[CTF_CPU] :
		       UNKNOWN_ID;
}
