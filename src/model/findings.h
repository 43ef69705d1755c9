/* What a user should hear about a trace although reading goes on. Any thread may add to it. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/vector.h"

struct findings {
	pthread_mutex_t lock;
	VECTOR(char *) notices;
	/* Of all damage, only the earliest in the file is described: the same at any thread count.
	 */
	char *damage;
	const char *damage_file; /* NULL for the trace's own */
	uint64_t damage_offset;
	bool more_damage;
	const char *caveat;        /* what to bear in mind about what was saved; or NULL */
	struct tl_error *omission; /* why some of its metadata, or a trace beside it, was left out;
				      or NULL */
	/* Trouble that arose where no error can be returned, such as in work done on demand. */
	struct tl_error *failure;
};

void findings_init(struct findings *findings);
void findings_free(struct findings *findings);

/*
 * Where several requests share the traces, a notice belongs to the one that caused it. Notices from
 * this thread, and from the runs that it starts, then go to `listener`. NULL ends that.
 */
void findings_divert(struct findings *listener);
struct findings *findings_listener(void);

/* Repeats are dropped. */
PRINTF_LIKE(2, 3) void findings_notice(struct findings *findings, const char *format, ...);
/* `file` is one of a trace's several, and lasts as long as the trace. */
PRINTF_LIKE(4, 5)
void findings_damage_in(struct findings *findings, const char *file, uint64_t offset,
			const char *format, ...);
#define findings_damage(findings, ...) findings_damage_in(findings, NULL, __VA_ARGS__)
/* Records and frees an ERROR_DAMAGED, and returns any other error, or NULL, as it is. */
struct tl_error *findings_absorb_in(struct findings *findings, const char *file, uint64_t offset,
				    struct tl_error *error);
#define findings_absorb(findings, ...) findings_absorb_in(findings, NULL, __VA_ARGS__)
/* While the trace is being opened. Takes over `error`, which may be NULL. */
void findings_omit(struct findings *findings, struct tl_error *error);
/* Takes over `error`, which may be NULL. */
void findings_fail(struct findings *findings, struct tl_error *error);
/* For while others may be reading. */
bool findings_have_damage(struct findings *findings);
