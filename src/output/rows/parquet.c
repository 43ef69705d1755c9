/* Parquet: a file for each table. The numbers of members are those of parquet.thrift. */
#include "output/rows/parquet_pages.h"
#include "output/rows/thrift.h"
#include "output/targets.h"

#define MAGIC "PAR1"
#define CODEC_ZSTD 6
/* Writers are asked to say 1, whichever features they use. */
#define FORMAT_VERSION 1

enum physical_type {
	TYPE_BOOLEAN,
	TYPE_INT32,
	TYPE_INT64,
	TYPE_DOUBLE = 5,
	TYPE_BYTE_ARRAY
};
enum repetition {
	REQUIRED,
	OPTIONAL,
	REPEATED,
	OF_ROOT /* which has none */
};
enum converted_type {
	AS_UTF8 = 0,
	AS_LIST = 3,
	AS_UINT_8 = 11,
	AS_INT_8 = 15
};
enum logical_type {
	LOGICAL_STRING = 1,
	LOGICAL_LIST = 3,
	LOGICAL_INTEGER = 10
};

struct writer {
	struct page_encoder encoder;
	VECTOR(struct column_chunk) chunks;
};

static enum physical_type physical_type(const struct row_column *column)
{
	if (column->type == ROW_INTEGER)
		return column->size == 8 ? TYPE_INT64 : TYPE_INT32;
	return column->type == ROW_REAL    ? TYPE_DOUBLE :
	       column->type == ROW_BOOLEAN ? TYPE_BOOLEAN :
					     TYPE_BYTE_ARRAY;
}

static void put_name(struct text *out, const char *name)
{
	CLEANUP(text_free) struct text valid = { 0 };

	text_utf8(&valid, span_of(name));
	thrift_bare_binary(out, text_since(&valid, 0));
}

/* A list is three levels: itself, a repeated group and the element. */
static size_t count_elements(const struct row_column *column, bool only_leaves)
{
	size_t count = only_leaves ? column->type < ROW_LIST : 1 + (column->type == ROW_LIST);

	each_child(child, column) count += count_elements(child, only_leaves);
	return count;
}

/* The logical type, after the converted type that older readers go by. */
static void put_annotation(struct thrift *element, const struct row_column *column)
{
	bool is_integer = column->type == ROW_INTEGER, is_list = column->type == ROW_LIST;

	if (is_integer)
		thrift_i32(element, 6,
			   (column->is_signed ? AS_INT_8 : AS_UINT_8) +
				   (unsigned)__builtin_ctz(column->size));
	else if (is_list || column->type == ROW_STRING)
		thrift_i32(element, 6, is_list ? AS_LIST : AS_UTF8);
	else
		return;
	struct thrift logical = thrift_struct(element, 10);
	struct thrift detail = thrift_struct(&logical, is_integer ? LOGICAL_INTEGER :
						       is_list    ? LOGICAL_LIST :
								    LOGICAL_STRING);

	if (is_integer) {
		thrift_i8(&detail, 1, 8U * column->size);
		thrift_bool(&detail, 2, column->is_signed);
	}
	thrift_end(detail);
	thrift_end(logical);
}

static void put_element(struct text *out, const struct row_column *column,
			enum repetition repetition)
{
	struct thrift element = { out };

	if (column->type < ROW_LIST)
		thrift_i32(&element, 1, physical_type(column));
	if (repetition != OF_ROOT)
		thrift_i32(&element, 3, repetition);
	thrift_member(&element, 4, THRIFT_BINARY);
	put_name(out, repetition == OF_ROOT ? "schema" : column->name);
	if (column->type >= ROW_LIST)
		thrift_i32(&element, 5, column->child_count);
	put_annotation(&element, column);
	thrift_end(element);
}

static void put_schema(struct text *out, const struct row_column *column,
		       enum repetition repetition)
{
	static const struct row_column items = { "list", ROW_STRUCT, .child_count = 1 };

	put_element(out, column, repetition);
	if (column->type == ROW_LIST)
		put_element(out, &items, REPEATED);
	each_child(child, column) put_schema(out, child, child->is_optional ? OPTIONAL : REQUIRED);
}

static void put_path(struct thrift *meta, const struct column_chunk *chunk)
{
	size_t count = chunk->depth;

	for (size_t i = 0; i < chunk->depth; i++)
		count += chunk->path[i]->column->type == ROW_LIST;
	thrift_list(meta, 3, THRIFT_BINARY, count);
	for (size_t i = 0; i < chunk->depth; i++) {
		put_name(meta->out, chunk->path[i]->column->name);
		if (chunk->path[i]->column->type == ROW_LIST)
			put_name(meta->out, "list");
	}
}

static void describe_chunk(struct text *out, const struct column_chunk *chunk, uint64_t offset)
{
	enum physical_type type = physical_type(chunk->path[chunk->depth - 1]->column);
	struct thrift outer = { out };

	thrift_i64(&outer, 2, 0);
	struct thrift meta = thrift_struct(&outer, 3);

	thrift_i32(&meta, 1, type);
	thrift_list(&meta, 2, THRIFT_I32, chunk->dictionary_size ? 3 : 2);
	if (chunk->dictionary_size)
		thrift_bare_integer(out, ENCODING_PLAIN);
	thrift_bare_integer(out, ENCODING_RLE);
	thrift_bare_integer(out, chunk->encoding);
	put_path(&meta, chunk);
	thrift_i32(&meta, 4, CODEC_ZSTD);
	thrift_i64(&meta, 5, chunk->entries);
	thrift_i64(&meta, 6, chunk->raw_size);
	thrift_i64(&meta, 7, chunk->size);
	thrift_i64(&meta, 9, offset + chunk->dictionary_size);
	if (chunk->dictionary_size)
		thrift_i64(&meta, 11, offset);
	struct thrift statistics = thrift_struct(&meta, 12);

	thrift_i64(&statistics, 3, chunk->nulls);
	if (chunk->has_bounds) {
		thrift_binary(&statistics, 5, text_since(&chunk->most, 0));
		thrift_binary(&statistics, 6, text_since(&chunk->least, 0));
	}
	if (type == TYPE_DOUBLE)
		thrift_i64(&statistics, 9, chunk->nans);
	thrift_end(statistics);
	thrift_end(meta);
	thrift_end(outer);
}

/* `above` has the path to `parent`. False if there is no memory. */
static bool list_chunks(struct writer *writer, const struct column_data *parent,
			struct column_chunk *above)
{
	bool listed = above->depth < LONGEST_PATH;

	above->depth++;
	for (size_t i = 0; listed && i < parent->column->child_count; i++) {
		const struct column_data *data = &parent->children[i];

		above->path[above->depth - 1] = data;
		listed = data->column->type < ROW_LIST ? vector_push(&writer->chunks, *above) :
							 list_chunks(writer, data, above);
	}
	above->depth--;
	return listed;
}

static void drop_chunks(struct writer *writer)
{
	vector_each(chunk, &writer->chunks)
		column_chunk_free(chunk);
	writer->chunks.count = 0;
}

static struct tl_error *encode_group(const struct row_group *group)
{
	struct writer *writer = group->state;

	drop_chunks(writer);
	writer->encoder.pages.size = 0;
	if (!list_chunks(writer, group->rows, &(struct column_chunk){ 0 }))
		return error_no_memory();
	vector_each(chunk, &writer->chunks)
		TRY(column_chunk_encode(chunk, &writer->encoder));
	return NULL;
}

static struct tl_error *write_group(const struct row_group *group)
{
	struct event_table *table = group->table;
	struct writer *writer = group->state;
	struct thrift entry = { &table->index };
	uint64_t raw_size = 0;

	if (!table->written_bytes)
		TRY(event_table_put(table, SPAN(MAGIC)));
	uint64_t offset = table->written_bytes;

	thrift_list(&entry, 1, THRIFT_STRUCT, writer->chunks.count);
	vector_each(chunk, &writer->chunks) {
		describe_chunk(entry.out, chunk, offset);
		offset += chunk->size;
		raw_size += chunk->raw_size;
	}
	thrift_i64(&entry, 2, raw_size);
	thrift_i64(&entry, 3, group->rows->count);
	thrift_end(entry);
	table->group_count++;
	TRY(text_error(&table->index));
	return event_table_flush(table, &writer->encoder.pages);
}

static struct tl_error *finish(struct event_table *table)
{
	const struct row_column *root = table->columns;
	CLEANUP(text_free) struct text out = { 0 };
	struct thrift file = { &out };
	size_t leaves = count_elements(root, true);

	thrift_i32(&file, 1, FORMAT_VERSION);
	thrift_list(&file, 2, THRIFT_STRUCT, count_elements(root, false));
	put_schema(&out, root, OF_ROOT);
	thrift_i64(&file, 3, table->written_rows);
	thrift_list(&file, 4, THRIFT_STRUCT, table->group_count);
	text_span(&out, text_since(&table->index, 0));
	thrift_binary(&file, 6, SPAN("tracelathe version " TRACELATHE_VERSION));
	/* Readers trust the bounds only if the order is declared: that of each column's type. */
	thrift_list(&file, 7, THRIFT_STRUCT, leaves);
	for (size_t i = 0; i < leaves; i++) {
		struct thrift order = { &out };

		thrift_end(thrift_struct(&order, 1));
		thrift_end(order);
	}
	thrift_end(file);
	text_little(&out, out.size, 4);
	text_string(&out, MAGIC);
	return event_table_flush(table, &out);
}

static void free_state(void *state)
{
	struct writer *writer = state;

	drop_chunks(writer);
	page_encoder_free(&writer->encoder);
	vector_free(&writer->chunks);
}

static const struct table_format_ops parquet_format = {
	".parquet", 32 * MIB, sizeof(struct writer), encode_group, write_group, finish, free_state,
};

static struct tl_error *write_parquet(struct export *export)
{
	return event_tables_write(export, &parquet_format);
}

static bool owns(const char *path, const char *relative)
{
	return is_table_file(path, relative, parquet_format.extension, MAGIC);
}

const struct export_target parquet_target = {
	.name = "parquet",
	.extensions = ".parquet",
	.owns = owns,
	.write = write_parquet,
};
