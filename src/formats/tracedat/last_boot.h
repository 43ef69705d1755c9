/*
 * A persistent ring buffer holds the events of an earlier boot, while the symbols are those of the
 * boot that extracts it. The file last_boot_info says where the kernel and its modules were then.
 */
#pragma once

#include "base/span.h"

struct last_boot {
	struct span info, modules; /* the texts of last_boot_info and /proc/modules */
	uint64_t now, then;        /* one place in the kernel */
};

bool last_boot_is_earlier(struct span info);
/* Sets `now` and `then` from the text of kallsyms. False if nothing is known to have moved. */
bool last_boot_locate(struct last_boot *boot, struct span symbols);
/* Rewrites the addresses in the text of kallsyms or of printk_formats. */
void last_boot_move(const struct last_boot *boot, char *table, size_t size);
