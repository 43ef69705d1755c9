#include "record/remote/head.h"

#include <sys/random.h>
#include <time.h>

#include "base/draft.h"
#include "tracepoint/tracing_data.h"

#define MAX_OPTIONS 65536

static struct span table_of(const struct dat_assembly *assembly, enum option_id id)
{
	return text_since(&assembly->tables[id - OPTION_HEADER_INFO], 0);
}

static void append_entry(struct dat_option entry, bool swap, struct text *out)
{
	append_integer(out, entry.id, 2, swap);
	append_integer(out, entry.payload.size, 4, swap);
	text_span(out, entry.payload);
}

static void append_options(const struct dat_assembly *assembly, size_t first, struct text *out)
{
	for (size_t i = first; i < assembly->options.count; i++)
		append_entry(assembly->options.items[i], assembly->swap, out);
}

void head_append(const struct dat_assembly *assembly, uint32_t page_size, struct text *out)
{
	text_printf(out, "%s6%c", TRACING_MAGIC, 0);
	append_integer(out, assembly->swap != HOST_IS_BIG_ENDIAN, 1, false);
	append_integer(out, assembly->user_long_size, 1, false);
	append_integer(out, page_size, 4, assembly->swap);
	for (enum option_id id = OPTION_HEADER_INFO; id <= OPTION_CMDLINES; id++)
		text_span(out, table_of(assembly, id));
	append_integer(out, assembly->cpu_count, 4, assembly->swap);
	text_span(out, (struct span){ TAG_OPTIONS, TAG_SIZE });
	append_options(assembly, 0, out);
	append_integer(out, OPTION_DONE, 2, assembly->swap);
}

static bool only_describes(enum option_id id)
{
	return id == OPTION_UNAME || id == OPTION_VERSION || id == OPTION_CPUSTAT ||
	       id >= KNOWN_OPTIONS;
}

void assembly_drop_options(struct dat_assembly *assembly, enum option_id id)
{
	size_t kept = 0;

	vector_each(option, &assembly->options) {
		if (option->id != id)
			assembly->options.items[kept++] = *option;
	}
	assembly->options.count = kept;
}

/* A reader makes do with damage, but a recording should not begin with it. */
static struct tl_error *check_tables(const struct dat_assembly *assembly)
{
	struct cursor headers = cursor_over(table_of(assembly, OPTION_HEADER_INFO), assembly->swap);
	struct span page, event;
	bool is_whole = tracing_split_headers(&headers, &page, &event);

	array_each(table, assembly->tables)
		is_whole &= table->size > 0;
	return is_whole ? NULL : error_failed("parts are missing");
}

struct tl_error *head_load(struct dat_assembly *assembly, struct span head, const char *name)
{
	struct input input;
	struct tl_error *error = input_create(&input, name);

	if (error || (error = input_append(&input, head))) {
		input_close(&input);
		return error;
	}
	if ((error = assembly_load(assembly, input) ?: check_tables(assembly)))
		return error_wrap(error, "its metadata");
	for (enum option_id id = OPTION_DONE; id < KNOWN_OPTIONS; id++) {
		if (!only_describes(id))
			assembly_drop_options(assembly, id);
	}
	vector_each(buffer, &assembly->buffers)
		vector_free(&(*buffer)->sources);
	assembly->buffers.count = 0;
	return NULL;
}

void epilogue_append(const struct dat_assembly *assembly, size_t first_option, struct text *out)
{
	for (enum option_id id = OPTION_PRINTK; id <= OPTION_CMDLINES; id++)
		append_entry((struct dat_option){ id, table_of(assembly, id) }, assembly->swap,
			     out);
	append_options(assembly, first_option, out);
}

/* A table starts with the size of its text. */
static struct tl_error *replace_table(struct dat_assembly *assembly, enum option_id id,
				      struct span bytes)
{
	struct cursor in = cursor_over(bytes, assembly->swap);
	struct text *table = assembly_table(assembly, id);
	uint64_t size = cursor_unsigned(&in, id == OPTION_CMDLINES ? 8 : 4);

	if (cursor_overran(&in) || size != cursor_left(&in))
		return error_failed("a table in its last metadata has the wrong size");
	table->size = 0;
	text_span(table, bytes);
	return text_error(table);
}

struct tl_error *epilogue_load(struct dat_assembly *assembly, struct span epilogue)
{
	struct cursor in = cursor_over(epilogue, assembly->swap);

	while (cursor_left(&in)) {
		enum option_id id = cursor_u16(&in);
		struct span payload = cursor_bytes(&in, cursor_u32(&in));

		if (cursor_overran(&in) || assembly->options.count > MAX_OPTIONS)
			return error_failed("its last metadata is unreadable");
		if (id == OPTION_PRINTK || id == OPTION_CMDLINES)
			TRY(replace_table(assembly, id, payload));
		else if (only_describes(id))
			TRY(assembly_add_option(assembly, id, payload));
	}
	return NULL;
}

struct tl_error *assembly_add_id(struct dat_assembly *assembly, uint64_t id)
{
	char payload[sizeof(id)];

	store_unsigned(payload, id, sizeof(id), assembly->swap);
	return assembly_add_option(assembly, OPTION_TRACEID, (struct span){ payload, sizeof(id) });
}

uint64_t trace_id_new(void)
{
	struct timespec now;
	uint64_t id;

	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) == (ssize_t)sizeof(id))
		return id;
	/* A guest that has just booted may have no entropy yet, and the id is no secret. */
	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec;
}
