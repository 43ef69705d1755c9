#include "record/setup.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/change.h"
#include "record/occupants.h"
#include "record/rescue.h"

typedef struct tl_error *setup_step(const struct change *change);

static const char *const followed_files[] = { "set_event_pid", "set_ftrace_pid", NULL };
static const char *const excluded_files[] = { "set_event_notrace_pid", "set_ftrace_notrace_pid",
					      NULL };

static struct tl_error *add_instance(struct setup *setup, const struct instance_plan *plan,
				     bool must_exist)
{
	struct setup_instance instance = { plan, .lock = -1 };

	TRY((must_exist ? tracing_instance : tracing_locate)(&setup->top, plan->name,
							     &instance.dir));
	if (!vector_push(&setup->instances, instance))
		return error_no_memory();
	if (!*plan->name) {
		memmove(setup->instances.items + 1, setup->instances.items,
			(setup->instances.count - 1) * sizeof(instance));
		setup->instances.items[0] = instance;
	}
	return NULL;
}

struct tl_error *setup_find(struct setup *setup, struct plan *plan)
{
	CLEANUP(string_vector_free) string_vector names = { 0 };

	TRY(tracing_find_top(&setup->top));
	if (plan->all_instances)
		TRY(tracing_instances(&plan->arena, &names));
	else
		TRY(plan_begin(plan));
	vector_each(name, &names)
		TRY(plan_switch(plan, *name));
	vector_each(instance, &plan->instances)
		TRY((*instance)->agent ? NULL : add_instance(setup, *instance, true));
	return NULL;
}

static struct change change_of(struct setup *setup, const struct setup_instance *instance)
{
	return (struct change){ setup, instance->plan, &instance->dir, instance->created };
}

static struct tl_error *add_pid(const struct change *change, const char *const *files, uint64_t pid)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, pid);
	for (; *files; files++) {
		if (!tracing_has(change->dir, *files))
			continue;
		TRY(change_list(change, *files, false));
		TRY(change_add(change, *files, digits));
	}
	return NULL;
}

static struct tl_error *empty_lists(const struct change *change, const char *const *files)
{
	for (; *files; files++)
		TRY(tracing_has(change->dir, *files) ? change_list(change, *files, true) : NULL);
	return NULL;
}

static struct tl_error *change_pids(const struct change *change)
{
	if (!change->amending) {
		TRY(empty_lists(change, followed_files));
		TRY(empty_lists(change, excluded_files));
	}
	vector_each(pid, &change->plan->pids) {
		if (*pid && kill((pid_t)*pid, 0) && errno == ESRCH)
			TRY(setup_notice(change->setup, "no task has the id %" PRIu64 " now",
					 *pid));
		TRY(add_pid(change, followed_files, *pid));
	}
	return NULL;
}

static struct tl_error *switch_off(const struct change *change)
{
	const char *old;

	if (change->amending)
		return NULL;
	TRY(tracing_get(change->dir, "tracing_on", &change->setup->arena, &old));
	TRY(change_note(change, UNDO_WRITE, "tracing_on", old));
	return tracing_write(change->dir, "tracing_on", "0");
}

static struct tl_error *empty_buffer(const struct change *change)
{
	if (change->amending)
		return NULL;
	/* Undoing starts with this, so that it is not traced. */
	TRY(change_note(change, UNDO_WRITE, "tracing_on", "0"));
	TRY(tracing_write(change->dir, "tracing_on", "0"));
	return change->created ? NULL : tracing_write(change->dir, "trace", "");
}

/* What the kernel may refuse comes before what costs the buffer its events. */
static setup_step *const harmless_steps[] = {
	check_settings,   rescue_earlier_boot, switch_off,
	change_functions, change_pids,         change_events,
	change_options,   rescue_events,       NULL,
};
static setup_step *const emptying_steps[] = { change_sizes, change_tracer, empty_buffer, NULL };

static struct tl_error *create(struct setup *setup, struct setup_instance *instance)
{
	const char *path = instance->dir.path;

	if (tracing_has(&instance->dir, "."))
		return NULL;
	if (mkdir(path, 0750))
		return error_system("cannot create the instance %s", path);
	instance->created = true;
	return journal_add(setup->journal, UNDO_REMOVE, path, "");
}

static struct tl_error *gather(struct setup *setup, const struct plan *plan, bool amending)
{
	TRY(plan_check(plan, amending));
	TRY(tracing_find_top(&setup->top));
	TRY(tracing_check_rights(&setup->top));
	TRY(journal_find_abandoned(false, &setup->arena, &setup->notices));
	TRY(journal_begin(&setup->journal));
	vector_each(item, &plan->instances) {
		const struct instance_plan *instance = *item;
		/* As in "-b 100 -B x -e y", options alone do not bring in the top instance. */
		bool wanted = *instance->name || amending || instance_plan_traces(instance);

		if (wanted && !instance->agent && !instance->removed)
			TRY(add_instance(setup, instance, false));
	}
	vector_each(instance, &setup->instances) {
		TRY(create(setup, instance));
		TRY(amending ? NULL : occupy_instance(setup, instance));
	}
	return NULL;
}

/* A -C before any -B is for all instances. */
static const char *usual_clock(const struct plan *plan)
{
	const struct instance_plan *first = plan->instances.items[0];

	return *first->name || first->agent ? NULL : first->clock;
}

/* -F is for all instances, and so is its -c. */
static bool follows_children(const struct plan *plan)
{
	bool children = false;

	vector_each(instance, &plan->instances)
		children |=
			(*instance)->children && !(*instance)->agent && !(*instance)->pids.count;
	return children && plan->follow_command;
}

static struct tl_error *take_steps(struct setup *setup, const struct plan *plan, bool amending,
				   setup_step *const *steps)
{
	for (setup_step *const *step = steps; *step; step++) {
		vector_each(instance, &setup->instances) {
			struct change change = change_of(setup, instance);

			change.usual_clock = amending ? NULL : usual_clock(plan);
			change.amending = amending;
			change.follows_children = follows_children(plan);
			change.ignore_missing = plan->ignore_missing;
			TRY((*step)(&change));
		}
	}
	return NULL;
}

static struct tl_error *take_all_steps(struct setup *setup, const struct plan *plan, bool amending)
{
	TRY(gather(setup, plan, amending));
	TRY(take_steps(setup, plan, amending, harmless_steps));
	vector_each(instance, &setup->instances) {
		if (instance->was_running)
			TRY(setup_notice(setup,
					 "a trace was running in %s, and is interrupted; -B NAME "
					 "would have traced beside it",
					 instance->dir.path));
	}
	TRY(setup->least_names && setup->instances.count ? change_room_for_names(setup) : NULL);
	return take_steps(setup, plan, amending, emptying_steps);
}

static struct tl_error *apply(struct setup *setup, const struct plan *plan, bool amending)
{
	struct tl_error *error = take_all_steps(setup, plan, amending);

	return error ? error_first(error, setup_restore(setup)) : NULL;
}

struct tl_error *setup_apply(struct setup *setup, const struct plan *plan)
{
	return apply(setup, plan, false);
}

struct tl_error *setup_amend(struct setup *setup, const struct plan *plan)
{
	return apply(setup, plan, true);
}

static struct tl_error *add_pid_everywhere(struct setup *setup, const char *const *files, pid_t pid)
{
	vector_each(instance, &setup->instances) {
		struct change change = change_of(setup, instance);

		TRY(add_pid(&change, files, (uint64_t)pid));
	}
	return NULL;
}

struct tl_error *setup_follow(struct setup *setup, pid_t pid)
{
	return add_pid_everywhere(setup, followed_files, pid);
}

struct tl_error *setup_exclude(struct setup *setup, pid_t tid)
{
	return add_pid_everywhere(setup, excluded_files, tid);
}

struct tl_error *setup_switch(const struct setup *setup, bool on)
{
	struct tl_error *error = NULL;

	vector_each(instance, &setup->instances)
		error = error_first(error,
				    tracing_write(&instance->dir, "tracing_on", on ? "1" : "0"));
	return error;
}

void setup_discard(const struct setup *setup)
{
	/* The events are not ours if the set-up has failed. */
	if (!setup->journal)
		return;
	error_free(setup_switch(setup, false));
	vector_each(instance, &setup->instances)
		error_free(tracing_write(&instance->dir, "trace", ""));
}

struct tl_error *setup_leave_advice(struct setup *setup, const char *advice)
{
	return setup->journal ? journal_add(setup->journal, UNDO_ADVISE, "", advice) : NULL;
}

struct tl_error *setup_restore(struct setup *setup)
{
	char path[PATH_MAX];

	if (setup->journal && setup->has_more_names && others_are_tracing(setup))
		journal_forget(setup->journal, tracing_path(&setup->top, NAMES_FILE, path));
	struct tl_error *error = setup->journal ? journal_undo(setup->journal) : NULL;

	setup_keep(setup);
	return error;
}

void setup_keep(struct setup *setup)
{
	journal_end(setup->journal);
	setup->journal = NULL;
	vector_each(instance, &setup->instances) {
		if (instance->lock >= 0)
			close(instance->lock);
		instance->lock = -1;
	}
}

void setup_free(struct setup *setup)
{
	error_free(setup_restore(setup));
	vector_free(&setup->instances);
	vector_free(&setup->notices);
	arena_free(&setup->arena);
}
