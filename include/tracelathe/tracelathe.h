/*
 * libtracelathe reads Linux traces: trace.dat, perf.data, CTF and ftrace's text.
 * docs/library.md is its manual. In short:
 *
 * - A function that can fail returns an error, which the caller frees, or NULL. After a failure
 *   the handle that it was to make is NULL.
 * - `options` is NULL, or strings such as "cpu=0-3" and "strict" that end with a NULL. Their names
 *   are the command line's. The library keeps copies.
 * - Handles are freed in any order, and freeing NULL does nothing.
 * - Threads may share every handle but a cursor.
 */
#ifndef TRACELATHE_TRACELATHE_H
#define TRACELATHE_TRACELATHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tracelathe/arrow.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_error tl_error;
typedef struct tl_trace tl_trace;   /* one or several traces on one timeline, and a selection */
typedef struct tl_class tl_class;   /* a kind of event */
typedef struct tl_field tl_field;   /* one named value of a class */
typedef struct tl_cursor tl_cursor; /* a place in the selected events */
typedef struct tl_event tl_event;
typedef struct tl_result tl_result; /* some tables */
typedef struct tl_table tl_table;

/* A CPU, thread or process that the trace does not name. */
#define TL_UNKNOWN_ID (-1)

const char *tl_version(void);

/* Errors */

enum tl_error_kind {
	TL_ERROR_FAILED,
	TL_ERROR_USAGE,  /* an unknown option, event or field, or a value that makes no sense */
	TL_ERROR_SYSTEM, /* see tl_error_errno() */
	TL_ERROR_NO_MEMORY,
	TL_ERROR_NOT_A_TRACE,
	TL_ERROR_DAMAGED, /* so badly that nothing can be read; lesser damage is a warning */
	TL_ERROR_CHECK,   /* events were lost, and the option "strict" is set */
	TL_ERROR_CANCELLED
};

enum tl_error_kind tl_error_kind_of(const tl_error *error);
/* It may quote the trace, so it need not be UTF-8 or safe for a terminal. */
const char *tl_error_message(const tl_error *error);
/* 0 unless a system call caused it. */
int tl_error_errno(const tl_error *error);
void tl_error_free(tl_error *error);

/* Traces */

/*
 * `paths` ends with a NULL. Takes the options for time, selection, symbols and running. Every
 * function with a trace and options takes the last three kinds too, in place of the trace's own of
 * the same name.
 */
tl_error *tl_open(const char *const *paths, const char *const *options, tl_trace **trace);
/* The same, with tl_set_poll() in force from the start: opening a text or an archive reads it all.
 */
tl_error *tl_open_with_poll(const char *const *paths, const char *const *options,
			    bool (*poll)(void *context), void *context, tl_trace **trace);
/* Another handle for the same open files, with those options changed. */
tl_error *tl_select(tl_trace *trace, const char *const *options, tl_trace **selected);
void tl_trace_free(tl_trace *trace);

/* The times of the first and last event, selected or not. With none, `first` is above `last`. */
tl_error *tl_trace_span(tl_trace *trace, int64_t *first, int64_t *last);
/* False if times are counts of a clock with an unknown frequency. */
bool tl_trace_has_nanoseconds(const tl_trace *trace);

/* The single traces that were found at the paths. */
size_t tl_source_count(const tl_trace *trace);
/* "path", "format", "layout", "machine", "recorder" or "clock". NULL if it is not known. */
const char *tl_source_property(const tl_trace *trace, size_t source, const char *name);

enum tl_warning_kind {
	TL_WARNING_NOTICE,
	TL_WARNING_DAMAGE, /* what was intact has been read */
	TL_WARNING_LOSS    /* the tracer lost events */
};

/*
 * What reading has come across so far, each thing once; then NULL. The text lasts as long as the
 * handle. Handles of one tl_open() share their warnings. `kind` may be NULL.
 */
const char *tl_next_warning(tl_trace *trace, enum tl_warning_kind *kind);

/*
 * Makes all work for this handle and its cursors, tables and streams fail with
 * TL_ERROR_CANCELLED, now and later. Other handles go on. Safe in any thread and signal handler.
 */
void tl_cancel(tl_trace *trace);
/*
 * The thread that waits for such work calls `poll` about 20 times a second, and cancels that one
 * piece of work if it returns true. Set it before the handle is shared; tl_select() passes it on.
 * `context` must outlive the handle's cursors, tables and streams.
 */
void tl_set_poll(tl_trace *trace, bool (*poll)(void *context), void *context);

/* Classes and fields. They last as long as any handle that comes from the same tl_open(). */

/* Of all sources, whether or not they occur. */
size_t tl_class_count(const tl_trace *trace);
const tl_class *tl_class_at(const tl_trace *trace, size_t index);
/* The first that "name" or "system:name" stands for. Each source has classes of its own. */
tl_error *tl_class_find(const tl_trace *trace, const char *name, const tl_class **type);

size_t tl_class_index(const tl_class *type);
size_t tl_class_source(const tl_class *type);
const char *tl_class_system(const tl_class *type); /* may be "" */
const char *tl_class_name(const tl_class *type);
/* Whether it marks a loss, or something unreadable, instead of a recorded event. */
bool tl_class_is_remark(const tl_class *type);

enum tl_field_kind {
	TL_FIELD_SIGNED,
	TL_FIELD_UNSIGNED,
	TL_FIELD_REAL,
	TL_FIELD_STRING,
	TL_FIELD_SIGNED_ARRAY,
	TL_FIELD_UNSIGNED_ARRAY
};

size_t tl_field_count(const tl_class *type);
const tl_field *tl_field_at(const tl_class *type, size_t index);
/* NULL if there is none. A member of a structure is "outer.inner". */
const tl_field *tl_field_find(const tl_class *type, const char *name);

const char *tl_field_name(const tl_field *field);
const char *tl_field_type(const tl_field *field); /* as the trace declares it */
enum tl_field_kind tl_field_kind_of(const tl_field *field);
/* Whether all the tracer's events have it, as they have common_flags. */
bool tl_field_is_common(const tl_field *field);

/* Events, in time order */

/* Also takes "stacks", "remarks", "saved-names", "style" and the options for styles. */
tl_error *tl_cursor_open(tl_trace *trace, const char *const *options, tl_cursor **cursor);
void tl_cursor_free(tl_cursor *cursor);
/* Gives NULL at the end. An event and its strings last until the cursor next moves. */
tl_error *tl_cursor_next(tl_cursor *cursor, const tl_event **event);
/* The same for as many as are at hand. Gives 0 of them at the end. */
tl_error *tl_cursor_next_batch(tl_cursor *cursor, const tl_event *const **events, size_t *count);
/* Goes back or forth to before the first selected event that is no earlier than `time`. */
tl_error *tl_cursor_seek(tl_cursor *cursor, int64_t time);

const tl_class *tl_event_class(const tl_event *event);
int64_t tl_event_time(const tl_event *event);
int32_t tl_event_cpu(const tl_event *event);
int32_t tl_event_pid(const tl_event *event);
int32_t tl_event_tid(const tl_event *event);
const char *tl_event_instance(const tl_event *event); /* "" for the top one */
/* The task's name at that moment; NULL if it is not known. */
const char *tl_event_comm(const tl_cursor *cursor, const tl_event *event);

/* False for NULL, for a field of another class, and for an optional one that is left out. */
bool tl_event_has(const tl_event *event, const tl_field *field);
/* These give 0 or nothing for such a field, and for one of another kind. */
int64_t tl_event_signed(const tl_event *event, const tl_field *field);
uint64_t tl_event_unsigned(const tl_event *event, const tl_field *field);
double tl_event_real(const tl_event *event, const tl_field *field);
/* `*size` bytes, without a NUL after them. They need not be UTF-8. */
const char *tl_event_string(const tl_event *event, const tl_field *field, size_t *size);
size_t tl_event_length(const tl_event *event, const tl_field *array);
/* Cast it to int64_t if the array is signed. */
uint64_t tl_event_element(const tl_event *event, const tl_field *array, size_t index);

/*
 * The event's lines as `report` prints them, for a cursor with the option "style". They end with
 * a NUL, and last until the next are made. `size` may be NULL.
 */
tl_error *tl_event_format(tl_cursor *cursor, const tl_event *event, const char **text,
			  size_t *size);

/* Only the library makes these, and a later version may add members. */
struct tl_frame {
	uint64_t address;     /* 0 if the trace has only the name */
	uint64_t offset;      /* from the start of the function */
	const char *function; /* "" if it is not known */
	const char *binary;   /* a path, "[kernel.kallsyms]", "[module]" or "" */
	bool in_kernel, is_inlined;
};

/* Innermost first, for a cursor with the option "stacks". They last until the next are made. */
tl_error *tl_event_stack(tl_cursor *cursor, const tl_event *event,
			 const struct tl_frame *const **frames, size_t *count);

/* Writing. Each takes the options of the command of its name. */

tl_error *tl_report(tl_trace *trace, int fd, const char *const *options);
tl_error *tl_convert(tl_trace *trace, const char *path, const char *const *options);
tl_error *tl_cut(tl_trace *trace, const char *path, const char *const *options);

/* Results */

/* NULL after the last. */
const char *tl_analysis_name(size_t index);
const char *tl_analysis_summary(size_t index);
/* Takes the options of the command of that name, with "sort" and "top". With "text", the result
 * is made for the text of tl_result_format(), and may lack rows. */
tl_error *tl_analyse(tl_trace *trace, const char *name, const char *const *options,
		     tl_result **result);
/* Compares two results of one analysis. With "fail-over", the table "exceeded" is added. */
tl_error *tl_diff(tl_result *before, tl_result *after, const char *const *options,
		  tl_result **diff);
/* Gives the tables "result" and "quality"; or for a NULL query, "tables" in place of the first. */
tl_error *tl_sql(tl_trace *trace, const char *query, const char *const *options,
		 tl_result **result);
/* Counts the selected events. Gives the tables "info", "sources" and "event_counts". */
tl_error *tl_info(tl_trace *trace, const char *const *options, tl_result **result);
/* Reads all selected events into memory in one pass, as a table for each kind that occurs. Also
 * takes "dictionaries" and "flatten". */
tl_error *tl_event_tables(tl_trace *trace, const char *const *options, tl_result **result);
void tl_result_free(tl_result *result);

size_t tl_result_count(const tl_result *result);
/* These two give a handle for the caller to free, or NULL if there is no such table. */
tl_table *tl_result_table(tl_result *result, size_t index);
tl_table *tl_result_find(tl_result *result, const char *name);
/* As the command prints it. Takes "format", "table" and "top". Pass the text to free(). */
tl_error *tl_result_format(tl_result *result, const char *const *options, char **text);

/* Tables */

/* The selected events of one kind, which each stream reads afresh. `event` may be NULL if only one
 * kind is selected. Also takes "dictionaries" and "flatten". */
tl_error *tl_event_table(tl_trace *trace, const char *event, const char *const *options,
			 tl_table **table);
void tl_table_free(tl_table *table);

const char *tl_table_name(const tl_table *table);
/* -1 for a table of tl_event_table(). */
int64_t tl_table_rows(const tl_table *table);
size_t tl_table_columns(const tl_table *table);
const char *tl_table_column_name(const tl_table *table, size_t column);

enum tl_cell_kind {
	TL_CELL_NULL,
	TL_CELL_INTEGER,
	TL_CELL_REAL,
	TL_CELL_TEXT
};

/* Single values of an analysis, a query or tl_info(). Tables of events are read through Arrow. */
enum tl_cell_kind tl_cell_kind_of(const tl_table *table, size_t row, size_t column);
int64_t tl_cell_integer(const tl_table *table, size_t row, size_t column);
double tl_cell_real(const tl_table *table, size_t row, size_t column); /* of an integer too */
const char *tl_cell_text(const tl_table *table, size_t row, size_t column);

/* Neither reads the trace. The caller releases what they fill in, which needs no other handle. */
tl_error *tl_table_schema(const tl_table *table, struct ArrowSchema *schema);
tl_error *tl_table_stream(tl_table *table, struct ArrowArrayStream *stream);
/* Why one of those streams failed, or NULL. It belongs to the stream. */
const tl_error *tl_stream_error(const struct ArrowArrayStream *stream);

#ifdef __cplusplus
}
#endif

#endif
