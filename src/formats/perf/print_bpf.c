/* The lines of perf script --header about BPF programs, after linux/bpf.h and linux/btf.h. */
#include <inttypes.h>

#include "formats/perf/print_header.h"

#define TAG_SIZE 8
#define NAME_SIZE 16

/* Offsets in struct bpf_prog_info. In a file, its pointers are offsets in the data after it. */
enum {
	INFO_ID = 4,
	INFO_NAME = 64,
	INFO_FUNCTION_COUNT = 104,
	INFO_ADDRESSES = 112,
	INFO_SIZES = 120,
	INFO_BTF_ID = 128,
	INFO_FUNCTION_SIZE = 132,
	INFO_FUNCTIONS = 136,
	INFO_TAGS = 184,
};

struct program {
	struct span info, data;
	struct span btf; /* empty if it has none */
	bool swap;
};

/* What follows a type of each kind: so many bytes, and so many for each member. */
static const struct {
	uint8_t fixed, each;
} kinds[32] = {
	[1] = { 4, 0 },  [3] = { 12, 0 }, [4] = { 0, 12 },  [5] = { 0, 12 }, [6] = { 0, 8 },
	[13] = { 0, 8 }, [14] = { 4, 0 }, [15] = { 0, 12 }, [17] = { 4, 0 }, [19] = { 0, 12 },
};

/* Empty if the offset is out of range. */
static struct span bytes_at(struct span bytes, uint64_t offset)
{
	return span_from(bytes, (size_t)MIN(offset, bytes.size));
}

static uint64_t number_at(struct span bytes, uint64_t offset, unsigned size, bool swap)
{
	struct cursor in = cursor_over(bytes_at(bytes, offset), swap);

	return cursor_unsigned(&in, size);
}

static uint32_t member(const struct program *program, unsigned offset)
{
	return (uint32_t)number_at(program->info, offset, sizeof(uint32_t), program->swap);
}

static struct cursor element(const struct program *program, unsigned array, uint64_t index,
			     uint64_t size)
{
	uint64_t start = number_at(program->info, array, sizeof(uint64_t), program->swap);

	return cursor_over(bytes_at(program->data, start + index * size), program->swap);
}

static struct span btf_type_name(struct span btf, uint32_t id, bool swap)
{
	struct cursor head = cursor_over(bytes_at(btf, sizeof(uint32_t)), swap);
	struct span body = bytes_at(btf, cursor_u32(&head));
	struct cursor types = cursor_over(bytes_at(body, cursor_u32(&head)), swap);

	cursor_u32(&head); /* the size of the types */
	struct span strings = bytes_at(body, cursor_u32(&head));

	for (; id > 1 && cursor_left(&types); id--) {
		cursor_u32(&types); /* the name */
		uint32_t info = cursor_u32(&types);
		unsigned kind = info >> 24 & 0x1f;

		cursor_bytes(&types, sizeof(uint32_t) + kinds[kind].fixed +
					     kinds[kind].each * (size_t)(info & 0xffff));
	}
	return span_to_nul(bytes_at(strings, cursor_u32(&types)));
}

static struct span function_name(const struct program *program, uint32_t index)
{
	if (!program->btf.size)
		return member(program, INFO_FUNCTION_COUNT) > 1 ?
			       SPAN("F") :
			       span_to_nul(
				       span_first(bytes_at(program->info, INFO_NAME), NAME_SIZE));
	struct cursor function =
		element(program, INFO_FUNCTIONS, index, member(program, INFO_FUNCTION_SIZE));

	cursor_u32(&function); /* its first instruction */
	return btf_type_name(program->btf, cursor_u32(&function), program->swap);
}

static void print_function(const struct program *program, uint32_t index, struct text *out)
{
	struct cursor tag = element(program, INFO_TAGS, index, TAG_SIZE);
	struct cursor address = element(program, INFO_ADDRESSES, index, sizeof(uint64_t));
	struct cursor size = element(program, INFO_SIZES, index, sizeof(uint32_t));
	struct span name = function_name(program, index);

	text_string(out, " bpf_prog_");
	text_hex_bytes(out, cursor_bytes(&tag, TAG_SIZE), "");
	text_printf(out, "%s%.*s addr 0x%" PRIx64 " size %" PRIu32 "\n", name.size ? "_" : "",
		    SPAN_ARGS(name), cursor_u64(&address), cursor_u32(&size));
}

static void print_program(const struct program *program, struct text *out)
{
	uint32_t count = member(program, INFO_FUNCTION_COUNT);

	text_printf(out, "# bpf_prog_info %" PRIu32 ":%s", member(program, INFO_ID),
		    count == 1 ? "" : "\n");
	for (uint32_t i = 0; i < count && i <= program->data.size / sizeof(uint64_t); i++) {
		if (count > 1)
			text_printf(out, "# \tsub_prog %" PRIu32 ":", i);
		print_function(program, i, out);
	}
}

/* The feature is a count, and for each an id, a size and the bytes. */
static struct span find_btf(struct cursor in, uint32_t wanted)
{
	for (uint32_t count = cursor_u32(&in); count && cursor_left(&in); count--) {
		uint32_t id = cursor_u32(&in);
		struct span btf = cursor_bytes(&in, cursor_u32(&in));

		if (id == wanted)
			return btf;
	}
	return SPAN("");
}

void header_print_bpf_programs(struct header_line *line)
{
	CLEANUP(byte_vector_free) byte_vector types = { 0 };
	struct cursor *in = &line->in;

	/* A failure is reported when that feature's turn comes. */
	error_free(feature_load(line->file, FEATURE_BPF_BTF, &types));
	for (uint32_t count = cursor_u32(in); count && cursor_left(in); count--) {
		struct program program = { .swap = in->swap };
		uint32_t info_size = cursor_u32(in);
		uint32_t data_size = cursor_u32(in);

		cursor_u64(in); /* which arrays there are */
		program.info = cursor_bytes(in, info_size);
		program.data = cursor_bytes(in, data_size);
		program.btf = find_btf(cursor_over(bytes_span(&types), in->swap),
				       member(&program, INFO_BTF_ID));
		print_program(&program, line->out);
	}
}

void header_print_btf_ids(struct header_line *line)
{
	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		text_printf(line->out, "# btf info of id %" PRIu32 "\n", cursor_u32(&line->in));
		cursor_bytes(&line->in, cursor_u32(&line->in));
	}
}
