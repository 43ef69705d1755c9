/* Version 6: the tables, the options, and for each instance a table of CPUs and their pages. */
#include "formats/tracedat/write/parts.h"

/* `instance` is NULL for an empty top instance. */
static struct tl_error *write_flyrecord(struct dat_output *output, const struct instance *instance)
{
	const struct dat_writer *writer = output->writer;
	const char *clock = clock_name_of(writer, instance);
	struct draft *draft = &output->draft;

	append_string(&draft->pending, TAG_FLYRECORD);
	uint64_t table = draft_position(draft);

	text_fill(&draft->pending, 0, (size_t)writer->cpu_count * CPU_ENTRY_SIZE);
	draft_integer(draft, strlen(clock) + strlen("[]"), 8);
	text_printf(&draft->pending, "[%s]", clock);
	draft_align(draft, writer->page_size);
	for (uint64_t cpu = 0; cpu < writer->cpu_count; cpu++)
		TRY(draft_patch(draft, table + cpu * CPU_ENTRY_SIZE, draft_position(draft), 8));
	vector_each(pages, &output->piece->cpus) {
		uint64_t entry = table + (uint64_t)(*pages)->cpu * CPU_ENTRY_SIZE;

		if ((*pages)->instance != instance)
			continue;
		TRY(write_pages(output, *pages));
		TRY(draft_patch(draft, entry, (*pages)->offset, 8));
		TRY(draft_patch(draft, entry + 8, (*pages)->size, 8));
	}
	return NULL;
}

/* NULL for the top instance, and for one that is left out. */
static const char *own_name(const struct dat_writer *writer, const struct instance *instance)
{
	const char *name = writer->settings.names[instance->index];

	return name && *name ? name : NULL;
}

/* Sets `pointers`, by instance index, to where each BUFFER option has its offset. */
static void write_options(struct dat_output *output, uint64_t *pointers)
{
	const struct dat_writer *writer = output->writer;
	struct draft *draft = &output->draft;

	append_string(&draft->pending, TAG_OPTIONS);
	append_options(writer, &draft->pending);
	vector_each(instance, &writer->trace->instances) {
		const char *name = own_name(writer, *instance);

		if (!name)
			continue;
		draft_integer(draft, OPTION_BUFFER, 2);
		draft_integer(draft, sizeof(uint64_t) + strlen(name) + 1, 4);
		pointers[(*instance)->index] = draft_position(draft);
		draft_integer(draft, 0, 8);
		append_string(&draft->pending, name);
	}
	draft_integer(draft, OPTION_DONE, 2);
}

struct tl_error *write_version6(struct dat_output *output)
{
	const struct dat_writer *writer = output->writer;
	const struct instance *top = top_instance(writer);
	struct draft *draft = &output->draft;
	AUTO_FREE uint64_t *pointers =
		calloc(writer->trace->instances.count + 1, sizeof(*pointers));

	if (!pointers)
		return error_no_memory();
	for (enum option_id id = OPTION_HEADER_INFO; id <= OPTION_CMDLINES; id++)
		TRY(append_table(output, id, &draft->pending));
	draft_integer(draft, writer->cpu_count, 4);
	write_options(output, pointers);
	if (writer->settings.omits_buffers)
		return NULL;
	if (top && top->is_text) {
		append_string(&draft->pending, TAG_LATENCY);
		return write_text(output, top);
	}
	TRY(write_flyrecord(output, top));
	vector_each(instance, &writer->trace->instances) {
		if (!own_name(writer, *instance))
			continue;
		TRY(draft_patch(draft, pointers[(*instance)->index], draft_position(draft), 8));
		TRY(write_flyrecord(output, *instance));
	}
	return NULL;
}
