#include "record/recording.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pool.h"
#include "record/change.h"
#include "record/metadata.h"
#include "record/occupants.h"
#include "record/spool.h"

/* Older kernels keep 128. Newer ones round up, and would refuse a number above 32768 from the
 * next recorder that puts it back. */
#define SAVED_NAMES 16384
/* The kernel's default of 50 leaves only half a buffer for the time until a drainer runs. */
#define WAKE_PERCENT "20"

static struct tl_error *choose_cycles(struct recording *recording, struct plan *plan)
{
	vector_each(instance, &plan->instances) {
		if ((*instance)->clock && !strcmp((*instance)->clock, SCALED_CYCLE_CLOCK)) {
			(*instance)->clock = NULL;
			recording->options.scales_cycles = true;
		}
	}
	if (!recording->options.scales_cycles)
		return NULL;
	vector_each(instance, &plan->instances) {
		/* A guest takes the host's clock, or is synchronised to it. */
		if ((*instance)->agent)
			continue;
		if ((*instance)->clock && strcmp((*instance)->clock, CYCLE_CLOCK) != 0)
			return error_usage("--tsc2nsec is for the clock " CYCLE_CLOCK ", not %s",
					   (*instance)->clock);
		(*instance)->clock = CYCLE_CLOCK;
	}
	return metadata_cycle_scale(&recording->host.multiplier, &recording->host.shift);
}

struct tl_error *recording_set_up(struct recording *recording, struct plan *plan)
{
	struct rlimit files;

	recording->setup.drains = true;
	recording->setup.least_names = SAVED_NAMES;
	/* The place of the spool has room, and is no pipe. */
	recording->setup.rescue_stem =
		recording->spool ? spool_stem(recording->spool) : recording->options.output;
	TRY(setup_apply(&recording->setup, plan));
	/* An agent has no workload. */
	if (recording->workload.is_open)
		TRY(workload_prepare(&recording->workload, plan, recording->options.user));
	if (plan->follow_command && recording->workload.pid)
		TRY(setup_follow(&recording->setup, recording->workload.pid));
	/* Each CPU takes four descriptors. The command has kept the old limit. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	return NULL;
}

/* To hide a thread also hides the interrupts that hit it, and analyses pair those. */
static bool may_hide(const struct plan *plan)
{
	bool has_preset = false, has_echo = false;

	vector_each(instance, &plan->instances) {
		if ((*instance)->agent)
			continue;
		has_echo |= (*instance)->tracer != NULL;
		vector_each(event, &(*instance)->events) {
			has_preset |= event->optional;
			has_echo |= strstr(event->pattern, "syscalls") != NULL;
		}
	}
	return !plan->follow_command && (has_echo || !has_preset);
}

struct tl_error *recording_hide(struct recording *recording, const struct plan *plan)
{
	pid_t tid;

	if (recording->options.traces_itself || recording->options.keeps_state || !may_hide(plan))
		return NULL;
	for (size_t i = 0; recording->drain && (tid = drain_thread(recording->drain, i)); i++)
		TRY(setup_exclude(&recording->setup, tid));
	return setup_exclude(&recording->setup, gettid());
}

/* Signals are caught only afterwards, because a named pipe waits for its reader. */
static struct tl_error *open_spool(struct recording *recording)
{
	const struct recording_options *options = &recording->options;

	TRY(spool_open_in(options->output, options->temporary_folder, &recording->spool));
	TRY(workload_open(&recording->workload));
	const char *leftover = spool_leftover(recording->spool);

	if (!leftover)
		return NULL;
	return setup_notice(&recording->setup,
			    "%s holds an unfinished recording; recover it with "
			    "'tracelathe restore -o FILE %s', or remove it",
			    leftover, leftover);
}

static struct tl_error *start_draining(struct recording *recording)
{
	const struct recording_options *options = &recording->options;

	TRY(drain_new(&options->drain, &recording->drain));
	for (size_t i = 0; i < recording->setup.instances.count; i++) {
		const struct dat_buffer *buffer = recording->assembly.buffers.items[i];
		struct drain_route route = { &recording->setup.instances.items[i].dir,
					     .page_size = buffer->page_size,
					     .takes_snapshot = options->takes_snapshot };
		uint64_t pages = options->limit_kb * KIB / 2 / buffer->page_size;

		route.limit = options->limit_kb ? MAX(pages, 1) * buffer->page_size : 0;
		for (; !buffer->is_text && route.cpu < recording->assembly.cpu_count; route.cpu++) {
			TRY(spool_add(recording->spool, i, route.cpu, &route.fd));
			if (route.limit)
				TRY(spool_add(recording->spool, i, route.cpu, &route.other_fd));
			TRY(drain_add(recording->drain, &route));
		}
	}
	return NULL;
}

static struct tl_error *wake_early(struct setup *setup)
{
	vector_each(instance, &setup->instances) {
		struct change change = { setup, instance->plan, &instance->dir, instance->created };

		if (tracing_has(&instance->dir, "buffer_percent"))
			TRY(change_value(&change, "buffer_percent", WAKE_PERCENT));
	}
	return NULL;
}

static struct tl_error *start_companion(struct recording *recording)
{
	struct companion *companion = recording->options.companion;

	recording->host.output = recording->options.output;
	recording->host.settings = recording->options.file;
	recording->host.assembly = &recording->assembly;
	if (companion)
		TRY(companion->start(companion, &recording->host));
	recording->has_company = companion != NULL;
	return NULL;
}

struct tl_error *recording_start(struct recording *recording, struct plan *plan)
{
	TRY(tracing_find_top(&recording->setup.top));
	TRY(open_spool(recording));
	TRY(recording_plan_symbols(recording, plan));
	TRY(choose_cycles(recording, plan));
	TRY(recording_set_up(recording, plan));
	TRY(recording_gather(recording));
	TRY(spool_save_head(recording->spool, &recording->assembly));
	AUTO_FREE char *folder = realpath(spool_path(recording->spool), NULL);
	const char *advice = arena_printf(&recording->setup.arena,
					  "'tracelathe restore -o FILE %s' recovers its events",
					  folder ?: spool_path(recording->spool));

	TRY(advice ? setup_leave_advice(&recording->setup, advice) : error_no_memory());
	TRY(wake_early(&recording->setup));
	TRY(start_draining(recording));
	TRY(start_companion(recording));
	TRY(recording_hide(recording, plan));
	return setup_switch(&recording->setup, true);
}

struct tl_error *recording_run(struct recording *recording)
{
	TRY(workload_release(&recording->workload));
	workload_wait(&recording->workload, drain_alarm(recording->drain), -1);
	return NULL;
}

static struct tl_error *save_texts(struct recording *recording)
{
	CLEANUP(text_free) struct text text = { 0 };

	for (size_t i = 0; i < recording->setup.instances.count; i++) {
		struct sink sink = { .name = spool_path(recording->spool) };

		if (!recording->assembly.buffers.items[i]->is_text)
			continue;
		recording->outcome.has_text = true;
		TRY(tracing_read(&recording->setup.instances.items[i].dir, "trace", &text));
		TRY(spool_add(recording->spool, i, 0, &sink.fd));
		TRY(sink_flush(&sink, &text));
	}
	return NULL;
}

/* All that needs the kernel's state as it was during the recording. Goes on after an error. */
static struct tl_error *collect(struct recording *recording, bool *is_cut)
{
	struct dat_assembly *assembly = &recording->assembly;
	const struct tracing_dir *top = &recording->setup.top;
	struct tl_error *error = drain_finish(recording->drain);

	drain_free(&recording->drain);
	if ((*is_cut = error != NULL))
		error = error_wrap(error, "the recording was cut short");
	error = error_first(error, save_texts(recording));
	/* The statistics are those of the live buffer. */
	if (!recording->options.takes_snapshot) {
		error = error_first(error, metadata_conclude(assembly, top));
		outcome_from_statistics(&recording->outcome, &recording->setup);
	}
	return error_first(error, recording_complete_symbols(recording));
}

static struct tl_error *write_file(struct recording *recording, bool is_cut)
{
	const struct recording_options *options = &recording->options;
	struct recording_outcome *outcome = &recording->outcome;

	TRY(spool_finish(recording->spool, &recording->assembly, options->file, &outcome->size));
	outcome->is_written = true;
	if (is_cut)
		outcome_from_file(outcome, spool_output(recording->spool));
	return NULL;
}

/* To undo the set-up is mostly to wait for the kernel, so the file is written meanwhile. */
struct ending {
	struct recording *recording;
	bool is_cut;
	atomic_uint next_job;
	struct tl_error *errors[2];
};

static void end_recording(void *context, unsigned worker)
{
	struct ending *ending = context;

	(void)worker;
	for (unsigned job; (job = atomic_fetch_add(&ending->next_job, 1)) < 2;)
		ending->errors[job] = job ? write_file(ending->recording, ending->is_cut) :
					    setup_restore(&ending->recording->setup);
}

struct tl_error *recording_finish(struct recording *recording)
{
	struct companion *companion = recording->has_company ? recording->options.companion : NULL;
	struct ending ending = { recording };

	recording->has_company = false;
	if (companion)
		companion->stop(companion);
	struct tl_error *error = setup_switch(&recording->setup, false);

	error = error_first(error, collect(recording, &ending.is_cut));
	if (ending.is_cut && !recording->options.keeps_state)
		setup_discard(&recording->setup);
	ending.is_cut |= recording->options.limit_kb != 0;
	if (companion)
		error = error_first(error, companion->finish(companion, &recording->host));
	if (recording->options.keeps_state)
		setup_keep(&recording->setup);
	pool_run(2, end_recording, &ending);
	spool_close(&recording->spool);
	return error_first(error_first(ending.errors[1], error), ending.errors[0]);
}

/* What is read is gone from the kernel, so the file is written even after an error. */
static struct tl_error *extract_paused(struct recording *recording)
{
	struct tl_error *error = start_draining(recording);
	bool is_cut;

	if (!recording->drain)
		return error;
	error = error_first(error, collect(recording, &is_cut));
	/* The statistics also count what earlier readers took. */
	return error_first(write_file(recording, true), error);
}

struct tl_error *recording_take(struct recording *recording)
{
	struct setup *setup = &recording->setup;
	struct tl_error *error = NULL;
	const char **states = arena_array(&setup->arena, const char *, setup->instances.count + 1);

	if (!states)
		return error_no_memory();
	for (size_t i = 0; i < setup->instances.count; i++)
		TRY(tracing_get(&setup->instances.items[i].dir, "tracing_on", &setup->arena,
				&states[i]));
	recording->options.all_formats = true;
	if (!recording->options.takes_snapshot)
		error = setup_switch(setup, false);
	error = error ?: recording_gather(recording);
	error = error ?: spool_save_head(recording->spool, &recording->assembly);
	error = error ?: extract_paused(recording);
	for (size_t i = 0; i < setup->instances.count; i++)
		error = error_first(error, tracing_write(&setup->instances.items[i].dir,
							 "tracing_on", states[i]));
	return error;
}

struct tl_error *recording_extract(struct recording *recording, struct plan *plan)
{
	struct setup *setup = &recording->setup;

	TRY(setup_find(setup, plan));
	vector_each(instance, &setup->instances)
		TRY(recording->options.takes_snapshot ? NULL : occupy_instance(setup, instance));
	if (recording->options.scales_cycles)
		TRY(metadata_cycle_scale(&recording->host.multiplier, &recording->host.shift));
	TRY(open_spool(recording));
	return recording_take(recording);
}

void recording_free(struct recording *recording)
{
	struct companion *companion = recording->options.companion;

	if (recording->has_company) {
		companion->stop(companion);
		error_free(companion->finish(companion, &recording->host));
	}
	if (recording->drain && recording->setup.journal)
		error_free(setup_switch(&recording->setup, false));
	drain_free(&recording->drain);
	workload_close(&recording->workload);
	setup_free(&recording->setup);
	spool_close(&recording->spool);
	assembly_free(&recording->assembly);
}
