/*
 * All compressed records of a file are one zstd stream, which can only be read from its start.
 * Putting records in order needs them twice, so they are unpacked into a temporary file.
 */
#include "formats/perf/walk.h"

#define FLUSH_SIZE (256 * KIB)

struct expansion {
	struct decompressor decompressor;
	struct input output;
	struct text whole;    /* records that are ready to be written */
	byte_vector unpacked; /* the start of a record that the next payload will finish */
	bool is_broken;
};

static void expansion_free(struct expansion *expansion)
{
	decompressor_free(&expansion->decompressor);
	input_close(&expansion->output);
	text_free(&expansion->whole);
	vector_free(&expansion->unpacked);
}

static struct tl_error *flush(struct expansion *expansion)
{
	struct span bytes = text_since(&expansion->whole, 0);

	expansion->whole.size = 0;
	TRY(text_error(&expansion->whole));
	return input_append(&expansion->output, bytes);
}

static struct tl_error *add(struct expansion *expansion, struct span bytes)
{
	text_span(&expansion->whole, bytes);
	return expansion->whole.size >= FLUSH_SIZE ? flush(expansion) : NULL;
}

/* Passes on the records that are whole. Those that make no sense are left for the walk to report.
 */
static struct tl_error *pass_on(struct expansion *expansion, bool swap)
{
	struct span rest = bytes_span(&expansion->unpacked);
	struct span all = rest;

	while (rest.size >= RECORD_HEADER_SIZE && load_u16(rest.data + 6, swap) <= rest.size)
		rest = span_from(rest, MAX(load_u16(rest.data + 6, swap), RECORD_HEADER_SIZE));
	TRY(add(expansion, span_between(all.data, rest.data)));
	memmove(expansion->unpacked.items, rest.data, rest.size);
	expansion->unpacked.count = rest.size;
	return NULL;
}

static struct tl_error *unpack(struct expansion *expansion, struct span packed, bool swap)
{
	for (bool more = true; more;) {
		TRY(decompress_more(&expansion->decompressor, &packed, &expansion->unpacked,
				    &more));
		TRY(pass_on(expansion, swap));
	}
	return NULL;
}

static struct tl_error *expand_record(struct expansion *expansion, struct walk *walk,
				      const struct record *record)
{
	struct cursor in = record_cursor(walk->file, record);
	CLEANUP(byte_vector_free) byte_vector trailing = { 0 };

	if (is_compressed_type(record->type)) {
		struct span packed = record->type == PERF_COMPRESSED ?
					     cursor_rest(&in) :
					     cursor_bytes(&in, cursor_u64(&in));
		struct tl_error *error =
			expansion->is_broken ? NULL : unpack(expansion, packed, in.swap);

		if (!error || error->kind != ERROR_DAMAGED)
			return error;
		walk_damage(walk, record->offset, "%s, and all later ones depend on it",
			    error->message);
		error_free(error);
		expansion->is_broken = true;
		return NULL;
	}
	/* Hardware traces are not read, but that there were some is worth knowing. */
	if (record->type == PERF_AUXTRACE) {
		walk->file->has_feature[FEATURE_AUXTRACE] = true;
		return NULL;
	}
	uint64_t end = record->offset + record->bytes.size;

	TRY(add(expansion, record->bytes));
	if (walk->next > end)
		TRY(input_load(&walk->source->input, end, MIN(walk->next - end, MAX_FEATURE_SIZE),
			       &trailing));
	return add(expansion, bytes_span(&trailing));
}

struct tl_error *source_expand(struct perf_file *file, struct record_source *source)
{
	CLEANUP(expansion_free) struct expansion expansion = { .output.fd = -1 };
	CLEANUP(walk_free) struct walk walk = walk_over(file, source);
	struct record record;

	TRY(input_create(&expansion.output, source->input.path));
	while (walk_next_whole(&walk, &record))
		TRY(expand_record(&expansion, &walk, &record));
	TRY(flush(&expansion));
	if (expansion.unpacked.count)
		walk_damage(&walk, source->end, "the compressed data end inside a record");
	if (source->owns_input)
		input_close(&source->input);
	*source = (struct record_source){
		expansion.output, 0, expansion.output.size, source->name, true, source->start, true
	};
	expansion.output.fd = -1;
	return NULL;
}
