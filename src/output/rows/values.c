#include "output/rows/values.h"

#include "formats/ctf/trace.h"
#include "output/kernel_symbol.h"

static bool find_kernel_symbol(const struct print_context *context, uint64_t address,
			       struct kernel_symbol *found)
{
	const struct row_reader *reader = container_of(context, const struct row_reader, print);

	return name_kernel_symbol(reader->namer, context, address, found);
}

void row_reader_start(struct row_reader *reader, const struct row_layouts *layouts)
{
	static const struct print_options options = { .dialect = DIALECT_TRACE_CMD };

	reader->print = (struct print_context){ &reader->made, &reader->memo, &options,
						.find_symbol = find_kernel_symbol };
	reader->namer = layouts->namer;
}

struct tl_error *row_reader_stop(struct row_reader *reader, struct tl_error *error)
{
	text_free(&reader->made);
	return error ?: text_error(&reader->made);
}

void row_notice_bad_text(const struct row_reader *reader)
{
	findings_notice(&reader->print.input.event->class->trace->findings,
			"some text is not UTF-8; U+FFFD stands for each such byte");
}

static bool read_node(struct row_reader *reader, const struct row_column *column,
		      struct place place, struct datum *datum)
{
	const struct ctf_node *node = column->node, *parent = node->parent;
	const struct event *event = reader->print.input.event;

	if (!place.record) {
		place.record = column->in_packet ? ctf_packet_record(event) : event->payload;
		place.at = place.record + parent->offset;
	}
	if (parent->kind > CTF_STRUCT &&
	    ctf_node_option(place.at) != (ctf_option)(node - parent->children))
		return false;
	place.at += node->offset;
	*datum = (struct datum){ 1, place, node->stride };
	if (node->kind == CTF_REAL) {
		datum->number = bits_of_real(ctf_node_real(node, place.at));
	} else if (ctf_is_number(node->kind)) {
		datum->number = ctf_node_number(node, place.at);
		datum->number = node->kind == CTF_BOOLEAN ? datum->number != 0 : datum->number;
	} else if (node->kind <= CTF_ARRAY) {
		struct span content = ctf_node_content(node, place.record, place.at);

		datum_set_string(datum, node->kind == CTF_ARRAY ? content : span_to_nul(content));
	}
	return true;
}

static bool read_labels(struct row_reader *reader, const struct row_column *column,
			struct datum *datum)
{
	const struct ctf_type *type = column->node->type;
	const char *last = NULL;

	read_node(reader, column, (struct place){ 0 }, datum);
	vector_each(range, &type->ranges) {
		if (!ctf_has_label(type, range, datum->number) || range->label == last)
			continue;
		text_string(&reader->made, last ? "|" : "");
		text_string(&reader->made, last = range->label);
	}
	return last && datum_set_string(datum, text_since(&reader->made, 0));
}

static bool read_stack(struct row_reader *reader, struct datum *datum)
{
	const struct event *event = reader->print.input.event;

	if (!row_may_have_frames(event))
		return false;
	*datum = (struct datum){
		stack_frames(reader->namer, event, reader->print.note, reader->frames, MAX_FRAMES),
		{ .at = (const char *)reader->frames },
		sizeof(*reader->frames),
	};
	return datum->number;
}

static struct span frame_name(struct row_reader *reader, const struct stack_frame *frame)
{
	if (frame->name.size)
		return frame->name;
	text_0x(&reader->made, frame->address);
	return text_since(&reader->made, 0);
}

bool row_read_slowly(struct row_reader *reader, const struct row_column *column, struct place place,
		     struct datum *datum)
{
	const struct event *event = reader->print.input.event;
	const struct field *field = column->field;

	reader->made.size = 0;
	switch (column->source) {
	case FROM_FIELD_ARRAY: {
		struct span bytes = field_bytes(field, event);

		*datum = (struct datum){ bytes.size / column->size,
					 { .at = bytes.data },
					 column->size };
		return field_is_present(field, event);
	}
	case FROM_ELEMENT:
		datum->number = extend(load_unsigned(place.at, column->size, field->swap),
				       column->size, column->is_signed);
		return true;
	case FROM_PRINT_FORMAT:
		reader->print.tracing = event->class->trace->tracing;
		program_run(column->program, &reader->print);
		text_chomp(&reader->made, 0);
		return datum_set_string(datum, text_since(&reader->made, 0));
	case FROM_INSTANCE:
		return datum_set_string(datum, span_of(event->stream->instance->name));
	case FROM_TRACE:
		return datum_set_string(datum, column->trace_names[event->class->trace->index]);
	case FROM_STACK:
		return read_stack(reader, datum);
	case FROM_FRAME:
		return datum_set_string(datum, frame_name(reader, (const void *)place.at));
	case FROM_ORIGIN:
		return column->origin && row_read(reader, column->origin, place, datum);
	case FROM_NODE_LABELS:
		return read_labels(reader, column, datum);
	default:
		return read_node(reader, column, place, datum);
	}
}
