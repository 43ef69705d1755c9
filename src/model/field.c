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

static void print_array(const struct field *field, struct span bytes, struct text *out)
{
	unsigned size = field->element_size;

	text_char(out, '[');
	for (size_t i = 0; i + size <= bytes.size; i += size) {
		text_string(out, i ? "," : "");
		print_integer(field,
			      extend(load_unsigned(bytes.data + i, size, field->swap), size,
				     field->is_signed),
			      out);
	}
	text_char(out, ']');
}

void field_print(const struct field *field, const struct event *event, struct text *out)
{
	uint64_t bits;
	double real;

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
		bits = field_integer(field, event);
		memcpy(&real, &bits, sizeof(real));
		text_printf(out, "%g", real);
		break;
	}
}
