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

/* A row as it is shown. Its texts lie in the scratch text, or else last as long as the run. */
struct row_cells {
	uint64_t index;
	int64_t time;
	const struct event_class *class;
	const struct instance *instance;
	int32_t cpu, tid, pid;
	uint64_t lost;    /* ROLE_LOSS: how many events */
	const char *task; /* or NULL */
	struct span flags, info;
};

/* In a list. A row's details have all of it. */
#define LONGEST_INFO 4096

struct row_cells row_cells_of(const struct row_printer *printer, struct memo *memo, struct row row,
			      struct text *scratch);
/* A copy with texts of its own, and no more than LONGEST_INFO. NULL if there is no memory. */
const struct row_cells *row_cells_copy(struct row_cells cells, struct arena *arena);
