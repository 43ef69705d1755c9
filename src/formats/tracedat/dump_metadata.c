/* The sections of text: headers, event formats, symbols, constant strings and task names. */
#include "formats/tracedat/dump_parts.h"
#include "tracepoint/format_list.h"

/* Damage can leave runs of NULs, which would make the output binary to grep and diff. */
static void dump_text(struct dump *dump, unsigned items, struct span text)
{
	if (!dump_wants(dump, items))
		return;
	while (text.size)
		text_span(&dump->out, span_split(&text, '\0'));
	text_char(&dump->out, '\n');
}

static void dump_titled(struct dump *dump, unsigned item, const char *title, struct span text)
{
	dump_printf(dump, DUMP_SUMMARY | item, "\t[%s, %zu bytes]\n", title, text.size);
	dump_text(dump, item, text);
}

static void dump_headers(struct dump *dump, struct cursor *in)
{
	struct span page, event;

	tracing_split_headers(in, &page, &event);
	dump_titled(dump, DUMP_HEAD_PAGE, "Header page", page);
	dump_titled(dump, DUMP_HEAD_EVENT, "Header event", event);
}

static void dump_formats(struct dump *dump, unsigned item, struct format_list *list)
{
	struct listed_format format;

	while (format_list_next(list, &format))
		dump_text(dump, item, format.text);
}

static void dump_ftrace_events(struct dump *dump, struct cursor *in)
{
	struct format_list list = format_list_over(in, "ftrace");

	dump_printf(dump, DUMP_SUMMARY | DUMP_FTRACE_EVENTS,
		    "\t[Ftrace format, %" PRIu32 " events]\n", list.formats_left);
	dump_formats(dump, DUMP_FTRACE_EVENTS, &list);
}

static void dump_systems(struct dump *dump, struct cursor *in)
{
	struct format_list list = format_list_over(in, NULL);

	dump_printf(dump, DUMP_SUMMARY | DUMP_SYSTEMS | DUMP_EVENTS,
		    "\t[Events format, %" PRIu32 " systems]\n", list.systems_left);
	while (format_list_next_system(&list)) {
		dump_printf(dump, DUMP_SYSTEMS, "\t\t%.*s %" PRIu32 " [system, events]\n",
			    SPAN_ARGS(list.system), list.formats_left);
		for (struct listed_format format;
		     list.formats_left && format_list_next(&list, &format);)
			dump_text(dump, DUMP_EVENTS, format.text);
	}
	dump_formats(dump, DUMP_EVENTS, &list);
}

/* As much of it as the section holds. */
static struct span sized_text(struct cursor *in, unsigned prefix)
{
	uint64_t size = cursor_unsigned(in, prefix);

	return cursor_bytes(in, MIN(size, cursor_left(in)));
}

static void dump_kallsyms(struct dump *dump, struct cursor *in)
{
	dump_titled(dump, DUMP_KALLSYMS, "Kallsyms", sized_text(in, sizeof(uint32_t)));
}

static void dump_printk(struct dump *dump, struct cursor *in)
{
	dump_titled(dump, DUMP_PRINTK, "Trace printk", sized_text(in, sizeof(uint32_t)));
}

static void dump_cmdlines(struct dump *dump, struct cursor *in)
{
	dump_titled(dump, DUMP_CMDLINES, "Saved command lines", sized_text(in, sizeof(uint64_t)));
}

static const struct metadata_kind {
	unsigned items;
	void (*print)(struct dump *dump, struct cursor *in);
} kinds[KNOWN_OPTIONS] = {
	[OPTION_HEADER_INFO] = { DUMP_HEAD_PAGE | DUMP_HEAD_EVENT, dump_headers },
	[OPTION_FTRACE_EVENTS] = { DUMP_FTRACE_EVENTS, dump_ftrace_events },
	[OPTION_EVENT_FORMATS] = { DUMP_SYSTEMS | DUMP_EVENTS, dump_systems },
	[OPTION_KALLSYMS] = { DUMP_KALLSYMS, dump_kallsyms },
	[OPTION_PRINTK] = { DUMP_PRINTK, dump_printk },
	[OPTION_CMDLINES] = { DUMP_CMDLINES, dump_cmdlines },
};

static struct tl_error *dump_body(struct dump *dump, const struct section *section)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };

	TRY(section_load(dump->file, section, &body));
	struct cursor in = cursor_over(bytes_span(&body), dump->file->swap);

	kinds[section->id].print(dump, &in);
	return NULL;
}

struct tl_error *dump_metadata(struct dump *dump, const struct section *section)
{
	unsigned items = section->id < KNOWN_OPTIONS ? kinds[section->id].items : 0;

	if (!items || !dump_wants(dump, DUMP_SUMMARY | items))
		return NULL;
	dump_section_title(dump, items, section);
	TRY(absorb_damage(dump->file, section->offset, dump_body(dump, section)));
	return sink_flush(dump->sink, &dump->out);
}
