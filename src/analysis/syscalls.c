/* Time in system calls, and their errors. */
#include "analysis/breakdown.h"
#include "analysis/pairing.h"
#include "analysis/syscall_names.h"

#define SYSCALL_ROLES (ROLE_BIT(ROLE_SYSCALL_ENTRY) | ROLE_BIT(ROLE_SYSCALL_EXIT))
#define LARGEST_ERROR 4095
#define ARGUMENTS 6

enum {
	SYSCALL_RESULT = INTERVAL_OWN,
	SYSCALL_ERROR,
	SYSCALL_COLUMNS
};

static const struct column columns[] = {
	INTERVAL_COLUMNS,
	{ "result", COLUMN_ID },
	{ "error", COLUMN_TEXT },
};

/* A trace may have each call twice: by its number, and in an event of its own. The first counts. */
enum kind {
	NUMBERED,
	NAMED
};

struct syscalls {
	struct pairing pairing;
	uint32_t architecture;    /* as the user gave it; or 0 */
	struct map architectures; /* by trace index */
	struct intern_table names;
	struct map by_class, by_number, errors; /* names */
	struct map widths;                      /* by thread: its enum program_width */
	bool has_seen[NAMED + 1];               /* by kind */
};

static void syscalls_free(void *state)
{
	struct syscalls *calls = state;

	pairing_free(&calls->pairing);
	intern_free(&calls->names);
	map_free(&calls->architectures);
	map_free(&calls->by_class);
	map_free(&calls->by_number);
	map_free(&calls->errors);
	map_free(&calls->widths);
}

static uint32_t architecture_for(struct syscalls *calls, const struct trace *trace)
{
	uint32_t *token = map_get(&calls->architectures, trace->index);

	if (!token && (token = arena_new(&calls->pairing.arena, uint32_t))) {
		*token = calls->architecture ? calls->architecture : syscall_architecture_of(trace);
		map_put(&calls->architectures, trace->index, token);
	}
	return token ? *token : 0;
}

/* NULL if there is no memory, as in the next three. */
static const char *remember(struct map *map, uint64_t key, const char *name)
{
	return name && map_put(map, key, name) ? name : NULL;
}

static const char *name_by_number(struct syscalls *calls, const struct event *event,
				  enum program_width width)
{
	struct trace *trace = event->class->trace;
	int32_t number = (int32_t)event_part(event, PART_NUMBER);
	uint64_t key = ((uint64_t)trace->index * WIDTHS + width) << 32 | (uint32_t)number;
	const char *name = map_get(&calls->by_number, key);

	if (likely(name))
		return name;
	uint32_t architecture = syscall_architecture_for(architecture_for(calls, trace), width);

	if (!architecture)
		findings_notice(&trace->findings, "its architecture is not known, so system calls "
						  "keep their numbers; 'syscalls --arch' names it");
	return remember(&calls->by_number, key, syscall_name(architecture, number, &calls->names));
}

static const char *name_by_class(struct syscalls *calls, const struct event_class *class)
{
	const char *known = map_get(&calls->by_class, class->number);

	if (likely(known))
		return known;
	struct span name = span_of(class->name);

	/* What follows sys_enter_, syscall_exit_ and the like. */
	span_skip(&name, "compat_");
	span_split(&name, '_');
	span_split(&name, '_');
	return remember(&calls->by_class, class->number, intern(&calls->names, name));
}

static const char *name_of_error(struct syscalls *calls, const struct trace *trace, int number)
{
	uint64_t key = (uint64_t)trace->index << 32 | (uint32_t)number;
	const char *name = map_get(&calls->errors, key);

	return name ? name :
		      remember(&calls->errors, key,
			       syscall_error_name(architecture_for(calls, trace), number,
						  &calls->names));
}

/* The stack and libraries of a 32-bit program lie here, between the flags and the small negatives.
 */
static bool is_narrow_address(uint64_t value)
{
	return value >= 0xa0000000 && value < UINT32_MAX - LARGEST_ERROR;
}

/* The kernel's text has a field for each. */
static uint64_t argument_of(const struct event *event, const struct field *all, size_t index)
{
	char name[] = { 'a', 'r', 'g', (char)('0' + index), '\0' };
	const struct field *own = all ? NULL : class_field(event->class, span_of(name));

	if (!all)
		return field_integer_or(own, event, 0);
	struct span bytes = field_bytes(all, event);

	return index < bytes.size / sizeof(uint64_t) ?
		       load_u64(bytes.data + index * sizeof(uint64_t), all->swap) :
		       0;
}

/* Unused registers are logged too, so nearly every call shows an address. */
static enum program_width width_of_arguments(const struct event *event, enum program_width known)
{
	/* It is the kernel's long. */
	if (event->class->parts[PART_NUMBER]->size == sizeof(uint32_t))
		return WIDTH_32;
	const struct field *all = class_field(event->class, SPAN("args"));

	for (size_t i = 0; i < ARGUMENTS; i++) {
		uint64_t value = argument_of(event, all, i);

		if (value > UINT32_MAX)
			return WIDTH_64;
		known = is_narrow_address(value) ? WIDTH_32 : known;
	}
	return known;
}

static bool ends_program(const char *name)
{
	return name[0] == 'e' &&
	       (span_starts(span_of(name), "execve") || span_starts(span_of(name), "exit"));
}

/* A 32-bit program on a 64-bit kernel has other numbers, and only its arguments give it away. */
static const char *name_by_thread(struct syscalls *calls, const struct event *event)
{
	uint64_t key = scan_key(calls->pairing.scan, event, event->tid);
	enum program_width *width = map_get(&calls->widths, key);

	if (!width && (!(width = arena_new(&calls->pairing.arena, enum program_width)) ||
		       !map_put(&calls->widths, key, width)))
		return NULL;
	if (*width != WIDTH_64)
		*width = width_of_arguments(event, *width);
	const char *name = name_by_number(calls, event, *width);

	if (name && ends_program(name))
		*width = WIDTH_UNKNOWN;
	return name;
}

static const char *name_of_entry(struct syscalls *calls, enum kind kind, const struct event *event)
{
	if (kind == NUMBERED)
		return name_by_thread(calls, event);
	if (!event->class->parts[PART_NUMBER])
		return name_by_class(calls, event->class);
	return name_by_number(calls, event,
			      span_starts(span_of(event->class->name), "compat_") ? WIDTH_32 :
										    WIDTH_UNKNOWN);
}

static struct pair_key key_of(enum kind kind, const struct event *event)
{
	return (struct pair_key){ kind, .values = { (uint64_t)event->tid } };
}

static struct tl_error *enter(struct syscalls *calls, enum kind kind, const struct event *event,
			      const struct annotation *note)
{
	struct pairing *pairing = &calls->pairing;
	enum kind other = kind == NAMED ? NUMBERED : NAMED;
	struct opening *twin =
		calls->has_seen[other] ? pairing_find(pairing, key_of(other, event), event) : NULL;

	/* `number` counts a numbered call's twins. After the first it is one that never returned.
	 */
	if (twin && kind == NAMED && !twin->number++)
		return NULL;
	if (twin)
		pairing_close(pairing, twin, event, ANY_CPU);
	struct opening *start = pairing_start(pairing, key_of(kind, event), event, note);

	if (!start || !(start->name = name_of_entry(calls, kind, event)))
		return error_no_memory();
	if (event->class->parts[PART_NUMBER])
		start->extra = cell_integer((int32_t)event_part(event, PART_NUMBER));
	return NULL;
}

/* After sigreturn the number is -1, and after exec it may be another architecture's. */
static bool ends_call(struct syscalls *calls, const struct opening *start,
		      const struct event *event)
{
	int32_t number = (int32_t)event_part(event, PART_NUMBER);
	bool is_same = event->class->parts[PART_NUMBER] ?
			       start->extra.kind && start->extra.integer == number :
			       start->name == name_by_class(calls, event->class);

	return is_same || number < 0 || span_starts(span_of(start->name), "execve");
}

static struct tl_error *leave(struct syscalls *calls, enum kind kind, const struct event *event,
			      const struct annotation *note)
{
	struct pairing *pairing = &calls->pairing;
	struct opening *start = pairing_find(pairing, key_of(kind, event), event);
	int64_t result = (int64_t)event_part(event, PART_RESULT);
	struct cell row[SYSCALL_COLUMNS];

	if (!start || !ends_call(calls, start, event)) {
		if (kind == NUMBERED || !calls->has_seen[NUMBERED])
			pairing_miss(pairing, event, note);
		return NULL;
	}
	if (!pairing_close(pairing, start, event, ANY_CPU))
		return NULL;
	row[SYSCALL_RESULT] = event->class->parts[PART_RESULT] ? cell_integer(result) : NO_CELL;
	row[SYSCALL_ERROR] = NO_CELL;
	if (result < 0 && result >= -LARGEST_ERROR) {
		row[SYSCALL_ERROR] =
			cell_text(name_of_error(calls, event->class->trace, (int)-result));
		if (row[SYSCALL_ERROR].kind == CELL_NULL)
			return error_no_memory();
	}
	return pairing_emit(pairing, start, event, note, row);
}

static struct tl_error *take_event(void *state, const struct event *event,
				   const struct annotation *note)
{
	struct syscalls *calls = state;
	bool has_number = event->class->parts[PART_NUMBER];
	/* LTTng gives a number only to the calls that it has no event for. */
	enum kind kind = has_number && *event->class->system ? NUMBERED : NAMED;

	calls->has_seen[kind] = true;
	if (unlikely(event->tid == UNKNOWN_ID)) {
		findings_notice(&event->class->trace->findings,
				"system calls of unknown threads were left out");
		return NULL;
	}
	return event->class->role == ROLE_SYSCALL_ENTRY ? enter(calls, kind, event, note) :
							  leave(calls, kind, event, note);
}

/* `settings` is the name of an architecture. */
static struct tl_error *follow(struct scan *scan, const void *settings, struct interval_sink *sink,
			       struct interval_follower *follower)
{
	const char *architecture = settings;
	struct syscalls *calls = malloc(sizeof(*calls));

	if (!calls)
		return error_no_memory();
	*calls = (struct syscalls){ { scan, sink } };
	follower->pass = (struct pass){ SYSCALL_ROLES, .event = take_event, .end = pairing_end,
					.state = calls };
	follower->free = syscalls_free;
	if (architecture &&
	    !(calls->architecture = syscall_architecture_named(span_of(architecture))))
		return error_usage("the system calls of '%s' are not known; --arch takes names "
				   "such as x86_64, i686, aarch64, arm or riscv64",
				   architecture);
	return NULL;
}

const struct interval_source syscall_source = { "syscalls", columns, ARRAY_SIZE(columns), follow,
						"--preset syscalls, or -e raw_syscalls" };

#define ERRORS                                       \
	{                                            \
		FACET_COUNT, SYSCALL_ERROR, "errors" \
	}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	static const struct breakdown breakdowns[MAX_BREAKDOWNS] = {
		{ "syscalls", "System calls", { { FACET_KEY, INTERVAL_NAME }, ERRORS } },
		{ "errors",
		  "Calls that failed",
		  { { FACET_KEY, INTERVAL_NAME }, { FACET_KEY, SYSCALL_ERROR } },
		  .needed = SYSCALL_ERROR },
		{ "tasks", "By task", { TASK_FACETS, ERRORS } },
	};

	TRY(break_down(&syscall_source, request->values[0], breakdowns, scan, request, result));
	TRY(scan_require(scan, ROLE_BIT(ROLE_SYSCALL_ENTRY), "entries to system calls",
			 syscall_source.record));
	return scan_require(scan, ROLE_BIT(ROLE_SYSCALL_EXIT), "exits from system calls",
			    syscall_source.record);
}

const struct analysis syscalls_analysis = {
	.name = "syscalls",
	.summary = "Show the time in system calls, and their errors",
	.description =
		"Pairs the entries of system calls with their exits, and sums the time, which\n"
		"includes sleep, for each call and task. An error is a result from -4095 to -1.\n"
		"'record --preset syscalls' records the events that it needs.\n",
	.see_also = "spans sql record analyses.md",
	.examples = "  tracelathe syscalls trace.dat\n"
		    "  tracelathe syscalls --comm sqlite3 --sort errors trace.dat\n",
	.settings = { { 0, "arch", "MACHINE",
			"whose numbers the calls have, as uname -m\nnames it (default: the "
			"trace's)" } },
	.needs_span_late = true,
	.run = run,
};
