/* The kernel's macros for arrays and dynamic fields, and the plain functions that formats call. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"

static const struct expr *build_same(struct print_parser *parser,
				     const struct expr *const *arguments)
{
	(void)parser;
	return arguments[0];
}

/* A probe's array of strings is an array of location words, and is printed as __get_str(a[1]). */
static const struct expr *build_string(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	const struct expr *array = arguments[0]->kind == EXPR_ELEMENT ? arguments[0]->left : NULL;

	if (!array || array->field->place != PLACE_DYNAMIC || !array->left ||
	    array->left->kind != EXPR_CONSTANT)
		return arguments[0];
	struct field *element = arena_new(parser->arena, struct field);

	if (!element)
		return NULL;
	*element = *array->field;
	element->offset += (uint32_t)(array->left->value / array->type.size) * element->size;
	return expr_field(parser->arena, element);
}

static uint64_t compute_length(const struct expr *expr, const struct expr_input *input)
{
	return expr_bytes(expr->left, input).size;
}

static const struct expr *build_length(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	return expr_new(parser->arena, (struct expr){ .kind = EXPR_COMPUTED,
						      .type = { 4, false },
						      .compute = compute_length,
						      .left = arguments[0] });
}

static uint64_t compute_swap(const struct expr *expr, const struct expr_input *input)
{
	return __builtin_bswap64(expr_integer(expr->left, input)) >> (64 - 8 * expr->type.size);
}

static const struct expr *swapped(struct print_parser *parser, const struct expr *value,
				  uint8_t size)
{
	return expr_new(parser->arena, (struct expr){ .kind = EXPR_COMPUTED,
						      .type = { size, false },
						      .compute = compute_swap,
						      .left = value });
}

static const struct expr *build_swap16(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	return swapped(parser, arguments[0], 2);
}

static const struct expr *build_swap32(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	return swapped(parser, arguments[0], 4);
}

static const struct expr *build_swap64(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	return swapped(parser, arguments[0], 8);
}

static uint64_t compute_little16(const struct expr *expr, const struct expr_input *input)
{
	struct cursor in = cursor_over(expr_bytes(expr->left, input), HOST_IS_BIG_ENDIAN);

	return cursor_u16(&in);
}

static const struct expr *build_little16(struct print_parser *parser,
					 const struct expr *const *arguments)
{
	return expr_new(parser->arena, (struct expr){ .kind = EXPR_COMPUTED,
						      .type = { 2, false },
						      .compute = compute_little16,
						      .left = arguments[0] });
}

static const struct expr *build_false(struct print_parser *parser,
				      const struct expr *const *arguments)
{
	(void)arguments;
	return expr_constant(parser->arena, 0, TYPE_INT);
}

static const struct expr *build_divide(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	return expr_binary(parser->arena, OP_DIVIDE,
			   expr_cast(parser->arena, arguments[0], TYPE_I64), arguments[1]);
}

static void print_bitmask(struct print_context *context, const struct expr *call)
{
	print_bitmap(context, call_bytes(context, call, 0), SIZE_MAX, false);
}

/* The kernel prints these as it does any mask. */
static void print_cpumask(struct print_context *context, const struct expr *call)
{
	print_bitmap(context, call_bytes(context, call, 0), SIZE_MAX, !prints_as_kernel(context));
}

/* The bytes of argument `index`, no more than the next argument says. */
static struct span counted_bytes(struct print_context *context, const struct expr *call,
				 size_t index)
{
	int32_t count = (int32_t)call_integer(context, call, index + 1);

	return span_first(call_bytes(context, call, index), (size_t)MAX(count, 0));
}

static void print_hex(struct print_context *context, const struct expr *call)
{
	text_hex_bytes(context->out, counted_bytes(context, call, 0), " ");
}

static void print_hex_string(struct print_context *context, const struct expr *call)
{
	text_hex_bytes(context->out, counted_bytes(context, call, 0), "");
}

static void print_dump_row(struct print_context *context, struct span row, unsigned group)
{
	group = is_power_of_two(group) && group <= 8 && row.size % group == 0 ? group : 1;
	for (size_t i = 0; i < row.size; i += group) {
		text_string(context->out, i ? " " : "");
		text_hex(context->out, load_unsigned(row.data + i, group, context->tracing->swap),
			 2 * group);
	}
}

/* __print_hex_dump(prefix, prefix type, row size, group size, bytes, count, with text) */
static void print_hex_dump(struct print_context *context, const struct expr *call)
{
	size_t row_size = call_integer(context, call, 2) == 32 ? 32 : 16;
	unsigned group = (unsigned)call_integer(context, call, 3);
	struct span bytes = counted_bytes(context, call, 4);
	struct text *out = context->out;

	text_char(out, '\n');
	for (size_t offset = 0; offset < bytes.size; offset += row_size) {
		struct span row = span_first(span_from(bytes, offset), row_size);

		print_text(context, call->arguments[0]);
		if (call_integer(context, call, 1))
			text_printf(out, "%08zx: ", offset);
		size_t mark = out->size;

		print_dump_row(context, row, group);
		if (call_integer(context, call, 6)) {
			text_pad_right(out, mark, 2 * row_size + row_size / MAX(group, 1) + 1);
			for (size_t i = 0; i < row.size; i++)
				text_char(out,
					  (char)(is_printable(row.data[i]) ? row.data[i] : '.'));
		}
		text_char(out, '\n');
	}
}

static void print_elements(struct print_context *context, struct span bytes, uint64_t count,
			   uint64_t size, bool as_kernel)
{
	struct text *out = context->out;

	size = is_power_of_two(size) && size <= 8 ? size : 1;
	count = MIN(count, bytes.size / size);
	text_string(out, as_kernel ? "{" : "");
	for (size_t i = 0; i < count; i++) {
		uint64_t value = load_unsigned(bytes.data + i * size, (unsigned)size,
					       context->tracing->swap);

		if (i)
			text_char(out, as_kernel ? ',' : ' ');
		if (as_kernel)
			text_0x(out, value);
		else
			text_unsigned(out, value);
	}
	text_string(out, as_kernel ? "}" : "");
}

static void print_array(struct print_context *context, const struct expr *call)
{
	print_elements(context, call_bytes(context, call, 0), call_integer(context, call, 1),
		       call_integer(context, call, 2),
		       context->options->dialect != DIALECT_TRACE_CMD_3_1);
}

static void print_dynamic_array(struct print_context *context, const struct expr *call)
{
	print_elements(context, call_bytes(context, call, 0), UINT64_MAX,
		       call_integer(context, call, 1), true);
}

/* The forerunner of __print_array in ARM's kernels, which leaves the braces to the format. */
static void print_u32_array(struct print_context *context, const struct expr *call)
{
	print_elements(context, call_bytes(context, call, 0), call_integer(context, call, 1), 4,
		       false);
}

/* Only a string has rubbish after its end. In bytes that is data, as in the address 10.0.0.1. */
static bool looks_like_text(struct span bytes, bool is_string)
{
	struct span text = span_to_nul(bytes);

	for (size_t i = text.size; !is_string && i < bytes.size; i++) {
		if (bytes.data[i])
			return false;
	}
	for (size_t size; text.size; text = span_from(text, size)) {
		size = is_string ? utf8_size(text) : 1;
		if (size < 2 && !is_printable(*text.data) && !is_space(*text.data))
			return false;
	}
	return true;
}

/* A string or an array among bare fields. */
static void print_raw_array(struct print_context *context, const struct expr *call)
{
	const struct field *field = call->arguments[0]->field;
	struct span bytes = call_bytes(context, call, 0);
	const char *type = field ? field->type : "";
	bool is_string = strstr(type, "char") && !strstr(type, "unsigned");
	bool may_be_text = strstr(type, "char") || strstr(type, "u8") || strstr(type, "s8");

	if (may_be_text && looks_like_text(bytes, is_string)) {
		text_span(context->out, span_to_nul(bytes));
		return;
	}
	text_string(context->out, "ARRAY[");
	text_hex_bytes(context->out, bytes, ", ");
	text_char(context->out, ']');
}

/* __print_raw_symbol(address, with its offset), among bare fields */
static void print_raw_symbol(struct print_context *context, const struct expr *call)
{
	uint64_t address = call_integer(context, call, 0);
	struct kernel_symbol symbol;

	if (find_symbol(context, address, &symbol))
		print_symbol(context, address, call_integer(context, call, 1));
	text_string(context->out, " (");
	text_0x(context->out, address);
	text_char(context->out, ')');
}

/* The kernel printed the device's name, which the trace lacks. */
static void print_device(struct print_context *context, const struct expr *call)
{
	uint32_t device = (uint32_t)call_integer(context, call, 0);

	text_printf(context->out, "%u:%u", device >> 20, device & 0xfffff);
}

static void print_yes_no(struct print_context *context, const struct expr *call)
{
	text_string(context->out, call_integer(context, call, 0) ? "yes" : "no");
}

static void print_on_off(struct print_context *context, const struct expr *call)
{
	text_string(context->out, call_integer(context, call, 0) ? "on" : "off");
}

static const struct print_helper helpers[] = {
	{ "__get_str", 1, .build = build_string },
	{ "__get_rel_str", 1, .build = build_same },
	{ "__get_dynamic_array", 1, .build = build_same },
	{ "__get_rel_dynamic_array", 1, .build = build_same },
	{ "__get_sockaddr", 1, .build = build_same },
	{ "__get_rel_sockaddr", 1, .build = build_same },
	{ "__get_dynamic_array_len", 1, .build = build_length },
	{ "__get_rel_dynamic_array_len", 1, .build = build_length },
	{ "__get_bitmask", 1, .print = print_bitmask },
	{ "__get_rel_bitmask", 1, .print = print_bitmask },
	{ "__get_cpumask", 1, .print = print_cpumask },
	{ "__get_rel_cpumask", 1, .print = print_cpumask },
	{ "__print_hex", 2, .print = print_hex },
	{ "__print_hex_str", 2, .print = print_hex_string },
	{ "__print_hex_dump", 7, .print = print_hex_dump },
	{ "__print_array", 3, .print = print_array },
	{ "__print_dynamic_array", 2, .print = print_dynamic_array },
	{ "__print_u32_array", 2, .print = print_u32_array },
	{ "__print_raw_array", 1, .print = print_raw_array },
	{ "__print_raw_symbol", 2, .print = print_raw_symbol },
	{ "__builtin_expect", 2, .build = build_same },
	{ "__builtin_constant_p", 1, .build = build_false },
	{ "__builtin_bswap16", 1, .build = build_swap16 },
	{ "__builtin_bswap32", 1, .build = build_swap32 },
	{ "__builtin_bswap64", 1, .build = build_swap64 },
	{ "__fswab16", 1, .build = build_swap16 },
	{ "__fswab32", 1, .build = build_swap32 },
	{ "__fswab64", 1, .build = build_swap64 },
	{ "__le16_to_cpup", 1, .build = build_little16 },
	{ "jbd2_dev_to_name", 1, .print = print_device },
	{ "div_s64", 2, .build = build_divide },
	{ "yesno", 1, .print = print_yes_no },
	{ "str_yes_no", 1, .print = print_yes_no },
	{ "onoff", 1, .print = print_on_off },
	{ "str_on_off", 1, .print = print_on_off },
	{ 0 },
};

const struct printer_family macro_printers = { .helpers = helpers };
