/* Error objects. A function that can fail returns one, or NULL; whoever gets one frees it. */
#pragma once

#include "base/macros.h"

enum error_kind {
	ERROR_FAILED,
	ERROR_USAGE,     /* what the user asked for makes no sense */
	ERROR_DAMAGED,   /* the input breaks its format's rules */
	ERROR_FOREIGN,   /* the input is no trace at all */
	ERROR_CHECK,     /* a check that the user asked for failed */
	ERROR_CLOSED,    /* nobody reads the output any more */
	ERROR_CANCELLED, /* whoever asked for the work has called it off */
};

struct tl_error {
	enum error_kind kind;
	const char *message;
	int number; /* the errno that caused it; or 0 */
};

#define NEW_ERROR __attribute__((returns_nonnull, warn_unused_result))

NEW_ERROR PRINTF_LIKE(2, 3) struct tl_error *error_new(enum error_kind kind, const char *format,
						       ...);
/* Ends the message with what errno says. */
NEW_ERROR PRINTF_LIKE(1, 2) struct tl_error *error_system(const char *format, ...);
NEW_ERROR struct tl_error *error_no_memory(void);
/* Puts what was being done in front of the message. Takes over `cause`. */
NEW_ERROR PRINTF_LIKE(2, 3) struct tl_error *error_wrap(struct tl_error *cause, const char *format,
							...);
void error_free(struct tl_error *error);

#define error_failed(...) error_new(ERROR_FAILED, __VA_ARGS__)
#define error_usage(...) error_new(ERROR_USAGE, __VA_ARGS__)
#define error_damaged(...) error_new(ERROR_DAMAGED, __VA_ARGS__)

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                \
	do {                                     \
		struct tl_error *tried = (call); \
		if (unlikely(tried))             \
			return tried;            \
	} while (0)
