/* One request and its reply, as a route sees them. No socket is needed. */
#pragma once

#include "base/json.h"
#include "server/viewer.h"

enum http_status {
	HTTP_OK = 200,
	HTTP_MOVED = 307,
	HTTP_BAD_REQUEST = 400,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_BAD_METHOD = 405,
	HTTP_CANCELLED = 409,
	HTTP_BODY_TOO_LARGE = 413,
	HTTP_ADDRESS_TOO_LONG = 414,
	HTTP_CANNOT_ANSWER = 422,
	HTTP_BUSY = 429,
};

struct parameter {
	const char *name, *value;
};

struct exchange {
	struct viewer *viewer;
	struct arena arena; /* lasts until the reply is made */
	VECTOR(struct parameter) parameters;
	/* Their `cancel` is due when the client leaves or asks, and when the server stops. */
	struct resources resources;
	struct cancel cancel;
	int socket; /* or -1 */
	struct selection_options selection_options;
	struct selection selection; /* see exchange_select() */
	struct findings findings;   /* the notices that answering has caused */

	enum http_status status; /* if a route leaves it 0, its error decides */
	const char *type;        /* JSON, unless a route says otherwise */
	struct text body;
	int file;              /* unless -1, it is sent in place of `body`, and then closed */
	const char *file_name; /* makes the reply a download; needs no escapes */
	const char *location;  /* for HTTP_MOVED */
};

/* Each is a `const struct route NAME_route` in server/routes/, listed in server/router.c. */
struct route {
	const char *path; /* after the token, such as "api/status" */
	/* Writes the body. An error replaces it with {"error": message}. */
	struct tl_error *(*answer)(struct exchange *exchange);
	bool is_slow; /* it may read the whole trace, so it counts as one of the few queries */
};

/* Must not move afterwards. */
void exchange_init(struct exchange *exchange, struct viewer *viewer, int socket);
void exchange_free(struct exchange *exchange);
/* Takes what follows the '?' of an address. */
struct tl_error *exchange_parse_query(struct exchange *exchange, struct span query);

/* The last value of that name; or NULL. It holds no NUL, but need not be UTF-8. */
const char *parameter(const struct exchange *exchange, const char *name);
struct tl_error *parameter_required(const struct exchange *exchange, const char *name,
				    const char **value);
/* Appends all its values. */
struct tl_error *parameter_list(const struct exchange *exchange, const char *name,
				string_vector *values);
/* Given, and not as 0 or false. */
bool parameter_flag(const struct exchange *exchange, const char *name);
/* These leave `*value` alone if the parameter is not given. */
struct tl_error *parameter_signed(const struct exchange *exchange, const char *name,
				  int64_t *value);
struct tl_error *parameter_unsigned(const struct exchange *exchange, const char *name,
				    uint64_t least, uint64_t most, uint64_t *value);

/*
 * Fills `selection_options` from event, cpu, instance, tid, pid, comm, task and filter. One that is
 * not given is as on the command line. The strings are the exchange's or the command line's.
 */
struct tl_error *exchange_selection_options(struct exchange *exchange);
/* Compiles them into `selection`, narrowed to begin and end, which are absolute times. */
struct tl_error *exchange_compile(struct exchange *exchange);
/* Both. */
struct tl_error *exchange_select(struct exchange *exchange);

/* Members that many replies have. */
void write_unit(struct text *out, enum clock_unit unit);
void write_notices(struct text *out, const char *key, struct findings *findings);
