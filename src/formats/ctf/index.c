#include "formats/ctf/index.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/cursor.h"

#define INDEX_ENTRY_SIZE_1_0 56
#define INDEX_ENTRY_SIZE_1_1 72
#define LARGEST_INDEX (64 * MIB)
/* Bounds the work on a file that is full of magic numbers and nothing else. */
#define MAX_FALSE_STARTS 1000

struct scan {
	struct ctf_trace *trace;
	struct ctf_stream *stream;
	struct input file;
	struct ctf_head_buffer buffer;
	struct ctf_head *first;
	unsigned false_starts;
};

static void scan_free(struct scan *scan)
{
	input_close(&scan->file);
	ctf_head_buffer_free(&scan->buffer);
}

static struct tl_error *load_index(const char *path, byte_vector *bytes)
{
	const char *name = strrchr(path, '/');
	CLEANUP(input_close) struct input input = { .fd = -1 };
	AUTO_FREE char *index = NULL;
	struct stat status;

	if (asprintf(&index, "%.*s/index%s.idx", (int)(name - path), path, name) < 0) {
		index = NULL;
		return error_no_memory();
	}
	if (stat(index, &status) || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size > LARGEST_INDEX)
		return NULL;
	TRY(input_open(&input, index));
	return input_load(&input, 0, input.size, bytes);
}

/* False if the entry does not continue the packets before it. */
static bool add_entry(struct scan *scan, struct cursor in)
{
	struct ctf_stream *stream = scan->stream;
	struct ctf_packet last =
		stream->packets.count ? *vector_last(&stream->packets) : (struct ctf_packet){ 0 };
	struct ctf_packet packet = { cursor_u64(&in) };

	packet.size = cursor_u64(&in) / 8;
	packet.is_empty = cursor_u64(&in) <= scan->first->size;
	packet.begin = cursor_u64(&in);
	packet.end = cursor_u64(&in);
	cursor_bytes(&in, INDEX_ENTRY_SIZE_1_1 - sizeof(uint64_t) - cursor_position(&in));
	packet.sequence = cursor_u64(&in);
	return packet.offset == last.offset + last.size && packet.size &&
	       range_fits(packet.offset, packet.size, scan->file.size) &&
	       packet.begin >= last.begin && packet.end >= packet.begin &&
	       vector_push(&stream->packets, packet);
}

/* The index is only a hint: whatever is wrong with it, the heads are read instead. */
static bool use_index(struct scan *scan)
{
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };
	struct ctf_stream *stream = scan->stream;

	error_free(load_index(scan->file.path, &bytes));
	struct cursor in = cursor_over(bytes_span(&bytes), !HOST_IS_BIG_ENDIAN);
	bool sound = cursor_u32(&in) == CTF_INDEX_MAGIC && cursor_u32(&in) == 1;

	cursor_u32(&in);
	uint32_t entry_size = cursor_u32(&in);

	sound &= entry_size >= INDEX_ENTRY_SIZE_1_0 && cursor_left(&in);
	while (sound && cursor_left(&in))
		sound = add_entry(scan, cursor_over(cursor_bytes(&in, entry_size), in.swap));
	const struct ctf_packet *last = sound ? vector_last(&stream->packets) : NULL;

	if (last && last->offset + last->size == scan->file.size &&
	    stream->packets.items->begin == ctf_head_begin(scan->first, 0))
		return true;
	stream->packets.count = 0;
	return false;
}

/* Moves `*offset` to the next packet from there on, or to the end of the file. */
static struct tl_error *find_packet(struct scan *scan, uint64_t *offset)
{
	const struct ctf_node *header = scan->trace->packet_header;
	const struct ctf_node *magic = header ? header->children : NULL;
	char bytes[sizeof(uint32_t)];
	struct ctf_head head;

	if (!magic || magic->meanings != CTF_MEANS(CTF_MAGIC))
		scan->false_starts = MAX_FALSE_STARTS;
	for (; scan->false_starts < MAX_FALSE_STARTS; ++*offset, scan->false_starts++) {
		store_unsigned(bytes, CTF_PACKET_MAGIC, sizeof(bytes), magic->swap);
		TRY(input_find(&scan->file, (struct span){ bytes, sizeof(bytes) }, *offset,
			       scan->file.size, offset));
		if (*offset >= scan->file.size)
			break;
		struct tl_error *error =
			ctf_read_head(scan->trace, &scan->file, *offset, &scan->buffer, &head);

		if (!error || error->kind != ERROR_DAMAGED)
			return error;
		error_free(error);
	}
	*offset = scan->file.size;
	return NULL;
}

/* A wrong size in the packet before also looks like a bad head, so search from inside that one. */
static struct tl_error *recover(struct scan *scan, uint64_t *offset)
{
	struct ctf_packet *last =
		scan->stream->packets.count ? vector_last(&scan->stream->packets) : NULL;

	*offset = (last ? last->offset : *offset) + 1;
	TRY(find_packet(scan, offset));
	if (last)
		last->size = MIN(last->size, *offset - last->offset);
	return NULL;
}

static struct tl_error *add_packet(struct scan *scan, const struct ctf_head *head, uint64_t offset)
{
	struct ctf_stream *stream = scan->stream;
	uint64_t clock = stream->packets.count ? vector_last(&stream->packets)->begin : 0;
	struct ctf_packet packet = { offset, head->packet_size / 8, ctf_head_begin(head, clock),
				     .sequence = head->facts.values[CTF_SEQUENCE],
				     .is_empty = head->content_size == head->size };

	packet.end = ctf_head_end(head, packet.begin);
	if (!stream->packets.count)
		*scan->first = *head;
	else if (ctf_cpu(&head->facts) != ctf_cpu(&scan->first->facts))
		scan->first->facts.known &= ~CTF_MEANS(CTF_CPU);
	return vector_push(&stream->packets, packet) ? NULL : error_no_memory();
}

static struct tl_error *scan_heads(struct scan *scan)
{
	for (uint64_t offset = 0; offset < scan->file.size;) {
		struct ctf_head head;
		struct tl_error *error =
			ctf_read_head(scan->trace, &scan->file, offset, &scan->buffer, &head);

		if (!error) {
			TRY(add_packet(scan, &head, offset));
			if (range_fits(offset, head.packet_size / 8, scan->file.size)) {
				offset += head.packet_size / 8;
				continue;
			}
			error = error_damaged("a packet is cut short");
		}
		TRY(findings_absorb_in(&scan->trace->trace.findings, scan->file.path, offset,
				       error));
		TRY(recover(scan, &offset));
	}
	return NULL;
}

struct tl_error *ctf_index_file(struct ctf_trace *trace, const char *path,
				struct ctf_stream *stream, struct ctf_head *first)
{
	CLEANUP(scan_free) struct scan scan = { trace, stream, { .fd = -1 }, .first = first };

	TRY(input_open(&scan.file, path));
	struct tl_error *error = ctf_read_head(trace, &scan.file, 0, &scan.buffer, first);
	bool is_indexed = !error && first->packet_size / 8 < scan.file.size && use_index(&scan);

	error_free(error);
	return is_indexed ? NULL : scan_heads(&scan);
}
