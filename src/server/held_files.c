#include "server/held_files.h"

#include <stdio.h>
#include <unistd.h>

#include "base/macros.h"

static struct held_file *place_of(struct held_files *held, uint64_t ticket)
{
	return &held->files[ticket % ARRAY_SIZE(held->files)];
}

uint64_t held_files_add(struct held_files *held, int fd, const char *name)
{
	pthread_mutex_lock(&held->lock);
	uint64_t ticket = ++held->last_ticket;
	struct held_file *file = place_of(held, ticket);

	if (file->ticket)
		close(file->fd);
	*file = (struct held_file){ ticket, fd };
	snprintf(file->name, sizeof(file->name), "%s", name);
	pthread_mutex_unlock(&held->lock);
	return ticket;
}

bool held_files_take(struct held_files *held, uint64_t ticket, struct held_file *file)
{
	pthread_mutex_lock(&held->lock);
	*file = *place_of(held, ticket);
	if (file->ticket == ticket)
		place_of(held, ticket)->ticket = 0;
	pthread_mutex_unlock(&held->lock);
	return file->ticket == ticket;
}

void held_files_free(struct held_files *held)
{
	array_each(file, held->files) {
		if (file->ticket)
			close(file->fd);
	}
}
