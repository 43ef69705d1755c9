/*
 * The steps that undo a set-up. Each is also written to a file in /run, which its process keeps
 * locked, so that another can take the steps after a SIGKILL.
 */
#pragma once

#include "record/tracing.h"

enum undo_action {
	UNDO_WRITE = '>',
	UNDO_APPEND = '+',
	UNDO_REMOVE = '-', /* an instance */
	UNDO_ADVISE = '#', /* no step, but a sentence for the user */
};

struct journal;

/* Without the right to write to /run, the steps are only kept in memory. */
struct tl_error *journal_begin(struct journal **journal);
struct tl_error *journal_add(struct journal *journal, enum undo_action action, const char *path,
			     const char *value);
bool journal_mentions(const struct journal *journal, const char *path);
/* Leaves out the steps for `path`, unless this process is killed. */
void journal_forget(struct journal *journal, const char *path);
/* Takes all the steps, the last one first, and returns the first error. */
struct tl_error *journal_undo(const struct journal *journal);
/* Deletes the file too. */
void journal_end(struct journal *journal);

/* Appends a notice for each journal whose process is gone. With `undo`, it also cleans up. */
struct tl_error *journal_find_abandoned(bool undo, struct arena *arena, string_vector *notices);
