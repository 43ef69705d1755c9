#include "server/listener.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* For so long, a connection is accepted only once it has sent something. */
#define SILENT_SECONDS 3

static struct tl_error *describe(struct listener *listener)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (getsockname(listener->fd, (struct sockaddr *)&address, &size) ||
	    getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV))
		return error_system("cannot tell where the viewer listens");
	listener->is_public = strncmp(host, "127.", 4) != 0 && strcmp(host, "::1") != 0;
	/* Nobody can connect to "every address". */
	if (!strcmp(host, "0.0.0.0") || !strcmp(host, "::"))
		gethostname(host, sizeof(host));
	snprintf(listener->authority, sizeof(listener->authority),
		 strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
	return NULL;
}

struct tl_error *listener_open(struct listener *listener, const char *name, uint16_t port)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM }, *found;
	char service[NI_MAXSERV];

	snprintf(service, sizeof(service), "%u", port);
	int failure = getaddrinfo(name, service, &hints, &found);

	if (failure)
		return error_failed("cannot listen on '%s': %s", name, gai_strerror(failure));
	int fd = listener->fd =
		socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool listens = fd >= 0 &&
		       !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
		       !setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){ SILENT_SECONDS },
				   sizeof(int)) &&
		       !bind(fd, found->ai_addr, found->ai_addrlen) && !listen(fd, SOMAXCONN);
	struct tl_error *error = listens ? describe(listener) :
					   error_system("cannot listen on %s port %u", name, port);

	freeaddrinfo(found);
	if (error && fd >= 0)
		close(fd);
	return error;
}
