/* The time that block requests wait in a queue, and spend in the device. */
#include "analysis/breakdown.h"
#include "analysis/pairing.h"
#include "base/times.h"
#include "tracepoint/block_step.h"

#define BLOCK_ROLES                                                     \
	(ROLE_BIT(ROLE_BLOCK_INSERT) | ROLE_BIT(ROLE_BLOCK_ISSUE) |     \
	 ROLE_BIT(ROLE_BLOCK_COMPLETE) | ROLE_BIT(ROLE_BLOCK_REQUEUE) | \
	 ROLE_BIT(ROLE_BLOCK_PREPEND) | ROLE_BIT(ROLE_BLOCK_APPEND) | ROLE_BIT(ROLE_BLOCK_STEP))

enum {
	BLOCK_DEVICE = INTERVAL_OWN,
	BLOCK_SECTOR,
	BLOCK_BYTES,
	BLOCK_QUEUE,
	BLOCK_ERROR,
	BLOCK_COLUMNS
};

static const struct column columns[] = {
	INTERVAL_COLUMNS,          { "device", COLUMN_TEXT },       { "sector", COLUMN_ID },
	{ "bytes", COLUMN_BYTES }, { "queue_ns", COLUMN_DURATION }, { "error", COLUMN_ID },
};

/* Where a key holds what. */
enum {
	KEY_DEVICE,
	KEY_OPERATION,
	KEY_SECTOR
};

/* The events of a request without data disagree about its sector. */
static struct pair_key key_of(enum role role, const struct block_step *step)
{
	return (struct pair_key){ role, .values = { [KEY_DEVICE] = step->device,
						    [KEY_OPERATION] = step->operation,
						    [KEY_SECTOR] = step->sectors ? step->sector :
										   UINT64_MAX } };
}

static struct tl_error *insert(struct pairing *pairing, const struct block_step *step,
			       const struct event *event, const struct annotation *note)
{
	struct opening *start =
		pairing_start(pairing, key_of(ROLE_BLOCK_INSERT, step), event, note);

	if (!start)
		return error_no_memory();
	start->is_optional = true;
	return NULL;
}

/* The next issue takes its place, unless it fails before. */
static void requeue(struct pairing *pairing, const struct block_step *step,
		    const struct event *event)
{
	struct opening *start = pairing_find(pairing, key_of(ROLE_BLOCK_ISSUE, step), event);

	if (start)
		start->is_optional = true;
}

static struct tl_error *prepend(struct pairing *pairing, const struct block_step *step,
				const struct event *event)
{
	struct block_step old = *step;

	old.sector += step->sectors;
	const struct opening *start =
		pairing_stop(pairing, key_of(ROLE_BLOCK_INSERT, &old), event, ANY_CPU);

	if (start && !pairing_restart(pairing, *start, key_of(ROLE_BLOCK_INSERT, step), event))
		return error_no_memory();
	return NULL;
}

static struct tl_error *issue(struct pairing *pairing, const struct block_step *step,
			      const struct event *event, const struct annotation *note)
{
	struct opening *refused = pairing_find(pairing, key_of(ROLE_BLOCK_ISSUE, step), event);
	const struct opening *found =
		pairing_stop(pairing, key_of(ROLE_BLOCK_INSERT, step), event, ANY_CPU);

	/* One that was requeued counts as never having left the queue. */
	if (refused && refused->is_optional &&
	    scan_vouches(pairing->scan, event, ANY_CPU, refused->time)) {
		refused->time -= refused->extra.integer;
		found = refused;
	}
	struct opening queued = found ? *found : (struct opening){ 0 };
	struct event owned = *event;
	struct annotation owner = { found ? queued.comm : note->name };

	/* A worker often issues what another task has queued. */
	if (found) {
		owned.tid = queued.tid;
		owned.pid = queued.pid;
	}
	struct opening *start =
		pairing_start(pairing, key_of(ROLE_BLOCK_ISSUE, step), &owned, &owner);

	if (!start)
		return error_no_memory();
	start->name = block_operation_name(step->operation);
	start->number = step->sectors;
	start->extra = found ? cell_unsigned(time_between(queued.time, event->time)) : NO_CELL;
	return NULL;
}

/* A device may complete a request in parts, each of which then counts. */
static struct tl_error *await_rest(struct pairing *pairing, struct opening whole,
				   struct block_step step, const struct event *event)
{
	step.sector += step.sectors;
	whole.number -= step.sectors;
	if (!pairing_restart(pairing, whole, key_of(ROLE_BLOCK_ISSUE, &step), event))
		return error_no_memory();
	return NULL;
}

static struct tl_error *complete(struct pairing *pairing, const struct block_step *step,
				 const struct event *event, const struct annotation *note)
{
	struct pair_key key = key_of(ROLE_BLOCK_ISSUE, step);
	/* A write with a flush completes once more, without data, after that flush. */
	const struct opening *start =
		step->sectors ? pairing_stop_or_miss(pairing, key, event, note, ANY_CPU) :
				pairing_stop(pairing, key, event, ANY_CPU);
	struct cell row[BLOCK_COLUMNS];
	char device[TEXT_ROOM];

	if (!start)
		return NULL;
	char *end = put_unsigned(device, step->device >> MINOR_BITS);

	*end++ = ',';
	*put_unsigned(end, step->device % (1U << MINOR_BITS)) = '\0';
	row[BLOCK_DEVICE] = cell_text(device);
	row[BLOCK_SECTOR] = step->sectors ? cell_unsigned(step->sector) : NO_CELL;
	row[BLOCK_BYTES] = cell_unsigned((uint64_t)step->sectors << SECTOR_SHIFT);
	row[BLOCK_QUEUE] = start->extra;
	row[BLOCK_ERROR] = step->error ? cell_integer(step->error) : NO_CELL;
	TRY(pairing_emit(pairing, start, event, note, row));
	return step->sectors < start->number ? await_rest(pairing, *start, *step, event) : NULL;
}

static struct tl_error *take_event(void *state, const struct event *event,
				   const struct annotation *note)
{
	struct pairing *pairing = state;
	struct block_step step = block_step_of(event);

	pairing->scan->seen_roles |= ROLE_BIT(step.role);
	switch (step.role) {
	case ROLE_BLOCK_INSERT:
		return insert(pairing, &step, event, note);
	case ROLE_BLOCK_ISSUE:
		return issue(pairing, &step, event, note);
	case ROLE_BLOCK_COMPLETE:
		return complete(pairing, &step, event, note);
	case ROLE_BLOCK_REQUEUE:
		requeue(pairing, &step, event);
		return NULL;
	case ROLE_BLOCK_PREPEND:
		return prepend(pairing, &step, event);
	case ROLE_BLOCK_APPEND:
		pairing_stop(pairing, key_of(ROLE_BLOCK_INSERT, &step), event, ANY_CPU);
		return NULL;
	default:
		return NULL;
	}
}

static void free_state(void *pairing)
{
	pairing_free(pairing);
}

static struct tl_error *follow(struct scan *scan, const void *settings, struct interval_sink *sink,
			       struct interval_follower *follower)
{
	struct pairing *pairing = malloc(sizeof(*pairing));

	(void)settings;
	if (!pairing)
		return error_no_memory();
	*pairing = (struct pairing){ scan, sink };
	follower->pass = (struct pass){ BLOCK_ROLES, .event = take_event, .end = pairing_end,
					.state = pairing };
	follower->free = free_state;
	return NULL;
}

const struct interval_source block_source = { "block_requests", columns, ARRAY_SIZE(columns),
					      follow, "--preset io, or -e block" };

#define DEVICE_FACETS                    \
	{ FACET_KEY, BLOCK_DEVICE },     \
	{                                \
		FACET_KEY, INTERVAL_NAME \
	}
#define BYTES                          \
	{                              \
		FACET_SUM, BLOCK_BYTES \
	}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	static const struct breakdown breakdowns[MAX_BREAKDOWNS] = {
		{ "devices",
		  "Time in the device",
		  { DEVICE_FACETS, BYTES, { FACET_COUNT, BLOCK_ERROR, "errors" } } },
		{ "queues", "Time in the queue", { DEVICE_FACETS }, BLOCK_QUEUE },
		{ "tasks", "Time in the device, by task", { TASK_FACETS, BYTES } },
	};

	TRY(break_down(&block_source, NULL, breakdowns, scan, request, result));
	TRY(scan_require(scan, ROLE_BIT(ROLE_BLOCK_ISSUE), "issued block requests",
			 block_source.record));
	return scan_require(scan, ROLE_BIT(ROLE_BLOCK_COMPLETE), "completed block requests",
			    block_source.record);
}

const struct analysis block_analysis = {
	.name = "block",
	.summary = "Show how long block requests waited in the queue and spent in the device",
	.description =
		"Measures each request from its issue to its completion, and its time in the\n"
		"queue before that, for each device and for the task that queued it. 'record\n"
		"--preset io' records the events that it needs.\n",
	.see_also = "spans sql record analyses.md",
	.examples = "  tracelathe block trace.dat\n"
		    "  tracelathe block --table worst --top 5 trace.dat\n",
	.needs_span_late = true,
	.run = run,
};
