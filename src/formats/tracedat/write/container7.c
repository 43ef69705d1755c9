/*
 * Version 7: sections, end to end. All but the BUFFER options come before the pages, so that the
 * front of a file is of use on its own.
 */
#include "formats/tracedat/write/parts.h"

#define SECTION_SIZE_POSITION 8

static const char *const descriptions[KNOWN_OPTIONS] = {
	[SECTION_OPTIONS] = "options",
	[OPTION_BUFFER] = "buffer flyrecord",
	[OPTION_STRINGS] = "strings",
	[OPTION_HEADER_INFO] = "headers",
	[OPTION_FTRACE_EVENTS] = "ftrace events",
	[OPTION_EVENT_FORMATS] = "events format",
	[OPTION_KALLSYMS] = "kallsyms",
	[OPTION_PRINTK] = "printk",
	[OPTION_CMDLINES] = "command lines",
	[OPTION_BUFFER_TEXT] = "buffer latency",
	[OPTION_BTF_FILE] = "btf",
	[OPTION_MODULES_FILE] = "modules",
};

struct container {
	struct dat_output *output;
	const struct dat_writer *writer;
	struct draft *draft;
	struct text options; /* for the next section of them */
	uint64_t link;       /* where that section's offset goes */
	struct text body, packed;
};

static void container_free(struct container *container)
{
	text_free(&container->options);
	text_free(&container->body);
	text_free(&container->packed);
}

/* Returns the offset of the header. */
static uint64_t open_section(struct container *container, enum option_id id)
{
	bool is_packed = container->writer->settings.compression && id != SECTION_OPTIONS;
	uint64_t header = draft_position(container->draft);
	size_t description = 0;

	for (unsigned earlier = 0; earlier < id; earlier++)
		description += descriptions[earlier] ? strlen(descriptions[earlier]) + 1 : 0;
	draft_integer(container->draft, id, 2);
	draft_integer(container->draft, is_packed ? SECTION_COMPRESSED : 0, 2);
	draft_integer(container->draft, description, 4);
	draft_integer(container->draft, 0, 8);
	return header;
}

static struct tl_error *close_section(struct container *container, uint64_t header)
{
	return draft_patch(container->draft, header + SECTION_SIZE_POSITION,
			   draft_position(container->draft) - header - SECTION_HEADER_SIZE, 8);
}

static struct tl_error *write_bytes(struct container *container, enum option_id id,
				    struct span bytes)
{
	uint64_t header = open_section(container, id);
	char pointer[sizeof(header)];

	container->packed.size = 0;
	if (container->writer->settings.compression) {
		TRY(append_packed(container->writer, &container->output->compressor, bytes,
				  &container->packed));
		bytes = text_since(&container->packed, 0);
	}
	TRY(draft_write(container->draft, bytes));
	store_unsigned(pointer, header, sizeof(pointer), container->draft->swap);
	if (id != OPTION_STRINGS)
		append_option(container->writer, id, (struct span){ pointer, sizeof(pointer) },
			      &container->options);
	return close_section(container, header);
}

/* Makes a section of `body`, and empties that. */
static struct tl_error *write_section(struct container *container, enum option_id id)
{
	struct span bytes = text_since(&container->body, 0);

	TRY(text_error(&container->body));
	container->body.size = 0;
	return write_bytes(container, id, bytes);
}

static struct tl_error *write_options(struct container *container)
{
	static const char no_next[sizeof(uint64_t)];
	uint64_t header = open_section(container, SECTION_OPTIONS);

	append_option(container->writer, OPTION_DONE, (struct span){ no_next, sizeof(no_next) },
		      &container->options);
	TRY(text_error(&container->options));
	TRY(draft_write(container->draft, text_since(&container->options, 0)));
	TRY(draft_patch(container->draft, container->link, header, 8));
	container->options.size = 0;
	container->link = draft_position(container->draft) - sizeof(no_next);
	return close_section(container, header);
}

static struct tl_error *write_attachment(struct container *container, enum option_id id)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };
	struct tracedat *file = container->writer->file;
	const struct section *section = file ? section_find(file, id) : NULL;

	if (section)
		TRY(absorb_damage(file, section->offset, section_load(file, section, &body)));
	text_span(&container->body, bytes_span(&body));
	return body.count ? write_section(container, id) : NULL;
}

static struct tl_error *write_metadata(struct container *container)
{
	const struct dat_output *output = container->output;

	for (enum option_id id = OPTION_HEADER_INFO; id <= OPTION_CMDLINES; id++) {
		struct span given = given_table(output->writer, id);

		if (!given.size)
			TRY(append_table(output, id, &container->body));
		TRY(given.size ? write_bytes(container, id, given) : write_section(container, id));
	}
	/* It names the arguments of functions, and takes megabytes. */
	if (!output->writer->settings.prunes || output->piece->usage.has_calls)
		TRY(write_attachment(container, OPTION_BTF_FILE));
	TRY(write_attachment(container, OPTION_MODULES_FILE));
	array_each(description, descriptions) {
		if (*description)
			append_string(&container->body, *description);
	}
	TRY(write_section(container, OPTION_STRINGS));
	append_options(container->writer, &container->options);
	return write_options(container);
}

/* Also appends the rest of the BUFFER option to `body`. */
static struct tl_error *write_cpus(struct container *container, const struct instance *instance)
{
	const struct dat_piece *piece = container->output->piece;
	const struct dat_writer *writer = container->writer;
	struct text *option = &container->body;
	bool swap = container->draft->swap;
	uint32_t count = 0;

	vector_each(pages, &piece->cpus)
		count += (*pages)->instance == instance;
	append_integer(option, instance ? page_size_of(writer, instance) : writer->page_size, 4,
		       swap);
	append_integer(option, count, 4, swap);
	vector_each(pages, &piece->cpus) {
		if ((*pages)->instance != instance)
			continue;
		TRY(write_pages(container->output, *pages));
		append_integer(option, (*pages)->cpu, 4, swap);
		append_integer(option, (*pages)->offset, 8, swap);
		append_integer(option, (*pages)->size, 8, swap);
	}
	return NULL;
}

/* `instance` is NULL for an empty top instance. */
static struct tl_error *write_buffer(struct container *container, const struct instance *instance,
				     const char *name)
{
	enum option_id id = instance && instance->is_text ? OPTION_BUFFER_TEXT : OPTION_BUFFER;
	uint64_t header = open_section(container, id);
	struct text *option = &container->body;

	append_integer(option, header, 8, container->draft->swap);
	append_string(option, name);
	append_string(option, clock_name_of(container->writer, instance));
	TRY(id == OPTION_BUFFER ? write_cpus(container, instance) :
				  write_text(container->output, instance));
	TRY(text_error(option));
	append_option(container->writer, id, text_since(option, 0), &container->options);
	option->size = 0;
	return close_section(container, header);
}

struct tl_error *write_version7(struct dat_output *output)
{
	const struct dat_writer *writer = output->writer;
	CLEANUP(container_free) struct container container = { output, writer, &output->draft };

	append_string(&output->draft.pending, compression_name(writer->settings.compression));
	append_string(&output->draft.pending, compression_version(writer->settings.compression));
	container.link = draft_position(&output->draft);
	draft_integer(&output->draft, 0, 8);
	TRY(write_metadata(&container));
	if (writer->settings.omits_buffers)
		return NULL;
	TRY(write_buffer(&container, top_instance(writer), ""));
	vector_each(instance, &writer->trace->instances) {
		const char *name = writer->settings.names[(*instance)->index];

		if (name && *name)
			TRY(write_buffer(&container, *instance, name));
	}
	return write_options(&container);
}
