#include "output/plugin_options.h"

#include <strings.h>

#include "base/suggest.h"
#include "tracepoint/print/context.h"

#define AT(member) offsetof(struct print_switches, member)

static const struct {
	const char *name;
	size_t offset;
	bool inverted;
} switches[] = {
	{ "parent", AT(parent), false },         { "indent", AT(no_indent), true },
	{ "offset", AT(offset), false },         { "sym-offset", AT(offset), false },
	{ "tailprint", AT(tail), false },        { "funcgraph-tail", AT(tail), false },
	{ "depth", AT(depth), false },           { "retval-skip", AT(no_result), false },
	{ "skip", AT(no_result), false },        { "retval-dec", AT(decimal_result), false },
	{ "retval-hex", AT(hex_result), false }, { "funcgraph-abstime", AT(absolute_time), false },
	{ "funcgraph-proc", AT(task), false },
};

struct tl_error *take_plugin_option(void *target, const char *argument)
{
	struct span value = span_of(argument);
	struct suggestions near = { .wanted = span_split(&value, '=') };
	bool on = !span_is(value, "0") && strcasecmp(value.data, "false") != 0;

	span_seek(&near.wanted, ":");
	array_each(known, switches) {
		if (span_is(near.wanted, known->name)) {
			*(bool *)((char *)target + known->offset) = on != known->inverted;
			return NULL;
		}
		suggest_consider(&near, known->name);
	}
	return error_usage("there is no printer option '%.*s'%s", SPAN_ARGS(near.wanted),
			   suggest_sentence(&near));
}
