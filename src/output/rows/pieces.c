/*
 * A piece has its columns depth first. Each is a u32 that counts its nulls if it is optional, then
 * `present` if only some entries are null, and `values` and `bytes` unless all are.
 */
#include "output/rows/pieces.h"

#define CACHE_LINE 64
#define MOST_PREFETCHED (4 * KIB)

void column_buffers_free(struct column_buffers *buffers)
{
	for (size_t i = 0; i < buffers->count; i++) {
		text_free(&buffers->columns[i].present);
		text_free(&buffers->columns[i].values);
		text_free(&buffers->columns[i].bytes);
	}
	free(buffers->columns);
	*buffers = (struct column_buffers){ 0 };
}

size_t column_buffers_capacity(const struct column_buffers *buffers)
{
	size_t capacity = 0;

	for (size_t i = 0; i < buffers->count; i++) {
		const struct column_data *data = &buffers->columns[i];

		capacity += data->present.capacity + data->values.capacity + data->bytes.capacity;
	}
	return capacity;
}

/* Gives out the columns level by level. False if there are too few. */
static bool assign(struct column_buffers *buffers, const struct row_column *structure)
{
	struct column_data *next = buffers->columns + 1;

	buffers->columns->column = structure;
	for (struct column_data *data = buffers->columns; data < next; data++) {
		if (data->column->child_count > (size_t)(buffers->columns + buffers->count - next))
			return false;
		data->count = data->nulls = 0;
		data->present.size = data->values.size = data->bytes.size = 0;
		data->children = next;
		each_child(child, data->column) next++->column = child;
	}
	return true;
}

struct column_data *column_buffers_take(struct column_buffers *buffers,
					const struct row_column *structure)
{
	while (!buffers->count || !assign(buffers, structure)) {
		size_t count = 2 * buffers->count + structure->child_count + 1;

		column_buffers_free(buffers);
		if (!(buffers->columns = calloc(count, sizeof(*buffers->columns))))
			return NULL;
		buffers->count = count;
	}
	return buffers->columns;
}

struct extent {
	uint64_t bytes;
	size_t columns;
	bool failed;
};

/* assign() has put the columns side by side. */
static struct extent extent_of(const struct column_data *rows)
{
	struct extent extent = { .columns = 1 };

	for (const struct column_data *data = rows; data < rows + extent.columns; data++) {
		extent.bytes += (uint64_t)data->present.size + data->values.size + data->bytes.size;
		extent.columns += data->column->child_count;
		extent.failed |= data->present.failed | data->values.failed | data->bytes.failed;
	}
	extent.failed |= extent.bytes > INT32_MAX;
	return extent;
}

bool columns_are_whole(const struct column_data *rows)
{
	return !extent_of(rows).failed;
}

static ALWAYS_INLINE char *put_text(char *at, const struct text *text)
{
	return text->size ? mempcpy(at, text->data, text->size) : at;
}

static char *pack_children(char *at, const struct column_data *parent)
{
	each_child_data(data, parent)
	{
		if (data->column->is_optional)
			at = mempcpy(at, &(uint32_t){ (uint32_t)data->nulls }, sizeof(uint32_t));
		if (data->nulls < data->count) {
			at = data->nulls ? put_text(at, &data->present) : at;
			at = put_text(put_text(at, &data->values), &data->bytes);
		}
		if (data->column->child_count)
			at = pack_children(at, data);
	}
	return at;
}

struct row_piece *piece_pack(struct event_table *table, const struct column_data *rows)
{
	struct extent extent = extent_of(rows);

	if (extent.failed)
		return NULL;
	struct row_piece *piece =
		malloc(sizeof(*piece) + (size_t)extent.bytes + extent.columns * sizeof(uint32_t));

	if (piece) {
		*piece = (struct row_piece){ NULL, table, (uint32_t)rows->count,
					     (uint32_t)extent.bytes };
		pack_children(piece->packed, rows);
	}
	return piece;
}

static ALWAYS_INLINE void take_bytes(struct text *text, const char **at, size_t size)
{
	text_span(text, (struct span){ *at, size });
	*at += size;
}

static ALWAYS_INLINE void take_present(struct column_data *data, const char **at, size_t count,
				       size_t nulls)
{
	data->nulls += nulls;
	if (nulls && nulls < count)
		take_bytes(&data->present, at, count);
	else
		text_fill(&data->present, (char)!nulls, count);
}

/* A piece counts the ends of its strings and lists from its own start. Returns the last. */
static ALWAYS_INLINE size_t take_ends(struct text *ends, const char **at, size_t count,
				      uint32_t start)
{
	const char *from = *at;
	size_t size = count * sizeof(start);
	char *to = text_extend(ends, size);

	for (size_t i = 0; to && i < size; i += sizeof(start))
		store_unsigned(to + i, start + load_u32(from + i, HOST_IS_BIG_ENDIAN),
			       sizeof(start), HOST_IS_BIG_ENDIAN);
	*at += size;
	return load_u32(*at - sizeof(start), HOST_IS_BIG_ENDIAN);
}

static ALWAYS_INLINE void repeat_end(struct text *ends, size_t count, uint32_t end)
{
	char *to = text_extend(ends, count * sizeof(end));

	for (size_t i = 0; to && i < count; i++)
		store_unsigned(to + i * sizeof(end), end, sizeof(end), HOST_IS_BIG_ENDIAN);
}

/* Returns how many entries its children get. */
static ALWAYS_INLINE size_t take_values(struct column_data *data, const char **at, size_t count,
					bool are_null)
{
	const struct row_column *column = data->column;

	if (column->type == ROW_STRUCT)
		return count;
	size_t start = column->type == ROW_LIST ? data->children->count : data->bytes.size;

	if (column->type < ROW_STRING && are_null)
		text_fill(&data->values, 0, count * column->size);
	else if (column->type < ROW_STRING)
		take_bytes(&data->values, at, count * column->size);
	else if (are_null)
		repeat_end(&data->values, count, (uint32_t)start);
	else if (column->type == ROW_STRING)
		take_bytes(&data->bytes, at, take_ends(&data->values, at, count, (uint32_t)start));
	else
		return take_ends(&data->values, at, count, (uint32_t)start);
	return 0;
}

static const char *take_children(struct column_data *parent, const char *at, size_t count)
{
	each_child_data(data, parent)
	{
		size_t nulls = 0;

		data->count += count;
		if (data->column->is_optional) {
			nulls = load_u32(at, false);
			at += sizeof(uint32_t);
			take_present(data, &at, count, nulls);
		}
		size_t inner = take_values(data, &at, count, nulls == count);

		if (data->column->child_count)
			at = take_children(data, at, inner);
	}
	return at;
}

/* Pieces have waited long enough to leave the cache, and most are too short for it to catch on. */
static void prefetch(const struct row_piece *piece)
{
	for (size_t at = 0; piece && at < MIN(piece->size, MOST_PREFETCHED); at += CACHE_LINE)
		__builtin_prefetch(piece->packed + at);
	if (piece)
		__builtin_prefetch(piece->next);
}

struct tl_error *pieces_join(const struct row_piece *first, struct column_data *rows)
{
	for (const struct row_piece *piece = first; piece; piece = piece->next) {
		prefetch(piece->next);
		rows->count += piece->rows;
		take_children(rows, piece->packed, piece->rows);
	}
	for (size_t i = extent_of(rows).columns; i--;) {
		text_room(&rows[i].values);
		text_room(&rows[i].bytes);
	}
	return columns_are_whole(rows) ? NULL : error_no_memory();
}

void pieces_free(struct row_piece *first)
{
	for (struct row_piece *next; first; first = next) {
		next = first->next;
		free(first);
	}
}
