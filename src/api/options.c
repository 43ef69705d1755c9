#include "api/options.h"

#include "base/suggest.h"

const struct option_spec *options_find(const struct option_group *groups, struct span name,
				       void **settings)
{
	for (; groups->specs; groups++) {
		*settings = groups->settings;
		for (const struct option_spec *spec = groups->specs; spec->take; spec++) {
			if ((spec->name && span_is(name, spec->name)) ||
			    (name.size == 1 && spec->letter == *name.data))
				return spec;
		}
	}
	return NULL;
}

static struct tl_error *refuse_name(const struct option_group *groups, struct span name)
{
	struct suggestions near = { .wanted = name };

	for (; groups->specs; groups++) {
		for (const struct option_spec *spec = groups->specs; spec->take; spec++) {
			if (spec->name)
				suggest_consider(&near, spec->name);
		}
	}
	return error_usage("there is no option '%.*s' here%s", SPAN_ARGS(name),
			   suggest_sentence(&near));
}

static struct tl_error *apply(const struct option_group *groups, const char *option,
			      struct arena *arena)
{
	struct span name = option_name(option);
	void *settings = NULL;
	const struct option_spec *spec = options_find(groups, name, &settings);
	const char *value = NULL;

	if (!spec)
		return refuse_name(groups, name);
	if (option[name.size] && !spec->argument)
		return error_usage("the option '%.*s' takes no value", SPAN_ARGS(name));
	if (!option[name.size] && spec->argument && *spec->argument != '[')
		return error_usage("the option '%s' needs a value, after an '='", option);
	if (option[name.size] && !(value = arena_string(arena, span_of(option + name.size + 1))))
		return error_no_memory();
	struct tl_error *error = spec->take((char *)settings + spec->offset, value);

	return error ? error_wrap(error, "%.*s", SPAN_ARGS(name)) : NULL;
}

struct tl_error *options_apply(const struct option_group *groups, const char *const *options,
			       struct arena *arena)
{
	for (; options && *options; options++)
		TRY(apply(groups, *options, arena));
	return NULL;
}
