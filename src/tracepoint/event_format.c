#include "tracepoint/event_format.h"

#include "tracepoint/c_types.h"
#include "tracepoint/roles.h"
#include "tracepoint/tracing_data.h"

/* No ring-buffer page is larger. */
#define MAX_RECORD_SIZE (1 * MIB)
/* The word that says where a dynamic field lies. */
#define LOCATION_SIZE 4

/* "unsigned long caller[8]" or "__data_loc char[] name", taken apart. */
struct declaration {
	struct span type, name;
	bool is_array;
	uint64_t count; /* 0 unless the bound is a plain number */
};

static struct declaration split_declaration(struct span text)
{
	struct declaration parts = { 0 };

	text = span_trim(text);
	if (span_ends(text, "]")) {
		struct span bound = text;

		text = span_trim(span_split(&bound, '['));
		parts.is_array = true;
		if (!span_take_u64(&bound, 0, &parts.count) || !span_is(bound, "]"))
			parts.count = 0;
	}
	const char *name = span_end(text);

	while (name > text.data && is_word(name[-1]))
		name--;
	parts.name = span_between(name, span_end(text));
	parts.type = span_trim(span_between(text.data, name));
	return parts;
}

static bool is_integer_size(uint64_t size)
{
	return size <= 8 && is_power_of_two(size);
}

/* Settles the field's kind and the type of its elements. */
static void interpret(struct field *field, struct declaration declared, unsigned long_size)
{
	struct span element = declared.type;
	struct c_type type;

	if (span_skip(&element, "__data_loc"))
		field->place = PLACE_DYNAMIC;
	else if (span_skip(&element, "__rel_loc"))
		field->place = PLACE_RELATIVE;
	else if (!field->size)
		field->place = PLACE_TAIL;
	struct lexer lexer = lexer_over(element);

	if (!c_type_parse(&lexer, long_size, &type))
		type.integer.size = 1;
	field->element_size = type.pointers ? (uint8_t)long_size : type.integer.size;
	if (field->place == PLACE_FIXED && !declared.is_array && is_integer_size(field->size)) {
		field_make_integer(field);
		return;
	}
	if (declared.count && field->size % declared.count == 0 &&
	    is_integer_size(field->size / declared.count))
		field->element_size = (uint8_t)(field->size / declared.count);
	bool is_text = !type.pointers && span_contains(element, "char") &&
		       !span_contains(element, "unsigned");

	field->kind = is_text ? FIELD_STRING : FIELD_ARRAY;
}

/* Kernels before 2.6.32 do not say. */
static bool looks_signed(struct span type, unsigned long_size)
{
	struct lexer lexer = lexer_over(type);
	struct c_type parsed;

	return c_type_parse(&lexer, long_size, &parsed) && !parsed.pointers &&
	       parsed.integer.is_signed;
}

/* `line` is what follows "field:". */
static bool parse_field(struct tracing_data *tracing, struct span line, struct field *field)
{
	struct arena *arena = &tracing->trace->arena;
	struct declaration declared = split_declaration(span_split(&line, ';'));
	uint64_t offset, size, is_signed;

	if (!declared.name.size || !span_number_after(line, "offset:", &offset) ||
	    !span_number_after(line, "size:", &size) || !range_fits(offset, size, MAX_RECORD_SIZE))
		return false;
	if (!span_number_after(line, "signed:", &is_signed))
		is_signed = looks_signed(declared.type, tracing->long_size);
	*field = (struct field){
		.name = arena_string(arena, declared.name),
		.type = arena_string(arena, declared.type),
		.offset = (uint32_t)offset,
		.size = (uint32_t)size,
		.is_signed = is_signed != 0,
		.swap = tracing->swap,
		.is_common = span_starts(declared.name, "common_"),
	};
	if (!field->name || !field->type) {
		findings_fail(&tracing->trace->findings, error_no_memory());
		return false;
	}
	interpret(field, declared, tracing->long_size);
	if (field->place == PLACE_FIXED || field->place == PLACE_TAIL || size == 2)
		return true;
	/* Synthetic events pad the word to eight bytes, and a probe may have an array of them. */
	field->size = LOCATION_SIZE;
	return size && size % LOCATION_SIZE == 0;
}

static size_t count_lines(struct span text)
{
	size_t count = 0;

	for (; text.size; span_split(&text, '\n'))
		count++;
	return count;
}

static void parse_fields(struct tracepoint *tracepoint, struct span text, struct field *fields)
{
	struct event_class *class = &tracepoint->class;

	class->fields = fields;
	while (text.size) {
		struct span line = span_trim(span_split(&text, '\n'));
		struct field *field = &fields[class->field_count];

		if (!line.size)
			continue;
		if (!(span_skip(&line, "field:") || span_skip(&line, "field special:")) ||
		    !parse_field(class->trace->tracing, line, field)) {
			tracepoint->is_malformed = true;
			continue;
		}
		if (field->kind == FIELD_INTEGER)
			class->least_size = MAX(class->least_size, field->offset + field->size);
		class->field_count++;
	}
}

void event_format_prepare(struct event_class *class)
{
	static const char marker[] = "\nprint fmt:";
	struct tracepoint *tracepoint = container_of(class, struct tracepoint, class);
	struct trace *trace = class->trace;
	struct span text = tracepoint->text;

	tracepoint->is_malformed = !span_seek(&text, "\nformat:\n");
	tracepoint->print_format = text;
	if (span_seek(&tracepoint->print_format, marker))
		text = span_between(text.data, tracepoint->print_format.data - strlen(marker));
	else
		tracepoint->print_format = SPAN("");
	struct field *fields = arena_array(&trace->arena, struct field, count_lines(text));

	class->least_size = RECORD_COMMON_SIZE;
	if (fields)
		parse_fields(tracepoint, text, fields);
	else
		findings_fail(&trace->findings, error_no_memory());
	role_bind_parts(class);
	if (tracepoint->is_malformed)
		findings_damage(&trace->findings, tracepoint->offset,
				"the format of %s:%s is unreadable", class->system, class->name);
}
