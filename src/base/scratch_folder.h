/* A private temporary folder that is removed however the program ends, even by SIGKILL. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define SCRATCH_PREFIX ".tracelathe."

/* Starts zeroed. */
struct scratch_folder {
	char *path;
	pid_t maker;
	pid_t cleaner; /* a child that removes the folder when `lifeline` closes */
	int lifeline;
};

/* Call scratch_folder_remove() whatever this returns. */
struct tl_error *scratch_folder_make(struct scratch_folder *folder);
/* The same as a hidden folder in `parent`, or if that is NULL, in TMPDIR. */
struct tl_error *scratch_folder_make_in(struct scratch_folder *folder, const char *parent);
void scratch_folder_remove(struct scratch_folder *folder);

/* TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* The template for mkstemp() or mkdtemp() in TMPDIR. NULL if there is no memory. */
char *scratch_template(void);
