#include "engine/context.h"

#include "engine/switches.h"

/* An event that may have to be added. Its key is 0 if there is none. */
struct mark {
	uint64_t key;
	int64_t time;
};

struct cpu_state {
	struct time_span span;
	struct mark last_switch;
	struct task_state *preempted; /* by that switch; or NULL */
};

struct task_state {
	bool is_running, is_preempted;
	struct mark waking, wakeup;
	struct mark leaving;          /* its last switch off a CPU */
	struct task_state *successor; /* who got the CPU then; NULL for the idle task */
};

struct survey {
	struct job job;
	const struct selection *chosen; /* the user's */
	struct selection everything;    /* in the same instances */
	struct map cpus, tasks;
	struct arena arena;
};

static void survey_free(struct survey *survey)
{
	selection_free(&survey->everything);
	map_free(&survey->cpus);
	map_free(&survey->tasks);
	arena_free(&survey->arena);
}

static struct tl_error *survey_init(struct survey *survey, const struct selection *chosen)
{
	survey->chosen = chosen;
	survey->job.annotate.shows_no_tasks = true;
	TRY(selection_compile(&survey->everything, chosen->session,
			      &(struct selection_options){ 0 }));
	survey->everything.instances = chosen->instances;
	return NULL;
}

/* Zeroed at first. NULL if there is no memory. */
static void *state_of(struct survey *survey, struct map *states, uint64_t key, size_t size)
{
	void *state = map_get(states, key);

	if (state)
		return state;
	state = arena_alloc(&survey->arena, 1, size);
	return state && map_put(states, key, state) ? state : NULL;
}

static uint64_t key_in(uint32_t scope, uint64_t id)
{
	return (uint64_t)scope << 32 | (uint32_t)id;
}

static struct tl_error *cover_cpus(const struct job *job, const struct batch *batch)
{
	struct survey *survey = container_of(job, struct survey, job);

	for (const struct event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		if (class_is_remark(event->class) ||
		    !selection_keeps_cpu(survey->chosen, event->cpu))
			continue;
		size_t known = survey->cpus.count;
		struct cpu_state *cpu =
			state_of(survey, &survey->cpus, (uint16_t)event->cpu, sizeof(*cpu));

		if (!cpu)
			return error_no_memory();
		if (survey->cpus.count > known)
			cpu->span = EMPTY_SPAN;
		time_span_cover(&cpu->span, event->time, event->time);
	}
	return NULL;
}

struct tl_error *selection_intersect(struct selection *selection, struct resources resources)
{
	CLEANUP(survey_free)
	struct survey survey = { .job = { .ignores_order = true, .follow_up = cover_cpus } };
	struct time_span *window = &selection->window;

	TRY(selection_check_window(selection));
	TRY(survey_init(&survey, selection));
	TRY(pipeline_run(&survey.job, &survey.everything, resources));
	selection->has_window = true;
	selection->trace_span = EMPTY_SPAN;
	for (size_t i = 0; i < survey.cpus.capacity; i++) {
		const struct cpu_state *cpu = survey.cpus.slots[i].value;

		if (!cpu)
			continue;
		time_span_cover(&selection->trace_span, cpu->span.first, cpu->span.last);
		window->first = MAX(window->first, cpu->span.first);
		window->last = MIN(window->last, cpu->span.last);
	}
	if (window->first > window->last)
		return error_failed("at no selected time do all CPUs have events; leave out the "
				    "quiet ones with --cpu");
	return NULL;
}

static struct mark mark_of(const struct survey *survey, const struct event *event)
{
	bool is_chosen = selection_keeps_cpu(survey->chosen, event->cpu);

	return (struct mark){ is_chosen ? context_key(event) : 0, event->time };
}

static struct task_state *task_in(struct survey *survey, const struct event *event, enum part part)
{
	return state_of(survey, &survey->tasks,
			key_in(event->class->trace->index, event_part(event, part)),
			sizeof(struct task_state));
}

static struct tl_error *follow_switch(struct survey *survey, const struct event *event)
{
	struct task_state *out = task_in(survey, event, PART_OTHER_TID);
	struct task_state *in = task_in(survey, event, PART_TID);
	struct cpu_state *cpu =
		state_of(survey, &survey->cpus, key_in(event->stream->index, (uint16_t)event->cpu),
			 sizeof(*cpu));

	if (!out || !in || !cpu)
		return error_no_memory();
	cpu->last_switch = mark_of(survey, event);
	*out = (struct task_state){
		.is_preempted = event_part(event, PART_OTHER_TID) &&
				event->class->parts[PART_STATE] &&
				switch_reason(event) == LEFT_RUNNABLE,
		.leaving = cpu->last_switch,
		.successor = event_part(event, PART_TID) ? in : NULL,
	};
	*in = (struct task_state){ .is_running = true,
				   .leaving = in->leaving,
				   .successor = in->successor };
	cpu->preempted = out->is_preempted ? out : NULL;
	return NULL;
}

static struct tl_error *follow_wakeup(struct survey *survey, const struct event *event)
{
	struct task_state *task = task_in(survey, event, PART_TID);

	if (!task)
		return error_no_memory();
	if (!task->is_running)
		*(event->class->role == ROLE_WAKING ? &task->waking : &task->wakeup) =
			mark_of(survey, event);
	return NULL;
}

static struct tl_error *follow_scheduler(const struct job *job, const struct batch *batch)
{
	struct survey *survey = container_of(job, struct survey, job);

	for (const struct event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		if (event->class->role == ROLE_SWITCH)
			TRY(follow_switch(survey, event));
		else if (role_wakes(event->class->role))
			TRY(follow_wakeup(survey, event));
	}
	return NULL;
}

static bool add_mark(struct selection *selection, struct mark mark)
{
	if (!mark.key)
		return true;
	selection->context_begin = MIN(selection->context_begin, mark.time);
	return map_put(&selection->context, mark.key, selection);
}

/*
 * An added switch puts two tasks into a state. So that neither seems to have stayed in it, their
 * last switches are added too.
 */
static bool add_leaving(struct selection *selection, const struct task_state *task)
{
	for (int64_t since = INT64_MIN; task && task->leaving.key && task->leaving.time >= since &&
					!map_get(&selection->context, task->leaving.key);
	     since = task->leaving.time, task = task->successor) {
		if (!add_mark(selection, task->leaving))
			return false;
	}
	return true;
}

static struct tl_error *add_marks(struct selection *selection, const struct survey *survey)
{
	selection->context_begin = selection->window.first;
	for (size_t i = 0; i < survey->cpus.capacity; i++) {
		const struct cpu_state *cpu = survey->cpus.slots[i].value;

		if (cpu && !(add_mark(selection, cpu->last_switch) &&
			     add_leaving(selection, cpu->preempted)))
			return error_no_memory();
	}
	for (size_t i = 0; i < survey->tasks.capacity; i++) {
		const struct task_state *task = survey->tasks.slots[i].value;

		if (task &&
		    !(add_mark(selection, task->waking) && add_mark(selection, task->wakeup) &&
		      (!task->is_preempted || add_leaving(selection, task))))
			return error_no_memory();
	}
	return NULL;
}

struct tl_error *selection_add_context(struct selection *selection, struct resources resources)
{
	CLEANUP(survey_free) struct survey survey = { .job.follow_up = follow_scheduler };
	struct selection *past = &survey.everything;

	if (selection->window.first == INT64_MIN)
		return NULL;
	TRY(survey_init(&survey, selection));
	past->has_window = past->tests_events = true;
	past->window.last = selection->window.first - 1;
	vector_each(trace, &selection->session->traces) {
		vector_each(class, &(*trace)->classes)
			past->rules[(*class)->number].is_listed &= is_context_class(*class);
	}
	TRY(pipeline_run(&survey.job, past, resources));
	return add_marks(selection, &survey);
}
