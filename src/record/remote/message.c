#include "record/remote/message.h"

#include "base/cursor.h"
#include "base/draft.h"
#include "formats/tracedat/layout.h"

#define METHOD_NAME_SIZE 16
#define FLAG_FIFOS 1
/* A u64 time and a u32 number. trace-cmd sends room for two series, used or not. */
#define TRIP_SIZE 12
#define TRIP_SLOTS ((size_t)2 * MAX_TRIPS)

/* The payload of a request is a list of these, each a u32 id, a u32 size and a value. */
enum parameter {
	PARAMETER_ARGUMENTS = 0,
	PARAMETER_METHODS = 1,
	PARAMETER_EPILOGUE = 0x746c0001,
};

static const char *const method_names[SYNC_METHODS] = { "none", "ptp", "kvm" };

const char *sync_method_name(enum sync_method method)
{
	return method_names[method];
}

/* SYNC_METHODS for one that is not known. */
static enum sync_method method_named(struct span name)
{
	enum sync_method method = SYNC_NONE;

	while (method < SYNC_METHODS && !span_is(span_to_nul(name), method_names[method]))
		method++;
	return method;
}

static void put(struct text *out, uint64_t value, unsigned size)
{
	append_integer(out, value, size, NETWORK_SWAP);
}

static void put_string(struct text *out, const char *string)
{
	text_string(out, string);
	text_char(out, '\0');
}

static void put_method(struct text *out, const char *name)
{
	text_string(out, name);
	text_fill(out, 0, METHOD_NAME_SIZE - strlen(name));
}

/* Fills in the u32 at `position` with the size of all from `start` on. */
static void put_size(struct text *out, size_t position, size_t start)
{
	if (!out->failed)
		store_unsigned(out->data + position, out->size - start, 4, NETWORK_SWAP);
}

/* Returns the mark for end_fixed() and end_message(). */
static size_t begin_message(struct text *out, enum message_type type)
{
	size_t mark = out->size;

	put(out, 0, 4);
	put(out, type, 4);
	put(out, 0, 4);
	return mark;
}

static void end_fixed(struct text *out, size_t mark)
{
	put_size(out, mark + 8, mark + MESSAGE_HEADER_SIZE);
}

static void end_message(struct text *out, size_t mark)
{
	put_size(out, mark, mark);
}

struct tl_error *message_measure(struct span header, size_t *size)
{
	struct cursor in = cursor_over(header, NETWORK_SWAP);

	*size = cursor_u32(&in);
	if (*size < MESSAGE_HEADER_SIZE || *size > MAX_MESSAGE_SIZE)
		return error_failed("a message claims %zu bytes, so this is not the agent protocol",
				    *size);
	return NULL;
}

struct tl_error *message_parse(struct span bytes, struct message *message)
{
	struct cursor in = cursor_over(bytes, NETWORK_SWAP);
	size_t size;

	TRY(message_measure(cursor_bytes(&in, 4), &size));
	message->type = cursor_u32(&in);
	message->fixed = cursor_bytes(&in, cursor_u32(&in));
	message->payload = cursor_rest(&in);
	if (size != bytes.size || cursor_overran(&in))
		return error_failed("the sizes in a message contradict each other");
	return NULL;
}

void message_append(enum message_type type, struct span payload, struct text *out)
{
	size_t mark = begin_message(out, type);

	text_span(out, payload);
	end_message(out, mark);
}

struct tl_error *message_expect(const struct message *message, enum message_type type,
				const char *name)
{
	if (message->type == type)
		return NULL;
	if (message->type == MESSAGE_REFUSAL && message->payload.size)
		return error_failed("refused: %.*s", SPAN_ARGS(message->payload));
	return error_failed("a message of type %u came in place of %s", message->type, name);
}

/* Returns the mark for end_parameter(). */
static size_t begin_parameter(struct text *out, enum parameter id)
{
	put(out, id, 4);
	put(out, 0, 4);
	return out->size;
}

static void end_parameter(struct text *out, size_t mark)
{
	put_size(out, mark - 4, mark);
}

struct tl_error *request_append(const struct trace_request *request, struct text *out)
{
	size_t mark = begin_message(out, MESSAGE_REQUEST), parameter;

	put(out, 0, 8); /* flags, and a count that nobody uses */
	put(out, request->trace_id, 8);
	end_fixed(out, mark);
	parameter = begin_parameter(out, PARAMETER_ARGUMENTS);
	put(out, request->arguments.count, 4);
	vector_each(argument, &request->arguments)
		put_string(out, *argument);
	end_parameter(out, parameter);
	parameter = begin_parameter(out, PARAMETER_METHODS);
	for (enum sync_method method = SYNC_PTP; method < SYNC_METHODS; method++) {
		if (request->offers[method])
			put_string(out, method_names[method]);
	}
	put_string(out, "");
	end_parameter(out, parameter);
	if (request->wants_epilogue)
		end_parameter(out, begin_parameter(out, PARAMETER_EPILOGUE));
	end_message(out, mark);
	if (out->size - mark > MAX_MESSAGE_SIZE)
		return error_usage("the options take more than the %d bytes of one message",
				   MAX_MESSAGE_SIZE);
	return text_error(out);
}

static struct tl_error *parse_arguments(struct cursor *in, string_vector *arguments)
{
	for (uint32_t left = cursor_u32(in); left && !cursor_overran(in); left--) {
		if (!vector_push(arguments, cursor_string(in).data))
			return error_no_memory();
	}
	return cursor_overran(in) ? error_failed("a request ends inside its arguments") : NULL;
}

static void parse_methods(struct cursor *in, bool *offers)
{
	while (cursor_left(in)) {
		enum sync_method method = method_named(cursor_string(in));

		if (method < SYNC_METHODS)
			offers[method] = true;
	}
}

struct tl_error *request_parse(const struct message *message, struct trace_request *request)
{
	struct cursor fixed = cursor_over(message->fixed, NETWORK_SWAP);
	struct cursor in = cursor_over(message->payload, NETWORK_SWAP);

	*request = (struct trace_request){ 0 };
	TRY(message_expect(message, MESSAGE_REQUEST, "a request"));
	cursor_u64(&fixed);
	request->trace_id = cursor_u64(&fixed);
	while (cursor_left(&in)) {
		uint32_t id = cursor_u32(&in);
		struct cursor value = cursor_over(cursor_bytes(&in, cursor_u32(&in)), NETWORK_SWAP);

		if (id == PARAMETER_ARGUMENTS)
			TRY(parse_arguments(&value, &request->arguments));
		else if (id == PARAMETER_METHODS)
			parse_methods(&value, request->offers);
		else if (id == PARAMETER_EPILOGUE)
			request->wants_epilogue = true;
	}
	return cursor_overran(&fixed) || cursor_overran(&in) ?
		       error_failed("a request is cut short") :
		       NULL;
}

void request_free(struct trace_request *request)
{
	vector_free(&request->arguments);
}

void response_append(const struct trace_response *response, struct text *out)
{
	size_t mark = begin_message(out, MESSAGE_RESPONSE);

	put(out, 0, 4);
	put(out, response->cpu_count, 4);
	put(out, response->page_size, 4);
	put(out, response->trace_id, 8);
	put_method(out, response->method ? method_names[response->method] : "");
	put(out, response->sync_port, 4);
	end_fixed(out, mark);
	for (uint32_t cpu = 0; cpu < response->cpu_count; cpu++) {
		text_unsigned(out, response->ports[cpu]);
		text_char(out, '\0');
	}
	end_message(out, mark);
}

static struct tl_error *parse_ports(struct span payload, struct trace_response *response)
{
	struct cursor in = cursor_over(payload, false);

	for (uint32_t cpu = 0; cpu < response->cpu_count; cpu++) {
		struct span digits = cursor_string(&in);
		uint64_t port;

		if (!span_take_u64(&digits, 10, &port) || digits.size || port > UINT32_MAX)
			return error_failed("the response has no port for CPU %u", cpu);
		response->ports[cpu] = (uint32_t)port;
	}
	return NULL;
}

struct tl_error *response_parse(const struct message *message, struct trace_response *response)
{
	struct cursor in = cursor_over(message->fixed, NETWORK_SWAP);

	TRY(message_expect(message, MESSAGE_RESPONSE, "a response"));
	uint32_t flags = cursor_u32(&in);

	response->cpu_count = cursor_u32(&in);
	response->page_size = cursor_u32(&in);
	response->trace_id = cursor_u64(&in);
	struct span method = span_to_nul(cursor_bytes(&in, METHOD_NAME_SIZE));

	response->method = method.size ? method_named(method) : SYNC_NONE;
	response->sync_port = cursor_u32(&in);
	if (cursor_overran(&in))
		return error_failed("the response is cut short");
	if (flags & FLAG_FIFOS || response->method == SYNC_METHODS)
		return error_failed("the response chooses what was not offered");
	if (!response->cpu_count || response->cpu_count > MAX_GUEST_CPUS)
		return error_failed("the response claims %u CPUs", response->cpu_count);
	if (!is_power_of_two(response->page_size) || response->page_size < MIN_PAGE_SIZE ||
	    response->page_size > MAX_PAGE_SIZE)
		return error_failed("the response claims pages of %u bytes", response->page_size);
	return parse_ports(message->payload, response);
}

void sync_append(const struct sync_message *sync, struct text *out)
{
	size_t mark = begin_message(out, MESSAGE_SYNC);

	put_method(out, method_names[sync->method]);
	put(out, sync->step, 4);
	end_fixed(out, mark);
	text_span(out, sync->payload);
	end_message(out, mark);
}

struct tl_error *sync_parse(const struct message *message, struct sync_message *sync)
{
	struct cursor in = cursor_over(message->fixed, NETWORK_SWAP);

	TRY(message_expect(message, MESSAGE_SYNC, "a step of clock sync"));
	sync->method = method_named(cursor_bytes(&in, METHOD_NAME_SIZE));
	sync->step = cursor_u32(&in);
	sync->payload = message->payload;
	if (cursor_overran(&in) || sync->method == SYNC_METHODS)
		return error_failed("a step of clock sync names no known method");
	return NULL;
}

void trip_times_append(uint32_t series, const uint64_t *times, size_t count, struct text *out)
{
	put(out, series, 4);
	put(out, count, 4);
	for (size_t i = 0; i < count; i++) {
		put(out, times[i], 8);
		put(out, i + 1, 4);
	}
	text_fill(out, 0, (TRIP_SLOTS - count) * TRIP_SIZE);
}

struct tl_error *trip_times_parse(struct span payload, uint64_t *times, size_t count)
{
	struct cursor in = cursor_over(payload, NETWORK_SWAP);

	cursor_u32(&in);
	size_t known = cursor_u32(&in);

	for (size_t i = 0; i < count; i++) {
		uint64_t time = i < known ? cursor_u64(&in) : 0;

		times[i] = i < known && cursor_u32(&in) == i + 1 ? time : 0;
	}
	return cursor_overran(&in) ? error_failed("the host's times are cut short") : NULL;
}
