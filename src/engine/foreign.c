#include "engine/foreign.h"

#include "base/cursor.h"
#include "formats/ctf/metadata.h"
#include "formats/ctf/packet.h"

#define PART_OF_CTF "is one file of a CTF trace; name the folder that holds it"
#define TABLE_ADVICE ", not a trace; pandas, Polars and DuckDB read it"
/* Field 1 with a length: the only member of Perfetto's outermost message. */
#define PERFETTO_PACKET_TAG 0x0a
#define TELLING_PACKETS 3
#define HEAD_SIZE (16 * KIB)

static const struct {
	const char *start, *description;
} signatures[] = {
	{ "/* CTF 1.", PART_OF_CTF },
	{ "\x1e{", PART_OF_CTF },
	{ "PAR1", "is a Parquet table" TABLE_ADVICE },
	{ "ARROW1", "is an Arrow table" TABLE_ADVICE },
	{ "{\"ts_ns\":", "holds events as JSON lines" TABLE_ADVICE },
	{ "{\"traceEvents\"",
	  "is a JSON trace for Chrome or Perfetto, which tracelathe does not read" },
	{ "\177ELF", "is a program or a core dump, not a trace" },
};

static uint64_t cursor_varint(struct cursor *in)
{
	uint64_t value = 0;

	for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
		byte = cursor_u8(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return value;
}

/* It has no signature, only one packet after another. */
static bool is_perfetto(struct span head)
{
	struct cursor in = cursor_over(head, false);
	unsigned packets = 0;

	for (; cursor_left(&in) && packets < TELLING_PACKETS; packets++) {
		if (cursor_u8(&in) != PERFETTO_PACKET_TAG)
			return false;
		cursor_bytes(&in, cursor_varint(&in));
	}
	return packets > 1 || !cursor_overran(&in);
}

static bool has_ctf_magic(struct span head, bool swap)
{
	struct cursor in = cursor_over(head, swap);
	uint32_t magic = cursor_u32(&in);

	return magic == CTF_METADATA_MAGIC || magic == CTF_PACKET_MAGIC;
}

static const char *describe(struct span head)
{
	if (has_ctf_magic(head, false) || has_ctf_magic(head, true))
		return PART_OF_CTF;
	array_each(signature, signatures) {
		if (span_starts(head, signature->start))
			return signature->description;
	}
	if (head.size && is_perfetto(head))
		return "is a Perfetto trace, which tracelathe writes but does not read; Perfetto's "
		       "'traceconv systrace' turns its ftrace events into a text that it reads";
	return NULL;
}

struct tl_error *name_foreign(const struct input *input, struct tl_error *error)
{
	char head[HEAD_SIZE];
	size_t size = 0;

	if (!error || error->kind != ERROR_FOREIGN)
		return error;
	error_free(input_read(input, 0, head, sizeof(head), &size));
	const char *description = describe((struct span){ head, size });

	if (!description)
		return error;
	error_free(error);
	return error_new(ERROR_FOREIGN, "%s %s", input->path, description);
}
