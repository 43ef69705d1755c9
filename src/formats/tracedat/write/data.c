/* A CPU's pages, or a latency text, on their way out: read in turn, packed at once, written in
 * turn. */
#include <fcntl.h>

#include "base/pool.h"
#include "formats/tracedat/page.h"
#include "formats/tracedat/write/parts.h"

/* The kernel takes writes fastest that are this large and start at a multiple of it. */
#define PLAIN_BLOCK (256 * KIB)

struct transfer {
	struct dat_output *output;
	const struct cpu_pages *pages; /* NULL to read `source` */
	struct block_source source;

	pthread_mutex_t reading; /* guards `source` and these */
	size_t next_run;
	uint64_t blocks_read;
	uint64_t position; /* in the output, if that is not compressed */

	pthread_mutex_t writing; /* guards the output and these */
	pthread_cond_t written;
	uint64_t blocks_written;
	struct page_survey survey; /* of `source` */
	struct tl_error *error;
};

struct porter {
	struct reader_scratch scratch;
	struct compressor compressor;
	byte_vector plain;
	struct text packed;
};

static void porter_free(struct porter *porter)
{
	reader_scratch_free(&porter->scratch);
	compressor_free(&porter->compressor);
	vector_free(&porter->plain);
	text_free(&porter->packed);
}

struct tl_error *append_packed(const struct dat_writer *writer, struct compressor *compressor,
			       struct span plain, struct text *out)
{
	bool swap = writer->trace->tracing->swap;
	size_t start = out->size;

	append_integer(out, 0, 4, swap);
	append_integer(out, plain.size, 4, swap);
	TRY(compress_block(compressor, writer->settings.compression, plain, out));
	TRY(text_error(out));
	store_unsigned(out->data + start, out->size - start - BLOCK_HEADER_SIZE, 4, swap);
	return NULL;
}

static size_t block_size(const struct dat_output *output)
{
	return output->piece->cpus.count > MOST_LARGE_BLOCKS ? SMALL_BLOCK : LARGE_BLOCK;
}

static void release_run(const struct dat_output *output, const struct page_run *run)
{
	if (output->writer->settings.frees_sources)
		fallocate(run->input->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)run->offset, (off_t)run->size);
}

static struct tl_error *read_runs(struct transfer *transfer, byte_vector *plain)
{
	while (plain->count < block_size(transfer->output) &&
	       transfer->next_run < transfer->pages->runs.count) {
		struct page_run run = transfer->pages->runs.items[transfer->next_run++];
		size_t got;

		if (!vector_reserve(plain, plain->count + (size_t)run.size))
			return error_no_memory();
		TRY(input_read(run.input, run.offset, plain->items + plain->count, (size_t)run.size,
			       &got));
		release_run(transfer->output, &run);
		plain->count += got;
	}
	return NULL;
}

/* Leaves the porter's bytes empty at the end. */
static struct tl_error *read_block(struct transfer *transfer, struct porter *porter)
{
	porter->plain.count = 0;
	if (transfer->pages)
		return read_runs(transfer, &porter->plain);
	size_t wanted = transfer->output->writer->settings.compression ?
				block_size(transfer->output) :
				PLAIN_BLOCK - (size_t)(transfer->position % PLAIN_BLOCK);

	while (!porter->plain.count && !blocks_finished(&transfer->source))
		TRY(blocks_read(&transfer->source, wanted, &porter->scratch, &porter->plain));
	transfer->position += porter->plain.count;
	return NULL;
}

/* Waits for the block's turn. Takes over `error`. False if any block has failed. */
static bool write_block(struct transfer *transfer, uint64_t number, struct span bytes,
			struct page_survey survey, struct tl_error *error)
{
	pthread_mutex_lock(&transfer->writing);
	while (!transfer->error && !error && transfer->blocks_written != number)
		pthread_cond_wait(&transfer->written, &transfer->writing);
	if (transfer->error)
		error_free(error);
	else
		transfer->error = error ? error : draft_write(&transfer->output->draft, bytes);
	bool goes_on = !transfer->error;

	page_survey_join(&transfer->survey, survey);
	transfer->blocks_written++;
	pthread_cond_broadcast(&transfer->written);
	pthread_mutex_unlock(&transfer->writing);
	return goes_on;
}

static void carry_blocks(void *context, unsigned worker)
{
	CLEANUP(porter_free) struct porter porter = { 0 };
	struct transfer *transfer = context;
	const struct dat_writer *writer = transfer->output->writer;

	(void)worker;
	for (bool goes_on = true; goes_on;) {
		pthread_mutex_lock(&transfer->reading);
		struct tl_error *error = read_block(transfer, &porter);
		struct span bytes = bytes_span(&porter.plain);
		uint64_t number = transfer->blocks_read;

		transfer->blocks_read += bytes.size != 0;
		pthread_mutex_unlock(&transfer->reading);
		if (!error && !bytes.size)
			return;
		struct page_survey survey = { 0 };

		if (transfer->source.unit > 1) /* a latency text has no pages */
			survey = page_survey(writer->trace->tracing, bytes, transfer->source.unit);
		if (!error && writer->settings.compression) {
			porter.packed.size = 0;
			error = append_packed(writer, &porter.compressor, bytes, &porter.packed);
			bytes = text_since(&porter.packed, 0);
		}
		goes_on = write_block(transfer, number, bytes, survey, error);
	}
}

/* Only a reader can tell what is damage, and where. */
static struct tl_error *read_for_damage(const struct stream *stream)
{
	return stream_read_all(stream, LARGE_BLOCK, NULL, NULL, NULL);
}

/* `cpu` is NULL for the latency text that `instance` has in its file. */
static struct tl_error *transfer_all(struct dat_output *output, const struct instance *instance,
				     const struct cpu_pages *cpu)
{
	const struct cpu_pages *pages = cpu && !cpu->original ? cpu : NULL;
	struct block_source source = pages ? (struct block_source){ 0 } :
				     cpu   ? blocks_of_cpu(cpu->original) :
					     blocks_of_text(buffer_of(instance));
	const struct dat_settings *settings = &output->writer->settings;
	uint64_t start = draft_position(&output->draft);
	struct transfer transfer = { output,
				     pages,
				     source,
				     .position = start,
				     .reading = PTHREAD_MUTEX_INITIALIZER,
				     .writing = PTHREAD_MUTEX_INITIALIZER,
				     .written = PTHREAD_COND_INITIALIZER };
	uint64_t blocks = pages ? pages->runs.count : (source.end - source.start) / LARGE_BLOCK + 1;

	if (pages && !settings->compression && !settings->frees_sources) {
		vector_each(run, &pages->runs)
			TRY(draft_copy(&output->draft, run->input, run->offset, run->size));
		return NULL;
	}
	if (settings->compression)
		draft_integer(&output->draft, 0, BLOCK_COUNT_SIZE);
	else if (!pages && !source.compressed) /* room that is taken at once costs less */
		fallocate(output->draft.sink->fd, FALLOC_FL_KEEP_SIZE, (off_t)start,
			  (off_t)(source.end - source.start));
	pool_run((unsigned)MAX(MIN(settings->threads, blocks), 1), carry_blocks, &transfer);
	TRY(transfer.error);
	if (cpu && !pages && transfer.survey.is_suspect)
		TRY(read_for_damage(&cpu->original->stream));
	return settings->compression ? draft_patch(&output->draft, start, transfer.blocks_written,
						   BLOCK_COUNT_SIZE) :
				       NULL;
}

struct tl_error *write_pages(struct dat_output *output, struct cpu_pages *pages)
{
	/* trace-cmd maps plain pages into its memory. */
	draft_align(&output->draft,
		    MAX(output->writer->page_size, page_size_of(output->writer, pages->instance)));
	pages->offset = draft_position(&output->draft);
	TRY(transfer_all(output, pages->instance, pages));
	pages->size = draft_position(&output->draft) - pages->offset;
	return NULL;
}

struct tl_error *write_text(struct dat_output *output, const struct instance *instance)
{
	vector_each(pages, &output->piece->cpus) {
		if ((*pages)->instance == instance)
			return transfer_all(output, instance, *pages);
	}
	return transfer_all(output, instance, NULL);
}
