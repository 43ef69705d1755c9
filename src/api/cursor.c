/* The relay's thread sets a run up and lends it to the caller, who then pulls its batches. */
#include <fcntl.h>
#include <unistd.h>

#include "api/event.h"
#include "api/plain_locale.h"
#include "api/printing.h"
#include "engine/batch_text.h"
#include "engine/pull.h"
#include "engine/stacks.h"

struct tl_cursor {
	const struct event *next, *end; /* what is left of the batch */
	const struct batch *batch;
	VECTOR(const tl_event *) listed;

	struct call call;
	struct printing printing;
	bool wants_stacks, wants_remarks, wants_saved_names;
	int64_t least_time; /* that the options allow */
	bool is_started;
	struct tl_error *failure; /* which every later move repeats */

	/* These belong to a run. */
	struct job job;
	struct pipeline *pipeline;
	struct report report;
	const struct job *style_job;
	void *style_worker;
	struct namer *namer;

	struct text text;
	struct stack_frame found[MAX_FRAMES];
	struct tl_frame frames[MAX_FRAMES];
	const struct tl_frame *frame_pointers[MAX_FRAMES];
	struct text frame_names;
};

static const struct option_spec cursor_options[] = {
	{ 0, "stacks", NULL, NULL, take_flag, offsetof(tl_cursor, wants_stacks) },
	{ 0, "saved-names", NULL, NULL, take_flag, offsetof(tl_cursor, wants_saved_names) },
	{ 0, "remarks", NULL, NULL, take_flag, offsetof(tl_cursor, wants_remarks) },
	{ 0 },
};

static struct tl_error *lend(const struct job *job, struct pipeline *pipeline)
{
	return relay_offer(&container_of(job, tl_cursor, job)->call.relay, pipeline);
}

static struct tl_error *offer_run(tl_cursor *cursor, struct annotate_options annotate,
				  struct resources resources)
{
	struct reading *reading = &cursor->call.reading;
	struct tl_error *error = NULL;

	if (cursor->wants_saved_names && !reading->selection.needs_names)
		annotate.naming = NAMING_SAVED;
	annotate.attach_stacks |= cursor->wants_stacks;
	annotate.follow_spaces |= cursor->wants_stacks;
	cursor->job = (struct job){ .annotate = annotate };
	if (cursor->wants_stacks)
		error = namer_new(&reading->session, &reading->symbols, &cursor->namer);
	error = error ?: pipeline_lend(&cursor->job, &reading->selection, resources, lend);
	namer_free(cursor->namer);
	cursor->namer = NULL;
	reading->losses = cursor->job.losses;
	reading->counted_losses = true;
	return error;
}

/* The style has set itself up. Its job then prints single events, when the caller asks. */
static struct tl_error *offer_with_style(struct report *report, struct job *job)
{
	tl_cursor *cursor = container_of(report, tl_cursor, report);
	struct annotate_options annotate = job->annotate;
	AUTO_FREE void *worker = calloc(1, job->worker_size + 1);

	if (!worker)
		return error_no_memory();
	if (annotate.shows_no_tasks)
		annotate.naming = NAMING_CURRENT;
	annotate.shows_no_tasks = false;
	cursor->style_job = job;
	cursor->style_worker = worker;
	struct tl_error *error = offer_run(cursor, annotate, report->resources);

	if (job->collect)
		job->collect(job, worker);
	job->losses = cursor->job.losses;
	return error;
}

static struct tl_error *read_events(struct call *call)
{
	tl_cursor *cursor = container_of(call, tl_cursor, call);

	TRY(call_select(call));
	if (!cursor->printing.style)
		return offer_run(cursor, (struct annotate_options){ NAMING_CURRENT },
				 call->reading.resources);
	/* For the style's heading. */
	struct sink nowhere = { open("/dev/null", O_WRONLY | O_CLOEXEC), "/dev/null" };

	if (nowhere.fd < 0)
		return error_system("cannot open %s", nowhere.name);
	cursor->report = (struct report){ .sink = &nowhere, .run = offer_with_style };
	struct tl_error *error = printing_run(&cursor->printing, call, &cursor->report);

	close(nowhere.fd);
	return error;
}

static struct tl_error *set_up(tl_cursor *cursor, tl_trace *trace, const char *const *options)
{
	const struct style *style;

	TRY(printing_init(&cursor->printing, &cursor->call, trace, options,
			  (struct option_group){ NULL, cursor_options, cursor }));
	TRY(printing_find_style(&cursor->printing, &cursor->call, &style));
	cursor->least_time = cursor->call.bounds.first;
	return call_run(&cursor->call, call_select_leniently);
}

tl_error *tl_cursor_open(tl_trace *trace, const char *const *options, tl_cursor **cursor)
{
	if (!(*cursor = calloc(1, sizeof(**cursor))))
		return error_no_memory();
	struct tl_error *error = set_up(*cursor, trace, options);

	if (error) {
		tl_cursor_free(*cursor);
		*cursor = NULL;
	}
	return error;
}

void tl_cursor_free(tl_cursor *cursor)
{
	if (!cursor)
		return;
	call_free(&cursor->call);
	printing_free(&cursor->printing);
	vector_free(&cursor->listed);
	text_free(&cursor->text);
	text_free(&cursor->frame_names);
	error_free(cursor->failure);
	free(cursor);
}

/* Leaves the batch NULL at the end. */
static struct tl_error *pull_batch(tl_cursor *cursor)
{
	struct relay *relay = &cursor->call.relay;
	void *item = NULL;

	if (!cursor->is_started) {
		cursor->is_started = true;
		TRY(call_start(&cursor->call, read_events) ?: relay_take(relay, &item));
		cursor->pipeline = item;
	}
	if (!cursor->pipeline)
		return NULL;
	TRY(relay_enter(relay));
	if (!is_cancelled(&relay->stop) && (cursor->batch = pipeline_pull(cursor->pipeline)))
		return NULL;
	cursor->pipeline = NULL;
	return relay_take(relay, &item);
}

static bool is_skipped(const tl_cursor *cursor, const struct event *event)
{
	return !cursor->wants_remarks && class_is_remark(event->class);
}

/* Moves on to an event that the caller gets. `next` is NULL if there is none. */
static NO_INLINE struct tl_error *advance(tl_cursor *cursor)
{
	while (cursor->next == cursor->end || is_skipped(cursor, cursor->next)) {
		if (cursor->next != cursor->end) {
			cursor->next++;
			continue;
		}
		cursor->next = cursor->end = NULL;
		cursor->batch = NULL;
		cursor->failure = cursor->failure ?: pull_batch(cursor);
		if (cursor->failure)
			return error_copy(cursor->failure, span_of(cursor->failure->message));
		if (!cursor->batch)
			return NULL;
		cursor->next = cursor->batch->events;
		cursor->end = cursor->next + cursor->batch->count;
	}
	return NULL;
}

static NO_INLINE struct tl_error *next_slowly(tl_cursor *cursor, const tl_event **event)
{
	struct tl_error *error = advance(cursor);

	*event = cursor->next ? (const tl_event *)cursor->next++ : NULL;
	return error;
}

tl_error *tl_cursor_next(tl_cursor *cursor, const tl_event **event)
{
	if (unlikely(cursor->next == cursor->end || class_is_remark(cursor->next->class)))
		return next_slowly(cursor, event);
	*event = (const tl_event *)cursor->next++;
	return NULL;
}

tl_error *tl_cursor_next_batch(tl_cursor *cursor, const tl_event *const **events, size_t *count)
{
	*events = NULL;
	*count = 0;
	TRY(advance(cursor));
	if (!cursor->next)
		return NULL;
	if (!vector_reserve(&cursor->listed, cursor->batch->count))
		return error_no_memory();
	const tl_event **listed = cursor->listed.items;

	for (const struct event *event = cursor->next; event < cursor->end; event++) {
		if (likely(!is_skipped(cursor, event)))
			*listed++ = (const tl_event *)event;
	}
	cursor->next = cursor->end;
	*events = cursor->listed.items;
	*count = (size_t)(listed - cursor->listed.items);
	return NULL;
}

tl_error *tl_cursor_seek(tl_cursor *cursor, int64_t time)
{
	if (!relay_stop(&cursor->call.relay))
		return relay_refuse_child();
	cursor->call.bounds.first = MAX(time, cursor->least_time);
	cursor->next = cursor->end = NULL;
	cursor->pipeline = NULL;
	cursor->is_started = false;
	error_free(cursor->failure);
	cursor->failure = NULL;
	return NULL;
}

static size_t index_of(const tl_cursor *cursor, const tl_event *event)
{
	return (size_t)(event_of(event) - cursor->batch->events);
}

const char *tl_event_comm(const tl_cursor *cursor, const tl_event *event)
{
	return cursor->batch->notes[index_of(cursor, event)].name;
}

/* A batch of that event alone. */
static struct batch isolate(const struct batch *batch, size_t index)
{
	struct batch single = *batch;

	single.events += index;
	single.notes += index;
	single.count = 1;
	while (index && batch->events[index - 1].class->role == ROLE_LOSS)
		index--;
	if (index) {
		single.has_previous = true;
		single.previous_time = batch->events[index - 1].time;
		single.previous_cycles = event_cycles(&batch->events[index - 1]);
	}
	return single;
}

tl_error *tl_event_format(tl_cursor *cursor, const tl_event *event, const char **text, size_t *size)
{
	USE_PLAIN_LOCALE;
	struct batch single = isolate(cursor->batch, index_of(cursor, event));

	*text = NULL;
	if (!cursor->printing.style)
		return error_usage("to format events, open the cursor with the option 'style'");
	cursor->text.size = 0;
	TRY(pipeline_process_apart(cursor->style_job, cursor->style_worker, &single,
				   &cursor->text));
	text_char(&cursor->text, '\0');
	TRY(text_error(&cursor->text));
	*text = cursor->text.data;
	if (size)
		*size = cursor->text.size - 1;
	return NULL;
}

/* Copies the string to `*at` with a NUL, and moves on. */
static const char *put_name(char **at, struct span name)
{
	char *start = *at;

	if (name.size)
		memcpy(start, name.data, name.size);
	start[name.size] = '\0';
	*at += name.size + 1;
	return start;
}

tl_error *tl_event_stack(tl_cursor *cursor, const tl_event *event,
			 const struct tl_frame *const **frames, size_t *count)
{
	const struct annotation *note = &cursor->batch->notes[index_of(cursor, event)];
	size_t size = 0;

	*frames = cursor->frame_pointers;
	*count = 0;
	if (!cursor->wants_stacks)
		return error_usage("for stacks, open the cursor with the option 'stacks'");
	size_t depth =
		stack_frames(cursor->namer, event_of(event), note, cursor->found, MAX_FRAMES);

	for (size_t i = 0; i < depth; i++)
		size += cursor->found[i].name.size + cursor->found[i].binary.size + 2;
	cursor->frame_names.size = 0;
	char *at = text_extend(&cursor->frame_names, size);

	if (!at)
		return error_no_memory();
	for (size_t i = 0; i < depth; i++) {
		const struct stack_frame *found = &cursor->found[i];
		struct tl_frame *frame = &cursor->frames[i];

		*frame = (struct tl_frame){ found->address, found->offset,
					    .in_kernel = found->in_kernel,
					    .is_inlined = found->is_inlined };
		frame->function = put_name(&at, found->name);
		frame->binary = put_name(&at, found->binary);
		cursor->frame_pointers[i] = frame;
	}
	*count = depth;
	return NULL;
}
