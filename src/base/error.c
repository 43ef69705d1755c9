#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Never written: it stands in when there is no memory to describe an error. */
static struct tl_error no_memory = { ERROR_FAILED, "out of memory", ENOMEM };

struct tl_error *error_no_memory(void)
{
	return &no_memory;
}

static PRINTF_LIKE(4, 0) struct tl_error *compose(enum error_kind kind, int number,
						  const char *cause, const char *format,
						  va_list arguments)
{
	AUTO_FREE char *head = NULL;

	if (vasprintf(&head, format, arguments) < 0) {
		head = NULL;
		return &no_memory;
	}
	size_t size = strlen(head) + (cause ? strlen(cause) + 2 : 0) + 1;
	struct tl_error *error = malloc(sizeof(*error) + size);

	if (!error)
		return &no_memory;
	char *message = (char *)(error + 1);

	snprintf(message, size, "%s%s%s", head, cause ? ": " : "", cause ? cause : "");
	*error = (struct tl_error){ kind, message, number };
	return error;
}

struct tl_error *error_new(enum error_kind kind, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct tl_error *error = compose(kind, 0, NULL, format, arguments);

	va_end(arguments);
	return error;
}

struct tl_error *error_system(const char *format, ...)
{
	int number = errno;
	enum error_kind kind = number == EPIPE ? ERROR_CLOSED : ERROR_FAILED;
	char storage[128];
	const char *reason = strerror_r(number, storage, sizeof(storage));
	va_list arguments;

	va_start(arguments, format);
	struct tl_error *error = compose(kind, number, reason, format, arguments);

	va_end(arguments);
	return error;
}

struct tl_error *error_wrap(struct tl_error *cause, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct tl_error *error =
		compose(cause->kind, cause->number, cause->message, format, arguments);

	va_end(arguments);
	error_free(cause);
	return error;
}

void error_free(struct tl_error *error)
{
	if (error != &no_memory)
		free(error);
}
