/* A class for each recorded event, with the members of its samples as fields. */
#include "formats/perf/file.h"
#include "tracepoint/event_format.h"

#define AT(member) offsetof(struct perf_sample, member)

static const struct member {
	const char *name;
	uint64_t asked_by; /* 0 for one that is always there */
	size_t offset;
	uint8_t element_size; /* 0 for a number */
	bool is_hex;
} members[] = {
	{ "ip", SAMPLE_IP, AT(ip), .is_hex = true },
	{ "period", 0, AT(period) },
	{ "addr", SAMPLE_ADDR, AT(addr), .is_hex = true },
	{ "id", SAMPLE_ID | SAMPLE_IDENTIFIER, AT(id) },
	{ "stream_id", SAMPLE_STREAM_ID, AT(stream_id) },
	{ "weight", SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, AT(weight) },
	{ "ins_lat", SAMPLE_WEIGHT_STRUCT, AT(instruction_latency) },
	{ "retire_lat", SAMPLE_WEIGHT_STRUCT, AT(retire_latency) },
	{ "data_src", SAMPLE_DATA_SRC, AT(data_src), .is_hex = true },
	{ "transaction", SAMPLE_TRANSACTION, AT(transaction) },
	{ "phys_addr", SAMPLE_PHYS_ADDR, AT(phys_addr), .is_hex = true },
	{ "cgroup", SAMPLE_CGROUP, AT(cgroup) },
	{ "data_page_size", SAMPLE_DATA_PAGE_SIZE, AT(data_page_size) },
	{ "code_page_size", SAMPLE_CODE_PAGE_SIZE, AT(code_page_size) },
	{ "user_regs_abi", SAMPLE_REGS_USER, AT(user.abi) },
	{ "intr_regs_abi", SAMPLE_REGS_INTR, AT(interrupt.abi) },
	{ "read", SAMPLE_READ, AT(read), 8 },
	{ "callchain", SAMPLE_CALLCHAIN, AT(callchain), 8, true },
	{ "branches", SAMPLE_BRANCH_STACK, AT(branches), 8, true },
	{ "user_regs", SAMPLE_REGS_USER, AT(user.values), 8, true },
	{ "intr_regs", SAMPLE_REGS_INTR, AT(interrupt.values), 8, true },
	{ "user_stack", SAMPLE_STACK_USER, AT(stack), 1 },
	{ "raw", SAMPLE_RAW, AT(raw), 1 },
};

static void copy_member(const struct field *field, const struct event *event, void *value,
			size_t size)
{
	struct perf_sample sample;

	perf_sample_parse(perf_record_of(event), &sample);
	memcpy(value, (const char *)&sample + ((const struct member *)field->detail)->offset, size);
}

static uint64_t read_member(const struct field *field, const struct event *event)
{
	uint64_t value;

	copy_member(field, event, &value, sizeof(value));
	return value;
}

static struct span locate_member(const struct field *field, const struct event *event)
{
	struct span bytes;

	copy_member(field, event, &bytes, sizeof(bytes));
	return bytes.size ? bytes : SPAN("");
}

static struct field field_of(const struct perf_file *file, const struct member *member)
{
	return (struct field){
		.name = member->name,
		.type = member->element_size == 1 ? "u8" : "u64",
		.kind = member->element_size ? FIELD_ARRAY : FIELD_INTEGER,
		.place = PLACE_COMPUTED,
		.size = member->element_size ? 0 : 8,
		.element_size = member->element_size ? member->element_size : 8,
		.is_hex = member->is_hex,
		.swap = file->swap,
		.read = read_member,
		.locate = member->element_size ? locate_member : NULL,
		.detail = member,
	};
}

/* Adds the members after the fields that the class has. Its parts go on pointing at the old copies.
 */
static void add_members(struct event_class *class, uint64_t sample_type)
{
	struct perf_file *file = perf_file_of(class->trace);
	struct arena *arena = &file->trace.arena;
	struct field *fields =
		arena_array(arena, struct field, class->field_count + ARRAY_SIZE(members));
	size_t count = class->field_count;

	for (size_t i = 0; fields && i < count; i++)
		fields[i] = class->fields[i];
	array_each(member, members) {
		if (!fields || (member->asked_by && !(member->asked_by & sample_type)))
			continue;
		struct field *field = &fields[count++];

		*field = field_of(file, member);
		/* A line of text has room for a sample's numbers, or for a tracepoint's own fields.
		 */
		field->is_common = class->is_tracepoint ||
				   (member->element_size && member->asked_by != SAMPLE_RAW);
		if (class_find_field(class, span_of(member->name)) &&
		    !(field->name = arena_printf(arena, "perf_%s", member->name)))
			fields = NULL;
	}
	if (!fields) {
		findings_fail(&file->trace.findings, error_no_memory());
		return;
	}
	class->fields = fields;
	class->field_count = count;
}

static void prepare_plain(struct event_class *class)
{
	add_members(class, attr_members(container_of(class, struct perf_attr, plain)));
}

static void prepare_tracepoint(struct event_class *class)
{
	uint64_t sample_type = 0;

	event_format_prepare(class);
	vector_each(attr, &perf_file_of(class->trace)->attrs)
		sample_type |= (*attr)->tracepoint == class ? (*attr)->sample_type : 0;
	add_members(class, sample_type & ~(uint64_t)SAMPLE_RAW);
}

static struct event_class *find_format(const struct perf_file *file, const struct perf_attr *attr)
{
	const struct tracing_data *tracing = file->trace.tracing;

	if (attr->type != TYPE_TRACEPOINT || !tracing || attr->config >= tracing->by_id.count ||
	    !tracing->by_id.items[attr->config])
		return NULL;
	return &tracing->by_id.items[attr->config]->class;
}

/* "cycles" for "cycles:ppp" and for "cpu_core/cycles/u". */
static struct span bare_name(struct span name)
{
	span_seek(&name, "/");
	name = span_split(&name, '/');
	return span_split(&name, ':');
}

static struct tl_error *add_classes(struct perf_file *file, struct perf_attr *attr)
{
	struct event_class *format = find_format(file, attr);
	struct arena *arena = &file->trace.arena;

	if (!attr->name)
		attr->name = format ? arena_printf(arena, "%s:%s", format->system, format->name) :
				      attr_usual_name(attr, arena);
	if (!attr->name)
		return error_no_memory();
	attr->is_off_cpu = attr_is_bpf_output(attr) && attr->sample_type & SAMPLE_RAW &&
			   !strcmp(attr->name, OFF_CPU_EVENT);
	if (!format && attr->type == TYPE_TRACEPOINT && attr->sample_type & SAMPLE_RAW &&
	    (!file->trace.tracing || file->lender))
		findings_notice(
			&file->trace.findings,
			"its tracepoints lack their formats; record them for a moment in the "
			"same boot, and name that perf.data with --formats-from");
	if (format && attr->sample_type & SAMPLE_RAW) {
		attr->tracepoint = format;
		format->prepare = prepare_tracepoint;
	}
	attr->plain = (struct event_class){
		.system = "", .name = attr->name, .role = ROLE_SAMPLE, .prepare = prepare_plain
	};
	if (format) {
		attr->plain.system = format->system;
		attr->plain.name = format->name;
	} else if (!(attr->plain.alias = arena_string(arena, bare_name(span_of(attr->name))))) {
		return error_no_memory();
	}
	return trace_add_class(&file->trace, &attr->plain);
}

struct tl_error *sample_classes_add(struct perf_file *file)
{
	vector_each(attr, &file->attrs)
		TRY(add_classes(file, *attr));
	return NULL;
}
