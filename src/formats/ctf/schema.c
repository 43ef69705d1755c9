#include "formats/ctf/schema.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

#define MOST_TOLERATED 16

const struct ctf_meaning_name ctf_meaning_names[CTF_MEANINGS] = {
	[CTF_MAGIC] = { CTF_PACKET_HEADER, "magic", "packet-magic-number" },
	[CTF_UUID] = { CTF_PACKET_HEADER, "uuid", "metadata-stream-uuid" },
	[CTF_STREAM_CLASS_ID] = { CTF_PACKET_HEADER, "stream_id", "data-stream-class-id" },
	[CTF_STREAM_ID] = { CTF_PACKET_HEADER, "stream_instance_id", "data-stream-id" },
	[CTF_PACKET_SIZE] = { CTF_PACKET_CONTEXT, "packet_size", "packet-total-length" },
	[CTF_CONTENT_SIZE] = { CTF_PACKET_CONTEXT, "content_size", "packet-content-length" },
	[CTF_BEGIN_TIME] = { CTF_PACKET_CONTEXT, "timestamp_begin", "default-clock-timestamp" },
	[CTF_END_TIME] = { CTF_PACKET_CONTEXT, "timestamp_end",
			   "packet-end-default-clock-timestamp" },
	[CTF_DISCARDED] = { CTF_PACKET_CONTEXT, "events_discarded",
			    "discarded-event-record-counter-snapshot" },
	[CTF_SEQUENCE] = { CTF_PACKET_CONTEXT, "packet_seq_num", "packet-sequence-number" },
	[CTF_EVENT_ID] = { CTF_EVENT_HEADER, "id", "event-record-class-id" },
	[CTF_EVENT_TIME] = { CTF_EVENT_HEADER, "timestamp", "default-clock-timestamp" },
	[CTF_CPU] = { CTF_PACKET_CONTEXT, "cpu_id", NULL },
};

const char *const ctf_log_level_names[CTF_LOG_LEVELS] = {
	"emergency",    "alert",      "critical",       "error",         "warning",
	"notice",       "info",       "debug:system",   "debug:program", "debug:process",
	"debug:module", "debug:unit", "debug:function", "debug:line",    "debug",
};

void ctf_schema_free(struct ctf_schema *schema)
{
	error_free(schema->damage);
	arena_free(&schema->arena);
	intern_free(&schema->names);
	map_free(&schema->environment);
	map_free(&schema->clocks);
	vector_free(&schema->slips);
	vector_free(&schema->streams);
	vector_free(&schema->events);
}

struct tl_error *ctf_error_at(const struct ctf_schema *schema, size_t position, const char *format,
			      ...)
{
	struct span before = span_first(schema->source, position);
	size_t line = 1;
	char message[512];
	va_list arguments;

	while (span_seek(&before, "\n"))
		line++;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return error_failed("line %zu, column %zu: %s", line, before.size + 1, message);
}

struct tl_error *ctf_note_slip(struct ctf_schema *schema, struct tl_error *slip)
{
	const char *copy = arena_string(&schema->arena, span_of(slip->message));

	error_free(slip);
	return copy && vector_push(&schema->slips, copy) ? NULL : error_no_memory();
}

struct tl_error *ctf_tolerate(struct ctf_schema *schema, struct tl_error *error)
{
	if (!error || !schema->events.count || ++schema->damage_count > MOST_TOLERATED)
		return error;
	if (schema->damage)
		error_free(error);
	else
		schema->damage = error;
	return NULL;
}

struct tl_error *ctf_intern(struct ctf_schema *schema, struct span text, const char **name)
{
	*name = intern(&schema->names, span_to_nul(text));
	return *name ? NULL : error_no_memory();
}

static void *keep(struct ctf_schema *schema, const void *items, size_t count, size_t size)
{
	void *copy = arena_alloc(&schema->arena, count, size);

	return copy && count ? memcpy(copy, items, count * size) : copy;
}

struct tl_error *ctf_keep_type(struct ctf_schema *schema, struct ctf_type model,
			       const struct ctf_type **type)
{
	*type = keep(schema, &model, 1, sizeof(model));
	return *type ? NULL : error_no_memory();
}

struct tl_error *ctf_keep_members(struct ctf_schema *schema, const struct ctf_member *members,
				  size_t count, struct ctf_type *type)
{
	type->members = keep(schema, members, count, sizeof(*members));
	type->member_count = count;
	return type->members ? NULL : error_no_memory();
}

static int compare_labels(const void *left, const void *right)
{
	const struct ctf_range *a = left, *b = right;

	return strcmp(a->label, b->label);
}

struct tl_error *ctf_keep_ranges(struct ctf_schema *schema, const ctf_range_vector *ranges,
				 struct ctf_ranges *kept)
{
	kept->items = keep(schema, ranges->items, ranges->count, sizeof(*ranges->items));
	if (!kept->items)
		return error_no_memory();
	kept->count = ranges->count;
	if (kept->count && kept->items[0].label)
		vector_sort(kept, compare_labels);
	return NULL;
}

struct tl_error *ctf_keep_location(struct ctf_schema *schema, struct ctf_location model,
				   const string_vector *path, const struct ctf_location **location)
{
	model.path = (const char **)keep(schema, (const void *)path->items, path->count,
					 sizeof(*path->items));
	model.length = path->count;
	*location = keep(schema, &model, 1, sizeof(model));
	return model.path && *location ? NULL : error_no_memory();
}

struct tl_error *ctf_add_clock(struct ctf_schema *schema, struct ctf_clock clock, size_t position)
{
	const struct ctf_clock *kept = keep(schema, &clock, 1, sizeof(clock));

	if (map_get(&schema->clocks, (uintptr_t)clock.id))
		return ctf_error_at(schema, position, "the clock '%s' is declared twice", clock.id);
	if (!clock.frequency)
		return ctf_error_at(schema, position, "the clock '%s' has a frequency of 0",
				    clock.id);
	if (!schema->first_clock)
		schema->first_clock = kept;
	return kept && map_put(&schema->clocks, (uintptr_t)clock.id, kept) ? NULL :
									     error_no_memory();
}

struct tl_error *ctf_add_setting(struct ctf_schema *schema, const char *name,
				 struct ctf_setting setting)
{
	setting.name = name;
	const struct ctf_setting *kept = keep(schema, &setting, 1, sizeof(setting));

	return kept && map_put(&schema->environment, (uintptr_t)name, kept) ? NULL :
									      error_no_memory();
}

struct tl_error *ctf_make_blob(struct ctf_schema *schema, struct ctf_type *type)
{
	static const struct ctf_type byte = { CTF_INTEGER, CTF_LITTLE_ENDIAN, .alignment = 8,
					      .bits = 8, .base = 16 };

	type->kind = CTF_ARRAY;
	type->is_blob = true;
	return ctf_keep_members(schema, &(struct ctf_member){ NULL, &byte }, 1, type);
}

struct tl_error *ctf_set_uuid(struct ctf_schema *schema, const uint8_t *uuid)
{
	char text[2 * CTF_UUID_SIZE + DIGITS_ROOM], *at = text;

	schema->has_uuid = true;
	memcpy(schema->uuid, uuid, CTF_UUID_SIZE);
	for (unsigned i = 0; i < CTF_UUID_SIZE; i++) {
		if (ctf_uuid_has_dash_before(i))
			*at++ = '-';
		at = put_hex(at, uuid[i], 2);
	}
	TRY(ctf_intern(schema, span_between(text, at), &schema->uid));
	schema->identity = schema->uid;
	return NULL;
}

const struct ctf_setting *ctf_setting(const struct ctf_schema *schema, const char *name)
{
	const char *known = intern_find(&schema->names, span_of(name));

	return map_get(&schema->environment, (uintptr_t)known);
}

const char *ctf_setting_text(const struct ctf_schema *schema, const char *name)
{
	const struct ctf_setting *setting = ctf_setting(schema, name);

	return setting && setting->text ? setting->text : "";
}

int64_t ctf_setting_number(const struct ctf_schema *schema, const char *name)
{
	const struct ctf_setting *setting = ctf_setting(schema, name);

	return setting ? setting->number : 0;
}
