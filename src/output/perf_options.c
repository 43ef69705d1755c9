#include "output/perf_options.h"

#include "output/style.h"

#define AT(member) offsetof(struct perf_options, member)

static struct tl_error *take_no_flag(void *target, const char *argument)
{
	(void)argument;
	*(bool *)target = false;
	return NULL;
}

const struct option_spec perf_style_options[] = {
	{ 0, "symfs", "FOLDER", "look for the traced machine's binaries below it", take_string,
	  AT(symbols.symfs) },
	{ 0, "vmlinux", "FILE", "take the kernel's symbols and lines from it", take_string,
	  AT(symbols.vmlinux) },
	{ 0, "debuginfod", NULL, "fetch missing binaries from DEBUGINFOD_URLS", take_flag,
	  AT(symbols.debuginfod) },
	{ 0, "no-inline", NULL, "leave out inlined functions", take_flag, AT(no_inline) },
	{ 0, "inline", NULL, NULL, take_no_flag, AT(no_inline) },
	{ 0, "no-demangle", NULL, "keep C++ and Rust names as they are", take_flag,
	  AT(symbols.no_demangle) },
	{ 0, "demangle", NULL, NULL, take_no_flag, AT(symbols.no_demangle) },
	{ 0, "demangle-kernel", NULL, "demangle the kernel's names too", take_flag,
	  AT(symbols.demangle_kernel) },
	{ 0, "no-demangle-kernel", NULL, NULL, take_no_flag, AT(symbols.demangle_kernel) },
	{ 0, "full-source-path", NULL, "show the folders of source files", take_flag,
	  AT(full_source_paths) },
	{ 0, "max-stack", "N", "the most frames to show (default: 127)", take_positive,
	  AT(max_stack) },
	{ 0, "header", NULL, "first show how the trace was recorded", take_flag, AT(header) },
	{ 0, "header-only", NULL, "show only that", take_flag, AT(header_only) },
	{ 0 },
};
