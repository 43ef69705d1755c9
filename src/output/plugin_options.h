/* report -O */
#pragma once

#include "base/error.h"

#define PLUGIN_OPTIONS_HELP                                    \
	"for functions: parent, offset, indent=0; for\n"       \
	"graphs: tailprint, depth, retval-skip, retval-dec,\n" \
	"retval-hex, funcgraph-abstime, funcgraph-proc"

/* `target` is a struct print_switches; `argument` is "[PLUGIN:]NAME[=VALUE]". */
struct tl_error *take_plugin_option(void *target, const char *argument);
