/* Arrow IPC: a file for each table, or one stream. Its metadata is FlatBuffers. */
#include "output/rows/columns.h"
#include "output/targets.h"

#define MAGIC "ARROW1"
#define CONTINUATION UINT32_MAX
#define METADATA_V5 4
#define SLOT 8

/* The members of the unions MessageHeader and Type, in Message.fbs and Schema.fbs. */
enum {
	HEADER_SCHEMA = 1,
	HEADER_RECORD_BATCH = 3
};

static const uint8_t type_codes[] = {
	[ROW_INTEGER] = 2, [ROW_REAL] = 3,  [ROW_STRING] = 5,
	[ROW_BOOLEAN] = 6, [ROW_LIST] = 12, [ROW_STRUCT] = 13,
};

/*
 * FlatBuffers' references point forward, so a parent is written first, and each function below
 * takes `from`, the place that is to refer to what it writes. Every member of a table gets eight
 * bytes, in which a little-endian number of any width reads the same.
 */
#define ABSENT UINT64_MAX
#define LATER 0

static void pad(struct text *out, size_t remainder)
{
	text_fill(out, '\0', (remainder - out->size) % SLOT);
}

static void refer(struct text *out, size_t from)
{
	if (!out->failed)
		store_unsigned(out->data + from, out->size - from, 4, HOST_IS_BIG_ENDIAN);
}

/* Returns the place of the first member. */
static size_t put_table(struct text *out, size_t from, const uint64_t *members, size_t count)
{
	pad(out, 0);
	size_t vtable = out->size;

	text_little(out, 4 + 2 * count, 2);
	text_little(out, SLOT + SLOT * count, 2);
	for (size_t i = 0; i < count; i++)
		text_little(out, members[i] == ABSENT ? 0 : SLOT + SLOT * i, 2);
	pad(out, 0);
	refer(out, from);
	text_little(out, out->size - vtable, SLOT);
	for (size_t i = 0; i < count; i++)
		text_little(out, members[i], SLOT);
	return out->size - SLOT * count;
}

#define PUT_TABLE(out, from, ...) \
	put_table(out, from, (uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

static size_t member(size_t table, size_t index)
{
	return table + SLOT * index;
}

/* Its elements follow. */
static void put_vector(struct text *out, size_t from, size_t count)
{
	pad(out, 4);
	refer(out, from);
	text_little(out, count, 4);
}

static void put_structs(struct text *out, size_t from, const struct text *structs, size_t size)
{
	put_vector(out, from, structs->size / size);
	text_span(out, text_since(structs, 0));
}

static void put_name(struct text *out, size_t from, const char *name)
{
	CLEANUP(text_free) struct text valid = { 0 };

	text_utf8(&valid, span_of(name));
	put_structs(out, from, &valid, 1);
	text_char(out, '\0');
}

static void put_fields(struct text *out, size_t from, const struct row_column *parent)
{
	put_vector(out, from, parent->child_count);
	from = out->size;
	text_fill(out, '\0', 4 * parent->child_count);
	each_child(column, parent)
	{
		/* name, nullable, the type's code and table, dictionary, children */
		size_t field = PUT_TABLE(out, from, LATER, column->is_optional,
					 type_codes[column->type], LATER, ABSENT, LATER);

		put_name(out, member(field, 0), column->name);
		if (column->type == ROW_INTEGER)
			PUT_TABLE(out, member(field, 3), (uint64_t)8 * column->size,
				  column->is_signed);
		else /* 2 is double precision */
			PUT_TABLE(out, member(field, 3), column->type == ROW_REAL ? 2 : ABSENT);
		put_fields(out, member(field, 5), column);
		from += 4;
	}
}

static void put_schema(struct text *out, size_t from, const struct event_table *table)
{
	put_fields(out, member(PUT_TABLE(out, from, ABSENT, LATER), 1), table->columns);
}

/* `out` is empty. Returns the place that is to refer to the header. */
static size_t begin_message(struct text *out, unsigned header, uint64_t body_size)
{
	text_little(out, CONTINUATION, 4);
	text_little(out, LATER, 4);
	text_little(out, LATER, 4);
	return member(PUT_TABLE(out, SLOT, METADATA_V5, header, LATER, body_size), 2);
}

static struct tl_error *end_message(struct event_table *table, struct text *out)
{
	pad(out, 0);
	TRY(text_error(out));
	store_unsigned(out->data + 4, out->size - SLOT, 4, HOST_IS_BIG_ENDIAN);
	return event_table_flush(table, out);
}

static struct tl_error *start_if_new(struct event_table *table)
{
	CLEANUP(text_free) struct text out = { 0 };

	if (table->written_bytes)
		return NULL;
	if (!table->is_stream)
		TRY(event_table_put(table, SPAN(MAGIC "\0\0")));
	put_schema(&out, begin_message(&out, HEADER_SCHEMA, 0), table);
	return end_message(table, &out);
}

struct body {
	struct text nodes, buffers; /* the structs FieldNode and Buffer */
	struct text bytes;
};

static void end_buffer(struct body *body, size_t start)
{
	text_little(&body->buffers, start, 8);
	text_little(&body->buffers, body->bytes.size - start, 8);
	pad(&body->bytes, 0);
}

static void add_bits(struct body *body, struct span flags)
{
	size_t start = body->bytes.size;

	text_bits(&body->bytes, flags);
	end_buffer(body, start);
}

/* Offsets begin with a 0. */
static void add_buffer(struct body *body, const struct text *bytes, bool is_offsets)
{
	size_t start = body->bytes.size;

	text_fill(&body->bytes, '\0', is_offsets ? sizeof(uint32_t) : 0);
	text_span(&body->bytes, text_since(bytes, 0));
	end_buffer(body, start);
}

static void add_columns(struct body *body, const struct column_data *parent)
{
	each_child_data(data, parent)
	{
		enum row_type type = data->column->type;

		text_little(&body->nodes, data->count, 8);
		text_little(&body->nodes, data->nulls, 8);
		add_bits(body, data->nulls ? text_since(&data->present, 0) : SPAN(""));
		if (type == ROW_BOOLEAN)
			add_bits(body, text_since(&data->values, 0));
		else if (type != ROW_STRUCT)
			add_buffer(body, &data->values, type >= ROW_STRING);
		if (type == ROW_STRING)
			add_buffer(body, &data->bytes, false);
		add_columns(body, data);
	}
}

static struct tl_error *encode_group(const struct row_group *group)
{
	struct body *body = group->state;

	body->nodes.size = body->buffers.size = body->bytes.size = 0;
	add_columns(body, group->rows);
	return text_error(&body->nodes) ?: text_error(&body->buffers);
}

static struct tl_error *write_group(const struct row_group *group)
{
	CLEANUP(text_free) struct text out = { 0 };
	struct event_table *table = group->table;
	struct body *body = group->state;

	TRY(start_if_new(table));
	size_t batch = PUT_TABLE(&out, begin_message(&out, HEADER_RECORD_BATCH, body->bytes.size),
				 group->rows->count, LATER, LATER);
	uint64_t start = table->written_bytes;

	put_structs(&out, member(batch, 1), &body->nodes, 16);
	put_structs(&out, member(batch, 2), &body->buffers, 16);
	TRY(end_message(table, &out));
	/* A Block. */
	text_little(&table->index, start, 8);
	text_little(&table->index, table->written_bytes - start, 8);
	text_little(&table->index, body->bytes.size, 8);
	return event_table_flush(table, &body->bytes);
}

static struct tl_error *finish(struct event_table *table)
{
	CLEANUP(text_free) struct text out = { 0 };

	TRY(text_error(&table->index) ?: start_if_new(table));
	text_little(&out, CONTINUATION, 8);
	if (table->is_stream)
		return event_table_flush(table, &out);
	text_little(&out, LATER, 4);
	size_t footer = PUT_TABLE(&out, SLOT, METADATA_V5, LATER, ABSENT, LATER);

	put_schema(&out, member(footer, 1), table);
	put_structs(&out, member(footer, 3), &table->index, 24);
	text_little(&out, out.size - SLOT, 4);
	text_string(&out, MAGIC);
	return event_table_flush(table, &out);
}

static void free_state(void *state)
{
	struct body *body = state;

	text_free(&body->nodes);
	text_free(&body->buffers);
	text_free(&body->bytes);
}

static const struct table_format_ops arrow_format = {
	".arrow", 12 * MIB, sizeof(struct body), encode_group, write_group, finish, free_state,
};

static struct tl_error *write_arrow(struct export *export)
{
	return event_tables_write(export, &arrow_format);
}

static bool owns(const char *path, const char *relative)
{
	return is_table_file(path, relative, arrow_format.extension, MAGIC);
}

const struct export_target arrow_target = {
	.name = "arrow",
	.extensions = ".arrow .feather",
	.owns = owns,
	.can_stream = true,
	.write = write_arrow,
};
