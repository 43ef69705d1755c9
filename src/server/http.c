#include "server/http.h"

#include <microhttpd.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/loader.h"
#include "server/listener.h"
#include "server/router.h"

/* Loaded only here, since it brings a TLS library with it. */
#define SONAME "libmicrohttpd.so.12"
/* clang-format off */
#define FUNCTIONS(X) \
	X(start_daemon) X(stop_daemon) X(lookup_connection_value) X(get_connection_info) \
	X(create_response_from_buffer) X(create_response_from_fd64) X(add_response_header) \
	X(queue_response) X(destroy_response)
/* clang-format on */
#define MEMBER(name) __typeof__(MHD_##name) *(name);
#define IMPORT(name) { "MHD_" #name, &server->name },

#define MAX_CONNECTIONS 128U
#define IDLE_SECONDS 30U
/* The request's head must fit. */
#define CONNECTION_MEMORY (4 * LONGEST_TARGET)
/* As base/pool.c gives its threads. */
#define STACK_SIZE (8 * MIB)
#define FIRST_BYTES 1024

struct http_server {
	FUNCTIONS(MEMBER)
	struct MHD_Daemon *daemon;
	struct viewer *viewer;
	struct gate gate;
	char *address;
};

/* A request whose head is still arriving. */
struct arrival {
	bool was_seen;
	char target[];
};

static const struct parameter usual_headers[] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
	  "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
	  "frame-ancestors 'none'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "no-referrer" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Cross-Origin-Opener-Policy", "same-origin" },
	{ "Cache-Control", "no-store" },
};

/* A request starts with a word and a space. False if these bytes cannot tell. */
static bool is_no_request(struct span start)
{
	size_t at = 0;

	while (span_skip(&start, "\r") || span_skip(&start, "\n"))
		continue;
	while (at < start.size && start.data[at] > ' ' && start.data[at] <= '~')
		at++;
	return at == FIRST_BYTES || (at < start.size && start.data[at] != ' ');
}

/* The library would hang up on these without a word, or wait for the end of their line. */
static void screen_connection(void *context, struct MHD_Connection *connection, void **state,
			      enum MHD_ConnectionNotificationCode code)
{
	static const char refusal[] =
		"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
	const struct http_server *server = context;
	const union MHD_ConnectionInfo *info =
		server->get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	char start[FIRST_BYTES];

	(void)state;
	if (code != MHD_CONNECTION_NOTIFY_STARTED || !info)
		return;
	ssize_t size = recv(info->connect_fd, start, sizeof(start), MSG_PEEK | MSG_DONTWAIT);

	if (size > 0 && is_no_request((struct span){ start, (size_t)size })) {
		send(info->connect_fd, refusal, strlen(refusal), MSG_DONTWAIT | MSG_NOSIGNAL);
		shutdown(info->connect_fd, SHUT_WR);
	}
}

/* The only place where the library shows the target as it was sent. */
static void *begin_request(void *context, const char *target, struct MHD_Connection *connection)
{
	size_t size = target ? strlen(target) : 0;
	struct arrival *arrival = calloc(1, sizeof(*arrival) + size + 1);

	(void)context;
	(void)connection;
	if (arrival && size)
		memcpy(arrival->target, target, size + 1);
	return arrival;
}

static void end_request(void *context, struct MHD_Connection *connection, void **arrival,
			enum MHD_RequestTerminationCode reason)
{
	(void)context;
	(void)connection;
	(void)reason;
	free(*arrival);
	*arrival = NULL;
}

static struct MHD_Response *make_response(const struct http_server *server,
					  struct exchange *exchange)
{
	struct MHD_Response *response = NULL;
	struct stat status;

	if (exchange->file < 0)
		return server->create_response_from_buffer(exchange->body.size, exchange->body.data,
							   MHD_RESPMEM_MUST_COPY);
	if (!fstat(exchange->file, &status) && (response = server->create_response_from_fd64(
							(uint64_t)status.st_size, exchange->file)))
		exchange->file = -1;
	return response;
}

static bool add_headers(const struct http_server *server, struct exchange *exchange,
			struct MHD_Response *response)
{
	const struct parameter own_headers[] = {
		{ "Content-Type", exchange->type },
		{ "Location", exchange->location },
		{ "Allow", exchange->status == HTTP_BAD_METHOD ? "GET, HEAD" : NULL },
		{ "Content-Disposition",
		  exchange->file_name ?
			  arena_printf(&exchange->arena, "attachment; filename=\"%s\"",
				       exchange->file_name) :
			  NULL },
	};
	bool added = true;

	array_each(header, usual_headers)
		added &= server->add_response_header(response, header->name, header->value);
	array_each(header, own_headers)
		added &= !header->value ||
			 server->add_response_header(response, header->name, header->value);
	return added;
}

static enum MHD_Result reply(const struct http_server *server, struct MHD_Connection *connection,
			     const struct request_head *head)
{
	const union MHD_ConnectionInfo *info =
		server->get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	CLEANUP(exchange_free) struct exchange exchange;

	exchange_init(&exchange, server->viewer, info ? info->connect_fd : -1);
	router_answer(&server->gate, head, &exchange);
	struct MHD_Response *response = make_response(server, &exchange);

	if (!response)
		return MHD_NO;
	bool queued = add_headers(server, &exchange, response) &&
		      server->queue_response(connection, exchange.status, response);

	server->destroy_response(response);
	return queued ? MHD_YES : MHD_NO;
}

static const char *header_of(const struct http_server *server, struct MHD_Connection *connection,
			     const char *name)
{
	return server->lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Called after the head, and again after the body. An early reply closes the connection. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, /* NOLINT(readability-non-const-parameter) */
			      void **state)
{
	const struct http_server *server = context;
	struct arrival *arrival = *state;
	const char *length = header_of(server, connection, "Content-Length");

	(void)path;
	(void)version;
	(void)body;
	if (!arrival || *body_size)
		return MHD_NO;
	struct request_head head = {
		method,
		arrival->target,
		header_of(server, connection, "Host"),
		header_of(server, connection, "Origin"),
		(length && strcmp(length, "0") != 0) ||
			header_of(server, connection, "Transfer-Encoding"),
	};

	if (arrival->was_seen || head.has_body)
		return reply(server, connection, &head);
	arrival->was_seen = true;
	return MHD_YES;
}

static struct tl_error *make_address(struct http_server *server, const struct listener *listener,
				     const char *name)
{
	TRY(gate_init(&server->gate, name, listener->is_public));
	if (asprintf(&server->address, "http://%s/%s/", listener->authority, server->gate.token) <
	    0) {
		server->address = NULL;
		return error_no_memory();
	}
	return NULL;
}

/* Takes over `fd`: the library closes it at its stop, and after most failures to start. */
static struct tl_error *start_daemon(struct http_server *server, int fd)
{
	/* clang-format off */
	server->daemon = server->start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
		0, NULL, NULL, handle, server,
		MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_NOTIFY_CONNECTION, screen_connection, server,
		MHD_OPTION_URI_LOG_CALLBACK, begin_request, NULL,
		MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
		MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
		MHD_OPTION_THREAD_STACK_SIZE, STACK_SIZE,
		MHD_OPTION_END);
	/* clang-format on */
	return server->daemon ? NULL : error_failed("the web server did not start");
}

struct tl_error *http_start(struct http_server **started, struct viewer *viewer, const char *name,
			    uint16_t port)
{
	struct http_server *server = *started = calloc(1, sizeof(*server));
	struct listener listener;

	if (!server)
		return error_no_memory();
	const struct import imports[] = { FUNCTIONS(IMPORT) };

	server->viewer = viewer;
	TRY(library_import(SONAME, "view needs libmicrohttpd", imports, ARRAY_SIZE(imports)));
	TRY(listener_open(&listener, name, port));
	struct tl_error *error = make_address(server, &listener, name);

	if (error)
		close(listener.fd);
	return error ?: start_daemon(server, listener.fd);
}

void http_stop(struct http_server *server)
{
	if (!server)
		return;
	server->viewer->closing.requested = true;
	if (server->daemon)
		server->stop_daemon(server->daemon);
	free(server->address);
	free(server);
}

const char *http_address(const struct http_server *server)
{
	return server->address;
}

bool http_is_public(const struct http_server *server)
{
	return server->gate.is_public;
}
