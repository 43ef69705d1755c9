/* The header and the features of a cut. It has the form of its original, but is one plain file. */
#include "formats/perf/cut.h"
#include "formats/perf/file.h"

#define DATA_EXTENT_POSITION 40
#define WORD_BITS 64

/* Those that describe the original's storage are left out. */
static bool keeps_feature(const struct perf_file *file, unsigned id)
{
	return file->features[id].input && id != FEATURE_AUXTRACE && id != FEATURE_DIR_FORMAT &&
	       id != FEATURE_COMPRESSED;
}

static void put_extent(struct draft *draft, uint64_t offset, uint64_t size)
{
	draft_integer(draft, offset, 8);
	draft_integer(draft, size, 8);
}

/* From `start` to the current position. */
static struct tl_error *patch_extent(struct draft *draft, uint64_t position, uint64_t start)
{
	TRY(draft_patch(draft, position, start, 8));
	return draft_patch(draft, position + 8, draft_position(draft) - start, 8);
}

static void put_magic(const struct perf_file *file, struct draft *draft, uint64_t header_size)
{
	bool is_big_endian = file->swap != HOST_IS_BIG_ENDIAN;

	text_string(&draft->pending, !file->version ? PERF_MAGIC_OLD :
				     is_big_endian  ? PERF_MAGIC_SWAPPED :
						      PERF_MAGIC);
	draft_integer(draft, header_size, 8);
}

static void put_header(const struct perf_file *file, struct draft *draft)
{
	uint64_t entry_size = file->attrs.items[0]->bytes.size + EXTENT_SIZE;
	uint64_t ids = FILE_HEADER_SIZE + file->attrs.count * entry_size;
	uint64_t words[FEATURE_BITS / WORD_BITS] = { 0 };

	put_magic(file, draft, FILE_HEADER_SIZE);
	draft_integer(draft, entry_size, 8);
	put_extent(draft, FILE_HEADER_SIZE, file->attrs.count * entry_size);
	put_extent(draft, 0, 0); /* the data */
	put_extent(draft, 0, 0); /* the names of event types */
	for (unsigned id = 0; id < FEATURE_BITS; id++)
		words[id / WORD_BITS] |= (uint64_t)keeps_feature(file, id) << id % WORD_BITS;
	array_each(word, words)
		draft_integer(draft, *word, 8);
	vector_each(attr, &file->attrs) {
		text_span(&draft->pending, (*attr)->bytes);
		put_extent(draft, ids, (*attr)->ids.count * sizeof(uint64_t));
		ids += (*attr)->ids.count * sizeof(uint64_t);
	}
	vector_each(attr, &file->attrs) {
		vector_each(id, &(*attr)->ids)
			draft_integer(draft, *id, 8);
	}
}

static struct tl_error *put_features(const struct perf_cut *cut, struct draft *draft)
{
	const struct perf_file *file = perf_file_of(cut->trace);
	struct time_span samples = cut->samples;
	uint64_t entry = draft_position(draft);

	if (samples.first > samples.last)
		samples = (struct time_span){ 0, 0 };
	for (unsigned id = 0; id < FEATURE_BITS; id++)
		text_fill(&draft->pending, 0, keeps_feature(file, id) ? EXTENT_SIZE : 0);
	for (unsigned id = 0; id < FEATURE_BITS; id++) {
		const struct extent *body = &file->features[id];
		uint64_t start = draft_position(draft);

		if (!keeps_feature(file, id))
			continue;
		if (id == FEATURE_SAMPLE_TIME) {
			draft_integer(draft, (uint64_t)samples.first, 8);
			draft_integer(draft, (uint64_t)samples.last, 8);
		} else {
			TRY(draft_copy(draft, body->input, body->offset, body->size));
		}
		TRY(patch_extent(draft, entry, start));
		entry += EXTENT_SIZE;
	}
	return NULL;
}

struct tl_error *perf_cut_write(struct perf_cut *cut, const struct sink *sink)
{
	struct perf_file *file = perf_file_of(cut->trace);
	CLEANUP(draft_free) struct draft draft = { sink, file->swap };

	if (file->has_feature[FEATURE_AUXTRACE])
		findings_notice(&file->trace.findings, "its hardware trace is not in the cut");
	if (file->is_pipe) {
		put_magic(file, &draft, PIPE_HEADER_SIZE);
		TRY(perf_cut_copy_records(cut, &draft));
		return draft_flush(&draft);
	}
	put_header(file, &draft);
	uint64_t data = draft_position(&draft);

	TRY(perf_cut_copy_records(cut, &draft));
	/* Data of size 0 would say that the recorder was killed. */
	if (draft_position(&draft) == data) {
		draft_integer(&draft, PERF_FINISHED_ROUND, 4);
		draft_integer(&draft, 0, 2);
		draft_integer(&draft, RECORD_HEADER_SIZE, 2);
	}
	TRY(patch_extent(&draft, DATA_EXTENT_POSITION, data));
	TRY(put_features(cut, &draft));
	return draft_flush(&draft);
}
