/* The records other than samples, as events of the system "perf". Their payload is their body. */
#include "formats/perf/file.h"

#define MAX_MEMBERS 11
#define TEXT 0 /* the size of a member that runs to the end */
#define NO_PART PARTS

struct member {
	const char *name;
	uint8_t offset, size;
	enum part part;
};

#define TASK                          \
	{ "pid", 0, 4, PART_PID },    \
	{                             \
		"tid", 4, 4, PART_TID \
	}
#define RANGE                                                  \
	{ "start", 8, 8, NO_PART }, { "len", 16, 8, NO_PART }, \
	{                                                      \
		"pgoff", 24, 8, NO_PART                        \
	}
#define FAMILY                                                                                  \
	{ "pid", 0, 4, PART_PID }, { "ppid", 4, 4, PART_OTHER_PID }, { "tid", 8, 4, PART_TID }, \
	{                                                                                       \
		"ptid", 12, 4, PART_OTHER_TID                                                   \
	}
#define THROTTLING                          \
	{ "id", 8, 8, NO_PART },            \
	{                                   \
		"stream_id", 16, 8, NO_PART \
	}

static const struct side_record {
	const char *name;
	enum role role;
	struct member members[MAX_MEMBERS];
} side_records[KERNEL_RECORD_TYPES] = {
	[PERF_MMAP] = { "mmap", ROLE_MAP, { TASK, RANGE, { "filename", 32, TEXT, NO_PART } } },
	[PERF_MMAP2] = { "mmap2",
			 ROLE_MAP,
			 { TASK,
			   RANGE,
			   { "prot", 56, 4, NO_PART },
			   { "flags", 60, 4, NO_PART },
			   { "filename", 64, TEXT, NO_PART } } },
	[PERF_KSYMBOL] = { "ksymbol",
			   ROLE_MAP,
			   { { "addr", 0, 8, NO_PART },
			     { "len", 8, 4, NO_PART },
			     { "type", 12, 2, NO_PART },
			     { "flags", 14, 2, NO_PART },
			     { "name", 16, TEXT, NO_PART } } },
	[PERF_COMM] = { "comm", ROLE_RENAME, { TASK, { "comm", 8, TEXT, PART_NAME } } },
	[PERF_FORK] = { "fork", ROLE_FORK, { FAMILY } },
	[PERF_EXIT] = { "exit", ROLE_EXIT, { FAMILY } },
	[PERF_LOST] = { "lost_events", ROLE_LOSS, { { "count", 8, 8, PART_COUNT } } },
	[PERF_LOST_SAMPLES] = { "lost_samples", ROLE_NONE, { { "lost", 0, 8, PART_COUNT } } },
	[PERF_THROTTLE] = { "throttle", ROLE_NONE, { THROTTLING } },
	[PERF_UNTHROTTLE] = { "unthrottle", ROLE_NONE, { THROTTLING } },
	[PERF_READ] = { "read", ROLE_NONE, { TASK, { "value", 8, 8, NO_PART } } },
	[PERF_SWITCH] = { "switch" },
	[PERF_SWITCH_CPU_WIDE] = { "switch_cpu_wide",
				   ROLE_NONE,
				   { { "next_prev_pid", 0, 4, NO_PART },
				     { "next_prev_tid", 4, 4, NO_PART } } },
	[PERF_NAMESPACES] = { "namespaces",
			      ROLE_NONE,
			      { TASK, { "nr_namespaces", 8, 8, NO_PART } } },
	[PERF_BPF_EVENT] = { "bpf_event",
			     ROLE_NONE,
			     { { "type", 0, 2, NO_PART },
			       { "flags", 2, 2, NO_PART },
			       { "id", 4, 4, NO_PART } } },
	[PERF_CGROUP] = { "cgroup",
			  ROLE_NONE,
			  { { "id", 0, 8, NO_PART }, { "path", 8, TEXT, NO_PART } } },
};

/* PERF_LOST_SAMPLES is a loss when the kernel writes it, and a summary of losses when perf does. */
static const struct side_record kernels_lost_samples = { "lost_events",
							 ROLE_LOSS,
							 { { "count", 0, 8, PART_COUNT } } };

static struct field field_of(const struct member *member, bool swap)
{
	struct field field = { .name = member->name,
			       .type = "char",
			       .kind = FIELD_STRING,
			       .place = PLACE_TAIL,
			       .offset = member->offset,
			       .size = member->size,
			       .element_size = 1,
			       .swap = swap };

	if (member->size != TEXT) {
		field.place = PLACE_FIXED;
		field.is_signed = span_ends(span_of(member->name), "id") && member->size == 4;
		field.is_hex = !strcmp(member->name, "start") || !strcmp(member->name, "addr");
		field.type = field.is_signed ? "pid_t" : "unsigned";
		field_make_integer(&field);
	}
	return field;
}

static uint64_t read_misc_bit(const struct field *field, const struct event *event)
{
	return (perf_record_misc(perf_record_of(event)) & field->offset) != 0;
}

/* A bit of the header's `misc`, whose mask is kept in `offset`. */
static const struct field *add_flag(struct event_class *class, struct field *fields,
				    const char *name, unsigned mask)
{
	fields[class->field_count] = (struct field){ .name = name,
						     .type = "bool",
						     .place = PLACE_COMPUTED,
						     .offset = mask,
						     .size = 1,
						     .element_size = 1,
						     .read = read_misc_bit };
	return &fields[class->field_count++];
}

static struct tl_error *add_class(struct perf_file *file, enum perf_record_type type,
				  const struct side_record *record, struct event_class *class)
{
	const char *system = record->role == ROLE_LOSS ? "" : "perf";
	struct field *fields = arena_array(&file->trace.arena, struct field, MAX_MEMBERS);

	if (!fields)
		return error_no_memory();
	*class = (struct event_class){ system,          record->name,     .role = record->role,
				       .is_side = true, .prepared = true, .fields = fields };
	for (const struct member *member = record->members; member->name; member++) {
		fields[class->field_count] = field_of(member, file->swap);
		if (member->part != NO_PART)
			class->parts[member->part] = &fields[class->field_count];
		class->least_size = MAX(class->least_size, (uint32_t)member->offset + member->size);
		class->field_count++;
	}
	if (type == PERF_COMM)
		add_flag(class, fields, "exec", MISC_COMM_EXEC);
	if (type == PERF_FORK)
		class->parts[PART_ALREADY_RUNNING] =
			add_flag(class, fields, "already_running", MISC_FORK_EXEC);
	if (type == PERF_SWITCH || type == PERF_SWITCH_CPU_WIDE) {
		add_flag(class, fields, "out", MISC_SWITCH_OUT);
		add_flag(class, fields, "preempt", MISC_SWITCH_PREEMPT);
	}
	return trace_add_class(&file->trace, class);
}

struct tl_error *side_classes_add(struct perf_file *file)
{
	for (unsigned type = 0; type < KERNEL_RECORD_TYPES; type++) {
		if (side_records[type].name)
			TRY(add_class(file, type, &side_records[type], &file->side_classes[type]));
	}
	return add_class(file, PERF_LOST_SAMPLES, &kernels_lost_samples, &file->lost_samples);
}
