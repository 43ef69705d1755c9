#include "base/option.h"

#include "base/vector.h"

#define HELP_WIDTH 52

void option_help(const struct option_spec *spec, struct text *out)
{
	size_t width = HELP_WIDTH;
	const char *choice;

	text_string(out, spec->help);
	for (size_t i = 0; spec->choice_at && (choice = spec->choice_at(i)); i++) {
		size_t size = strlen(choice) + strlen(", ");
		bool fits = width + size <= HELP_WIDTH;

		text_printf(out, "%s%c%s", i ? "," : ":", fits ? ' ' : '\n', choice);
		width = (fits ? width : 0) + size;
	}
}

struct tl_error *take_flag(void *target, const char *argument)
{
	(void)argument;
	*(bool *)target = true;
	return NULL;
}

struct tl_error *take_string(void *target, const char *argument)
{
	*(const char **)target = argument;
	return NULL;
}

struct tl_error *take_item(void *target, const char *argument)
{
	return vector_push((string_vector *)target, argument) ? NULL : error_no_memory();
}

struct tl_error *take_positive(void *target, const char *argument)
{
	struct span digits = span_of(argument);
	uint64_t *value = target;

	if (!span_take_u64(&digits, 10, value) || digits.size || !*value)
		return error_usage("'%s' is not a whole number above 0", argument);
	return NULL;
}

struct tl_error *take_nothing(void *target, const char *argument)
{
	(void)target;
	(void)argument;
	return NULL;
}

struct tl_error *take_refused(void *target, const char *argument)
{
	(void)target;
	(void)argument;
	return error_usage("tracelathe does not support this option");
}
