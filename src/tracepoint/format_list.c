#include "tracepoint/format_list.h"

#define FORMAT_START "name: "
#define LONGEST_SYSTEM 128
#define SIZE_SIZE 8

struct format_list format_list_over(struct cursor *in, const char *system)
{
	struct format_list list = { .in = in, .system = span_of(system ? system : "") };

	*(system ? &list.formats_left : &list.systems_left) = cursor_u32(in);
	if (cursor_overran(in))
		list.damage = in->at;
	return list;
}

static bool take_format(struct cursor *in, struct span *text)
{
	struct cursor ahead = *in;

	*text = cursor_bytes(&ahead, cursor_u64(&ahead));
	/* Text holds no NUL, so a size that is too large shows at the next size. */
	if (!span_starts(*text, FORMAT_START) || memchr(text->data, 0, text->size))
		return false;
	*in = ahead;
	return true;
}

static bool take_system(struct format_list *list)
{
	struct cursor ahead = *list->in;
	struct span name = cursor_string(&ahead);
	uint32_t count = cursor_u32(&ahead);

	if (cursor_overran(&ahead) || !name.size || name.size > LONGEST_SYSTEM)
		return false;
	*list->in = ahead;
	list->system = name;
	list->formats_left = count;
	list->systems_left--;
	return true;
}

bool format_list_next_system(struct format_list *list)
{
	return !list->damage && !list->formats_left && list->systems_left && take_system(list);
}

static bool next_by_counts(struct format_list *list, struct span *text)
{
	while (!list->formats_left && list->systems_left) {
		if (!take_system(list))
			return false;
	}
	if (!list->formats_left || !take_format(list->in, text))
		return false;
	list->formats_left--;
	return true;
}

/* If a system's name and count precede the format at `size`, takes the name. */
static void recover_system(struct format_list *list, const char *size)
{
	struct span before = span_between(list->in->at, size);

	if (before.size < sizeof(uint32_t) + 2)
		return;
	const char *end = size - sizeof(uint32_t) - 1;
	const char *start = end;

	while (start > before.data && is_printable(start[-1]))
		start--;
	if (!*end && start < end && end - start <= LONGEST_SYSTEM)
		list->system = span_between(start, end);
}

/* The counts are no use once a format is lost. */
static bool next_by_search(struct format_list *list, struct span *text)
{
	struct span rest = span_from(cursor_rest(list->in), SIZE_SIZE);

	while (span_seek(&rest, FORMAT_START)) {
		struct cursor candidate = *list->in;
		const char *size = rest.data - strlen(FORMAT_START) - SIZE_SIZE;

		candidate.at = size;
		if (take_format(&candidate, text)) {
			recover_system(list, size);
			*list->in = candidate;
			return true;
		}
	}
	return false;
}

bool format_list_next(struct format_list *list, struct listed_format *format)
{
	bool found = !list->damage && next_by_counts(list, &format->text);

	if (!found && !list->damage && (list->formats_left || list->systems_left))
		list->damage = list->in->at;
	if (!found && list->damage)
		found = next_by_search(list, &format->text);
	format->system = list->system;
	return found;
}
