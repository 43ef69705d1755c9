/* Events as FtraceEvent: in the message that Perfetto builds tracks from, or as name and fields. */
#include "engine/switches.h"
#include "output/perfetto/writer.h"

#define MOST_TYPED_FIELDS 7
/* With its number, a generic field is then shorter than 128 bytes. */
#define LONGEST_FIELD_NAME 100
#define SHORT_PREFIX 32

enum {
	BUNDLE_EVENT = 2,
	EVENT_TIMESTAMP = 1,
	EVENT_PID = 2,
	EVENT_PRINT = 3,
	EVENT_WAKEUP = 17,
	EVENT_WAKING = 20,
	EVENT_GENERIC = 327,
	PRINT_TEXT = 2,
	GENERIC_NAME = 1,
	GENERIC_FIELD = 2,
	GENERIC_FIELD_NAME = 1,
	GENERIC_STRING = 3,
	GENERIC_SIGNED = 4,
	GENERIC_UNSIGNED = 5,
};

#define WOKEN                                                   \
	{                                                       \
		"$comm", "pid", "prio", "success", "target_cpu" \
	}

/*
 * A field's id is its place, from 1. '$' marks a string, '&' a function, '*' a list, '!' a task's
 * state, and '=' a thread that is the event's own where the kernel leaves it out.
 */
static const struct typed_event {
	const char *system, *name;
	unsigned id;
	const char *fields[MOST_TYPED_FIELDS];
} typed_events[] = {
	{ "ftrace", "print", EVENT_PRINT, { "ip", "$buf" } },
	{ "ftrace", "tracing_mark_write", EVENT_PRINT, { "ip", "$buf" } },
	{ "ftrace", "funcgraph_entry", 437, { "depth", "&func" } },
	{ "ftrace", "fgraph_retaddr_entry", 437, { "depth", "&func" } },
	{ "ftrace", "funcgraph_exit", 438, { "calltime", "depth", "&func", "overrun", "rettime" } },
	{ "sched",
	  "sched_switch",
	  4,
	  { "$prev_comm", "prev_pid", "prev_prio", "!prev_state", "$next_comm", "next_pid",
	    "next_prio" } },
	{ "sched", "sched_waking", EVENT_WAKING, WOKEN },
	{ "sched", "sched_wakeup", EVENT_WAKEUP, WOKEN },
	{ "sched", "sched_wakeup_new", 114, WOKEN },
	{ "sched", "sched_process_exec", 237, { "$filename", "pid", "old_pid" } },
	{ "sched", "sched_process_exit", 238, { "$comm", "pid", "tgid", "prio" } },
	{ "sched", "sched_process_free", 240, { "$comm", "pid", "prio" } },
	{ "task", "task_newtask", 235, { "pid", "$comm", "clone_flags", "oom_score_adj" } },
	{ "task", "task_rename", 236, { "=pid", "$oldcomm", "$newcomm", "oom_score_adj" } },
	{ "power", "cpu_frequency", 11, { "state", "cpu_id" } },
	{ "power", "cpu_idle", 13, { "state", "cpu_id" } },
	{ "irq", "softirq_entry", 24, { "vec" } },
	{ "irq", "softirq_exit", 25, { "vec" } },
	{ "irq", "softirq_raise", 26, { "vec" } },
	{ "irq", "irq_handler_entry", 36, { "irq", "$name" } },
	{ "irq", "irq_handler_exit", 37, { "irq", "ret" } },
	{ "raw_syscalls", "sys_enter", 329, { "id", "*args" } },
	{ "raw_syscalls", "sys_exit", 330, { "id", "ret" } },
};

struct typed_field {
	const struct field *field; /* NULL for the event's own thread */
	unsigned id;
	char mark;
	uint64_t bias; /* LTTng counts priorities from the first normal one */
};

struct generic_field {
	const struct field *field;
	bool is_function;
	struct span prefix; /* the encoded name */
};

struct event_plan {
	unsigned id; /* of its message */
	bool has_printk;
	struct typed_field typed[MOST_TYPED_FIELDS];
	size_t typed_count;
	struct span name;
	struct generic_field *generic;
	size_t generic_count;
};

/* LTTng's names have no system, but may start with one. */
static const struct typed_event *find_typed(const struct event_class *class)
{
	array_each(typed, typed_events) {
		struct span name = span_of(class->name);

		if (*class->system ? strcmp(class->system, typed->system) != 0 :
				     !strcmp(typed->system, "ftrace"))
			continue;
		if (span_is(name, typed->name) ||
		    (!*class->system && span_skip(&name, typed->system) && span_skip(&name, "_") &&
		     span_is(name, typed->name)))
			return typed;
	}
	return NULL;
}

/* Where the kernel says pid, LTTng says tid. */
static const struct field *find_field(const struct event_class *class, struct span name)
{
	char other[SHORT_PREFIX];

	if (*class->system || !span_ends(name, "pid"))
		return class_find_field(class, name);
	memcpy(other, name.data, name.size);
	other[name.size - strlen("pid")] = 't';
	return class_find_field(class, (struct span){ other, name.size });
}

/* A text has a system call's arguments as arg0, arg1 and so on. */
static void plan_arguments(struct event_plan *plan, const struct event_class *class, unsigned id)
{
	for (char name[] = "arg0"; plan->typed_count < MOST_TYPED_FIELDS; name[strlen("arg")]++) {
		const struct field *field = class_find_field(class, span_of(name));

		if (!field || field->kind != FIELD_INTEGER)
			return;
		plan->typed[plan->typed_count++] = (struct typed_field){ field, id };
	}
}

static void plan_typed(struct event_plan *plan, const struct event_class *class,
		       const struct typed_event *typed)
{
	for (unsigned i = 0; i < MOST_TYPED_FIELDS && typed->fields[i]; i++) {
		const char *name = typed->fields[i];
		char mark = is_letter(*name) ? '\0' : *name++;
		const struct field *field = find_field(class, span_of(name));
		enum field_kind kind = mark == '$' ? FIELD_STRING :
				       mark == '*' ? FIELD_ARRAY :
						     FIELD_INTEGER;
		bool is_biased = !*class->system && span_ends(span_of(name), "prio");

		if (field ? field->kind == kind : mark == '=' && class->parts[PART_NAME])
			plan->typed[plan->typed_count++] =
				(struct typed_field){ field, i + 1, mark,
						      is_biased ? FIRST_NORMAL_PRIORITY : 0 };
		else if (mark == '*')
			plan_arguments(plan, class, i + 1);
	}
	if (plan->typed_count)
		plan->id = typed->id;
}

static bool is_own(const struct field *field)
{
	return !field->is_common || span_starts(span_of(field->name), "context.");
}

static bool plan_generic_field(struct arena *arena, const struct event_class *class,
			       const struct field *field, struct generic_field *generic)
{
	struct span name = span_first(span_of(field->name), LONGEST_FIELD_NAME);
	char *prefix = arena_alloc(arena, 1, name.size + SHORT_PREFIX);

	if (!prefix)
		return false;
	char *at = put_varint(put_tag(prefix, GENERIC_FIELD_NAME, WIRE_BYTES), name.size);

	*generic = (struct generic_field){
		field,
		class->role == ROLE_CALL &&
			(field == class->parts[PART_ADDRESS] || field == class->parts[PART_CALLER]),
		span_between(prefix, mempcpy(at, name.data, name.size)),
	};
	return true;
}

/* NULL if there is no memory. */
static NO_INLINE struct event_plan *make_plan(struct arena *arena, const struct event_class *class)
{
	struct event_plan *plan = arena_new(arena, struct event_plan);
	const struct typed_event *typed = find_typed(class);
	/* Perfetto itself names the kernel's events without their system. */
	const char *name = class->trace->tracing && !class->is_side ?
				   class->name :
				   arena_printf(arena, "%s%s%s", CLASS_NAME_ARGS(class));

	if (!plan || !name ||
	    !(plan->generic = arena_array(arena, struct generic_field, class->field_count + 1)))
		return NULL;
	plan->name = span_of(name);
	plan->has_printk = class_has_printk(class);
	plan->id = plan->has_printk ? EVENT_PRINT : EVENT_GENERIC;
	if (typed)
		plan_typed(plan, class, typed);
	for (size_t i = 0; i < class->field_count; i++) {
		if (is_own(&class->fields[i]) &&
		    !plan_generic_field(arena, class, &class->fields[i],
					&plan->generic[plan->generic_count++]))
			return NULL;
	}
	return plan;
}

static void write_function(struct perfetto_writer *writer, const struct event *event,
			   const struct annotation *note, uint64_t address, struct text *out)
{
	struct span name = kernel_frame(writer->namer, event->class->trace, note, address).name;

	if (name.size)
		text_span(out, name);
	else
		text_0x(out, address);
}

/* A new name gets a packet of its own, ahead of the bundle that uses it. */
static struct tl_error *intern_function(struct perfetto_writer *writer, const struct event *event,
					const struct annotation *note, uint64_t *value)
{
	uint64_t address = *value, key = address ^ hash_integer(event->class->trace->index);
	uint64_t *id = map_get(&writer->symbols, key);
	struct text *out = &writer->out;

	if (likely(id)) {
		*value = *id;
		return NULL;
	}
	if (!(id = arena_new(&writer->arena, uint64_t)) || !map_put(&writer->symbols, key, id))
		return error_no_memory();
	*value = *id = writer->symbols.count;
	size_t packet = begin_packet(writer, FTRACE_SEQUENCE);
	size_t data = proto_begin(out, PACKET_INTERNED_DATA);
	size_t symbol = proto_begin(out, INTERNED_KERNEL_SYMBOLS);

	proto_number(out, INTERNED_ID, *id);
	size_t name = proto_begin(out, INTERNED_STRING);

	write_function(writer, event, note, address, out);
	proto_end(out, name);
	proto_end(out, symbol);
	proto_end(out, data);
	proto_end(out, packet);
	return NULL;
}

static void write_list(const struct typed_field *typed, const struct event *event, struct text *out)
{
	const struct field *field = typed->field;
	struct span bytes = field_bytes(field, event);

	for (; bytes.size >= field->element_size; bytes = span_from(bytes, field->element_size))
		proto_number(out, typed->id,
			     load_unsigned(bytes.data, field->element_size, field->swap));
}

/* The mark of preemption has moved between releases, and Perfetto knows only some of its places. */
static uint64_t task_state(const struct perfetto_writer *writer, const struct event *event,
			   uint64_t state)
{
	return state > UINT8_MAX && event->class->role == ROLE_SWITCH &&
			       switch_reason(event) == LEFT_RUNNABLE ?
		       writer->machine->preempted :
		       state;
}

static struct tl_error *write_typed(struct perfetto_writer *writer, const struct event_plan *plan,
				    const struct event *event, const struct annotation *note,
				    struct text *out)
{
	for (const struct typed_field *typed = plan->typed; typed < plan->typed + plan->typed_count;
	     typed++) {
		if (typed->mark == '$') {
			proto_bytes(out, typed->id, field_string(typed->field, event));
		} else if (typed->mark == '*') {
			write_list(typed, event, out);
		} else if (!typed->field) {
			proto_number(out, typed->id, (uint64_t)MAX(event->tid, 0));
		} else {
			uint64_t value = field_integer(typed->field, event) + typed->bias;

			if (typed->mark == '!')
				value = task_state(writer, event, value);
			if (typed->mark == '&')
				TRY(intern_function(writer, event, note, &value));
			proto_number(out, typed->id, value);
		}
	}
	return NULL;
}

static ALWAYS_INLINE void write_generic_number(const struct generic_field *generic,
					       const struct event *event, struct text *out)
{
	char *start = put_tag(text_room(out), GENERIC_FIELD, WIRE_BYTES) + 1;

	memcpy(start, generic->prefix.data, SHORT_PREFIX);
	if (unlikely(generic->prefix.size > SHORT_PREFIX))
		memcpy(start, generic->prefix.data, generic->prefix.size);
	char *at = start + generic->prefix.size;

	*at++ = (generic->field->is_signed ? GENERIC_SIGNED : GENERIC_UNSIGNED) << 3 | WIRE_VARINT;
	at = put_varint(at, field_integer(generic->field, event));
	start[-1] = (char)(at - start);
	text_commit(out, at);
}

/* Perfetto has only integers and strings here, so arrays and reals are written as text. */
static void write_generic(struct perfetto_writer *writer, const struct event_plan *plan,
			  const struct event *event, const struct annotation *note,
			  struct text *out)
{
	proto_bytes(out, GENERIC_NAME, plan->name);
	for (const struct generic_field *generic = plan->generic;
	     generic < plan->generic + plan->generic_count; generic++) {
		const struct field *field = generic->field;

		if (!field_is_present(field, event))
			continue;
		if (field->kind == FIELD_INTEGER && !generic->is_function) {
			write_generic_number(generic, event, out);
			continue;
		}
		size_t mark = proto_begin(out, GENERIC_FIELD);

		text_span(out, generic->prefix);
		size_t value = proto_begin(out, GENERIC_STRING);

		if (generic->is_function)
			write_function(writer, event, note, field_integer(field, event), out);
		else if (field->kind == FIELD_REAL)
			text_printf(out, "%.17g", real_of_bits(field_integer(field, event)));
		else
			field_print(field, event, out);
		proto_end(out, value);
		proto_end(out, mark);
	}
}

/* Runnable time comes only from sched_waking, so wake-ups stand in until the trace shows one. */
static unsigned message_for(struct perfetto_writer *writer, const struct event_plan *plan,
			    const struct event *event)
{
	if (unlikely(event->flags & EVENT_REPEAT))
		return EVENT_GENERIC;
	writer->machine->has_seen_waking |= plan->id == EVENT_WAKING;
	return plan->id == EVENT_WAKEUP && !writer->machine->has_seen_waking ? EVENT_WAKING :
									       plan->id;
}

struct tl_error *perfetto_write_event(struct perfetto_writer *writer, const struct event *event,
				      const struct annotation *note, struct text *bundle)
{
	struct event_plan **plan = &writer->plans[event->class->number];

	if (unlikely(!*plan) && !(*plan = make_plan(&writer->arena, event->class)))
		return error_no_memory();
	unsigned id = message_for(writer, *plan, event);
	size_t outer = proto_begin(bundle, BUNDLE_EVENT);

	proto_number(bundle, EVENT_TIMESTAMP, (uint64_t)event->time);
	proto_number(bundle, EVENT_PID, (uint64_t)MAX(event->tid, 0));
	size_t inner = proto_begin(bundle, id);

	if (id == EVENT_GENERIC) {
		write_generic(writer, *plan, event, note, bundle);
	} else if ((*plan)->has_printk) {
		size_t text = proto_begin(bundle, PRINT_TEXT);

		printk_print(&writer->printk, &writer->memo, event, note, bundle);
		proto_end(bundle, text);
	} else {
		TRY(write_typed(writer, *plan, event, note, bundle));
	}
	proto_end(bundle, inner);
	proto_end(bundle, outer);
	return NULL;
}

static bool is_typed(const struct event_plan *plan, const struct field *field)
{
	for (size_t i = 0; i < plan->typed_count; i++) {
		if (plan->typed[i].field == field)
			return true;
	}
	return false;
}

void perfetto_notice_omissions(const struct perfetto_writer *writer,
			       const struct event_class *class)
{
	const struct event_plan *plan = writer->plans[class->number];
	CLEANUP(text_free) struct text names = { 0 };

	for (size_t i = 0; plan && plan->typed_count && i < class->field_count; i++) {
		if (!class->fields[i].is_common && !is_typed(plan, &class->fields[i]))
			text_printf(&names, "%s%s", names.size ? ", " : "", class->fields[i].name);
	}
	if (names.size)
		findings_notice(&class->trace->findings, "Perfetto's %s has no place for %.*s",
				class->name, SPAN_ARGS(text_since(&names, 0)));
}
