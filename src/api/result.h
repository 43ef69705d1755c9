/* What is behind a tl_result and a tl_table. A handle for a table is a reference to its result. */
#pragma once

#include "analysis/info.h"
#include "api/arrow.h"
#include "api/call.h"
#include "model/table.h"

/* Its rows come from one of three places: `cells`, `batches` or `source`. */
struct tl_table {
	tl_result *owner;
	const char *name;
	struct ArrowSchema schema;
	int64_t rows;

	const struct table *cells;
	struct row_column cell_columns;
	VECTOR(struct arrow_batch *) batches;
	tl_trace *source; /* is read with the next two */
	const char *event;
	string_vector options;
};

struct tl_result {
	atomic_size_t references;
	struct result result; /* its arena holds the tables too */
	VECTOR(tl_table *) tables;
	const char *json; /* unless NULL, what that format gives in place of the tables */
	/* Names in `result` may point into these three. */
	tl_result *basis;
	tl_trace *trace;
	struct arena option_texts;
};

/* A call that fills in a result. */
struct result_call {
	struct call call;
	tl_result *result;
};

/* `error` is that of call_init(). Unless there is one, runs the work. Frees the call. */
struct tl_error *result_call_finish(struct result_call *own, struct tl_error *error,
				    struct tl_error *(*work)(struct call *call),
				    tl_result **result);

/* NULL if there is no memory. */
tl_table *result_add(tl_result *result, const char *name);
/* Adds a tl_table for each table of cells. */
struct tl_error *result_publish_cells(tl_result *result);
/* Some rows from `first` on; at least one. */
struct tl_error *cells_to_batch(const tl_table *table, size_t *first, struct arrow_batch **batch);

/* The pass that feeds a stream of a table with a `source`. It offers each struct arrow_batch. */
struct event_scan;
/* Call event_scan_free() whatever this returns. */
struct tl_error *event_scan_start(const tl_table *table, struct event_scan **scan);
/* Gives NULL at the end. The caller releases the batch. */
struct tl_error *event_scan_next(struct event_scan *scan, struct arrow_batch **batch);
void event_scan_free(struct event_scan *scan);
