/* A private temporary folder that is removed however the program ends, even by SIGKILL. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Starts zeroed. */
struct scratch_folder {
	char *path;
	pid_t cleaner; /* a child that removes the folder when `lifeline` closes */
	int lifeline;
};

/* Call scratch_folder_remove() whatever this returns. */
struct tl_error *scratch_folder_make(struct scratch_folder *folder);
void scratch_folder_remove(struct scratch_folder *folder);

/* The template for mkstemp() or mkdtemp() in TMPDIR. NULL if there is no memory. */
char *scratch_template(void);
