/* The groups of rows that are complete, for any thread to encode and write. */
#pragma once

#include "output/rows/pieces.h"

struct waiting_group {
	struct event_table *table;
	size_t number; /* among those of its table */
	struct row_piece *first, *last;
	size_t rows, size;
	bool ends_table;
};

/* Set the members up to `changed`, and zero the rest. */
struct group_queue {
	const struct export *export;
	const struct table_format_ops *format;
	void *context;
	unsigned threads;
	pthread_mutex_t lock; /* guards what follows, and each table's `turn` */
	pthread_cond_t changed;

	VECTOR(struct waiting_group) groups;
	size_t taken; /* of those */
	size_t size;  /* of the groups that are not yet written */
	struct group_writer *idle;
	struct tl_error *error; /* of groups_finish() */
};

/* Takes over the pieces, unless it fails. */
struct tl_error *groups_add(struct group_queue *queue, const struct waiting_group *group);
/* Writes groups until none waits for a thread. */
struct tl_error *groups_write(struct group_queue *queue);
/* Writes groups, or waits for those who do, while they take too much memory. */
struct tl_error *groups_make_room(struct group_queue *queue);
/* Writes all that are left, on all threads. */
struct tl_error *groups_finish(struct group_queue *queue);
void groups_free(struct group_queue *queue);
