/* The slow requests that are running: only a few at once, and each can be cancelled by name. */
#pragma once

#include "base/cancel.h"

#define MAX_QUERIES 4

struct query_list;

struct tl_error *query_list_new(struct query_list **list);
void query_list_free(struct query_list *list);

/* False if there is no room, even after a moment. `name` may be NULL. */
bool query_list_enter(struct query_list *list, const char *name, struct cancel *cancel);
void query_list_leave(struct query_list *list, const struct cancel *cancel);
/* Returns how many have that name. */
unsigned query_list_cancel(struct query_list *list, const char *name);
unsigned query_list_count(struct query_list *list);
