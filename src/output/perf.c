/* The text of perf script. */
#include <time.h>

#include "output/perf_line.h"

#define PERIOD_COLUMNS 10
#define FLAGS_COLUMNS 24
#define HEAD_FIELDS (SHOW_COMM | SHOW_PID | SHOW_TID | SHOW_CPU)
/* Those that need nothing from a sample but its period. */
#define SIMPLE_FIELDS                                                                             \
	(HEAD_FIELDS | SHOW_MISC | SHOW_TOD | SHOW_TIME | SHOW_PERIOD | SHOW_EVENT | SHOW_FLAGS | \
	 SHOW_TRACE)
#define ADDRESS_FIELDS (SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE)
/* Marks a memo's key for a line that has a call chain, whose name is not padded. */
#define WITH_CHAIN SHOW_MISC

/* How the events of one attr, or of one class of another format, are shown. */
struct plan {
	uint32_t fields;
	bool has_chain;
	struct span label; /* the padded name and its colon */
};

struct perf_trace {
	struct plan *plans; /* by attr index; for another format, by class index */
	struct symbolizer *symbolizer;
};

/* What perf carries from line to line. One thread prints lines that need any of it. */
struct carried {
	size_t source_columns; /* it widens that column as it goes */
	bool has_origin;
	int64_t origin; /* of a time that counts from an earlier line */
};

struct perf_job {
	struct line_job lines;
	const struct perf_options *options;
	struct perf_trace *traces; /* by trace index */
	struct carried *carried;
	struct arena arena;
};

static bool is_perf(const struct trace *trace)
{
	return trace->format == &perf_format;
}

static NO_INLINE void print_head(const struct perf_job *job, const struct perf_line *line,
				 const struct event *shown, int32_t named_tid, bool has_chain)
{
	bool latency = job->lines.report->options->latency_layout;
	const char *name = line->print.note->name;
	struct text *out = line->print.out;
	char number[DIGITS_ROOM] = ":";

	*put_signed(number + 1, named_tid) = '\0';
	if (line->fields & SHOW_COMM)
		text_printf(out,
			    latency   ? "%8.8s " :
			    has_chain ? "%s " :
					"%16s ",
			    name ? name : number);
	if (line->fields & SHOW_PID && line->fields & SHOW_TID)
		text_printf(out, "%7d/%-7d ", shown->pid, shown->tid);
	else if (line->fields & (SHOW_PID | SHOW_TID))
		text_printf(out, "%7d ", line->fields & SHOW_PID ? shown->pid : shown->tid);
	if (line->fields & SHOW_CPU)
		text_printf(out, latency ? "%3d " : "[%03d] ", shown->cpu);
}

static ALWAYS_INLINE void print_remembered_head(const struct perf_job *job,
						const struct perf_line *line, bool has_chain)
{
	const struct event *event = line->print.input.event;
	const char *name = line->print.note->name;
	struct memo_key key = { name ? (const void *)name : job,
				(uint64_t)(uint32_t)event->pid << 32 | (uint32_t)event->tid,
				(uint32_t)(uint16_t)event->cpu << 8 | (line->fields & HEAD_FIELDS) |
					(has_chain ? WITH_CHAIN : 0) };
	size_t mark = line->print.out->size;

	if (memo_recall(line->print.memo, key, line->print.out))
		return;
	print_head(job, line, event, event->tid, has_chain);
	memo_keep(line->print.memo, key, text_since(line->print.out, mark));
}

static NO_INLINE void print_time_of_day(const struct event *event, bool nanoseconds,
					struct text *out)
{
	uint64_t wall = (uint64_t)event->time +
			(uint64_t)event->stream->instance->clock.offsets[BASE_EPOCH];
	time_t seconds = (time_t)(wall / NS_PER_SECOND);
	unsigned fraction = (unsigned)(wall % NS_PER_SECOND);
	char *at = text_room(out);
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		text_commit(out, at + strftime(at, TEXT_ROOM, "%F %T", &parts));
	text_printf(out, nanoseconds ? ".%09u " : ".%06u ",
		    nanoseconds ? fraction : fraction / NS_PER_US);
}

/* From the time to the event's name. `time` is the one to show. */
static ALWAYS_INLINE void print_time(const struct perf_job *job, struct line_worker *worker,
				     const struct perf_line *line, int64_t time)
{
	bool nanoseconds = job->lines.report->options->nanoseconds;
	struct text *out = line->print.out;

	if (unlikely(line->fields & SHOW_MISC))
		perf_print_misc(line->record, out);
	if (unlikely(line->fields & SHOW_TOD))
		print_time_of_day(line->print.input.event, nanoseconds, out);
	if (likely(line->fields & SHOW_TIME)) {
		char *at = put_seconds(text_room(out), &worker->second, time, nanoseconds);

		at[0] = ':';
		at[1] = ' ';
		text_commit(out, at + 2);
	}
}

static void print_period(uint64_t period, struct text *out)
{
	size_t mark = out->size;

	text_unsigned(out, period);
	text_pad_left(out, mark, PERIOD_COLUMNS, ' ');
	text_char(out, ' ');
}

static bool find_kernel_symbol(const struct print_context *context, uint64_t address,
			       struct kernel_symbol *found)
{
	const struct perf_line *line = container_of(context, const struct perf_line, print);
	const struct mapping *mapping = perf_find_mapping(line, MODE_KERNEL, address);
	struct symbol symbol;

	if (!mapping || !symbolizer_find(line->symbolizer, mapping, address, &symbol))
		return false;
	*found = (struct kernel_symbol){ address - symbol.offset, 0, span_of(symbol.name),
					 SPAN("") };
	return true;
}

static void print_members(struct perf_line *line, bool has_chain)
{
	bool has_others = line->fields & ~(uint32_t)(SIMPLE_FIELDS | ADDRESS_FIELDS);

	perf_sample_parse(line->record, &line->sample);
	if (has_others)
		perf_print_members_before(line);
	if (has_chain) {
		text_char(line->print.out, '\n');
		perf_print_callchain(line);
	} else if (line->fields & SHOW_IP) {
		perf_print_ip(line);
	}
	if (has_others)
		perf_print_members_after(line);
}

static ALWAYS_INLINE void print_event(const struct perf_job *job, struct line_worker *worker,
				      struct perf_line *line, const struct plan *plan, int64_t time)
{
	struct text *out = line->print.out;

	print_remembered_head(job, line, plan->has_chain);
	print_time(job, worker, line, time);
	if (line->record && line->fields & SHOW_PERIOD)
		print_period(line->record->period, out);
	text_span(out, plan->label);
	if (line->fields & SHOW_TRACE)
		line_print_event(&job->lines, &line->print);
	if (line->fields & ~(uint32_t)SIMPLE_FIELDS)
		print_members(line, plan->has_chain);
	text_char(out, '\n');
}

/* Its ids are shown as its trailer has them, which is 0 in a record that perf made up. */
static NO_INLINE void print_side_record(const struct perf_job *job, struct line_worker *worker,
					struct perf_line *line, const struct plan *plan,
					int64_t time)
{
	const struct perf_attr *attr = line->record->attr;
	const char *task = span_end(line->record->bytes) - attr->trailer.tid;
	struct event shown = *line->print.input.event;

	/* A fork is an event of the parent, but perf heads it with the child. */
	if (shown.class->role == ROLE_FORK) {
		shown.pid = (int32_t)event_part(&shown, PART_PID);
		shown.tid = (int32_t)event_part(&shown, PART_TID);
	}
	int32_t named_tid = shown.tid;

	if (!attr_has(attr, ATTR_SAMPLE_ID_ALL))
		shown.cpu = 0;
	if (attr->trailer.tid) {
		shown.pid = (int32_t)load_u32(task, attr->swap);
		shown.tid = (int32_t)load_u32(task + sizeof(uint32_t), attr->swap);
	}
	print_head(job, line, &shown, named_tid, plan->has_chain);
	print_time(job, worker, line, time);
	perf_print_side_record(line->print.input.event, line->print.out);
	text_char(line->print.out, '\n');
}

/* perf leaves out a guest's samples unless it is given the guest's symbols. */
static bool is_hidden(const struct perf_job *job, const struct perf_line *line,
		      const struct event *event)
{
	if (event->class->role == ROLE_LOSS)
		return !line->record || !job->options->show_losses ||
		       perf_record_type(line->record) != PERF_LOST;
	if (likely(!line->record || event->class->is_side ||
		   perf_line_mode(line) < MODE_GUEST_KERNEL))
		return false;
	findings_notice(&event->class->trace->findings,
			"as in perf script, samples from virtual machines are left out; --style "
			"trace-cmd shows them");
	return true;
}

static bool counts_from_a_line(const struct report_options *options)
{
	return options->perf.relative_times || options->time_differences;
}

/* The records that perf made up have the time 0, and nothing counts from them. */
static NO_INLINE int64_t find_origin(const struct perf_job *job, const struct perf_line *line)
{
	int64_t time = line->print.input.event->time;
	struct carried *carried = job->carried;
	int64_t origin = carried->has_origin ? carried->origin : time;

	if (line->fields & SHOW_TIME && (!carried->has_origin || !job->options->relative_times)) {
		carried->has_origin = time || !line->record;
		carried->origin = time;
	}
	return origin;
}

static struct tl_error *print_batch(const struct job *base, void *state, const struct batch *batch,
				    struct text *out)
{
	const struct perf_job *job = container_of(base, const struct perf_job, lines.job);
	bool is_relative = counts_from_a_line(job->lines.report->options);
	struct perf_line line = { line_context(&job->lines, state, out), job->options,
				  .source_columns = &job->carried->source_columns };
	struct line_worker *worker = state;

	worker->second.truncates = true;
	for (const struct event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		const struct trace *trace = event->class->trace;
		const struct perf_trace *shared = &job->traces[trace->index];

		line.record = is_perf(trace) ? perf_record_of(event) : NULL;
		line.print.input.event = event;
		line.print.note = &batch->notes[event - batch->events];
		line.print.find_symbol = line.record ? find_kernel_symbol : NULL;
		line.symbolizer = shared->symbolizer;
		const struct plan *plan = &shared->plans[line.record ? line.record->source->index :
								       event->class->index];

		line.fields = plan->fields;
		if (!plan->fields || is_hidden(job, &line, event))
			continue;
		int64_t origin =
			unlikely(is_relative) ? find_origin(job, &line) : job->lines.origin;
		int64_t time = (int64_t)((uint64_t)event->time - (uint64_t)origin);

		if (unlikely(line.record && event->class->is_side))
			print_side_record(job, worker, &line, plan, time);
		else
			print_event(job, worker, &line, plan, time);
		TRY(pipeline_limit_text(out));
	}
	return NULL;
}

static struct tl_error *set_label(struct perf_job *job, struct plan *plan, const char *name,
				  size_t width)
{
	bool named = plan->fields & SHOW_EVENT;
	const char *label = !name ? NULL :
				    arena_printf(&job->arena, "%*s%s%*s", named ? (int)width : 0,
						 named ? name : "", named ? ": " : "",
						 plan->fields & SHOW_FLAGS ? FLAGS_COLUMNS : 0, "");

	if (!label)
		return error_no_memory();
	plan->label = span_of(label);
	return NULL;
}

static bool has_chain(const struct perf_job *job, const struct perf_attr *attr)
{
	return attr_members(attr) & SAMPLE_CALLCHAIN && !job->options->hide_callchains;
}

static struct tl_error *plan_attrs(struct perf_job *job, struct trace *trace,
				   struct perf_trace *shared)
{
	const attr_vector *attrs = perf_attrs(trace);
	bool tracepoint_chains = false;
	bool has_samples = !perf_has_counts(trace);
	uint64_t recorded = 0;
	size_t width = 0;

	vector_each(attr, attrs) {
		width = MAX(width, strlen((*attr)->name));
		recorded |= (*attr)->sample_type;
		tracepoint_chains |= (*attr)->type == TYPE_TRACEPOINT && has_chain(job, *attr);
	}
	if (!(shared->plans = arena_array(&job->arena, struct plan, attrs->count)))
		return error_no_memory();
	vector_each(attr, attrs) {
		struct plan *plan = &shared->plans[(*attr)->index];
		enum event_type type = MIN((*attr)->type, TYPE_OTHER);

		if (has_samples)
			TRY(perf_fields_check(&job->options->fields, type, recorded));
		plan->fields = perf_fields_of(&job->options->fields, type,
					      has_samples ? *attr : NULL, tracepoint_chains);
		if (plan->fields & SHOW_DATA_SRC)
			job->lines.report->resources.threads = 1;
		plan->has_chain = plan->fields & SHOW_IP && has_chain(job, *attr);
		if (plan->fields & SHOW_TOD &&
		    !trace->instances.items[0]->clock.reaches[BASE_EPOCH])
			return error_failed("%s does not know the time of day; record with -k mono",
					    trace->input.path);
		TRY(set_label(job, plan, (*attr)->name, width));
	}
	return symbolizer_new(trace, &job->options->symbols, &shared->symbolizer);
}

static struct tl_error *plan_classes(struct perf_job *job, const struct trace *trace,
				     struct perf_trace *shared)
{
	if (!(shared->plans = arena_array(&job->arena, struct plan, trace->classes.count)))
		return error_no_memory();
	vector_each(class, &trace->classes) {
		struct plan *plan = &shared->plans[(*class)->index];

		plan->fields = perf_fields_of(&job->options->fields, TYPE_TRACEPOINT, NULL, false);
		TRY(set_label(job, plan,
			      arena_printf(&job->arena, "%s%s%s", CLASS_NAME_ARGS(*class)), 0));
	}
	return NULL;
}

static void perf_job_free(struct perf_job *job)
{
	for (size_t i = 0; job->traces && i < job->lines.printer_count; i++)
		symbolizer_free(job->traces[i].symbolizer);
	arena_free(&job->arena);
	line_job_free(&job->lines);
}

/* They are no events, so they are not merged with those. */
static struct tl_error *print_counts(const struct report *report)
{
	CLEANUP(text_free) struct text table = { 0 };

	vector_each(trace, &report->selection->session->traces) {
		if (is_perf(*trace))
			TRY(perf_print_counts(*trace, &table));
	}
	return sink_flush(report->sink, &table);
}

static struct tl_error *print_report(struct report *report)
{
	const struct perf_options *options = &report->options->perf;
	const struct session *session = report->selection->session;
	CLEANUP(text_free) struct text heading = { 0 };
	struct carried carried = { 0 };
	CLEANUP(perf_job_free)
	struct perf_job job = {
		.lines.job.process = print_batch,
		.lines.job.annotate = { NAMING_CURRENT, .guess_depths = true, .follow_spaces = true,
					.forget_at_exit = true },
		.options = options,
		.carried = &carried,
	};

	TRY(line_job_init(&job.lines, report, DIALECT_TRACE_CMD));
	job.lines.print.no_name = true;
	if (counts_from_a_line(report->options))
		report->resources.threads = 1;
	if (!(job.traces = arena_array(&job.arena, struct perf_trace, session->traces.count)))
		return error_no_memory();
	vector_each(trace, &session->traces) {
		struct perf_trace *shared = &job.traces[(*trace)->index];

		TRY(is_perf(*trace) ? plan_attrs(&job, *trace, shared) :
				      plan_classes(&job, *trace, shared));
		if (is_perf(*trace) && (options->header || options->header_only))
			TRY(perf_print_header(*trace, options->header_details, &heading));
	}
	if (options->header_only)
		return sink_flush(report->sink, &heading);
	TRY(line_job_run(&job.lines, &heading));
	report->losses.hidden +=
		options->show_losses ? 0 : report->losses.events + report->losses.uncounted;
	return print_counts(report);
}

const struct style perf_style = { "perf", print_report };
