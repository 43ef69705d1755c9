#include "record/change.h"

#include <stdarg.h>
#include <stdio.h>

struct tl_error *change_note(const struct change *change, enum undo_action action, const char *file,
			     const char *value)
{
	char path[PATH_MAX];

	if (change->created && *file != '/')
		return NULL;
	return journal_add(change->setup->journal, action, tracing_path(change->dir, file, path),
			   value);
}

struct tl_error *change_value(const struct change *change, const char *file, const char *value)
{
	const char *old;

	TRY(tracing_get(change->dir, file, &change->setup->arena, &old));
	if (!strcmp(old, value))
		return NULL;
	TRY(change_note(change, UNDO_WRITE, file, old));
	return tracing_write(change->dir, file, value);
}

/* What to write to get back a line of a list, without its module. */
static void add_item(struct text *items, const char *file, struct span line)
{
	bool is_probe = strcmp(file, "set_event") != 0 && span_contains(line, ":") &&
			!span_contains(line, ":mod:");

	/* Emptying a list of functions leaves its probes, such as "schedule:traceoff". */
	if (!is_probe && !span_is(line, "no pid"))
		text_printf(items, "%.*s\n", (int)strcspn(line.data, " "), line.data);
}

/* set_event also lists an event that only has a trigger. */
static bool is_dormant(const struct change *change, struct span event)
{
	CLEANUP(text_free) struct text state = { 0 };
	struct span system = span_split(&event, ':');
	char file[PATH_MAX];

	snprintf(file, sizeof(file), "events/%.*s/%.*s/enable", SPAN_ARGS(system),
		 SPAN_ARGS(event));
	error_free(tracing_read(change->dir, file, &state));
	return span_starts(text_since(&state, 0), "0");
}

struct tl_error *change_list(const struct change *change, const char *file, bool empty)
{
	CLEANUP(string_vector_free) string_vector lines = { 0 };
	CLEANUP(text_free) struct text items = { 0 };
	char path[PATH_MAX];

	if (journal_mentions(change->setup->journal, tracing_path(change->dir, file, path)))
		return NULL;
	TRY(tracing_lines(change->dir, file, &change->setup->arena, &lines));
	vector_each(line, &lines) {
		if (strcmp(file, "set_event") != 0 || !is_dormant(change, span_of(*line)))
			add_item(&items, file, span_of(*line));
	}
	text_char(&items, '\0');
	TRY(text_error(&items));
	TRY(change_note(change, UNDO_WRITE, file, items.data));
	/* A list of pids whose tasks have all ended looks empty, but lets no event pass. */
	return empty && !change->created ? tracing_write(change->dir, file, "") : NULL;
}

struct tl_error *change_add(const struct change *change, const char *file, const char *item)
{
	/* Without its newline an item is only taken on closing, which reports no error. */
	const char *line = arena_printf(&change->setup->arena, "%s\n", item);

	return line ? tracing_append(change->dir, file, line) : error_no_memory();
}

struct change change_owner(const struct change *change, const char *file)
{
	struct change owner = *change;

	if (!tracing_has(change->dir, file)) {
		owner.dir = &change->setup->top;
		owner.created = false;
	}
	return owner;
}

struct tl_error *setup_notice(struct setup *setup, const char *format, ...)
{
	char notice[2 * PATH_MAX + 256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(notice, sizeof(notice), format, arguments);
	va_end(arguments);
	return strings_add_copy(&setup->notices, &setup->arena, span_of(notice));
}
