#include "formats/tracedat/last_boot.h"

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

static uint64_t address_now(struct span symbols, const char *name)
{
	for (uint64_t address; symbols.size;) {
		struct span line = span_split(&symbols, '\n');

		if (span_take_u64(&line, 16, &address) && span_is(span_from(line, 3), name))
			return address;
	}
	return 0;
}

/* Linux 6.12 to 6.14 say only how far the kernel has moved since. */
static uint64_t distance_moved(struct span info)
{
	uint64_t distance;

	if (!span_seek(&info, "text delta:\t"))
		return 0;
	bool is_negative = span_skip(&info, "-");

	return !span_take_u64(&info, 10, &distance) ? 0 : is_negative ? -distance : distance;
}

bool last_boot_is_earlier(struct span info)
{
	return start_then(info, SPAN(KERNEL_NAME)) || distance_moved(info);
}

bool last_boot_locate(struct last_boot *boot, struct span symbols)
{
	uint64_t distance = distance_moved(boot->info);

	if (!last_boot_is_earlier(boot->info))
		return false;
	boot->now = address_now(symbols, distance ? "_stext" : "_text");
	boot->then = distance ? boot->now - distance : start_then(boot->info, SPAN(KERNEL_NAME));
	return boot->now != 0;
}

/* Where the kernel or a module starts. Either is 0 if it is not known. */
struct move {
	struct span module;
	uint64_t now, then;
};

/* Rewrites a line, or makes empty lines of one whose place is not known. */
static void move_symbol(char *at, size_t size, struct move move)
{
	struct span line = { at, size };
	char digits[ADDRESS_DIGITS + 1];
	uint64_t address;
	size_t prefix = span_skip(&line, "0x") ? 2 : 0;

	if (!span_take_u64(&line, 16, &address) || size - prefix - line.size > ADDRESS_DIGITS)
		return;
	size_t width = size - prefix - line.size;
	/* A module's data are placed apart from its code. */
	bool moves_along = !move.module.size || (line.size > 1 && strchr("tTwW", line.data[1]));

	if (!move.now || !move.then || address < move.now || !moves_along) {
		memset(at, '\n', size);
		return;
	}
	snprintf(digits, sizeof(digits), "%016" PRIx64, address - move.now + move.then);
	memcpy(at + prefix, digits + ADDRESS_DIGITS - width, width);
}

void last_boot_move(const struct last_boot *boot, char *table, size_t size)
{
	struct move kernel = { SPAN(""), boot->now, boot->then }, move = kernel;

	for (struct span text = { table, size }; text.size;) {
		struct span line = span_split(&text, '\n'), rest = line;
		struct span module = span_seek(&rest, "\t[") ? span_split(&rest, ']') : SPAN("");

		if (module.size && !span_equal(module, move.module))
			move = (struct move){ module, module_start_now(boot->modules, module),
					      start_then(boot->info, module) };
		move_symbol(table + (line.data - table), line.size, module.size ? move : kernel);
	}
}

/* What follows the instance's name. Empty if every buffer is of the boot that saved it. */
static struct span earlier_boot(const struct tracedat *file)
{
	vector_each(option, &file->options) {
		struct span boot = span_to_nul(option->payload);

		if (option->id == OPTION_LAST_BOOT_INFO && span_seek(&boot, ":") &&
		    last_boot_is_earlier(boot))
			return boot;
	}
	return SPAN("");
}

struct tl_error *last_boot_move_symbols(struct tracedat *file, byte_vector *symbols)
{
	CLEANUP(byte_vector_free) byte_vector modules = { 0 };
	const struct section *section = section_find(file, OPTION_MODULES_FILE);
	struct last_boot boot = { earlier_boot(file) };

	if (!last_boot_locate(&boot, bytes_span(symbols)))
		return NULL;
	if (section)
		TRY(absorb_damage(file, section->offset, section_load(file, section, &modules)));
	boot.modules = bytes_span(&modules);
	last_boot_move(&boot, symbols->items, symbols->count);
	vector_each(stream, &file->trace.streams) {
		if ((*stream)->instance != file->trace.streams.items[0]->instance)
			findings_notice(&file->trace.findings,
					"one instance is from an earlier boot, and functions are "
					"named right only in that one");
	}
	return NULL;
}
