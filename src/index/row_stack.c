#include "index/row_stack.h"

#include "engine/pipeline.h"
#include "engine/stack_owners.h"

struct stack_job {
	struct job job;
	struct namer *namer;
	const struct event *sought;
	struct row_stack *stack;
};

static struct tl_error *look_for_event(const struct job *base, const struct batch *batch)
{
	const struct stack_job *job = container_of(base, const struct stack_job, job);

	for (size_t i = 0; i < batch->count && !job->stack->count; i++) {
		const struct event *event = &batch->events[i];

		if (event->stream == job->sought->stream && event->class == job->sought->class &&
		    span_equal(event_payload(event), event_payload(job->sought)))
			job->stack->count = stack_frames(job->namer, event, &batch->notes[i],
							 job->stack->frames, MAX_FRAMES);
	}
	return NULL;
}

/* Reads the event's moment on its CPU again, with stacks attached. */
static struct tl_error *find_attached(const struct session *session, struct stack_job *job)
{
	CLEANUP(selection_free) struct selection selection;
	const struct stream *own = job->sought->stream;

	TRY(selection_compile(&selection, session, &(struct selection_options){ 0 }));
	selection.has_window = true;
	selection.window = (struct time_span){ job->sought->time, job->sought->time };
	vector_each(stream, &session->streams)
		selection.instances[(*stream)->index] =
			*stream == own || (own->is_carried && (*stream)->instance == own->instance);
	return pipeline_run(&job->job, &selection, (struct resources){ .threads = 1 });
}

struct tl_error *row_stack_find(const struct session *session, struct namer *namer, struct row row,
				struct row_stack *stack)
{
	struct stack_job job = {
		{ .annotate = { .shows_no_tasks = true, .attach_stacks = true },
		  .follow_up = look_for_event },
		namer,
		row.event,
		stack,
	};

	stack->count = stack_frames(namer, row.event, row.note, stack->frames, MAX_FRAMES);
	if (stack->count || !trace_has_stack_events(row.event->class->trace))
		return NULL;
	return find_attached(session, &job);
}
