#include "output/rows/shred.h"

#include "base/ascii.h"

/* Strings up to this size are copied with a fixed size. */
#define SHORT_STRING 32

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

static void append_each(struct row_reader *reader, struct row_column column,
			const struct picks *picks, struct column_data *data)
{
	for (size_t i = 0; i < picks->count; i++) {
		row_reader_move(reader, picks->batch, picks->indexes[i]);
		append(reader, &column, &(struct place){ 0 }, data);
	}
}

/* What follows are shortcuts for the columns that most of a trace consists of. */

static ALWAYS_INLINE const struct event *picked(const struct picks *picks, size_t index)
{
	return &picks->batch->events[picks->indexes[index]];
}

/* Where to store `count` more values, each with a store of eight bytes. NULL for no memory. */
static char *add_values(struct column_data *data, size_t count, size_t size)
{
	char *at = text_extend(&data->values, count * size + sizeof(uint64_t));

	data->values.size -= at ? sizeof(uint64_t) : 0;
	data->count += count;
	return at;
}

/* Little-endian numbers at a fixed place in the payload. */
static void append_plain(size_t offset, struct picks picks, struct column_data *data)
{
	size_t size = data->column->size;
	char *at = add_values(data, picks.count, size);

	for (size_t i = 0; at && i < picks.count; i++)
		memcpy(at + i * size, picked(&picks, i)->payload + offset, sizeof(uint64_t));
}

static void append_times(struct picks picks, struct column_data *data)
{
	char *at = add_values(data, picks.count, sizeof(int64_t));

	for (size_t i = 0; at && i < picks.count; i++)
		store_little_u64(at + i * sizeof(int64_t), (uint64_t)picked(&picks, i)->time);
}

static bool has_any_stack(const struct picks *picks)
{
	for (size_t i = 0; i < picks->count; i++) {
		if (row_may_have_frames(picked(picks, i)))
			return true;
	}
	return false;
}

static void append_no_lists(size_t count, struct column_data *data)
{
	char *at = add_values(data, count, sizeof(uint32_t));
	size_t end = data->children->count;

	for (size_t i = 0; at && i < count; i++)
		store_little_u64(at + i * sizeof(uint32_t), end);
	text_fill(&data->present, 0, count);
	data->nulls += count;
}

static ALWAYS_INLINE void append_ids(enum row_source source, struct picks picks,
				     struct column_data *data)
{
	char *at = add_values(data, picks.count, sizeof(int32_t));
	char *present = text_extend(&data->present, picks.count);
	size_t nulls = 0;

	for (size_t i = 0; at && present && i < picks.count; i++) {
		const struct event *event = picked(&picks, i);
		int32_t id = source == FROM_CPU ? event->cpu :
			     source == FROM_PID ? event->pid :
						  event->tid;

		store_little_u64(at + i * sizeof(id), id == UNKNOWN_ID ? 0 : (uint32_t)id);
		present[i] = (char)(id != UNKNOWN_ID);
		nulls += id == UNKNOWN_ID;
	}
	data->nulls += nulls;
}

/* SHORT_STRING bytes can be read from where it starts, as they can in any payload. */
static ALWAYS_INLINE void put_string(struct text *bytes, struct span raw)
{
	struct span string = span_to_nul(raw);

	if (unlikely(string.size > SHORT_STRING)) {
		text_span(bytes, string);
	} else if (string.size) {
		memcpy(text_room(bytes), string.data, SHORT_STRING);
		bytes->size += string.size;
	}
}

/* Of a member of one of the event's own structures. */
static size_t offset_of_node(const struct ctf_node *node)
{
	return node->parent->offset + node->offset;
}

static ALWAYS_INLINE void put_value(struct row_reader *reader, const struct row_column *column,
				    enum row_source source, const struct picks *picks, size_t index,
				    struct text *bytes)
{
	const struct event *event = picked(picks, index);
	size_t mark = bytes->size;

	if (source == FROM_FIELD_STRING) {
		put_string(bytes, field_bytes(column->field, event));
	} else if (source == FROM_NODE) {
		put_string(bytes, ctf_node_content(column->node, event->payload,
						   event->payload + offset_of_node(column->node)));
	} else {
		row_reader_move(reader, picks->batch, picks->indexes[index]);
		program_run(column->program, &reader->print);
		text_chomp(bytes, mark);
	}
}

static ALWAYS_INLINE void put_strings(struct row_reader *reader, const struct row_column *column,
				      enum row_source source, struct picks picks,
				      struct column_data *data)
{
	char *ends = add_values(data, picks.count, sizeof(uint32_t));

	reader->print.tracing = picked(&picks, 0)->class->trace->tracing;
	reader->print.out = &data->bytes;
	for (size_t i = 0; ends && i < picks.count; i++) {
		put_value(reader, column, source, &picks, i, &data->bytes);
		store_little_u64(ends + i * sizeof(uint32_t), data->bytes.size);
	}
	reader->print.out = &reader->made;
}

/* One task causes many events in a row. */
static void put_names(struct picks picks, struct column_data *data)
{
	char *ends = add_values(data, picks.count, sizeof(uint32_t));
	char *present = text_extend(&data->present, picks.count);
	char copy[SHORT_STRING] = "";
	struct span name = { NULL };

	for (size_t i = 0; ends && present && i < picks.count; i++) {
		const char *own = picks.batch->notes[picks.indexes[i]].name;

		if (own != name.data) {
			name = (struct span){ own, own ? strlen(own) : 0 };
			memcpy(copy, own ?: "", MIN(name.size, sizeof(copy)));
		}
		if (likely(name.size <= sizeof(copy))) {
			memcpy(text_room(&data->bytes), copy, sizeof(copy));
			data->bytes.size += name.size;
		} else {
			text_span(&data->bytes, name);
		}
		present[i] = (char)(own != NULL);
		data->nulls += !own;
		store_little_u64(ends + i * sizeof(uint32_t), data->bytes.size);
	}
}

/* Copies them as they are. False, with nothing appended, unless they turn out to be ASCII. */
static bool append_ascii(struct row_reader *reader, const struct row_column *column,
			 struct picks picks, struct column_data *data)
{
	size_t count = data->count, nulls = data->nulls, mark = data->bytes.size;

	if (column->source == FROM_COMM)
		put_names(picks, data);
	else if (column->source == FROM_FIELD_STRING)
		put_strings(reader, column, FROM_FIELD_STRING, picks, data);
	else if (column->source == FROM_NODE)
		put_strings(reader, column, FROM_NODE, picks, data);
	else
		put_strings(reader, column, FROM_PRINT_FORMAT, picks, data);
	if (likely(is_ascii(text_since(&data->bytes, mark))))
		return true;
	data->count = count;
	data->nulls = nulls;
	text_truncate(&data->present, count);
	text_truncate(&data->values, count * sizeof(uint32_t));
	text_truncate(&data->bytes, mark);
	return false;
}

static bool append_node(struct row_reader *reader, const struct row_column *column,
			struct picks picks, struct column_data *data)
{
	const struct ctf_node *node = column->node;

	if (column->in_packet || node->parent->kind != CTF_STRUCT)
		return false;
	if (column->type == ROW_STRING)
		return append_ascii(reader, column, picks, data);
	if (column->type != ROW_INTEGER || node->swap || HOST_IS_BIG_ENDIAN ||
	    node->size < column->size)
		return false;
	append_plain(offset_of_node(node), picks, data);
	return true;
}

/* False if there is no shortcut. */
static bool append_quickly(struct row_reader *reader, const struct row_column *column,
			   struct picks picks, struct column_data *data)
{
	switch (column->source) {
	case FROM_FIELD_NUMBER:
		if (!column->field->is_plain || column->is_optional)
			return false;
		append_plain(column->field->offset, picks, data);
		return true;
	case FROM_FIELD_STRING:
		return column->field->place != PLACE_COMPUTED && !column->is_optional &&
		       append_ascii(reader, column, picks, data);
	case FROM_COMM:
	case FROM_PRINT_FORMAT:
		return append_ascii(reader, column, picks, data);
	case FROM_TIME:
		append_times(picks, data);
		return true;
	case FROM_CPU:
		append_ids(FROM_CPU, picks, data);
		return true;
	case FROM_PID:
		append_ids(FROM_PID, picks, data);
		return true;
	case FROM_TID:
		append_ids(FROM_TID, picks, data);
		return true;
	case FROM_STACK:
		if (has_any_stack(&picks))
			return false;
		append_no_lists(picks.count, data);
		return true;
	case FROM_NODE:
		return append_node(reader, column, picks, data);
	default:
		return false;
	}
}

/* One column at a time, so that every branch goes the same way for long. */
void shred_rows(struct row_reader *reader, const struct row_column *flat, const struct picks *picks,
		struct column_data *rows)
{
	struct column_data *data = rows->children;

	rows->count += picks->count;
	each_child(column, flat)
	{
		if (column->source == FROM_CHILDREN)
			shred_rows(reader, column, picks, data);
		else if (!append_quickly(reader, column, *picks, data))
			append_each(reader, *column, picks, data);
		data++;
	}
}
