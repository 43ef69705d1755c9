/*
 * The rows that a filter keeps, by their positions among themselves. A scan in the background finds
 * them, and never gets ahead of the index. Any thread may ask meanwhile.
 */
#pragma once

#include "index/index.h"
#include "index/row_test.h"

struct row_lists; /* the last few that were asked for */
struct row_list;

struct row_list_state {
	uint64_t total; /* so far */
	double progress;
	bool is_complete;
	const char *error; /* why the scan ended early; or NULL. Lasts as long as the list. */
};

struct tl_error *row_lists_new(struct index *index, const struct row_printer *printer,
			       struct row_lists **lists);
/* Once all are given back, and before the index is freed. Takes NULL. */
void row_lists_free(struct row_lists *lists);

/* Finds the list or starts it. Its scan then goes before the others. */
struct tl_error *row_list_take(struct row_lists *lists, const struct row_test_spec *spec,
			       struct row_list **list);
/* Takes the address of the pointer, which may be NULL, to suit CLEANUP(). */
void row_list_give_back(struct row_list **list);

struct index *row_list_index(const struct row_list *list);
const struct row_printer *row_list_printer(const struct row_list *list);
struct row_list_state row_list_state(struct row_list *list);
/* How many of those that are kept so far lie before the row. */
uint64_t row_list_position(struct row_list *list, uint64_t row);
/* The position is below a total that the list has stated. */
uint64_t row_list_row(struct row_list *list, uint64_t position);
/* The first from that row on that the scan has printed already, or NULL. */
const struct row_cells *row_list_next_printed(struct row_list *list, uint64_t row);

#define KEPT_AT_ONCE 256

/* Stores the places of the batch's next kept rows, and moves `*from` on. 0 if there is no more. */
size_t row_list_keep(struct row_list *list, const struct batch *batch, size_t *from,
		     uint32_t kept[KEPT_AT_ONCE]);
