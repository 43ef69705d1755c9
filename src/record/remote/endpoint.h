/* Addresses on vsock and TCP alike, and the sockets that lead to them. No socket blocks. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
/* It needs the header above. */
#include <linux/vm_sockets.h>

#include "base/input.h"

#define ENDPOINT_NAME_SIZE 80
#define ANY_PORT 0

struct endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_vm vsock;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	};
};

typedef VECTOR(struct endpoint) endpoint_vector;

/* For use within one expression: endpoint_name(&peer).text */
struct endpoint_name {
	char text[ENDPOINT_NAME_SIZE];
};

struct endpoint endpoint_of_cid(uint32_t cid);
/* Appends the addresses of a host name, or of an IP address in text. */
struct tl_error *endpoint_resolve(const char *host, endpoint_vector *addresses);
/* All of this machine's addresses in the family of `peer`. */
struct endpoint endpoint_anywhere(const struct endpoint *peer);
/* Where to listen so that `peer` can connect: on loopback for a peer there, else everywhere. */
struct endpoint endpoint_facing(const struct endpoint *peer);
struct endpoint_name endpoint_name(const struct endpoint *endpoint);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b); /* but for the port */

/* These three leave -1 in `fd` if they fail. */
struct tl_error *endpoint_connect(const struct endpoint *endpoint, uint32_t port, int *fd);
/* Replaces ANY_PORT with the one that it got. */
struct tl_error *endpoint_listen(const struct endpoint *endpoint, uint32_t *port, int *fd);
bool endpoint_accept(int listener, struct endpoint *peer, int *fd);
/* This end of a connection. */
struct tl_error *endpoint_of_socket(int fd, struct endpoint *endpoint);
