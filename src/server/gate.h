/* Who may ask: only a client that knows the token, and no page from elsewhere. */
#pragma once

#include <limits.h>

#include "base/text.h"

#define TOKEN_DIGITS 32

struct gate {
	char token[TOKEN_DIGITS + 1];
	bool is_public; /* the server listens beyond loopback */
	/* If so, the names that it goes by. */
	const char *listen_name;
	char host_name[HOST_NAME_MAX + 1];
};

/* Chooses the token. */
struct tl_error *gate_init(struct gate *gate, const char *listen_name, bool is_public);
/* Checks the headers Host and Origin, which may be NULL. */
struct tl_error *gate_check_site(const struct gate *gate, const char *host, const char *origin);
struct tl_error *gate_check_token(const struct gate *gate, struct span token);
