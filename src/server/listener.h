/* The socket that the viewer listens on. */
#pragma once

#include <netdb.h>

#include "base/error.h"

struct listener {
	int fd;
	bool is_public;                              /* other machines may reach it */
	char authority[NI_MAXHOST + NI_MAXSERV + 3]; /* HOST:PORT, for an address */
};

/* Port 0 stands for any that is free. The caller closes `fd` if this succeeds. */
struct tl_error *listener_open(struct listener *listener, const char *name, uint16_t port);
