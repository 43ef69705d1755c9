#include "output/rows/shred.h"

bool column_data_init(struct column_data *data, const struct row_column *column,
		      struct arena *arena)
{
	static const struct row_column childless;

	data->children = arena_array(arena, struct column_data, column->child_count + 1);
	data->column = data->children ? column : &childless;
	for (size_t i = 0; i < data->column->child_count; i++)
		data->children[i].column = &childless;
	for (size_t i = 0; i < data->column->child_count; i++) {
		if (!column_data_init(&data->children[i], &column->children[i], arena))
			return false;
	}
	return data->children;
}

void column_data_empty(struct column_data *data, bool release)
{
	struct text *texts[] = { &data->present, &data->values, &data->bytes };

	data->count = data->nulls = 0;
	array_each(text, texts) {
		(*text)->size = 0;
		if (release)
			text_free(*text);
	}
	each_child_data(child, data) column_data_empty(child, release);
}

size_t column_data_size(const struct column_data *data)
{
	size_t size = data->present.size + data->values.size + data->bytes.size;

	each_child_data(child, data)
	{
		if (__builtin_add_overflow(size, column_data_size(child), &size))
			return SIZE_MAX;
	}
	return data->present.failed || data->values.failed || data->bytes.failed ? SIZE_MAX : size;
}

static void append_children(struct row_reader *reader, const struct row_column *column,
			    const struct datum *datum, struct column_data *data);

/* A NULL `place` appends a null, or in a column that has none, a stand-in. */
static ALWAYS_INLINE void append(struct row_reader *reader, const struct row_column *column,
				 const struct place *place, struct column_data *data)
{
	struct datum datum = { 0 };
	bool is_present = place && row_read(reader, column, *place, &datum);
	uint64_t value = is_present ? datum.number : 0;

	data->count++;
	if (column->is_optional) {
		text_char(&data->present, (char)is_present);
		data->nulls += !is_present;
	}
	if (column->type < ROW_STRING) {
		text_little(&data->values, value, column->size);
		return;
	}
	if (column->type == ROW_STRING) {
		if (value && !text_utf8(&data->bytes, datum_string(&datum)))
			row_notice_bad_text(reader);
		text_little(&data->values, data->bytes.size, sizeof(uint32_t));
		return;
	}
	append_children(reader, column, is_present ? &datum : NULL, data);
}

static void append_children(struct row_reader *reader, const struct row_column *column,
			    const struct datum *datum, struct column_data *data)
{
	if (column->type == ROW_STRUCT) {
		for (size_t i = 0; i < column->child_count; i++)
			append(reader, &column->children[i], datum ? &datum->place : NULL,
			       &data->children[i]);
		return;
	}
	for (size_t i = 0; datum && i < datum->number; i++) {
		struct place element = datum_element(datum, i);

		append(reader, column->children, &element, data->children);
	}
	text_little(&data->values, data->children->count, sizeof(uint32_t));
}

/* Most of a trace is such integers. */
static void append_plain(const struct field *field, const struct batch *batch,
			 const uint32_t *indexes, size_t count, struct column_data *data)
{
	size_t size = field->element_size, offset = field->offset;
	char *at = text_extend(&data->values, count * size + sizeof(uint64_t));

	for (size_t i = 0; at && i < count; i++)
		memcpy(at + i * size, batch->events[indexes[i]].payload + offset, sizeof(uint64_t));
	data->values.size -= at ? sizeof(uint64_t) : 0;
	data->count += count;
}

/* One column at a time, so that every branch goes the same way for long. */
void shred_rows(struct row_reader *reader, const struct row_column *flat, const struct batch *batch,
		const uint32_t *indexes, size_t count, struct column_data *rows)
{
	rows->count += count;
	for (size_t c = 0; c < flat->child_count; c++) {
		const struct row_column column = flat->children[c];
		struct column_data *data = &rows->children[c];

		if (column.source == FROM_CHILDREN) {
			shred_rows(reader, &column, batch, indexes, count, data);
		} else if (column.source == FROM_FIELD_NUMBER && column.field->is_plain &&
			   !column.is_optional) {
			append_plain(column.field, batch, indexes, count, data);
		} else {
			for (size_t i = 0; i < count; i++) {
				row_reader_move(reader, batch, indexes[i]);
				append(reader, &column, &(struct place){ 0 }, data);
			}
		}
	}
}
