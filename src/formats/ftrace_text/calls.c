#include "formats/ftrace_text/calls.h"

#include <inttypes.h>

/* Ten times what a kernel has that can be traced. */
#define MAX_FUNCTIONS 1000000
#define LONGEST_FUNCTION 512
#define ADDRESS_STEP 16

struct function {
	const char *name; /* perhaps with " [module]" */
	uint64_t address;
};

static struct tl_error *add_function(struct text_file *file, struct span name, uint64_t *address)
{
	size_t count = file->functions.meanings.count;

	if (count == MAX_FUNCTIONS || name.size > LONGEST_FUNCTION ||
	    memchr(name.data, '\0', name.size))
		return NULL;
	struct function *function = arena_new(&file->trace.arena, struct function);

	if (!function || !(function->name = name_table_add(&file->functions, name, function)))
		return error_no_memory();
	*address = function->address = (count + 1) * ADDRESS_STEP;
	return NULL;
}

struct tl_error *function_address(struct text_file *file, struct span name, bool may_add,
				  uint64_t *address)
{
	const struct function *known = name.size ? name_table_find(&file->functions, name) : NULL;
	struct span digits = name;

	*address = known ? known->address : 0;
	if (known || !name.size)
		return NULL;
	/* trace-cmd prints some unknown addresses without "0x". */
	if ((span_starts(name, "0x") || name.size == 2 * sizeof(*address)) &&
	    span_take_u64(&digits, 16, address) && !digits.size)
		return NULL;
	*address = 0;
	return may_add ? add_function(file, name, address) : NULL;
}

static struct tl_error *make_symbols(struct text_file *file)
{
	const struct map *functions = &file->functions.meanings;
	struct kallsyms *table = &file->tracing.kallsyms;
	CLEANUP(text_free) struct text text = { 0 };

	for (size_t i = 0; i < functions->capacity; i++) {
		const struct function *function = functions->slots[i].value;

		if (!function)
			continue;
		struct span module = span_of(function->name);
		struct span name = span_split(&module, ' ');

		text_printf(&text, "%" PRIx64 " t %.*s%s%.*s\n", function->address, SPAN_ARGS(name),
			    module.size ? "\t" : "", SPAN_ARGS(module));
	}
	TRY(text_error(&text));
	if (!text.size)
		return NULL;
	if (!vector_reserve(&table->text, text.size))
		return error_no_memory();
	memcpy(table->text.items, text.data, text.size);
	table->text.count = text.size;
	return kallsyms_parse(table);
}

struct call_field {
	const char *declaration;
	size_t offset, size;
};

#define FIELD(declaration, member)                                 \
	{                                                          \
		declaration, offsetof(struct call_record, member), \
			sizeof(((struct call_record *)0)->member)  \
	}
#define COMMON_FIELDS                                                       \
	FIELD("unsigned char common_flags", irq_flags),                     \
		FIELD("unsigned char common_preempt_count", preempt_count), \
		FIELD("int common_pid", tid)
#define RESULT_FIELD "unsigned long retval"

static const struct call_format {
	const char *name, *print_format;
	struct call_field fields[9];
} formats[] = {
	[LINE_CALL] = { "function",
			"\" %ps <-- %ps\", (void *)REC->ip, (void *)REC->parent_ip",
			{ COMMON_FIELDS, FIELD("unsigned long ip", function),
			  FIELD("unsigned long parent_ip", caller) } },
	[LINE_ENTRY] = { "funcgraph_entry",
			 "\"--> %ps (%d)\", (void *)REC->func, REC->depth",
			 { COMMON_FIELDS, FIELD("unsigned long func", function),
			   FIELD("int depth", depth) } },
	[LINE_EXIT] = { "funcgraph_exit",
			"\"<-- %ps (%d) (start: %llx  end: %llx)\", (void *)REC->func, REC->depth, "
			"REC->calltime, REC->rettime",
			{ COMMON_FIELDS, FIELD("unsigned long func", function),
			  FIELD("int depth", depth), FIELD("unsigned long long calltime", start),
			  FIELD("unsigned long long rettime", end), FIELD(RESULT_FIELD, result) } },
};

static struct tl_error *add_class(struct text_file *file, enum line_kind kind, bool results)
{
	const struct call_format *format = &formats[kind];
	CLEANUP(text_free) struct text text = { 0 };

	text_printf(&text, "name: %s\nID: %d\nformat:\n", format->name, (int)kind + 1);
	for (const struct call_field *field = format->fields; field->declaration; field++) {
		if (results || strcmp(field->declaration, RESULT_FIELD) != 0)
			text_printf(&text, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
				    field->declaration, field->offset, field->size,
				    span_starts(span_of(field->declaration), "int "));
	}
	text_printf(&text, "\nprint fmt: %s\n", format->print_format);
	TRY(text_error(&text));
	const char *kept = arena_string(&file->trace.arena, text_since(&text, 0));

	if (!kept)
		return error_no_memory();
	TRY(tracing_add_format(&file->tracing, "ftrace", span_of(kept), 0));
	file->call_classes[kind] = *vector_last(&file->trace.classes);
	class_prepare(file->call_classes[kind]);
	return NULL;
}

struct tl_error *calls_finish(struct text_file *file, const struct call_census *census)
{
	for (enum line_kind kind = LINE_CALL; kind < LINE_LEAF; kind++) {
		if (census->kinds[kind] || (kind != LINE_CALL && census->kinds[LINE_LEAF]))
			TRY(add_class(file, kind, census->results));
	}
	return make_symbols(file);
}
