#include "output/rows/pieces.h"

/* What precedes the three buffers of each column. */
struct column_head {
	uint32_t count, nulls, present, values, bytes;
};

void piece_maker_free(struct piece_maker *maker)
{
	for (struct column_data *data = maker->columns; maker->count; data++, maker->count--) {
		text_free(&data->present);
		text_free(&data->values);
		text_free(&data->bytes);
	}
	free(maker->columns);
	maker->columns = NULL;
}

/* Gives out the maker's columns level by level. False if it has too few. */
static bool assign(struct piece_maker *maker, const struct row_column *structure)
{
	struct column_data *next = maker->columns + 1;

	maker->columns->column = structure;
	for (struct column_data *data = maker->columns; data < next; data++) {
		if (data->column->child_count > (size_t)(maker->columns + maker->count - next))
			return false;
		data->children = next;
		each_child(child, data->column) next++->column = child;
	}
	return true;
}

struct column_data *piece_start(struct piece_maker *maker, const struct row_column *structure)
{
	while (!maker->count || !assign(maker, structure)) {
		size_t count = 2 * maker->count + structure->child_count + 1;

		piece_maker_free(maker);
		if (!(maker->columns = calloc(count, sizeof(*maker->columns))))
			return NULL;
		maker->count = count;
	}
	return maker->columns;
}

static ALWAYS_INLINE void move_text(struct text *out, struct text *text)
{
	if (text->size)
		text_span(out, text_since(text, 0));
	text->size = 0;
}

static bool pack(struct column_data *data, struct text *out)
{
	struct column_head head = { (uint32_t)data->count, (uint32_t)data->nulls,
				    (uint32_t)data->present.size, (uint32_t)data->values.size,
				    (uint32_t)data->bytes.size };
	bool is_whole = !data->present.failed && !data->values.failed && !data->bytes.failed;

	text_span(out, (struct span){ (const char *)&head, sizeof(head) });
	data->count = data->nulls = 0;
	move_text(out, &data->present);
	move_text(out, &data->values);
	move_text(out, &data->bytes);
	each_child_data(child, data) is_whole &= pack(child, out);
	return is_whole;
}

struct tl_error *piece_pack(struct column_data *rows, struct text *out)
{
	return pack(rows, out) && out->size <= INT32_MAX ? NULL : error_no_memory();
}

static ALWAYS_INLINE void take_bytes(struct text *text, const char **at, size_t size)
{
	if (size)
		text_span(text, (struct span){ *at, size });
	*at += size;
}

/* A piece counts the ends of its strings and lists from its own start. */
static void take_ends(struct text *ends, const char **at, size_t size, uint32_t start)
{
	const char *from = *at;
	char *to = text_extend(ends, size);

	for (size_t i = 0; to && i < size; i += sizeof(start))
		store_unsigned(to + i, start + load_u32(from + i, HOST_IS_BIG_ENDIAN),
			       sizeof(start), HOST_IS_BIG_ENDIAN);
	*at += size;
}

void piece_append(struct column_data *rows, const char **at)
{
	enum row_type type = rows->column->type;
	struct column_head head;

	memcpy(&head, *at, sizeof(head));
	*at += sizeof(head);
	rows->count += head.count;
	rows->nulls += head.nulls;
	take_bytes(&rows->present, at, head.present);
	if (type == ROW_STRING || type == ROW_LIST)
		take_ends(&rows->values, at, head.values,
			  (uint32_t)(type == ROW_LIST ? rows->children->count : rows->bytes.size));
	else
		take_bytes(&rows->values, at, head.values);
	take_bytes(&rows->bytes, at, head.bytes);
	each_child_data(child, rows) piece_append(child, at);
}
