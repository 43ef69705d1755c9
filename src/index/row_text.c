#include "index/row_text.h"

#include "formats/perf/perf.h"
#include "output/kernel_symbol.h"
#include "output/lines.h"
#include "output/trace_cmd.h"

const char *const row_column_names[] = { "cpu", "time",  "task",  "tid",
					 "pid", "flags", "event", "info" };

struct row_printer {
	struct report_options options;
	struct report report;
	struct line_job lines;
	struct namer *namer;
};

struct row_context {
	struct print_context print;
	struct namer *namer;
};

struct tl_error *row_printer_new(const struct selection *selection,
				 const struct symbol_options *symbols, struct row_printer **made)
{
	struct row_printer *printer = *made = calloc(1, sizeof(*printer));

	if (!printer)
		return error_no_memory();
	printer->options = (struct report_options){ .print.no_name = true, .latency_layout = true };
	printer->report = (struct report){ selection, &printer->options };
	trace_cmd_set_flag_texts(&printer->lines, &printer->options);
	TRY(line_job_init(&printer->lines, &printer->report, DIALECT_TRACE_CMD));
	return namer_new(selection->session, symbols, &printer->namer);
}

void row_printer_free(struct row_printer *printer)
{
	if (!printer)
		return;
	namer_free(printer->namer);
	line_job_free(&printer->lines);
	free(printer);
}

struct namer *row_printer_namer(const struct row_printer *printer)
{
	return printer->namer;
}

static void print_id(int32_t id, struct text *out)
{
	if (id != UNKNOWN_ID)
		text_signed(out, id);
}

static void print_flags(const struct line_job *lines, const struct event *event, struct text *out)
{
	const struct field *flags = event->class->parts[PART_IRQ_FLAGS];

	if (!flags || !field_is_present(flags, event))
		return;
	char *at = put_flag_text(text_room(out), lines->irq_flags, field_integer(flags, event));

	at = put_flag_text(at, lines->depths, event_part(event, PART_PREEMPT_COUNT));
	if (event->class->parts[PART_MIGRATE_DISABLE])
		at = put_unsigned(at, event_part(event, PART_MIGRATE_DISABLE));
	text_commit(out, at);
}

static bool find_kernel_symbol(const struct print_context *print, uint64_t address,
			       struct kernel_symbol *symbol)
{
	return name_kernel_symbol(container_of(print, const struct row_context, print)->namer,
				  print, address, symbol);
}

/* As perf script prints it. */
static void print_sample(struct namer *namer, struct row row, struct stack_entry entry,
			 struct text *out)
{
	struct stack_frame frame;

	stack_entry_frames(namer, row.event->class->trace, row.note, entry, &frame, 1);
	text_unsigned(out, perf_record_of(row.event)->period);
	text_char(out, ' ');
	text_hex(out, frame.address, 1);
	text_char(out, ' ');
	text_span(out, frame.name.size ? frame.name : SPAN("[unknown]"));
	if (frame.name.size) {
		text_char(out, '+');
		text_0x(out, frame.offset);
	}
	text_string(out, " (");
	text_span(out, frame.binary.size ? frame.binary : SPAN("[unknown]"));
	text_char(out, ')');
}

static void print_info(const struct row_printer *printer, struct memo *memo, struct row row,
		       struct text *out)
{
	const struct event_class *class = row.event->class;
	struct row_context context = {
		{ out, memo, &printer->lines.print, .input.event = row.event, .note = row.note,
		  .find_symbol = class->trace->format == &perf_format ? find_kernel_symbol : NULL },
		printer->namer
	};
	struct stack_entry entry;
	size_t mark = out->size;

	if (class->role == ROLE_LOSS)
		trace_cmd_print_dropped(row.event, out);
	else if (!class->is_tracepoint && !class->is_side && sample_address(row.event, &entry))
		print_sample(printer->namer, row, entry, out);
	else
		line_print_event(&printer->lines, &context.print);
	text_chomp(out, mark);
}

void row_print(const struct row_printer *printer, struct memo *memo, struct row row,
	       enum row_column column, struct text *out)
{
	const struct event *event = row.event;
	bool has_task = event->class->role != ROLE_LOSS;

	if (column == ROW_CPU)
		print_id(event->cpu, out);
	else if (column == ROW_TIME)
		text_time(out, event->time, event->stream->instance->clock.unit);
	else if (column == ROW_TASK && has_task)
		text_string(out, row.note->name ?: "");
	else if (column == ROW_TID && has_task)
		print_id(event->tid, out);
	else if (column == ROW_PID && has_task)
		print_id(event->pid, out);
	else if (column == ROW_FLAGS && has_task)
		print_flags(&printer->lines, event, out);
	else if (column == ROW_EVENT)
		text_string(out, event->class->name);
	else if (column == ROW_INFO)
		print_info(printer, memo, row, out);
}

struct row_cells row_cells_of(const struct row_printer *printer, struct memo *memo, struct row row,
			      struct text *scratch)
{
	const struct event *event = row.event;
	struct row_cells cells = { row.index,  event->time, event->class, event->stream->instance,
				   event->cpu, UNKNOWN_ID,  UNKNOWN_ID };

	if (event->class->role == ROLE_LOSS) {
		cells.lost = event_part(event, PART_COUNT);
	} else {
		cells.tid = event->tid;
		cells.pid = event->pid;
		cells.task = row.note->name;
	}
	scratch->size = 0;
	row_print(printer, memo, row, ROW_FLAGS, scratch);
	size_t flags = scratch->size;

	row_print(printer, memo, row, ROW_INFO, scratch);
	cells.flags = span_first(text_since(scratch, 0), flags);
	cells.info = text_since(scratch, flags);
	return cells;
}

const struct row_cells *row_cells_copy(struct row_cells cells, struct arena *arena)
{
	struct row_cells *copy = arena_new(arena, struct row_cells);

	cells.info = span_first(cells.info, LONGEST_INFO);
	cells.flags.data = arena_string(arena, cells.flags);
	cells.info.data = arena_string(arena, cells.info);
	if (!copy || !cells.flags.data || !cells.info.data ||
	    (cells.task && !(cells.task = arena_string(arena, span_of(cells.task)))))
		return NULL;
	*copy = cells;
	return copy;
}
