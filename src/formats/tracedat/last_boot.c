/*
 * A persistent ring buffer holds the events of an earlier boot, while the saved symbols are those
 * of the boot that extracted it. LAST_BOOT_INFO says where the kernel and its modules were then.
 */
#include <inttypes.h>
#include <stdio.h>

#include "formats/tracedat/file.h"

#define KERNEL_NAME "[kernel]"
#define ADDRESS_DIGITS 16

/* `boot` has lines of an address, a tab and a name. 0 if the name is not there. */
static uint64_t start_then(struct span boot, struct span name)
{
	for (uint64_t address; boot.size;) {
		struct span line = span_split(&boot, '\n');

		if (span_take_u64(&line, 16, &address) && span_equal(span_trim(line), name))
			return address;
	}
	return 0;
}

/* `modules` is the text of /proc/modules. 0 if the name is not there. */
static uint64_t module_start_now(struct span modules, struct span name)
{
	for (uint64_t address; modules.size;) {
		struct span line = span_split(&modules, '\n');

		if (span_equal(span_split(&line, ' '), name) && span_seek(&line, " 0x") &&
		    span_take_u64(&line, 16, &address))
			return address;
	}
	return 0;
}

static uint64_t kernel_start_now(struct span symbols)
{
	for (uint64_t address; symbols.size;) {
		struct span line = span_split(&symbols, '\n');

		if (span_take_u64(&line, 16, &address) && span_is(span_from(line, 3), "_text"))
			return address;
	}
	return 0;
}

/* Where the kernel or a module starts. Either is 0 if it is not known. */
struct move {
	struct span module;
	uint64_t now, then;
};

/* Rewrites a line of kallsyms, or makes empty lines of a symbol whose place is not known. */
static void move_symbol(char *at, size_t size, struct move move)
{
	struct span line = { at, size };
	char digits[ADDRESS_DIGITS + 1];
	uint64_t address;

	if (!span_take_u64(&line, 16, &address) || size - line.size > ADDRESS_DIGITS)
		return;
	size_t width = size - line.size;
	/* A module's data are placed apart from its code. */
	bool moves_along = !move.module.size || (line.size > 1 && strchr("tTwW", line.data[1]));

	if (!move.now || !move.then || address < move.now || !moves_along) {
		memset(at, '\n', size);
		return;
	}
	snprintf(digits, sizeof(digits), "%016" PRIx64, address - move.now + move.then);
	memcpy(at, digits + ADDRESS_DIGITS - width, width);
}

static void move_symbols(byte_vector *symbols, struct move kernel, struct span boot,
			 struct span modules)
{
	struct move move = kernel;

	for (struct span text = bytes_span(symbols); text.size;) {
		struct span line = span_split(&text, '\n'), rest = line;
		struct span module = span_seek(&rest, "\t[") ? span_split(&rest, ']') : SPAN("");

		if (module.size && !span_equal(module, move.module))
			move = (struct move){ module, module_start_now(modules, module),
					      start_then(boot, module) };
		move_symbol(symbols->items + (line.data - symbols->items), line.size,
			    module.size ? move : kernel);
	}
}

/* What follows the instance's name. Empty if every buffer is of the boot that saved it. */
static struct span earlier_boot(const struct tracedat *file)
{
	vector_each(option, &file->options) {
		struct span boot = span_to_nul(option->payload);

		if (option->id == OPTION_LAST_BOOT_INFO && span_seek(&boot, ":") &&
		    start_then(boot, SPAN(KERNEL_NAME)))
			return boot;
	}
	return SPAN("");
}

struct tl_error *last_boot_move_symbols(struct tracedat *file, byte_vector *symbols)
{
	CLEANUP(byte_vector_free) byte_vector modules = { 0 };
	const struct section *section = section_find(file, OPTION_MODULES_FILE);
	struct span boot = earlier_boot(file);
	struct move kernel = { SPAN(""), boot.size ? kernel_start_now(bytes_span(symbols)) : 0,
			       start_then(boot, SPAN(KERNEL_NAME)) };

	if (!kernel.now)
		return NULL;
	if (section)
		TRY(absorb_damage(file, section->offset, section_load(file, section, &modules)));
	move_symbols(symbols, kernel, boot, bytes_span(&modules));
	vector_each(stream, &file->trace.streams) {
		if ((*stream)->instance != file->trace.streams.items[0]->instance)
			findings_notice(&file->trace.findings,
					"one instance is from an earlier boot, and functions are "
					"named right only in that one");
	}
	return NULL;
}
