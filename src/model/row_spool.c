/* The file is a series of pages, each its size and then whole rows. A cell is its kind and value.
 */
#include "model/row_spool.h"

#include "base/input.h"

#define FULL_PAGE (256 * KIB)

struct row_spool {
	struct input file;
	size_t count, column_count;
	struct text unwritten;
	byte_vector page;
	const char *next, *end; /* in `page` */
	uint64_t next_page;
	struct cell row[];
};

struct tl_error *row_spool_new(size_t column_count, struct row_spool **spool)
{
	if (!(*spool = calloc(1, sizeof(**spool) + column_count * sizeof(struct cell))))
		return error_no_memory();
	(*spool)->column_count = column_count;
	return input_create(&(*spool)->file, "the table");
}

void row_spool_free(struct row_spool *spool)
{
	if (!spool)
		return;
	input_close(&spool->file);
	text_free(&spool->unwritten);
	vector_free(&spool->page);
	free(spool);
}

static struct tl_error *write_page(struct row_spool *spool)
{
	struct span rows = text_since(&spool->unwritten, 0);

	TRY(text_error(&spool->unwritten));
	spool->unwritten.size = 0;
	TRY(input_append(&spool->file, (struct span){ (char *)&rows.size, sizeof(rows.size) }));
	return input_append(&spool->file, rows);
}

struct tl_error *row_spool_add(struct row_spool *spool, const struct cell *row)
{
	struct text *out = &spool->unwritten;

	for (const struct cell *cell = row; cell < row + spool->column_count; cell++) {
		text_char(out, (char)cell->kind);
		if (cell->kind == CELL_TEXT)
			text_span(out, (struct span){ cell->text, strlen(cell->text) + 1 });
		else if (cell->kind != CELL_NULL)
			text_object(out, cell->integer);
	}
	spool->count++;
	return out->size < FULL_PAGE ? text_error(out) : write_page(spool);
}

size_t row_spool_count(const struct row_spool *spool)
{
	return spool->count;
}

static struct tl_error *read_page(struct row_spool *spool)
{
	size_t size = 0, got;

	if (spool->unwritten.size)
		TRY(write_page(spool));
	TRY(input_read(&spool->file, spool->next_page, &size, sizeof(size), &got));
	TRY(input_load(&spool->file, spool->next_page + sizeof(size), size, &spool->page));
	if (!size || spool->page.count < size)
		return error_failed("a temporary file was cut short");
	spool->next_page += sizeof(size) + size;
	spool->next = spool->page.items;
	spool->end = spool->next + size;
	return NULL;
}

struct tl_error *row_spool_read(struct row_spool *spool, size_t index, const struct cell **row)
{
	if (!index)
		spool->next_page = 0;
	if (!index || spool->next == spool->end)
		TRY(read_page(spool));
	for (struct cell *cell = spool->row; cell < spool->row + spool->column_count; cell++) {
		cell->kind = (uint8_t)*spool->next++;
		if (cell->kind == CELL_TEXT) {
			cell->text = spool->next;
			spool->next += strlen(cell->text) + 1;
		} else if (cell->kind != CELL_NULL) {
			memcpy(&cell->integer, spool->next, sizeof(cell->integer));
			spool->next += sizeof(cell->integer);
		}
	}
	*row = spool->row;
	return NULL;
}
