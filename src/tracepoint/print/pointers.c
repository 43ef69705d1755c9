/* %p and its extensions, as in the kernel's Documentation/core-api/printk-formats.rst. */
#include "tracepoint/print/addresses.h"
#include "tracepoint/print/values.h"

#define MAX_ERRNO 4095
#define UUID_SIZE 16
#define LONGEST_HEX_DUMP 64

bool find_symbol(const struct print_context *context, uint64_t address,
		 struct kernel_symbol *symbol)
{
	if (context->find_symbol)
		return context->find_symbol(context, address, symbol);
	return kallsyms_find(tracing_kallsyms(context->tracing), address,
			     prints_as_kernel(context) ? ALIAS_FIRST : ALIAS_TRACE_CMD, symbol);
}

/* `before` is 1 for a return address, which may lie just past the end of its function. */
static void print_symbol_before(struct print_context *context, uint64_t address, unsigned before,
				bool offset)
{
	struct text *out = context->out;
	struct kernel_symbol symbol;

	if (!find_symbol(context, address - before, &symbol)) {
		text_0x(out, address);
		return;
	}
	text_span(out, symbol.name);
	if (offset) {
		text_char(out, '+');
		text_0x(out, address - symbol.address);
	}
	if (offset && prints_as_kernel(context)) {
		text_char(out, '/');
		text_0x(out, symbol.size);
	}
	if (symbol.module.size && prints_as_kernel(context))
		text_printf(out, " [%.*s]", SPAN_ARGS(symbol.module));
}

void print_symbol(struct print_context *context, uint64_t address, bool offset)
{
	print_symbol_before(context, address, 0, offset);
}

static char first_letter(struct span suffix)
{
	/* %pf named a function until Linux 5.5, and %pfw is a firmware node since. */
	if (!suffix.size || span_starts(suffix, "fw"))
		return suffix.size ? 'w' : '\0';
	return suffix.data[0];
}

bool pointer_is_followed(struct span suffix)
{
	return !strchr("sSfFxKe", first_letter(suffix));
}

static void print_error_pointer(struct text *out, int number)
{
	const char *name = strerrorname_np(number);

	if (name)
		text_printf(out, "-%s", name);
	else
		text_signed(out, -number);
}

void print_pointer(struct print_context *context, const struct conversion *conversion,
		   uint64_t value)
{
	unsigned size = context->tracing->long_size;
	char letter = first_letter(conversion->suffix);
	uint64_t error = -extend(value, size, true);
	struct text *out = context->out;
	size_t mark = out->size;

	value = extend(value, size, false);
	if (letter && strchr("sfSFB", letter))
		print_symbol_before(context, value, letter == 'B', letter < 'a');
	else if (letter == 'e' && error && error <= MAX_ERRNO)
		print_error_pointer(out, (int)error);
	else if (letter == 'x' || prints_as_kernel(context))
		text_hex(out, value, conversion->width == AMOUNT_NONE ? 2 * size : 1);
	else if (value)
		text_0x(out, value);
	else
		text_string(out, "(nil)");
	/* trace-cmd pads no pointer. */
	if (prints_as_kernel(context))
		fit_string(out, mark, conversion);
}

static bool bitmap_test(const struct print_context *context, struct span bytes, size_t bit)
{
	unsigned size = context->tracing->long_size;
	struct span word = span_from(bytes, bit / 8 / size * size);

	/* Some events pass bytes for a mask. */
	if (word.size < size)
		return bit / 8 < bytes.size && load_u8(bytes.data + bit / 8) >> bit % 8 & 1;
	return load_unsigned(word.data, size, context->tracing->swap) >> bit % (8 * (size_t)size) &
	       1;
}

static void print_bit_ranges(struct print_context *context, struct span bytes, size_t bits)
{
	const char *separator = "";

	for (size_t bit = 0; bit < bits; bit++) {
		size_t first = bit;

		if (!bitmap_test(context, bytes, bit))
			continue;
		while (bit + 1 < bits && bitmap_test(context, bytes, bit + 1))
			bit++;
		text_string(context->out, separator);
		text_unsigned(context->out, first);
		if (bit > first) {
			text_char(context->out, '-');
			text_unsigned(context->out, bit);
		}
		separator = ",";
	}
}

void print_bitmap(struct print_context *context, struct span bytes, size_t bits, bool as_list)
{
	bits = MIN(bits, 8 * bytes.size);
	if (as_list) {
		print_bit_ranges(context, bytes, bits);
		return;
	}
	while (bits) {
		unsigned count = (unsigned)(bits - 1) % 32 + 1;
		uint32_t word = 0;

		for (unsigned i = 0; i < count; i++)
			word = word << 1 | bitmap_test(context, bytes, --bits);
		text_hex(context->out, word, (count + 3) / 4);
		if (bits)
			text_char(context->out, ',');
	}
}

static bool print_uuid(struct text *out, struct span suffix, struct span bytes)
{
	static const uint8_t little[UUID_SIZE] = { 3, 2, 1,  0,  5,  4,  7,  6,
						   8, 9, 10, 11, 12, 13, 14, 15 };
	bool upper = span_starts(suffix, "UB") || span_starts(suffix, "UL");
	bool is_little = span_starts(suffix, "Ul") || span_starts(suffix, "UL");
	struct conversion pair = { .letter = upper ? 'X' : 'x', .size = 1, .precision = 2 };

	if (bytes.size < UUID_SIZE)
		return false;
	for (unsigned i = 0; i < UUID_SIZE; i++) {
		if (i >= 4 && i <= 10 && i % 2 == 0)
			text_char(out, '-');
		print_integer(out, &pair, load_u8(bytes.data + (is_little ? little[i] : i)), true);
	}
	return true;
}

static void print_hex_dump(struct text *out, const struct conversion *conversion, struct span bytes)
{
	struct span suffix = conversion->suffix;
	size_t count = conversion->width < 0 ? 1 : MIN((size_t)conversion->width, LONGEST_HEX_DUMP);
	const char *separator = span_starts(suffix, "hC") ? ":" :
				span_starts(suffix, "hD") ? "-" :
				span_starts(suffix, "hN") ? "" :
							    " ";

	text_hex_bytes(out, span_first(bytes, count), separator);
}

/* A physical or a DMA address, as wide as its field. */
static bool print_bus_address(struct print_context *context, struct span bytes)
{
	if (bytes.size != 4 && bytes.size != 8)
		return false;
	unsigned size = (unsigned)bytes.size;

	text_string(context->out, "0x");
	text_hex(context->out, load_unsigned(bytes.data, size, context->tracing->swap), 2 * size);
	return true;
}

/* Sockets that are not bound or connected have such addresses. trace-cmd prints nothing. */
static bool print_unknown_family(struct print_context *context, struct span suffix)
{
	bool is_socket = span_starts(span_from(suffix, 1), "S");

	if (is_socket && prints_as_kernel(context))
		text_string(context->out, "(einval)");
	return is_socket;
}

/* Those whose width is a width, and not a count. False if the bytes do not fit the suffix. */
static bool print_object(struct print_context *context, struct span suffix, struct span bytes)
{
	switch (first_letter(suffix)) {
	case 'M':
	case 'm':
		return print_mac_address(context->out, suffix, bytes);
	case 'I':
	case 'i':
		return print_ip_address(context->out, suffix, bytes, context->tracing->swap) ||
		       print_unknown_family(context, suffix);
	case 'U':
		return print_uuid(context->out, suffix, bytes);
	case 'a':
		return print_bus_address(context, bytes);
	default:
		return false;
	}
}

void print_pointee(struct print_context *context, const struct conversion *conversion,
		   struct span bytes)
{
	struct span suffix = conversion->suffix;
	size_t mark = context->out->size;

	if (span_starts(suffix, "h"))
		print_hex_dump(context->out, conversion, bytes);
	else if (span_starts(suffix, "b"))
		print_bitmap(context, bytes, (size_t)MAX(conversion->width, 0),
			     span_starts(suffix, "bl"));
	else if (!print_object(context, suffix, bytes))
		text_hex_bytes(context->out, bytes, " ");
	else if (prints_as_kernel(context))
		fit_string(context->out, mark, conversion);
}
