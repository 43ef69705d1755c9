#include "model/field.h"

uint64_t field_integer_slowly(const struct field *field, const struct event *event)
{
	if (field->place == PLACE_COMPUTED)
		return field->read(field, event);
	return extend_by(load_unsigned(event->payload + field->offset, field->size, field->swap),
			 field->extension);
}

static void print_integer(const struct field *field, uint64_t value, struct text *out)
{
	if (field->is_hex)
		text_0x(out, value);
	else if (field->is_signed)
		text_signed(out, (int64_t)value);
	else
		text_unsigned(out, value);
}

void field_print_element(const struct field *field, struct span bytes, size_t index,
			 struct text *out)
{
	unsigned size = field->element_size;
	uint64_t value = load_unsigned(bytes.data + index * size, size, field->swap);

	print_integer(field, extend(value, size, field->is_signed), out);
}

static void print_array(const struct field *field, struct span bytes, struct text *out)
{
	text_char(out, '[');
	for (size_t i = 0; i < bytes.size / field->element_size; i++) {
		text_string(out, i ? "," : "");
		field_print_element(field, bytes, i, out);
	}
	text_char(out, ']');
}

void field_print(const struct field *field, const struct event *event, struct text *out)
{
	switch (field->kind) {
	case FIELD_INTEGER:
		print_integer(field, field_integer(field, event), out);
		break;
	case FIELD_STRING:
		text_span(out, field_string(field, event));
		break;
	case FIELD_ARRAY:
		print_array(field, field_bytes(field, event), out);
		break;
	case FIELD_REAL:
		text_real(out, real_of_bits(field_integer(field, event)));
		break;
	}
}
