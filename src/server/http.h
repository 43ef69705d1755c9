/* Serves a viewer over HTTP, with a thread for each connection. */
#pragma once

#include "server/viewer.h"

struct http_server;

/* Call http_stop() whatever this returns. Port 0 stands for any that is free. */
struct tl_error *http_start(struct http_server **server, struct viewer *viewer, const char *name,
			    uint16_t port);
/* Cancels the requests that are running, and waits for them. `server` may be NULL. */
void http_stop(struct http_server *server);

/* With the token. */
const char *http_address(const struct http_server *server);
bool http_is_public(const struct http_server *server);
