/* The columns of a row as text, in trace-cmd's dialect. Threads share a printer. */
#pragma once

#include "base/memo.h"
#include "engine/stacks.h"

enum row_column {
	ROW_CPU,
	ROW_TIME,
	ROW_TASK,
	ROW_TID,
	ROW_PID,
	ROW_FLAGS,
	ROW_EVENT,
	ROW_INFO,
	ROW_COLUMNS,
};

extern const char *const row_column_names[ROW_COLUMNS];

struct row {
	uint64_t index;
	const struct event *event;
	const struct annotation *note;
};

static inline struct row row_in(const struct batch *batch, size_t i)
{
	return (struct row){ batch->first_row + i, &batch->events[i], &batch->notes[i] };
}

struct row_printer;
struct selection;

/* Call row_printer_free() whatever this returns. */
struct tl_error *row_printer_new(const struct selection *selection,
				 const struct symbol_options *symbols,
				 struct row_printer **printer);
void row_printer_free(struct row_printer *printer);
struct namer *row_printer_namer(const struct row_printer *printer);

/* Appends nothing for what the trace does not say. A memo serves one thread in one run. */
void row_print(const struct row_printer *printer, struct memo *memo, struct row row,
	       enum row_column column, struct text *out);
