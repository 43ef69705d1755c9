/*
 * The messages of trace-cmd's agent protocol, to and from bytes. Each is three big-endian u32s (its
 * whole size, its type, the size of a fixed part), then that part, and then a payload.
 */
#pragma once

#include "base/bytes.h"
#include "base/text.h"
#include "base/vector.h"

#define AGENT_PORT 823
#define NETWORK_SWAP (!HOST_IS_BIG_ENDIAN)
#define MESSAGE_HEADER_SIZE 12
#define MAX_MESSAGE_SIZE 8192
#define MAX_DATA_SIZE (MAX_MESSAGE_SIZE - MESSAGE_HEADER_SIZE)
/* Their ports, of up to ten digits and a NUL, fit one message. */
#define MAX_GUEST_CPUS 736
/* Of one series of round trips. trace-cmd has room for no more. */
#define MAX_TRIPS 339

enum message_type {
	MESSAGE_CLOSE = 0,
	MESSAGE_DATA = 3,
	MESSAGE_DATA_END = 4,
	MESSAGE_REFUSAL = 5, /* tracelathe gives its reason as the payload */
	MESSAGE_REQUEST = 6,
	MESSAGE_RESPONSE = 7,
	MESSAGE_CLOSED = 8,
	MESSAGE_SYNC = 9,
};

struct message {
	uint32_t type; /* any number that the peer sent */
	struct span fixed, payload;
};

/* The size of the whole message, from its header. */
struct tl_error *message_measure(struct span header, size_t *size);
/* `bytes` is exactly one message, and the result points into it. */
struct tl_error *message_parse(struct span bytes, struct message *message);
/* Fails on any other type. `name` says in words what was due. */
struct tl_error *message_expect(const struct message *message, enum message_type type,
				const char *name);
/* One without a fixed part. The payload has at most MAX_DATA_SIZE bytes. */
void message_append(enum message_type type, struct span payload, struct text *out);

enum sync_method {
	SYNC_NONE,
	SYNC_PTP, /* round trips */
	SYNC_KVM, /* the hypervisor's own offset of the TSC */
	SYNC_METHODS,
};

const char *sync_method_name(enum sync_method method);

struct trace_request {
	uint64_t trace_id;
	string_vector arguments; /* options of record */
	bool offers[SYNC_METHODS];
	/* Only tracelathe sends this, and trace-cmd skips it. It asks for what is known only at the
	 * end, such as the names of new tasks, as more data before MESSAGE_CLOSED. */
	bool wants_epilogue;
};

struct tl_error *request_append(const struct trace_request *request, struct text *out);
/* The arguments point into the message. Call request_free() whatever this returns. */
struct tl_error *request_parse(const struct message *message, struct trace_request *request);
void request_free(struct trace_request *request);

struct trace_response {
	uint64_t trace_id;
	uint32_t cpu_count, page_size;
	enum sync_method method;
	uint32_t sync_port;
	uint32_t ports[MAX_GUEST_CPUS]; /* each sends the pages of one CPU */
};

void response_append(const struct trace_response *response, struct text *out);
struct tl_error *response_parse(const struct message *message, struct trace_response *response);

/* The steps of clock sync are numbered within their method. */
enum sync_step {
	STEP_MEASURE = 1, /* SYNC_NONE: the host names a CPU, as a u16 in its own byte order */
	STEP_STOP = 2,

	PTP_START = 1, /* the guest leads, and the host echoes this and each PTP_TRIP */
	PTP_TRIP = 2,
	PTP_TIMES = 3, /* the host's answer to PTP_END */
	PTP_RESULT = 4,
	PTP_END = 5,

	KVM_QUESTION = 1, /* four little-endian s64: time, offset, scaling, fraction bits */
	KVM_ANSWER = 2,
};

struct sync_message {
	enum sync_method method;
	uint32_t step;
	struct span payload;
};

void sync_append(const struct sync_message *sync, struct text *out);
struct tl_error *sync_parse(const struct message *message, struct sync_message *sync);

/* The payload of PTP_TIMES: when the host saw each trip, or 0 if it does not know. */
void trip_times_append(uint32_t series, const uint64_t *times, size_t count, struct text *out);
struct tl_error *trip_times_parse(struct span payload, uint64_t *times, size_t count);
