#include "server/queries.h"

#include <pthread.h>
#include <string.h>

#include "base/times.h"

/* A page drops one query and sends the next at once, before the first has noticed. */
#define PATIENCE_SECONDS 1

struct query_list {
	pthread_mutex_t lock;
	pthread_cond_t left;
	struct query {
		const char *name;
		struct cancel *cancel;
	} running[MAX_QUERIES];
	unsigned count;
};

struct tl_error *query_list_new(struct query_list **list)
{
	if (!(*list = malloc(sizeof(**list))))
		return error_no_memory();
	**list = (struct query_list){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	return NULL;
}

void query_list_free(struct query_list *list)
{
	free(list);
}

bool query_list_enter(struct query_list *list, const char *name, struct cancel *cancel)
{
	struct timespec limit = wait_limit(PATIENCE_SECONDS);

	pthread_mutex_lock(&list->lock);
	while (list->count == MAX_QUERIES &&
	       !pthread_cond_timedwait(&list->left, &list->lock, &limit))
		continue;
	bool has_room = list->count < MAX_QUERIES;

	if (has_room)
		list->running[list->count++] = (struct query){ name, cancel };
	pthread_mutex_unlock(&list->lock);
	return has_room;
}

void query_list_leave(struct query_list *list, const struct cancel *cancel)
{
	unsigned place = 0;

	pthread_mutex_lock(&list->lock);
	while (list->running[place].cancel != cancel)
		place++;
	list->running[place] = list->running[--list->count];
	pthread_cond_signal(&list->left);
	pthread_mutex_unlock(&list->lock);
}

unsigned query_list_cancel(struct query_list *list, const char *name)
{
	unsigned found = 0;

	pthread_mutex_lock(&list->lock);
	for (const struct query *query = list->running; query < list->running + list->count;
	     query++) {
		if (query->name && !strcmp(query->name, name)) {
			query->cancel->requested = true;
			found++;
		}
	}
	pthread_mutex_unlock(&list->lock);
	return found;
}

unsigned query_list_count(struct query_list *list)
{
	pthread_mutex_lock(&list->lock);
	unsigned count = list->count;

	pthread_mutex_unlock(&list->lock);
	return count;
}
