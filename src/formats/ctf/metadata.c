#include "formats/ctf/metadata.h"

#include "base/cursor.h"
#include "base/input.h"
#include "formats/ctf/ctf2.h"
#include "formats/ctf/tsdl.h"

#define CHECKSUM_SIZE 4
#define RESERVED_SIZE 3

/* Moves past one packet and gives its text. */
static struct tl_error *read_packet(struct cursor *file, struct span *text)
{
	struct cursor in = cursor_over(cursor_rest(file), file->swap);
	bool has_magic = cursor_u32(&in) == CTF_METADATA_MAGIC;

	cursor_bytes(&in, CTF_UUID_SIZE + CHECKSUM_SIZE);
	uint32_t content_bits = cursor_u32(&in), packet_bits = cursor_u32(&in);
	bool is_encoded = cursor_unsigned(&in, 2);

	is_encoded |= cursor_u8(&in) != 0;
	unsigned major = cursor_u8(&in), minor = cursor_u8(&in);

	if (major == 2) {
		cursor_bytes(&in, RESERVED_SIZE);
		uint32_t header_size = cursor_u32(&in) / 8;

		cursor_bytes(&in, header_size - cursor_position(&in));
	}
	if (!has_magic || cursor_overran(&in))
		return error_failed("it has no proper header");
	if (is_encoded)
		return error_failed("it is compressed, encrypted or checksummed");
	if ((major != 1 || minor != 8) && major != 2)
		return error_failed("it is of version %u.%u; only 1.8 and 2 can be read", major,
				    minor);
	if (content_bits % 8 || packet_bits % 8 || content_bits > packet_bits ||
	    content_bits / 8 < cursor_position(&in))
		return error_failed("its sizes make no sense");
	*text = cursor_bytes(&in, content_bits / 8 - cursor_position(&in));
	cursor_bytes(file, packet_bits / 8);
	return cursor_overran(&in) ? error_failed("it is cut short") : NULL;
}

static struct tl_error *join_packets(struct ctf_metadata *metadata, bool swap)
{
	byte_vector *bytes = &metadata->text;
	struct cursor in = cursor_over(bytes_span(bytes), swap);

	for (bytes->count = 0; cursor_left(&in);) {
		size_t position = cursor_position(&in);
		struct span text = SPAN("");
		struct tl_error *error = read_packet(&in, &text);

		if (error) {
			error = error_wrap(error, "the packet at byte %zu", position);
			metadata->damage = position ? error : NULL;
			return position ? NULL : error;
		}
		memmove(bytes->items + bytes->count, text.data, text.size);
		bytes->count += text.size;
	}
	return NULL;
}

struct tl_error *ctf_metadata_load(struct ctf_metadata *metadata, const char *path)
{
	CLEANUP(input_close) struct input input = { .fd = -1 };

	TRY(input_open(&input, path));
	if (input.size > CTF_MAX_METADATA)
		return error_failed("it is larger than %zu MiB", CTF_MAX_METADATA / MIB);
	TRY(input_load(&input, 0, input.size, &metadata->text));
	struct cursor in = cursor_over(bytes_span(&metadata->text), false);
	uint32_t magic = cursor_u32(&in);
	bool swap = magic == __builtin_bswap32(CTF_METADATA_MAGIC);

	if (magic != CTF_METADATA_MAGIC && !swap)
		return NULL;
	metadata->packet_order = swap != HOST_IS_BIG_ENDIAN ? CTF_BIG_ENDIAN : CTF_LITTLE_ENDIAN;
	return join_packets(metadata, swap);
}

void ctf_metadata_free(struct ctf_metadata *metadata)
{
	vector_free(&metadata->text);
	error_free(metadata->damage);
}

struct tl_error *ctf_metadata_parse(struct ctf_metadata *metadata, struct ctf_schema *schema)
{
	schema->source = bytes_span(&metadata->text);
	if (!schema->source.size)
		return error_failed("it is empty");
	schema->is_ctf2 = schema->source.data[0] == CTF_RECORD_SEPARATOR;
	if (schema->is_ctf2)
		return ctf2_parse(schema);
	TRY(tsdl_parse(schema, metadata->text.items));
	if (metadata->packet_order && metadata->packet_order != schema->order)
		return error_failed("its packets are not in the byte order that it declares");
	return NULL;
}
