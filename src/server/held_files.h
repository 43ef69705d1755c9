/* The downloads that are written, and wait for the browser to fetch them. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "server/queries.h"

struct held_file {
	uint64_t ticket; /* 0 for none */
	int fd;
	char name[64];
};

/* Starts zeroed, but for the lock. A new file displaces the oldest. */
struct held_files {
	pthread_mutex_t lock;
	uint64_t last_ticket;
	struct held_file files[2 * MAX_QUERIES];
};

/* Takes over `fd`, and returns its ticket. */
uint64_t held_files_add(struct held_files *held, int fd, const char *name);
/* Hands the file over, once. False if there is none with that ticket, which is not 0. */
bool held_files_take(struct held_files *held, uint64_t ticket, struct held_file *file);
void held_files_free(struct held_files *held);
