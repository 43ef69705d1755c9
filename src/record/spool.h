/*
 * The folder OUTPUT.parts, where pages wait until they become the file OUTPUT. Both are private to
 * the user, under sudo the one who ran it. A recorder that is killed leaves the folder to
 * `restore`.
 */
#pragma once

#include "formats/tracedat/assembly.h"

struct spool;

/* `output` must outlive it. Call spool_close() whatever this returns. */
struct tl_error *spool_open(const char *output, struct spool **spool);
/* The same with the folder inside `folder`, unless that is NULL. */
struct tl_error *spool_open_in(const char *output, const char *folder, struct spool **spool);
/* The same for a folder that was left behind, whose head it loads; or for none, if `path` is NULL.
 */
struct tl_error *spool_reopen(const char *path, const char *output, struct dat_assembly *assembly,
			      struct spool **spool);
/* The newest folder that a recording of `output` has left behind, or NULL. */
const char *spool_find(struct arena *arena, const char *output);
const char *spool_path(const struct spool *spool);
/* That path before its ".parts". */
const char *spool_stem(const struct spool *spool);
/* A descriptor from which the finished file can be read. */
int spool_output(const struct spool *spool);
/* Such a folder that spool_open() came across, or NULL. */
const char *spool_leftover(const struct spool *spool);
/*
 * A new file for one CPU of assembly->buffers.items[buffer], or for its text. The spool owns `fd`.
 * A CPU may have several, which are put in the order of their first pages.
 */
struct tl_error *spool_add(struct spool *spool, size_t buffer, uint32_t cpu, int *fd);
/* Saves what `restore` needs, and sets aside the room that spool_finish() needs on a full disk. */
struct tl_error *spool_save_head(struct spool *spool, const struct dat_assembly *assembly);
/* Gives the assembly the files as they are now. Only the first call does anything. */
struct tl_error *spool_hand_over(struct spool *spool, struct dat_assembly *assembly);
/*
 * Writes OUTPUT from the assembly and the spool's files, and keeps an earlier one as OUTPUT.old.
 * It chooses the threads itself. `size` may be NULL.
 */
struct tl_error *spool_finish(struct spool *spool, struct dat_assembly *assembly,
			      struct dat_settings settings, uint64_t *size);
/* Lets the folder outlast the file. */
void spool_keep(struct spool *spool);
/* Removes the folder, unless it holds pages that spool_finish() failed to write. */
void spool_close(struct spool **spool);
