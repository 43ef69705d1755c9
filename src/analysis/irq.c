/* Time in interrupt handlers and softirqs. */
#include "analysis/breakdown.h"
#include "analysis/pairing.h"
#include "base/intern.h"
#include "base/times.h"
#include "tracepoint/softirqs.h"

#define IRQ_ROLES                                                                            \
	(ROLE_BIT(ROLE_IRQ_ENTRY) | ROLE_BIT(ROLE_IRQ_EXIT) | ROLE_BIT(ROLE_SOFTIRQ_ENTRY) | \
	 ROLE_BIT(ROLE_SOFTIRQ_EXIT))

enum {
	IRQ_KIND = INTERVAL_OWN,
	IRQ_NUMBER,
	IRQ_DELAY,
	IRQ_COLUMNS
};

static const struct column columns[] = {
	INTERVAL_COLUMNS,
	{ "kind", COLUMN_TEXT },
	{ "number", COLUMN_ID },
	{ "delay_ns", COLUMN_DURATION },
};

enum kind {
	HARD,
	SOFT,
	VECTOR,
	RAISED
};

static const char *const kind_names[] = { [HARD] = "irq", [SOFT] = "softirq", [VECTOR] = "vector" };
/* x86's own interrupts, such as the local timer's, have a pair of events each. */
struct vector_class {
	const char *name;
	const struct field *number;
	bool enters;
};

struct interrupts {
	struct pairing pairing;
	struct intern_table names;
	struct map vectors; /* by class number */
};

static void interrupts_free(void *state)
{
	struct interrupts *interrupts = state;

	pairing_free(&interrupts->pairing);
	intern_free(&interrupts->names);
	map_free(&interrupts->vectors);
}

static struct tl_error *note_vector(struct interrupts *interrupts, const struct event_class *class)
{
	struct span name = span_of(class->name);
	bool enters = span_ends(name, "_entry");

	if ((strcmp(class->system, "irq_vectors") != 0 && !span_skip(&name, "x86_irq_vectors_")) ||
	    (!enters && !span_ends(name, "_exit")))
		return NULL;
	const struct field *number = class_field(class, SPAN("vector"));
	struct vector_class *vector = arena_new(&interrupts->pairing.arena, struct vector_class);

	if (!number || number->kind != FIELD_INTEGER)
		return NULL;
	name.size -= strlen(enters ? "_entry" : "_exit");
	if (!vector || !map_put(&interrupts->vectors, class->number, vector))
		return error_no_memory();
	*vector = (struct vector_class){ intern(&interrupts->names, name), number, enters };
	return vector->name ? NULL : error_no_memory();
}

static bool is_vector(void *state, const struct event_class *class)
{
	return map_get(&((struct interrupts *)state)->vectors, class->number) != NULL;
}

static struct pair_key key_of(enum kind kind, const struct event *event, uint64_t number)
{
	return (struct pair_key){ kind, .values = { (uint64_t)event->cpu, number } };
}

static struct tl_error *enter(struct pairing *pairing, struct pair_key key, const char *name,
			      const struct event *event, const struct annotation *note)
{
	const struct opening *raised =
		key.kind == SOFT ? pairing_stop(pairing, key_of(RAISED, event, key.values[1]),
						event, event->cpu) :
				   NULL;
	struct cell delay =
		raised ? cell_unsigned(time_between(raised->time, event->time)) : NO_CELL;
	struct opening *start = pairing_start(pairing, key, event, note);

	if (!start || !name)
		return error_no_memory();
	start->name = name;
	start->extra = delay;
	return NULL;
}

static struct tl_error *leave(struct pairing *pairing, struct pair_key key,
			      const struct event *event, const struct annotation *note)
{
	const struct opening *start = pairing_stop_or_miss(pairing, key, event, note, event->cpu);
	struct cell row[IRQ_COLUMNS];

	if (!start)
		return NULL;
	row[IRQ_KIND] = cell_text(kind_names[key.kind]);
	row[IRQ_NUMBER] = cell_integer((int64_t)key.values[1]);
	row[IRQ_DELAY] = start->extra;
	return pairing_emit(pairing, start, event, note, row);
}

/* A softirq that is raised again has waited since the first time. */
static struct tl_error *raise_softirq(struct pairing *pairing, struct pair_key key,
				      const struct event *event, const struct annotation *note)
{
	if (pairing_find(pairing, key, event))
		return NULL;
	struct opening *start = pairing_start(pairing, key, event, note);

	if (!start)
		return error_no_memory();
	start->is_optional = true;
	return NULL;
}

static struct tl_error *take_event(void *state, const struct event *event,
				   const struct annotation *note)
{
	struct interrupts *interrupts = state;
	struct pairing *pairing = &interrupts->pairing;
	const struct field *label = event->class->parts[PART_LABEL];
	uint64_t number = event_part(event, PART_NUMBER);

	switch (event->class->role) {
	case ROLE_IRQ_ENTRY:
		return enter(
			pairing, key_of(HARD, event, number),
			intern(&interrupts->names, label ? field_string(label, event) : SPAN("")),
			event, note);
	case ROLE_IRQ_EXIT:
		return leave(pairing, key_of(HARD, event, number), event, note);
	case ROLE_SOFTIRQ_RAISE:
		return raise_softirq(pairing, key_of(RAISED, event, number), event, note);
	case ROLE_SOFTIRQ_ENTRY:
		return enter(pairing, key_of(SOFT, event, number), softirq_name(number) ?: "",
			     event, note);
	case ROLE_SOFTIRQ_EXIT:
		return leave(pairing, key_of(SOFT, event, number), event, note);
	default:
		break;
	}
	const struct vector_class *vector = map_get(&interrupts->vectors, event->class->number);
	struct pair_key key = key_of(VECTOR, event, field_integer(vector->number, event));

	pairing->scan->seen_roles |= ROLE_BIT(ROLE_IRQ_ENTRY);
	return vector->enters ? enter(pairing, key, vector->name, event, note) :
				leave(pairing, key, event, note);
}

static struct tl_error *follow(struct scan *scan, const void *settings, struct interval_sink *sink,
			       struct interval_follower *follower)
{
	struct interrupts *interrupts = malloc(sizeof(*interrupts));

	(void)settings;
	if (!interrupts)
		return error_no_memory();
	*interrupts = (struct interrupts){ { scan, sink } };
	follower->pass = (struct pass){ IRQ_ROLES | ROLE_BIT(ROLE_SOFTIRQ_RAISE), is_vector,
					take_event, .end = pairing_end, .state = interrupts };
	follower->free = interrupts_free;
	vector_each(trace, &scan->selection->session->traces) {
		vector_each(class, &(*trace)->classes)
			TRY(note_vector(interrupts, *class));
	}
	return NULL;
}

const struct interval_source irq_source = { "irqs", columns, ARRAY_SIZE(columns), follow,
					    "--preset latency, or -e irq" };

#define IRQ_FACETS                                          \
	{ FACET_KEY, IRQ_KIND }, { FACET_KEY, IRQ_NUMBER }, \
	{                                                   \
		FACET_KEY, INTERVAL_NAME                    \
	}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	static const struct breakdown breakdowns[MAX_BREAKDOWNS] = {
		{ "irqs", "Time in handlers", { IRQ_FACETS } },
		{ "cpus", "By CPU", { { FACET_KEY, INTERVAL_CPU }, { FACET_KEY, IRQ_KIND } } },
		{ "delays", "From raising a softirq to running it", { IRQ_FACETS }, IRQ_DELAY },
	};

	TRY(break_down(&irq_source, NULL, breakdowns, scan, request, result));
	return scan_require(scan, IRQ_ROLES, "interrupt events", irq_source.record);
}

const struct analysis irq_analysis = {
	.name = "irq",
	.summary = "Show the time in interrupt handlers and softirqs, and how long softirqs waited",
	.description =
		"Pairs the entries of interrupt handlers and softirqs with their exits, and\n"
		"sums the time for each handler and CPU. A softirq's time includes the\n"
		"interrupts within it.\n",
	.see_also = "why spans analyses.md",
	.examples = "  tracelathe irq trace.dat\n"
		    "  tracelathe irq --cpu 2 --table worst --top 5 trace.dat\n",
	.needs_span_late = true,
	.run = run,
};
