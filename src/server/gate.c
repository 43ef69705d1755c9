#include "server/gate.h"

#include <arpa/inet.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

struct tl_error *gate_init(struct gate *gate, const char *listen_name, bool is_public)
{
	unsigned char random[TOKEN_DIGITS];

	*gate = (struct gate){ .is_public = is_public, .listen_name = listen_name };
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return error_system("cannot choose a token");
	for (size_t i = 0; i < TOKEN_DIGITS; i++)
		gate->token[i] = "0123456789abcdef"[random[i] % 16];
	gethostname(gate->host_name, HOST_NAME_MAX);
	return NULL;
}

/* Another site can point its own name at this machine, but cannot own an address or our names. */
static bool is_our_name(const struct gate *gate, const char *name)
{
	struct in_addr old;
	struct in6_addr new;

	if (inet_pton(AF_INET, name, &old) == 1)
		return gate->is_public || ntohl(old.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	if (inet_pton(AF_INET6, name, &new) == 1)
		return gate->is_public || IN6_IS_ADDR_LOOPBACK(&new);
	return !strcasecmp(name, "localhost") || !strcasecmp(name, gate->listen_name) ||
	       (gate->is_public && !strcasecmp(name, gate->host_name));
}

/* Any port will do, as a forward may change it. */
static bool is_our_host(const struct gate *gate, struct span host)
{
	char copy[NAME_MAX + 1] = "";
	bool is_bracketed = span_skip(&host, "[");
	struct span name = span_split(&host, is_bracketed ? ']' : ':');
	uint64_t port;

	if (host.size && ((is_bracketed && !span_skip(&host, ":")) ||
			  !span_take_u64(&host, 10, &port) || host.size))
		return false;
	if (name.size >= sizeof(copy))
		return false;
	memcpy(copy, name.data, name.size);
	return is_our_name(gate, copy);
}

struct tl_error *gate_check_site(const struct gate *gate, const char *host, const char *origin)
{
	struct span site = span_of(origin ?: "");

	if (!host || !is_our_host(gate, span_of(host)))
		return error_failed("the viewer does not answer to this host name");
	if (origin && !(span_skip(&site, "http://") && span_is(site, host)))
		return error_failed("the viewer does not answer other sites");
	return NULL;
}

struct tl_error *gate_check_token(const struct gate *gate, struct span token)
{
	/* The time that this takes must not tell how much of a guess was right. */
	volatile unsigned difference = token.size != TOKEN_DIGITS;

	for (size_t i = 0; i < MIN(token.size, TOKEN_DIGITS); i++)
		difference |= (unsigned char)(token.data[i] ^ gate->token[i]);
	return difference ? error_failed("use the whole address that 'tracelathe view' printed") :
			    NULL;
}
