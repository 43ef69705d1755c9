/* What the routes of the event list have in common. */
#pragma once

#include "index/row_reading.h"
#include "server/exchange.h"

/* Takes the list that the request's filter names, and opens the reply with its state. */
struct tl_error *reply_open_list(struct exchange *exchange, struct row_list **list,
				 uint64_t *total);
/* Closes that reply with a position and its row. Takes NO_POSITION. */
void reply_close_at(struct exchange *exchange, struct row_list *list, uint64_t position);

void json_row(struct text *out, const char *key, const struct row_cells *cells);
/* The members that declare a field. */
void json_field(struct text *out, const struct field *field);
/* null for UNKNOWN_ID. */
void json_id(struct text *out, const char *key, int32_t id);
/* The members that say what was found wrong with a trace so far. */
void json_findings(struct text *out, struct findings *findings);
