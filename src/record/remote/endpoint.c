#include "record/remote/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)
#define CONNECT_MS 10000
#define BACKLOG 16
/* A silent peer on TCP is taken for gone after a minute. */
#define KEEPALIVE_SECONDS 15
#define KEEPALIVE_PROBES 3

static socklen_t size_of(const struct endpoint *endpoint)
{
	return endpoint->any.sa_family == AF_VSOCK ? sizeof(endpoint->vsock) :
	       endpoint->any.sa_family == AF_INET  ? sizeof(endpoint->ipv4) :
						     sizeof(endpoint->ipv6);
}

static struct tl_error *set_port(struct endpoint *endpoint, uint32_t port)
{
	if (endpoint->any.sa_family == AF_VSOCK)
		endpoint->vsock.svm_port = port == ANY_PORT ? VMADDR_PORT_ANY : port;
	else if (port > UINT16_MAX)
		return error_failed("TCP has no port %u", port);
	else if (endpoint->any.sa_family == AF_INET)
		endpoint->ipv4.sin_port = htons((uint16_t)port);
	else
		endpoint->ipv6.sin6_port = htons((uint16_t)port);
	return NULL;
}

static uint32_t port_of(const struct endpoint *endpoint)
{
	return endpoint->any.sa_family == AF_VSOCK ? endpoint->vsock.svm_port :
	       endpoint->any.sa_family == AF_INET  ? ntohs(endpoint->ipv4.sin_port) :
						     ntohs(endpoint->ipv6.sin6_port);
}

struct endpoint endpoint_of_cid(uint32_t cid)
{
	return (struct endpoint){ .vsock = { .svm_family = AF_VSOCK, .svm_cid = cid } };
}

struct tl_error *endpoint_resolve(const char *host, endpoint_vector *addresses)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *list;
	int code = getaddrinfo(host, NULL, &hints, &list);
	bool fits = true;

	if (code)
		return error_failed("cannot find %s: %s", host, gai_strerror(code));
	for (const struct addrinfo *entry = list; entry && fits; entry = entry->ai_next) {
		struct endpoint endpoint = { 0 };

		memcpy(&endpoint, entry->ai_addr, MIN(entry->ai_addrlen, sizeof(endpoint)));
		fits = vector_push(addresses, endpoint);
	}
	freeaddrinfo(list);
	return fits ? NULL : error_no_memory();
}

struct endpoint endpoint_anywhere(const struct endpoint *peer)
{
	if (peer->any.sa_family == AF_VSOCK)
		return endpoint_of_cid(VMADDR_CID_ANY);
	return (struct endpoint){ .ipv6 = { .sin6_family = peer->any.sa_family } };
}

struct endpoint endpoint_facing(const struct endpoint *peer)
{
	struct endpoint local = endpoint_anywhere(peer);

	if (peer->any.sa_family == AF_INET &&
	    ntohl(peer->ipv4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
		local.ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (peer->any.sa_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&peer->ipv6.sin6_addr))
		local.ipv6.sin6_addr = in6addr_loopback;
	return local;
}

struct endpoint_name endpoint_name(const struct endpoint *endpoint)
{
	struct endpoint_name name = { "" };

	if (endpoint->any.sa_family == AF_VSOCK)
		snprintf(name.text, sizeof(name.text), "@%d", (int)endpoint->vsock.svm_cid);
	else if (endpoint->any.sa_family == AF_INET)
		inet_ntop(AF_INET, &endpoint->ipv4.sin_addr, name.text, sizeof(name.text));
	else
		inet_ntop(AF_INET6, &endpoint->ipv6.sin6_addr, name.text, sizeof(name.text));
	return name;
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (a->any.sa_family == AF_VSOCK)
		return a->vsock.svm_cid == b->vsock.svm_cid;
	if (a->any.sa_family == AF_INET)
		return a->ipv4.sin_addr.s_addr == b->ipv4.sin_addr.s_addr;
	return IN6_ARE_ADDR_EQUAL(&a->ipv6.sin6_addr, &b->ipv6.sin6_addr) &&
	       a->ipv6.sin6_scope_id == b->ipv6.sin6_scope_id;
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

static void tune(int fd, const struct endpoint *endpoint)
{
	if (endpoint->any.sa_family == AF_VSOCK)
		return;
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
}

/* Leaves the reason in errno. */
static bool await_connection(int fd)
{
	struct pollfd wanted = { fd, POLLOUT };
	int ready = (int)TEMP_FAILURE_RETRY(poll(&wanted, 1, CONNECT_MS)), code = ETIMEDOUT;

	if (ready > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){ sizeof(code) });
	errno = code;
	return !code;
}

struct tl_error *endpoint_connect(const struct endpoint *endpoint, uint32_t port, int *fd)
{
	struct endpoint target = *endpoint;

	*fd = -1;
	TRY(set_port(&target, port));
	*fd = socket(target.any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
	if (*fd >= 0 && (!connect(*fd, &target.any, size_of(&target)) ||
			 (errno == EINPROGRESS && await_connection(*fd)))) {
		tune(*fd, &target);
		return NULL;
	}
	struct tl_error *error =
		error_system("cannot connect to %s, port %u", endpoint_name(&target).text, port);

	close_if_open(fd);
	return error;
}

struct tl_error *endpoint_of_socket(int fd, struct endpoint *endpoint)
{
	*endpoint = (struct endpoint){ 0 };
	return getsockname(fd, &endpoint->any, &(socklen_t){ sizeof(*endpoint) }) ?
		       error_system("cannot tell a socket's address") :
		       NULL;
}

static struct tl_error *bind_to(int fd, struct endpoint *local, uint32_t *port)
{
	TRY(set_port(local, *port));
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	if (local->any.sa_family == AF_INET6)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
	if (bind(fd, &local->any, size_of(local)) || listen(fd, BACKLOG))
		return error_system("cannot listen on port %u", *port);
	TRY(endpoint_of_socket(fd, local));
	*port = port_of(local);
	return NULL;
}

struct tl_error *endpoint_listen(const struct endpoint *endpoint, uint32_t *port, int *fd)
{
	struct endpoint local = *endpoint;

	*fd = socket(local.any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
	if (*fd < 0)
		return error_system("cannot open a %s socket",
				    local.any.sa_family == AF_VSOCK ? "vsock" : "TCP");
	struct tl_error *error = bind_to(*fd, &local, port);

	if (error)
		close_if_open(fd);
	return error;
}

bool endpoint_accept(int listener, struct endpoint *peer, int *fd)
{
	*peer = (struct endpoint){ 0 };
	*fd = accept4(listener, &peer->any, &(socklen_t){ sizeof(*peer) }, SOCKET_FLAGS);
	if (*fd >= 0)
		tune(*fd, peer);
	return *fd >= 0;
}
