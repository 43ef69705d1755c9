#include "output/babeltrace_line.h"

#include <inttypes.h>

#include "base/items.h"
#include "formats/ctf/trace.h"

enum header_field {
	SHOW_TRACE = 1 << 0,
	SHOW_HOSTNAME = 1 << 1,
	SHOW_DOMAIN = 1 << 2,
	SHOW_PROCNAME = 1 << 3,
	SHOW_VPID = 1 << 4,
	SHOW_LOG_LEVEL = 1 << 5,
	SHOW_EMF = 1 << 6,
};

struct flag_word {
	const char *word;
	unsigned flags;
};

static const struct flag_word name_words[] = {
	{ "all", ~0U },
	{ "none", 0 },
	{ "header", NAME_HEADER },
	{ "scope", NAME_SCOPE },
	{ "context", NAME_CONTEXT },
	{ "ctx", NAME_CONTEXT },
	{ "payload", NAME_PAYLOAD },
	{ "args", NAME_PAYLOAD },
	{ "arg", NAME_PAYLOAD },
	{ 0 },
};

static const struct flag_word field_words[] = {
	{ "all", ~0U },
	{ "trace", SHOW_TRACE },
	{ "trace:hostname", SHOW_HOSTNAME },
	{ "trace:domain", SHOW_DOMAIN },
	{ "trace:procname", SHOW_PROCNAME },
	{ "trace:vpid", SHOW_VPID },
	{ "loglevel", SHOW_LOG_LEVEL },
	{ "emf", SHOW_EMF },
	{ "callsite", 0 },
	{ 0 },
};

static const char *const log_levels[CTF_LOG_LEVELS] = {
	"EMERG",        "ALERT",      "CRIT",           "ERR",           "WARNING",
	"NOTICE",       "INFO",       "DEBUG_SYSTEM",   "DEBUG_PROGRAM", "DEBUG_PROCESS",
	"DEBUG_MODULE", "DEBUG_UNIT", "DEBUG_FUNCTION", "DEBUG_LINE",    "DEBUG",
};

/* The line as it is being written. */
struct pen {
	struct babeltrace_layout layout;
	struct text *out;
	const char *separator; /* goes before the next field or scope */
	bool has_fields;
};

static struct tl_error *parse_list(const char *option, const string_vector *lists,
				   const struct flag_word *words, unsigned *flags)
{
	if (!lists->count)
		return NULL;
	*flags = 0;
	for (struct items items = items_of(lists); items_next(&items);) {
		struct span item = items.item;
		const struct flag_word *known = words;

		while (known->word && !span_is(item, known->word))
			known++;
		if (!known->word)
			return error_usage("%s has no '%.*s' in this style; see 'tracelathe "
					   "babeltrace --help'",
					   option, SPAN_ARGS(item));
		*flags |= known->flags;
	}
	return NULL;
}

struct tl_error *babeltrace_layout_parse(const struct babeltrace_options *options,
					 struct babeltrace_layout *layout)
{
	*layout = (struct babeltrace_layout){ NAME_CONTEXT | NAME_PAYLOAD,
					      SHOW_HOSTNAME | SHOW_PROCNAME | SHOW_VPID };
	TRY(parse_list("--names", &options->names, name_words, &layout->names));
	return parse_list("--fields", &options->fields, field_words, &layout->fields);
}

static bool names_header(const struct pen *pen)
{
	return pen->layout.names & NAME_HEADER;
}

static struct pen pen_for(struct babeltrace_layout layout, bool follows_time, struct text *out)
{
	return (struct pen){ layout, out, follows_time && layout.names & NAME_HEADER ? ", " : "" };
}

/* False if the field is not wanted; else its value comes next. */
static bool begin_field(struct pen *pen, enum header_field field, const char *name)
{
	if (!(pen->layout.fields & field))
		return false;
	text_string(pen->out, pen->separator);
	if (names_header(pen))
		text_printf(pen->out, "%s = ", name);
	else if (pen->has_fields)
		text_char(pen->out, ':');
	pen->has_fields = field != SHOW_TRACE;
	return true;
}

static void print_setting(struct pen *pen, const struct ctf_trace *trace, enum header_field field,
			  const char *name)
{
	const struct ctf_setting *setting = ctf_setting(&trace->schema, strchr(name, ':') + 1);

	if (!setting || !begin_field(pen, field, name))
		return;
	if (setting->text)
		text_string(pen->out, setting->text);
	else
		text_printf(pen->out, "(%" PRId64 ")", setting->number);
}

static void print_header_fields(struct pen *pen, const struct ctf_event_class *event)
{
	const struct ctf_trace *trace = ctf_trace_of(event->class.trace);
	const struct ctf_event_type *type = event->type;

	if (begin_field(pen, SHOW_TRACE, "trace"))
		text_printf(pen->out, "%s%s", trace->name, names_header(pen) ? ", " : "");
	print_setting(pen, trace, SHOW_HOSTNAME, "trace:hostname");
	print_setting(pen, trace, SHOW_DOMAIN, "trace:domain");
	print_setting(pen, trace, SHOW_PROCNAME, "trace:procname");
	print_setting(pen, trace, SHOW_VPID, "trace:vpid");
	if (type->log_level != CTF_NO_LOG_LEVEL && begin_field(pen, SHOW_LOG_LEVEL, "loglevel"))
		text_printf(pen->out, "TRACE_%s (%d)", log_levels[type->log_level],
			    type->log_level);
	if (type->emf_uri && begin_field(pen, SHOW_EMF, "model.emf.uri"))
		text_string(pen->out, type->emf_uri);
}

static void print_name(struct pen *pen, const struct event_class *class)
{
	text_string(pen->out, pen->has_fields && !names_header(pen) ? " " : pen->separator);
	text_string(pen->out, names_header(pen) ? "name = " : "");
	text_string(pen->out, class->system);
	text_string(pen->out, *class->system ? ":" : "");
	text_string(pen->out, class->name);
	text_string(pen->out, names_header(pen) ? ", " : ": ");
	pen->separator = "";
}

/* Returns whether its fields are to be named. */
static bool begin_scope(struct pen *pen, enum ctf_scope scope)
{
	static const char *const names[CTF_SCOPES] = {
		[CTF_PACKET_CONTEXT] = "stream.packet.context = ",
		[CTF_COMMON_CONTEXT] = "stream.event.context = ",
		[CTF_SPECIFIC_CONTEXT] = "event.context = ",
		[CTF_PAYLOAD] = "event.fields = ",
	};

	text_string(pen->out, pen->separator);
	text_string(pen->out, pen->layout.names & NAME_SCOPE ? names[scope] : "");
	pen->separator = ", ";
	return pen->layout.names & (scope == CTF_PAYLOAD ? NAME_PAYLOAD : NAME_CONTEXT);
}

static void add_scope(struct pen *pen, struct ctf_program_builder *builder, enum ctf_scope scope,
		      const struct ctf_node *root)
{
	bool is_shown = root && scope != CTF_PACKET_CONTEXT;

	for (uint32_t i = 0; root && i < root->child_count; i++)
		is_shown |= !ctf_node_is_hidden(&root->children[i]);
	builder->in_packet = scope == CTF_PACKET_CONTEXT;
	if (is_shown)
		ctf_program_add(builder, root, begin_scope(pen, scope));
}

const struct ctf_program *babeltrace_line_compile(struct babeltrace_layout layout,
						  const struct event_class *class,
						  struct arena *arena)
{
	const struct ctf_event_class *event = ctf_class_of(class);
	struct ctf_program_builder builder = { arena };
	struct pen pen = pen_for(layout, event->stream->clock, &builder.literal);

	print_header_fields(&pen, event);
	print_name(&pen, class);
	add_scope(&pen, &builder, CTF_PACKET_CONTEXT, event->stream->packet_context);
	add_scope(&pen, &builder, CTF_COMMON_CONTEXT, event->stream->common_context);
	add_scope(&pen, &builder, CTF_SPECIFIC_CONTEXT, event->context);
	add_scope(&pen, &builder, CTF_PAYLOAD, event->payload);
	text_char(pen.out, '\n');
	return ctf_program_finish(&builder);
}

static void begin_member(bool is_first, bool is_named, const char *name, struct text *out)
{
	text_string(out, is_first ? " " : ", ");
	text_string(out, is_named ? name : "");
	text_string(out, is_named ? " = " : "");
}

static void print_value(const struct field *field, const struct event *event, bool is_named,
			struct text *out)
{
	if (field->kind == FIELD_STRING) {
		ctf_print_string(field_bytes(field, event), out);
		return;
	}
	if (field->kind != FIELD_ARRAY) {
		field_print(field, event, out);
		return;
	}
	struct span bytes = field_bytes(field, event);

	text_char(out, '[');
	for (size_t i = 0; i < bytes.size / field->element_size; i++) {
		char index[DIGITS_ROOM] = "[";

		memcpy(put_unsigned(index + 1, i), "]", 2);
		begin_member(!i, is_named, index, out);
		field_print_element(field, bytes, i, out);
	}
	text_string(out, " ]");
}

/* As LTTng would have recorded them. */
static void print_contexts(struct pen *pen, const struct event *event, const char *task_name)
{
	struct text *out = pen->out;
	bool is_named;

	if (event->cpu != UNKNOWN_ID) {
		is_named = begin_scope(pen, CTF_PACKET_CONTEXT);
		text_string(out, is_named ? "{ cpu_id = " : "{ ");
		text_signed(out, event->cpu);
		text_string(out, " }");
	}
	is_named = begin_scope(pen, CTF_COMMON_CONTEXT);
	text_string(out, is_named ? "{ tid = " : "{ ");
	text_signed(out, event->tid);
	if (task_name) {
		begin_member(false, is_named, "procname", out);
		ctf_print_string(span_of(task_name), out);
	}
	text_string(out, " }");
}

void babeltrace_print_foreign(struct babeltrace_layout layout, const struct event *event,
			      const char *task_name, struct text *out)
{
	const struct event_class *class = event->class;
	struct pen pen = pen_for(layout, true, out);
	size_t count = 0;

	print_name(&pen, class);
	print_contexts(&pen, event, task_name);
	bool is_named = begin_scope(&pen, CTF_PAYLOAD);

	text_char(out, '{');
	for (size_t i = 0; i < class->field_count; i++) {
		if (class->fields[i].is_common)
			continue;
		begin_member(!count++, is_named, class->fields[i].name, out);
		print_value(&class->fields[i], event, is_named, out);
	}
	text_string(out, " }\n");
}
