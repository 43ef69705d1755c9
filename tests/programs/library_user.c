/*
 * Uses the C library and prints what it gets.
 *
 *	library_user COMMAND WORD [TRACE]... [+OPTION]... [@OPTION]...
 *
 * "+" marks an option of the call, and "@" one of tl_open(). An error ends it with status 1, and
 * like a warning goes to standard error with its kind.
 */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tracelathe/tracelathe.h>

#define MOST 32
#define FOREVER \
	"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"

static const char *options[MOST], *word;
static tl_trace *trace;

static void show_error(const tl_error *error)
{
	static const char *const kinds[] = { "failed",  "usage",   "system", "memory",
					     "foreign", "damaged", "check",  "cancelled" };

	fprintf(stderr, "%s %d: %s\n", kinds[tl_error_kind_of(error)], tl_error_errno(error),
		tl_error_message(error));
}

static bool fine(tl_error *error)
{
	if (error)
		show_error(error);
	tl_error_free(error);
	return !error;
}

/* As JSON, with each byte for a character. */
static void put_bytes(const char *bytes, size_t size)
{
	putchar('"');
	for (size_t i = 0; i < size; i++)
		printf(bytes[i] < ' ' || bytes[i] > '~' || strchr("\"\\", bytes[i]) ? "\\u%04x" :
										      "%c",
		       (unsigned char)bytes[i]);
	putchar('"');
}

static void put_string(const char *string)
{
	if (string)
		put_bytes(string, strlen(string));
	else
		printf("null");
}

static void put_field(const tl_event *event, const tl_field *field)
{
	enum tl_field_kind kind = tl_field_kind_of(field);
	size_t size;
	const char *string = tl_event_string(event, field, &size);

	if (kind == TL_FIELD_SIGNED) {
		printf("%" PRId64, tl_event_signed(event, field));
	} else if (kind == TL_FIELD_UNSIGNED) {
		printf("%" PRIu64, tl_event_unsigned(event, field));
	} else if (kind == TL_FIELD_REAL) {
		printf("%.17g", tl_event_real(event, field));
	} else if (kind == TL_FIELD_STRING) {
		put_bytes(string, size);
	} else {
		putchar('[');
		for (size_t i = 0; i < tl_event_length(event, field); i++)
			printf(kind == TL_FIELD_SIGNED_ARRAY ? "%s%" PRId64 : "%s%" PRIu64,
			       i ? "," : "", tl_event_element(event, field, i));
		putchar(']');
	}
}

static bool put_event(tl_cursor *cursor, const tl_event *event)
{
	const tl_class *type = tl_event_class(event);
	const struct tl_frame *const *frames;
	size_t depth = 0;

	printf("{\"ts_ns\":%" PRId64
	       ",\"cpu\":%d,\"tid\":%d,\"source\":%zu,\"event\":\"%s\",\"comm\":",
	       tl_event_time(event), tl_event_cpu(event), tl_event_tid(event),
	       tl_class_source(type), tl_class_name(type));
	put_string(tl_event_comm(cursor, event));
	printf(",\"fields\":{");
	for (size_t i = 0, shown = 0; i < tl_field_count(type); i++) {
		const tl_field *field = tl_field_at(type, i);

		if (tl_field_is_common(field) || !tl_event_has(event, field))
			continue;
		printf("%s\"%s\":", shown++ ? "," : "", tl_field_name(field));
		put_field(event, field);
	}
	printf("},\"stack\":[");
	if (!strcmp(word, "stacks") && !fine(tl_event_stack(cursor, event, &frames, &depth)))
		return false;
	for (size_t i = 0; i < depth; i++)
		printf("%s[%" PRIu64 ",\"%s\"]", i ? "," : "", frames[i]->address,
		       frames[i]->function);
	return puts("]}");
}

/* Prints as many as `most`. The word "text" asks for the style's lines. */
static bool put_events(tl_cursor *cursor, size_t most)
{
	const tl_event *event;
	const char *text;

	while (most-- && fine(tl_cursor_next(cursor, &event))) {
		if (!event)
			return true;
		if (strcmp(word, "text") ? !put_event(cursor, event) :
					   !fine(tl_event_format(cursor, event, &text, NULL)) ||
						   fputs(text, stdout) < 0)
			return false;
	}
	return most == SIZE_MAX;
}

static bool events(void)
{
	tl_cursor *cursor;
	bool is_fine =
		fine(tl_cursor_open(trace, options, &cursor)) && put_events(cursor, SIZE_MAX);

	tl_cursor_free(cursor);
	return is_fine;
}

/* Three events from each of the times in the word. */
static bool seek(void)
{
	tl_cursor *cursor;
	bool is_fine = fine(tl_cursor_open(trace, options, &cursor));

	for (char *at = (char *)word; is_fine && *at;)
		is_fine =
			fine(tl_cursor_seek(cursor, strtoll(at, &at, 10))) && put_events(cursor, 3);
	tl_cursor_free(cursor);
	return is_fine;
}

/* The fields of the class in the word, and whether events of another class claim to have them. */
static bool fields(void)
{
	const tl_class *type;
	const tl_event *event;
	tl_cursor *cursor;

	if (!fine(tl_class_find(trace, word, &type)) ||
	    tl_class_at(trace, tl_class_index(type)) != type ||
	    !fine(tl_cursor_open(trace, options, &cursor)))
		return false;
	tl_error_free(tl_cursor_next(cursor, &event));
	for (size_t i = 0; event && i < tl_field_count(type); i++) {
		const tl_field *field = tl_field_at(type, i);

		printf("%s %d %d %" PRIu64 "\n", tl_field_name(field), tl_field_kind_of(field),
		       tl_event_has(event, field), tl_event_unsigned(event, field));
	}
	tl_cursor_free(cursor);
	return true;
}

static bool bit(const void *bits, int64_t index)
{
	return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

#define AT(type) ((const type *)array->buffers[1])[row]

/* Follows Arrow's specification of the layouts. */
static void put_value(const struct ArrowSchema *type, const struct ArrowArray *array, int64_t row)
{
	const char *format = type->format;

	if (array->buffers[0] && !bit(array->buffers[0], row)) {
		printf("null");
	} else if (type->dictionary) {
		put_value(type->dictionary, array->dictionary, AT(int32_t));
	} else if (strchr("csil", *format)) {
		printf("%" PRId64, *format == 'c' ? AT(int8_t) :
				   *format == 's' ? AT(int16_t) :
				   *format == 'i' ? AT(int32_t) :
						    AT(int64_t));
	} else if (strchr("CSIL", *format)) {
		printf("%" PRIu64, *format == 'C' ? AT(uint8_t) :
				   *format == 'S' ? AT(uint16_t) :
				   *format == 'I' ? AT(uint32_t) :
						    AT(uint64_t));
	} else if (*format == 'g') {
		printf("%.17g", AT(double));
	} else if (*format == 'b') {
		printf(bit(array->buffers[1], row) ? "true" : "false");
	} else if (*format == 'u') {
		put_bytes((const char *)array->buffers[2] + AT(int32_t),
			  (size_t)((&AT(int32_t))[1] - AT(int32_t)));
	} else if (format[1] == 'l') {
		putchar('[');
		for (int32_t i = AT(int32_t); i < (&AT(int32_t))[1]; i++) {
			printf(i > AT(int32_t) ? "," : "");
			put_value(type->children[0], array->children[0], i);
		}
		putchar(']');
	} else {
		putchar('{');
		for (int64_t i = 0; i < type->n_children; i++) {
			printf("%s\"%s\":", i ? "," : "", type->children[i]->name);
			put_value(type->children[i], array->children[i], row);
		}
		putchar('}');
	}
}

/* Frees the table first, and prints each batch after the stream has moved on or is gone. */
static bool put_table(tl_table *table)
{
	struct ArrowArrayStream abandoned, stream;
	struct ArrowArray batch, next;
	struct ArrowSchema schema;

	printf("\"%s\"\n", tl_table_name(table));
	if (!fine(tl_table_stream(table, &abandoned)) || !fine(tl_table_stream(table, &stream)))
		return false;
	tl_table_free(table);
	if (!abandoned.get_next(&abandoned, &batch) && batch.release)
		batch.release(&batch);
	abandoned.release(&abandoned);
	int failure = stream.get_schema(&stream, &schema) || stream.get_next(&stream, &next);

	while (!failure && next.release) {
		batch = next;
		if (!(failure = stream.get_next(&stream, &next)) && !next.release)
			stream.release(&stream);
		for (int64_t row = 0; row < batch.length; row++, putchar('\n'))
			put_value(&schema, &batch, row);
		batch.release(&batch);
	}
	if (failure) {
		show_error(tl_stream_error(&stream));
		printf("%s\n", stream.get_last_error(&stream));
	}
	if (stream.release)
		stream.release(&stream);
	schema.release(&schema);
	return !failure;
}

static bool table(void)
{
	tl_table *made;

	if (!fine(tl_event_table(trace, word, options, &made)))
		return false;
	tl_trace_free(trace);
	trace = NULL;
	return put_table(made);
}

/* The word is "events", "info", an analysis or a query. */
static tl_error *make_result(tl_result **made)
{
	return !strcmp(word, "events") ? tl_event_tables(trace, options, made) :
	       !strcmp(word, "info")   ? tl_info(trace, options, made) :
	       strchr(word, ' ')       ? tl_sql(trace, word, options, made) :
					 tl_analyse(trace, word, options, made);
}

static bool result(void)
{
	tl_result *made;
	bool is_fine = fine(make_result(&made));

	for (size_t i = 0; is_fine && i < tl_result_count(made); i++)
		is_fine = put_table(tl_result_table(made, i));
	tl_result_free(made);
	return is_fine;
}

static bool text(void)
{
	tl_result *made;
	char *printed = NULL;
	bool is_fine = fine(make_result(&made));

	tl_trace_free(trace);
	trace = NULL;
	is_fine = is_fine && fine(tl_result_format(made, NULL, &printed)) &&
		  fputs(printed, stdout) >= 0;
	free(printed);
	tl_result_free(made);
	return is_fine;
}

/* The first half of the trace against the second. */
static bool diff(void)
{
	const char *first[] = { "end=50%", NULL }, *second[] = { "begin=50%", NULL };
	tl_result *before = NULL, *after = NULL, *both = NULL;
	bool is_fine = fine(tl_analyse(trace, word, first, &before)) &&
		       fine(tl_analyse(trace, word, second, &after)) &&
		       fine(tl_diff(before, after, options, &both));

	tl_result_free(before);
	tl_result_free(after);
	for (size_t i = 0; is_fine && i < tl_result_count(both); i++)
		is_fine = put_table(tl_result_table(both, i));
	tl_result_free(both);
	return is_fine;
}

static bool report(void)
{
	int ends[2] = { -1, STDOUT_FILENO };

	signal(SIGPIPE, SIG_DFL);
	if (!strcmp(word, "closed") && (pipe(ends) || close(ends[0])))
		return false;
	return fine(tl_report(trace, ends[1], options));
}

static bool convert(void)
{
	return fine(tl_convert(trace, word, options));
}

static bool cut(void)
{
	return fine(tl_cut(trace, word, options));
}

static void *count_events(void *count)
{
	const tl_event *const *batch;
	tl_cursor *cursor;
	size_t size = 1;

	for (bool is_fine = fine(tl_cursor_open(trace, options, &cursor)); is_fine && size;) {
		is_fine = fine(tl_cursor_next_batch(cursor, &batch, &size));
		*(size_t *)count += size;
	}
	tl_cursor_free(cursor);
	return NULL;
}

static bool put_count(void)
{
	size_t count = 0;

	count_events(&count);
	return printf("%zu\n", count) > 0 && !fflush(stdout);
}

static bool threads(void)
{
	pthread_t others[4];
	size_t counts[4] = { 0 };

	for (int i = 0; i < 4; i++)
		pthread_create(&others[i], NULL, count_events, &counts[i]);
	for (int i = 0; i < 4; i++) {
		pthread_join(others[i], NULL);
		printf("%zu\n", counts[i]);
	}
	return true;
}

static void *cancel_handle(void *handle)
{
	tl_cancel((tl_trace *)handle);
	return NULL;
}

/* It lets the work start, and would never cancel from another thread. */
static bool second_time(void *caller)
{
	static int calls;

	return pthread_equal(*(pthread_t *)caller, pthread_self()) && ++calls == 2;
}

/* Ends an endless query on a second handle. Then the first still reads. */
static bool cancel(void)
{
	pthread_t thread = pthread_self();
	bool polls = !strcmp(word, "poll");
	tl_result *never;
	tl_trace *other;

	if (!fine(tl_select(trace, NULL, &other)))
		return false;
	if (polls)
		tl_set_poll(other, second_time, &thread);
	else
		pthread_create(&thread, NULL, cancel_handle, other);
	fine(tl_sql(other, FOREVER, NULL, &never));
	if (!polls)
		pthread_join(thread, NULL);
	tl_trace_free(other);
	return !never && put_count();
}

static bool at_once(void *unused)
{
	(void)unused;
	return true;
}

static bool cancel_opening(void)
{
	const char *paths[] = { tl_source_property(trace, 0, "path"), NULL };
	tl_trace *never;

	return !fine(tl_open_with_poll(paths, NULL, at_once, NULL, &never)) && !never &&
	       put_count();
}

/* Cancels in the middle of a cursor. */
static bool interrupt(void)
{
	tl_cursor *cursor;
	bool is_fine = fine(tl_cursor_open(trace, options, &cursor)) && put_events(cursor, 1);

	tl_cancel(trace);
	is_fine = is_fine && put_events(cursor, SIZE_MAX);
	tl_cursor_free(cursor);
	return is_fine;
}

/* The child cannot move the parent's cursor, but reads, and frees all. The parent then reads too.
 */
static bool forked(void)
{
	const tl_event *event;
	tl_cursor *cursor;
	int status;

	if (!fine(tl_cursor_open(trace, options, &cursor)) || !fine(tl_cursor_next(cursor, &event)))
		return false;
	if (!fork()) {
		fine(tl_cursor_seek(cursor, 0));
		tl_cursor_free(cursor);
		put_count();
		tl_trace_free(trace);
		_exit(0);
	}
	wait(&status);
	tl_cursor_free(cursor);
	if (!fork()) {
		tl_trace_free(trace);
		_exit(0);
	}
	wait(NULL);
	return !status && put_count();
}

static const struct {
	const char *name;
	bool (*run)(void);
} commands[] = {
	{ "events", events },
	{ "seek", seek },
	{ "fields", fields },
	{ "table", table },
	{ "result", result },
	{ "text", text },
	{ "diff", diff },
	{ "report", report },
	{ "convert", convert },
	{ "cut", cut },
	{ "threads", threads },
	{ "cancel", cancel },
	{ "interrupt", interrupt },
	{ "fork", forked },
	{ "cancel-opening", cancel_opening },
};

int main(int argc, char **argv)
{
	static const char *const kinds[] = { "notice", "damage", "loss" };
	const char *paths[MOST] = { NULL }, *open_options[MOST] = { NULL };
	const char **path = paths, **option = options, **open_option = open_options;
	enum tl_warning_kind kind;

	word = argv[2];
	for (int i = 3; i < argc; i++) {
		if (*argv[i] == '+')
			*option++ = argv[i] + 1;
		else if (*argv[i] == '@')
			*open_option++ = argv[i] + 1;
		else
			*path++ = argv[i];
	}
	bool is_fine = fine(tl_open(paths, open_options, &trace));

	for (size_t i = 0; is_fine && i < sizeof(commands) / sizeof(*commands); i++)
		is_fine = strcmp(commands[i].name, argv[1]) != 0 || commands[i].run();
	for (const char *warning; trace && (warning = tl_next_warning(trace, &kind));)
		fprintf(stderr, "%s: %s\n", kinds[kind], warning);
	tl_trace_free(trace);
	return !is_fine;
}
