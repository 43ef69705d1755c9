#include "output/style.h"

#define LIST(name) &name##_style,

static const struct style *const styles[] = { EACH_STYLE(LIST) };

const char *default_style(const struct session *session)
{
	const struct trace_format *format = session->traces.items[0]->format;

	vector_each(trace, &session->traces) {
		if ((*trace)->format != format)
			return trace_cmd_style.name;
	}
	return format->style;
}

const char *style_name_at(size_t index)
{
	return index < ARRAY_SIZE(styles) ? styles[index]->name : NULL;
}

struct tl_error *style_find(const char *name, const struct style **found)
{
	CLEANUP(text_free) struct text known = { 0 };

	array_each(style, styles) {
		if (!strcmp(name, (*style)->name)) {
			*found = *style;
			return NULL;
		}
		text_printf(&known, "%s%s", known.size ? ", " : "", (*style)->name);
	}
	return error_usage("there is no style '%s'; the styles are %.*s", name,
			   SPAN_ARGS(text_since(&known, 0)));
}
