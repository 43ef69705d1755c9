#include "server/exchange.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#define MAX_PARAMETERS 1024

static bool is_abandoned(struct cancel *cancel)
{
	struct exchange *exchange = container_of(cancel, struct exchange, cancel);
	struct pollfd client = { exchange->socket, POLLRDHUP };

	return is_cancelled(&exchange->viewer->closing) || poll(&client, 1, 0) > 0;
}

void exchange_init(struct exchange *exchange, struct viewer *viewer, int socket)
{
	*exchange = (struct exchange){
		.viewer = viewer,
		.resources = viewer->resources,
		.cancel.is_due = is_abandoned,
		.socket = socket,
		.type = "application/json",
		.file = -1,
	};
	exchange->resources.cancel = &exchange->cancel;
	findings_init(&exchange->findings);
}

void exchange_free(struct exchange *exchange)
{
	if (exchange->file >= 0)
		close(exchange->file);
	text_free(&exchange->body);
	findings_free(&exchange->findings);
	selection_free(&exchange->selection);
	selection_options_free(&exchange->selection_options);
	vector_free(&exchange->parameters);
	arena_free(&exchange->arena);
}

static struct tl_error *unescape(struct arena *arena, struct span escaped, const char **plain)
{
	char *copy = arena_string(arena, escaped), *to = copy;

	if (!(*plain = copy))
		return error_no_memory();
	for (const char *from = copy; *from; from++) {
		if (*from != '%') {
			*to++ = (char)(*from == '+' ? ' ' : *from);
			continue;
		}
		if (digit_value(from[1]) > 15 || digit_value(from[2]) > 15 ||
		    !(*to++ = (char)(digit_value(from[1]) << 4 | digit_value(from[2]))))
			return error_usage("the address has a bad escape");
		from += 2;
	}
	*to = '\0';
	return NULL;
}

struct tl_error *exchange_parse_query(struct exchange *exchange, struct span query)
{
	while (query.size) {
		struct span value = span_split(&query, '&');
		struct span name = span_split(&value, '=');
		struct parameter found;

		if (exchange->parameters.count == MAX_PARAMETERS)
			return error_usage("there are more than %d parameters", MAX_PARAMETERS);
		TRY(unescape(&exchange->arena, name, &found.name));
		TRY(unescape(&exchange->arena, value, &found.value));
		if (!vector_push(&exchange->parameters, found))
			return error_no_memory();
	}
	return NULL;
}

const char *parameter(const struct exchange *exchange, const char *name)
{
	const char *value = NULL;

	vector_each(given, &exchange->parameters)
		value = strcmp(given->name, name) ? value : given->value;
	return value;
}

struct tl_error *parameter_required(const struct exchange *exchange, const char *name,
				    const char **value)
{
	*value = parameter(exchange, name);
	return *value ? NULL : error_usage("the parameter '%s' is missing", name);
}

struct tl_error *parameter_list(const struct exchange *exchange, const char *name,
				string_vector *values)
{
	vector_each(given, &exchange->parameters) {
		if (!strcmp(given->name, name) && !vector_push(values, given->value))
			return error_no_memory();
	}
	return NULL;
}

bool parameter_flag(const struct exchange *exchange, const char *name)
{
	const char *value = parameter(exchange, name);

	return value && strcmp(value, "0") != 0 && strcmp(value, "false") != 0;
}

struct tl_error *parameter_signed(const struct exchange *exchange, const char *name, int64_t *value)
{
	const char *given = parameter(exchange, name);
	struct span digits = span_of(given ?: "");

	if (given && (!span_take_i64(&digits, 10, value) || digits.size))
		return error_usage("%s: '%s' is not a whole number", name, given);
	return NULL;
}

struct tl_error *parameter_unsigned(const struct exchange *exchange, const char *name,
				    uint64_t least, uint64_t most, uint64_t *value)
{
	const char *given = parameter(exchange, name);
	struct span digits = span_of(given ?: "");

	if (given &&
	    (!span_take_u64(&digits, 10, value) || digits.size || *value < least || *value > most))
		return error_usage("%s: '%s' is not a number from %" PRIu64 " to %" PRIu64, name,
				   given, least, most);
	return NULL;
}

static struct tl_error *take_list(const struct exchange *exchange, const char *name,
				  const string_vector *usual, string_vector *list)
{
	if (parameter(exchange, name))
		return parameter_list(exchange, name, list);
	vector_each(item, usual) {
		if (!vector_push(list, *item))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *take_filters(struct exchange *exchange)
{
	struct selection_options *options = &exchange->selection_options;

	vector_each(given, &exchange->parameters) {
		struct filter_spec spec = { given->value, .trace = ALL_TRACES };

		if (!strcmp(given->name, "filter") && !vector_push(&options->filters, spec))
			return error_no_memory();
	}
	if (options->filters.count)
		return NULL;
	vector_each(spec, &exchange->viewer->selection_options->filters) {
		if (!vector_push(&options->filters, *spec))
			return error_no_memory();
	}
	return NULL;
}

struct tl_error *exchange_selection_options(struct exchange *exchange)
{
	const struct selection_options *usual = exchange->viewer->selection_options;
	struct selection_options *options = &exchange->selection_options;

	selection_options_free(options);
	TRY(take_list(exchange, "event", &usual->events, &options->events));
	TRY(take_list(exchange, "cpu", &usual->cpus, &options->cpus));
	TRY(take_list(exchange, "instance", &usual->instances, &options->instances));
	TRY(take_list(exchange, "tid", &usual->tids, &options->tids));
	TRY(take_list(exchange, "pid", &usual->pids, &options->pids));
	TRY(take_list(exchange, "comm", &usual->comms, &options->comms));
	TRY(take_list(exchange, "task", &usual->tasks, &options->tasks));
	options->begin = usual->begin;
	options->end = usual->end;
	return take_filters(exchange);
}

struct tl_error *exchange_compile(struct exchange *exchange)
{
	struct time_span window = { INT64_MIN, INT64_MAX };

	TRY(parameter_signed(exchange, "begin", &window.first));
	TRY(parameter_signed(exchange, "end", &window.last));
	if (window.first > window.last)
		return error_usage("the window begins after its end");
	TRY(selection_compile(&exchange->selection, exchange->viewer->selection->session,
			      &exchange->selection_options));
	if (parameter(exchange, "begin") || parameter(exchange, "end"))
		return selection_narrow(&exchange->selection, window);
	return NULL;
}

struct tl_error *exchange_select(struct exchange *exchange)
{
	return exchange_selection_options(exchange) ?: exchange_compile(exchange);
}

void write_unit(struct text *out, enum clock_unit unit)
{
	json_string(out, "unit", unit == UNIT_COUNTS ? "counts" : "ns");
}

void write_notices(struct text *out, const char *key, struct findings *findings)
{
	json_open(out, key, '[');
	pthread_mutex_lock(&findings->lock);
	vector_each(notice, &findings->notices)
		json_string(out, NULL, *notice);
	pthread_mutex_unlock(&findings->lock);
	json_close(out, ']');
}
