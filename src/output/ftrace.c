/* The text of the kernel's own "trace" file. */
#include <inttypes.h>

#include "output/lines.h"
#include "tracepoint/printers/graph.h"

#define GRAPH_TASK_COLUMNS 14
#define GRAPH_NAME_LENGTH 7
#define GRAPH_RULE " ------------------------------------------\n"

static const char event_legend[] =
	"#                                _-----=> irqs-off/BH-disabled\n"
	"#                               / _----=> need-resched\n"
	"#                              | / _---=> hardirq/softirq\n"
	"#                              || / _--=> preempt-depth\n"
	"#                              ||| / _-=> migrate-disable\n"
	"#                              |||| /     delay\n"
	"#           TASK-PID     CPU#  |||||  TIMESTAMP  FUNCTION\n"
	"#              | |         |   |||||     |         |\n";

static char irq_letter(uint64_t flags, bool knows_lazy)
{
	if (flags & IRQ_FLAG_IRQS_OFF)
		return flags & IRQ_FLAG_BH_OFF ? 'D' : 'd';
	if (flags & IRQ_FLAG_BH_OFF)
		return 'b';
	return flags & IRQ_FLAG_LAZY_RESCHED && !knows_lazy ? 'X' : '.';
}

static void set_flag_texts(struct line_job *lines, const struct tracing_data *tracing)
{
	bool knows_lazy = tracing && tracing->release >= KERNEL_RELEASE(6, 13);

	for (unsigned flags = 0; flags < ARRAY_SIZE(lines->irq_flags); flags++) {
		bool need = flags & IRQ_FLAG_NEED_RESCHED,
		     preempt = flags & IRQ_FLAG_PREEMPT_RESCHED;
		bool lazy = knows_lazy && flags & IRQ_FLAG_LAZY_RESCHED, nmi = flags & IRQ_FLAG_NMI;
		bool hard = flags & IRQ_FLAG_HARDIRQ, soft = flags & IRQ_FLAG_SOFTIRQ;
		struct flag_text *entry = &lines->irq_flags[flags];

		entry->text[entry->size++] = irq_letter(flags, knows_lazy);
		entry->text[entry->size++] = ".npNlbLB"[need + 2 * preempt + 4 * lazy];
		entry->text[entry->size++] = ".shHzzZZ"[soft + 2 * hard + 4 * nmi];
	}
	line_job_show_depths(lines);
}

static void print_head(const struct line_job *lines, const struct event *event, const char *name,
		       struct text *out)
{
	(void)lines;
	text_printf(out, "%16s-%-7d [%03d] ", name, event->tid, event->cpu);
}

static char *put_time(char *at, const struct line_job *lines, struct line_worker *worker,
		      const struct event *event)
{
	int64_t time = (int64_t)((uint64_t)event->time - (uint64_t)lines->origin);

	if (event->stream->instance->clock.unit == UNIT_COUNTS)
		return put_count(at, time);
	return put_seconds(at, &worker->second, time, lines->report->options->nanoseconds);
}

static void print_event_line(const struct line_job *lines, struct line_worker *worker,
			     struct print_context *context)
{
	char *at = line_start(lines, worker, context);

	*at = ' ';
	text_commit(context->out, put_time(at + 1, lines, worker, context->input.event));
	text_string(context->out, ": ");
	line_print_event(lines, context);
}

static void print_graph_cpu(const struct event *event, struct text *out)
{
	size_t mark = out->size;

	text_signed(out, event->cpu);
	text_pad_left(out, mark, 1 + decimal_length(event->class->trace->cpu_count - 1), ' ');
	text_string(out, ") ");
}

static void print_graph_task(struct text *out, const char *name, int32_t tid)
{
	size_t mark = out->size;

	text_span(out, span_first(span_of(shown_name(name)), GRAPH_NAME_LENGTH));
	text_char(out, '-');
	text_signed(out, tid);
	text_pad_left(out, mark, (GRAPH_TASK_COLUMNS + text_since(out, mark).size) / 2, ' ');
	text_pad_right(out, mark, GRAPH_TASK_COLUMNS);
}

static void print_graph_switch(const struct event *event, const struct annotation *note,
			       struct text *out)
{
	text_string(out, GRAPH_RULE);
	print_graph_cpu(event, out);
	print_graph_task(out, note->previous_name, note->previous_tid);
	text_string(out, " => ");
	print_graph_task(out, note->name, event->tid);
	text_string(out, "\n" GRAPH_RULE "\n");
}

static void print_graph_line(const struct line_job *lines, struct line_worker *worker,
			     struct print_context *context)
{
	const struct event *event = context->input.event;
	struct text *out = context->out;

	if (context->note->previous_tid != event->tid)
		print_graph_switch(event, context->note, out);
	if (lines->print.switches.absolute_time) {
		text_commit(out, put_time(text_room(out), lines, worker, event));
		text_string(out, " |  ");
	}
	print_graph_cpu(event, out);
	if (lines->print.switches.task) {
		print_graph_task(out, context->note->name, event->tid);
		text_string(out, " | ");
	}
	if (event->class->role == ROLE_CALL_ENTRY || event->class->role == ROLE_CALL_EXIT) {
		line_print_event(lines, context);
		return;
	}
	print_graph_margin(context);
	text_string(out, "/* ");
	line_print_event(lines, context);
	text_chomp(out, 0);
	text_string(out, " */\n");
}

static void print_loss(const struct event *event, struct text *out)
{
	uint64_t count = event_part(event, PART_COUNT);

	if (count)
		text_printf(out, "CPU:%d [LOST %" PRIu64 " EVENTS]\n", event->cpu, count);
	else
		text_printf(out, "CPU:%d [LOST EVENTS]\n", event->cpu);
}

static struct tl_error *print_batch(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out)
{
	const struct line_job *lines = container_of(job, const struct line_job, job);
	struct print_context context = line_context(lines, worker, out);

	for (size_t i = 0; i < batch->count; i++) {
		context.input.event = &batch->events[i];
		context.note = &batch->notes[i];
		if (unlikely(batch->events[i].class->role == ROLE_LOSS))
			print_loss(&batch->events[i], out);
		else if (lines->print.dialect == DIALECT_KERNEL_GRAPH)
			print_graph_line(lines, worker, &context);
		else
			print_event_line(lines, worker, &context);
		TRY(pipeline_limit_text(out));
	}
	return NULL;
}

/* A trace.dat does not name its tracer, but a function tracer shows in the first events. */
static struct tl_error *find_calls(const struct stream *stream, enum role *found)
{
	CLEANUP(reader_scratch_free) struct reader_scratch scratch = { 0 };
	CLEANUP(chunk_free) struct chunk chunk = { 0 };
	CLEANUP(reader_free) struct reader *reader = reader_new(stream, 64 * KIB, NULL);

	if (!reader)
		return error_no_memory();
	TRY(reader_read(reader, &scratch, &chunk));
	vector_each(event, &chunk.events) {
		enum role role = event->class->role;

		if (role == ROLE_CALL || role == ROLE_CALL_ENTRY)
			*found = MAX(*found, role);
	}
	return NULL;
}

static void print_graph_legend(const struct print_switches *switches, struct text *out)
{
	text_printf(out, "#%s CPU%s  DURATION                  FUNCTION CALLS\n",
		    switches->absolute_time ? "     TIME       " : "",
		    switches->task ? "  TASK/PID       " : "");
	text_printf(out, "#%s |  %s   |   |                     |   |   |   |\n",
		    switches->absolute_time ? "      |         " : "",
		    switches->task ? "   |    |        " : "");
}

static void print_event_legend(const struct session *session, struct text *out)
{
	uint64_t kept = 0, lost = 0;
	unsigned cpu_count = 0;
	bool known = false;

	vector_each(trace, &session->traces) {
		cpu_count = MAX(cpu_count, (*trace)->cpu_count);
		vector_each(instance, &(*trace)->instances) {
			known |= (*instance)->has_statistics;
			kept += (*instance)->events_kept;
			lost += (*instance)->events_lost;
		}
	}
	if (known)
		text_printf(out,
			    "# entries-in-buffer/entries-written: %" PRIu64 "/%" PRIu64
			    "   #P:%u\n#\n",
			    kept, kept + lost, cpu_count);
	text_string(out, event_legend);
}

static struct tl_error *print_report(struct report *report)
{
	const struct session *session = report->selection->session;
	CLEANUP(line_job_free)
	struct line_job lines = { .job.process = print_batch, .print_head = print_head };
	CLEANUP(text_free) struct text heading = { 0 };
	enum role calls = ROLE_NONE;

	vector_each(stream, &session->streams) {
		if (report->selection->instances[(*stream)->index])
			TRY(find_calls(*stream, &calls));
	}
	bool graph = calls == ROLE_CALL_ENTRY;
	const struct trace *first = session->traces.items[0];

	/* A latency tracer's text has a heading of its own. */
	if (session->streams.count || !first->instances.count ||
	    !first->instances.items[0]->is_text) {
		text_printf(&heading, "# tracer: %s\n#\n",
			    graph ? "function_graph" :
			    calls ? "function" :
				    "nop");
		if (graph)
			print_graph_legend(&report->options->print.switches, &heading);
		else
			print_event_legend(session, &heading);
	}
	lines.job.annotate =
		(struct annotate_options){ NAMING_SAVED, graph ? FOLD_IN_STREAM : FOLD_NEVER,
					   .follow_graph = graph };
	set_flag_texts(&lines, first->tracing);
	TRY(line_job_init(&lines, report, graph ? DIALECT_KERNEL_GRAPH : DIALECT_KERNEL));
	return line_job_run(&lines, &heading);
}

const struct style ftrace_style = { "ftrace", print_report };
