#include "output/export.h"

#include "output/targets.h"

#define LIST(name) &name##_target,

static const struct export_target *const targets[] = { EACH_TARGET(LIST) };

const char *export_target_name_at(size_t index)
{
	return index < ARRAY_SIZE(targets) ? targets[index]->name : NULL;
}

static bool is_implied(const struct export_target *target, struct span path)
{
	const char *dot;

	while (span_ends(path, "/"))
		path.size--;
	if (!target->extensions || !(dot = memrchr(path.data, '.', path.size)))
		return false;
	for (struct span list = span_of(target->extensions); list.size;) {
		if (span_equal(span_split(&list, ' '), span_between(dot, span_end(path))))
			return true;
	}
	return false;
}

struct tl_error *export_target_find(const char *name, const char *path,
				    const struct export_target **target)
{
	CLEANUP(text_free) struct text names = { 0 };

	array_each(known, targets) {
		*target = *known;
		if (name ? !strcmp(name, (*known)->name) : is_implied(*known, span_of(path)))
			return NULL;
		text_printf(&names, "%s%s", names.size ? ", " : "", (*known)->name);
	}
	return error_usage(name ? "there is no format '%s'; --to takes %.*s" :
				  "the name '%s' implies no format; add --to with one of %.*s",
			   name ? name : path, SPAN_ARGS(text_since(&names, 0)));
}
