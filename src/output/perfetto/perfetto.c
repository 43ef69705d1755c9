/*
 * The target perfetto. What is interned and what is known of threads carries on from event to
 * event, so they are encoded in the pipeline's ordered step while other threads read ahead.
 */
#include "engine/switches.h"
#include "engine/timeline.h"
#include "formats/perf/perf.h"
#include "model/uname.h"
#include "output/perfetto/writer.h"
#include "output/targets.h"
#include "tracepoint/tracing_data.h"

/* Perfetto refuses bundles from higher ones. */
#define MOST_CPUS 1024
#define BUNDLE_SIZE (16 * KIB)
#define OUTPUT_BUFFER (128 * KIB)

enum {
	BUNDLE_CPU = 1,
	BUNDLE_LOST_EVENTS = 3,
	STATS_PHASE = 1,
	STATS_OF_CPU = 2,
	CPU_STATS_CPU = 1,
	CPU_STATS_OVERRUN = 3,
	PHASE_START = 1,
	PHASE_END = 2,
	SYSTEM_UTSNAME = 1,
	UTSNAME_SYSTEM = 1,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4,
};

struct bundle {
	struct text events;
	bool follows_loss;
	uint64_t lost; /* on its CPU so far */
	/* Of the last event, whose thread need not be looked up again. */
	int32_t tid;
	const char *name;
};

struct machine {
	struct perfetto_machine base;
	VECTOR(const struct trace *) traces;
	struct bundle bundles[MOST_CPUS];
};

/* What is worth a notice. */
enum shortfall {
	LACKS_CPU = 1 << 0,
	OUT_OF_RANGE = 1 << 1,
	HAS_UNREADABLE = 1 << 2,
};

struct perfetto_job {
	struct job job;
	struct export *export;
	struct perfetto_writer writer;
	VECTOR(struct machine *) machines;
	struct machine **machine_by_trace;
	bool *may_have_stack; /* by class number */
	unsigned *shortfalls; /* by trace index */
};

static struct machine *machine_of(const struct perfetto_writer *writer)
{
	return container_of(writer->machine, struct machine, base);
}

static void flush_bundle(struct perfetto_writer *writer, struct bundle *bundle)
{
	struct text *out = &writer->out;

	if (!bundle->events.size && !bundle->follows_loss)
		return;
	size_t packet = begin_packet(writer, FTRACE_SEQUENCE);
	size_t mark = proto_begin(out, PACKET_FTRACE_EVENTS);

	proto_number(out, BUNDLE_CPU, (uint64_t)(bundle - machine_of(writer)->bundles));
	if (bundle->follows_loss)
		proto_number(out, BUNDLE_LOST_EVENTS, true);
	text_span(out, text_since(&bundle->events, 0));
	proto_end(out, mark);
	proto_end(out, packet);
	bundle->events.size = 0;
	bundle->follows_loss = false;
}

/* Perfetto takes the difference between the two phases. */
static void write_losses(struct perfetto_writer *writer, unsigned phase)
{
	const struct machine *machine = machine_of(writer);
	struct text *out = &writer->out;
	size_t packet = begin_packet(writer, FTRACE_SEQUENCE);
	size_t stats = proto_begin(out, PACKET_FTRACE_STATS);

	proto_number(out, STATS_PHASE, phase);
	for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++) {
		if (!machine->bundles[cpu].lost)
			continue;
		size_t mark = proto_begin(out, STATS_OF_CPU);

		proto_number(out, CPU_STATS_CPU, cpu);
		proto_number(out, CPU_STATS_OVERRUN,
			     phase == PHASE_END ? machine->bundles[cpu].lost : 0);
		proto_end(out, mark);
	}
	proto_end(out, stats);
	proto_end(out, packet);
}

static struct tl_error *follow_threads(struct perfetto_job *job, struct bundle *bundle,
				       const struct event *event, const char *name)
{
	const struct event_class *class = event->class;

	job->writer.machine->has_seen_switch |= class->role == ROLE_SWITCH;
	if (unlikely(class->role == ROLE_TASK_STATE) && class->parts[PART_NAME])
		TRY(perfetto_learn_thread(&job->writer, (int32_t)event_part(event, PART_TID),
					  (int32_t)event_part(event, PART_PID),
					  field_string(class->parts[PART_NAME], event),
					  event->time));
	if (unlikely(class->role == ROLE_FORK))
		TRY(perfetto_learn_origin(&job->writer, event));
	if (likely(bundle->tid == event->tid && bundle->name == name))
		return NULL;
	bundle->tid = event->tid;
	bundle->name = name;
	return perfetto_learn_thread(&job->writer, event->tid, event->pid,
				     span_of(name ? name : ""), event->time);
}

static struct tl_error *write_event(struct perfetto_job *job, const struct event *event,
				    const struct annotation *note)
{
	const struct event_class *class = event->class;

	if (unlikely(event->cpu < 0 || event->cpu >= MOST_CPUS || event->time < 0 ||
		     class->role == ROLE_UNREADABLE)) {
		unsigned shortfall = class->role == ROLE_UNREADABLE             ? HAS_UNREADABLE :
				     event->cpu >= MOST_CPUS || event->time < 0 ? OUT_OF_RANGE :
										  LACKS_CPU;

		job->shortfalls[class->trace->index] |= shortfall;
		if (shortfall != LACKS_CPU)
			return NULL;
	}
	struct machine *machine = job->machine_by_trace[class->trace->index];
	struct bundle *bundle = &machine->bundles[MAX(event->cpu, 0)];

	job->writer.machine = &machine->base;
	if (unlikely(class->role == ROLE_LOSS)) {
		flush_bundle(&job->writer, bundle);
		bundle->follows_loss = true;
		bundle->lost += event_part(event, PART_COUNT);
		return NULL;
	}
	TRY(follow_threads(job, bundle, event, note->name));
	if (job->may_have_stack[class->number] || event->flags & EVENT_HAS_STACKS ||
	    class->parts[PART_KERNEL_STACK] || class->parts[PART_USER_STACK])
		TRY(perfetto_write_sample(
			&job->writer, event, note,
			perfetto_process_of(&job->writer, event->tid, event->pid)));
	TRY(perfetto_write_event(&job->writer, event, note, &bundle->events));
	if (unlikely(bundle->events.size >= BUNDLE_SIZE)) {
		TRY(text_error(&bundle->events));
		flush_bundle(&job->writer, bundle);
	}
	return NULL;
}

static struct tl_error *write_batch(const struct job *base, const struct batch *batch)
{
	struct perfetto_job *job = container_of(base, struct perfetto_job, job);

	for (size_t i = 0; i < batch->count; i++) {
		TRY(write_event(job, &batch->events[i], &batch->notes[i]));
		if (unlikely(job->writer.out.size >= OUTPUT_BUFFER))
			TRY(sink_flush(&job->export->destination->sink, &job->writer.out));
	}
	return NULL;
}

/* Perfetto reads a task's state by the kernel's release, and takes an unknown one for 4.4. */
static struct span release_for_states(const struct machine *machine)
{
	vector_each(trace, &machine->traces) {
		if (trace_uname(*trace).release.size && is_digit(*trace_uname(*trace).release.data))
			return trace_uname(*trace).release;
		vector_each(class, &(*trace)->classes) {
			if ((*class)->role != ROLE_SWITCH)
				continue;
			class_prepare(*class);
			return switch_has_old_states(*class) ? SPAN("4.4") : SPAN("4.14");
		}
	}
	return SPAN("4.14");
}

static uint64_t preempted_in(struct span release)
{
	uint64_t major, minor;

	if (!span_take_u64(&release, 10, &major) || !span_skip(&release, ".") ||
	    !span_take_u64(&release, 10, &minor) ||
	    KERNEL_RELEASE(major, minor) < KERNEL_RELEASE(4, 8))
		return 0x800;
	return KERNEL_RELEASE(major, minor) < KERNEL_RELEASE(4, 14) ? 0x1000 : 0x100;
}

static void write_system(struct perfetto_writer *writer)
{
	const struct machine *machine = machine_of(writer);
	struct text *out = &writer->out;
	size_t packet = begin_packet(writer, FTRACE_SEQUENCE);

	proto_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STARTS);
	size_t system = proto_begin(out, PACKET_SYSTEM_INFO);
	size_t name = proto_begin(out, SYSTEM_UTSNAME);

	proto_bytes(out, UTSNAME_SYSTEM, SPAN("Linux"));
	proto_bytes(out, UTSNAME_RELEASE, release_for_states(machine));
	vector_each(trace, &machine->traces) {
		if (trace_uname(*trace).processor.size) {
			proto_bytes(out, UTSNAME_MACHINE, trace_uname(*trace).processor);
			break;
		}
	}
	proto_end(out, name);
	proto_end(out, system);
	proto_end(out, packet);
}

static void notice_shortfalls(const struct perfetto_job *job, struct trace *trace)
{
	unsigned shortfalls = job->shortfalls[trace->index];
	struct findings *findings = &trace->findings;

	if (shortfalls & LACKS_CPU)
		findings_notice(findings,
				"Perfetto needs a CPU, so events without one are on CPU 0");
	if (shortfalls & OUT_OF_RANGE)
		findings_notice(findings,
				"events before time 0 or on CPUs from %d on are left out, "
				"as Perfetto has neither",
				MOST_CPUS);
	if (shortfalls & HAS_UNREADABLE)
		findings_notice(findings, "records that no format explains are left out");
	vector_each(instance, &trace->instances) {
		if ((*instance)->is_text)
			findings_notice(findings, "a latency tracer's finished text is left out");
		else if ((*instance)->clock.unit == UNIT_COUNTS)
			findings_notice(findings,
					"its clock has no seconds, so Perfetto shows a tick "
					"as a nanosecond");
	}
	vector_each(class, &trace->classes)
		perfetto_notice_omissions(&job->writer, *class);
}

static void find_stacks(struct perfetto_job *job, const struct trace *trace)
{
	vector_each(attr, perf_attrs(trace)) {
		job->may_have_stack[(*attr)->plain.number] = true;
		if ((*attr)->tracepoint && (*attr)->sample_type & SAMPLE_CALLCHAIN)
			job->may_have_stack[(*attr)->tracepoint->number] = true;
	}
}

static bool holds(const struct machine *machine, const struct trace *trace)
{
	vector_each(other, &machine->traces) {
		if (!may_share_kernel(*other, trace))
			return false;
	}
	return true;
}

/* NULL if there is no memory. */
static struct machine *find_machine(struct perfetto_job *job, const struct trace *trace)
{
	vector_each(machine, &job->machines) {
		if (holds(*machine, trace))
			return *machine;
	}
	struct machine *machine = arena_new(&job->writer.arena, struct machine);

	if (!machine || !vector_push(&job->machines, machine))
		return NULL;
	machine->base.id = (uint32_t)job->machines.count - 1;
	return machine;
}

static struct tl_error *set_up(struct perfetto_job *job)
{
	const struct session *session = job->export->selection->session;
	struct perfetto_writer *writer = &job->writer;

	job->job = (struct job){ .annotate = { NAMING_CURRENT, .attach_stacks = true,
					       .names_addresses = true, .mark_repeats = true },
				 .follow_up = write_batch };
	writer->plans = arena_array(&writer->arena, struct event_plan *, session->class_count + 1);
	job->may_have_stack = arena_array(&writer->arena, bool, session->class_count + 1);
	job->shortfalls = arena_array(&writer->arena, unsigned, session->traces.count);
	job->machine_by_trace =
		arena_array(&writer->arena, struct machine *, session->traces.count);
	if (!writer->plans || !job->may_have_stack || !job->shortfalls || !job->machine_by_trace)
		return error_no_memory();
	vector_each(trace, &session->traces) {
		struct machine *machine = find_machine(job, *trace);

		if (!machine || !vector_push(&machine->traces, *trace))
			return error_no_memory();
		job->machine_by_trace[(*trace)->index] = machine;
		if ((*trace)->format == &perf_format)
			find_stacks(job, *trace);
	}
	vector_each(machine, &job->machines) {
		writer->machine = &(*machine)->base;
		writer->machine->preempted = preempted_in(release_for_states(*machine));
		write_system(writer);
	}
	TRY(printk_printer_init(&writer->printk, session));
	return namer_new(session, job->export->symbols, &writer->namer);
}

static struct tl_error *finish_machine(struct perfetto_job *job, struct machine *machine)
{
	struct perfetto_writer *writer = &job->writer;
	bool has_lost = false;

	writer->machine = &machine->base;
	array_each(bundle, machine->bundles) {
		TRY(text_error(&bundle->events));
		flush_bundle(writer, bundle);
		has_lost |= bundle->lost != 0;
		if (writer->out.size >= OUTPUT_BUFFER)
			TRY(sink_flush(&job->export->destination->sink, &writer->out));
	}
	for (unsigned phase = PHASE_START; has_lost && phase <= PHASE_END; phase++)
		write_losses(writer, phase);
	perfetto_finish_threads(writer);
	return NULL;
}

static struct tl_error *finish(struct perfetto_job *job)
{
	vector_each(machine, &job->machines)
		TRY(finish_machine(job, *machine));
	vector_each(trace, &job->export->selection->session->traces)
		notice_shortfalls(job, *trace);
	return sink_flush(&job->export->destination->sink, &job->writer.out);
}

static void machine_free(struct machine *machine)
{
	array_each(bundle, machine->bundles)
		text_free(&bundle->events);
	map_free(&machine->base.thread_by_tid);
	vector_free(&machine->base.threads);
	vector_free(&machine->traces);
}

static void job_free(struct perfetto_job **pointer)
{
	struct perfetto_job *job = *pointer;

	if (!job)
		return;
	struct perfetto_writer *writer = &job->writer;

	vector_each(machine, &job->machines)
		machine_free(*machine);
	vector_free(&job->machines);
	namer_free(writer->namer);
	printk_printer_free(&writer->printk);
	map_free(&writer->symbols);
	map_free(&writer->interned);
	map_free(&writer->counts);
	text_free(&writer->out);
	text_free(&writer->fresh);
	text_free(&writer->entry);
	arena_free(&writer->interned_arena);
	arena_free(&writer->arena);
	free(job);
}

static struct tl_error *write_perfetto(struct export *export)
{
	CLEANUP(job_free) struct perfetto_job *job = calloc(1, sizeof(*job));

	if (!job)
		return error_no_memory();
	job->export = export;
	TRY(set_up(job));
	TRY(pipeline_run(&job->job, export->selection, export->resources));
	export->losses = loss_totals_complete(job->job.losses, export->selection);
	return finish(job);
}

const struct export_target perfetto_target = { "perfetto", ".pftrace .perfetto-trace .perfetto",
					       .write = write_perfetto };
