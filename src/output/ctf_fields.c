#include "output/ctf_fields.h"

#include "engine/switches.h"
#include "formats/perf/perf.h"

/* How many members a class can get besides two for each of its fields. */
#define MOST_EXTRAS 64
#define AT(member) offsetof(struct perf_sample, member)

/* In the order of perf's own conversion. What that leaves out follows the tracepoint's fields. */
static const struct sample_member {
	const char *name;
	uint64_t asked_by;
	enum step_kind kind;
	uint32_t offset;
	uint8_t size;
	bool is_hex, is_extra;
} sample_members[] = {
	{ "perf_ip", SAMPLE_IP, STEP_SAMPLE_NUMBER, AT(ip), 8, true },
	{ "perf_tid", SAMPLE_TID, STEP_TID, 0, 4 },
	{ "perf_pid", SAMPLE_TID, STEP_PID, 0, 4 },
	{ "perf_id", SAMPLE_ID | SAMPLE_IDENTIFIER, STEP_SAMPLE_NUMBER, AT(id), 8 },
	{ "perf_stream_id", SAMPLE_STREAM_ID, STEP_SAMPLE_NUMBER, AT(stream_id), 8 },
	{ "perf_period", SAMPLE_PERIOD | SAMPLE_READ, STEP_SAMPLE_NUMBER, AT(period), 8 },
	{ "perf_weight", SAMPLE_WEIGHT, STEP_SAMPLE_NUMBER, AT(weight), 8 },
	{ "perf_data_src", SAMPLE_DATA_SRC, STEP_SAMPLE_NUMBER, AT(data_src), 8 },
	{ "perf_transaction", SAMPLE_TRANSACTION, STEP_SAMPLE_NUMBER, AT(transaction), 8 },
	{ "perf_callchain", SAMPLE_CALLCHAIN, STEP_SAMPLE_SEQUENCE, AT(callchain), 8, true },
#define EXTRA(name, asked_by, kind, member, size, is_hex)                                      \
	{                                                                                      \
		"perf_" name, SAMPLE_##asked_by, STEP_SAMPLE_##kind, AT(member), size, is_hex, \
			true                                                                   \
	}
	EXTRA("addr", ADDR, NUMBER, addr, 8, true),
	EXTRA("phys_addr", PHYS_ADDR, NUMBER, phys_addr, 8, true),
	EXTRA("weight", WEIGHT_STRUCT, NUMBER, weight, 8, false),
	EXTRA("ins_lat", WEIGHT_STRUCT, NUMBER, instruction_latency, 8, false),
	EXTRA("retire_lat", WEIGHT_STRUCT, NUMBER, retire_latency, 8, false),
	EXTRA("cgroup", CGROUP, NUMBER, cgroup, 8, false),
	EXTRA("data_page_size", DATA_PAGE_SIZE, NUMBER, data_page_size, 8, false),
	EXTRA("code_page_size", CODE_PAGE_SIZE, NUMBER, code_page_size, 8, false),
	EXTRA("read", READ, SEQUENCE, read, 8, false),
	EXTRA("branches", BRANCH_STACK, SEQUENCE, branches, 8, true),
	EXTRA("branch_counters", BRANCH_STACK, SEQUENCE, branch_counters, 8, true),
	EXTRA("user_regs_abi", REGS_USER, NUMBER, user.abi, 8, false),
	EXTRA("user_regs", REGS_USER, SEQUENCE, user.values, 8, true),
	EXTRA("intr_regs_abi", REGS_INTR, NUMBER, interrupt.abi, 8, false),
	EXTRA("intr_regs", REGS_INTR, SEQUENCE, interrupt.values, 8, true),
	EXTRA("user_stack", STACK_USER, SEQUENCE, stack, 1, true),
	EXTRA("aux", AUX, SEQUENCE, aux, 1, true),
	EXTRA("raw", RAW, SEQUENCE, raw, 1, true),
};

struct builder {
	struct arena *arena;
	struct ctf_node *root;
	struct field_step *steps;
	size_t step_count;
	bool failed;
};

struct number_form {
	unsigned size;
	bool is_signed, is_hex, swap;
};

static struct builder builder_for(struct arena *arena, size_t capacity)
{
	static const struct ctf_type structure = { CTF_STRUCT };
	struct ctf_node *nodes = arena_array(arena, struct ctf_node, 1 + capacity);
	struct field_step *steps = arena_array(arena, struct field_step, capacity);

	if (nodes)
		*nodes = (struct ctf_node){ &structure, .children = nodes + 1, .kind = CTF_STRUCT };
	return (struct builder){ arena, nodes, steps, .failed = !nodes || !steps };
}

static bool is_taken(const struct ctf_node *root, const char *name)
{
	for (uint32_t i = 0; i < root->child_count; i++) {
		if (!strcmp(root->children[i].name, name))
			return true;
	}
	return false;
}

static struct ctf_node node_of(struct builder *builder, struct ctf_type model, bool swap)
{
	struct ctf_type *type = arena_new(builder->arena, struct ctf_type);

	builder->failed |= !type;
	if (type)
		*type = model;
	return (struct ctf_node){ type, .kind = model.kind, .is_plain = true,
				  .is_big_endian = swap != HOST_IS_BIG_ENDIAN };
}

static struct ctf_node number_node(struct builder *builder, struct number_form form)
{
	return node_of(builder,
		       (struct ctf_type){ CTF_INTEGER, .bits = (uint8_t)(8 * form.size),
					  .base = form.is_hex ? 16 : 10,
					  .is_signed = form.is_signed },
		       form.swap);
}

/* A name that repeats gets a number, as perf gives it. NULL if there is no memory. */
static struct ctf_node *add_member(struct builder *builder, const char *name, struct ctf_node node)
{
	struct ctf_node *root = builder->root;

	node.name = name;
	for (unsigned n = 1; !builder->failed && node.name && is_taken(root, node.name); n++)
		node.name = arena_printf(builder->arena, "%s_dupl_%u", name, n);
	builder->failed |= !node.name;
	if (builder->failed)
		return NULL;
	node.parent = root;
	root->children[root->child_count] = node;
	return &root->children[root->child_count++];
}

static void add_number(struct builder *builder, const char *name, struct number_form form)
{
	add_member(builder, name, number_node(builder, form));
}

static void add_string(struct builder *builder, const char *name)
{
	add_member(builder, name, node_of(builder, (struct ctf_type){ CTF_STRING }, false));
}

static struct ctf_node *add_array(struct builder *builder, const char *name,
				  struct number_form form, uint64_t length)
{
	struct ctf_node *element = arena_new(builder->arena, struct ctf_node);
	struct ctf_node *array = add_member(
		builder, name,
		node_of(builder, (struct ctf_type){ CTF_ARRAY, .length = length }, false));

	builder->failed |= !element || !array;
	if (builder->failed)
		return NULL;
	*element = number_node(builder, form);
	element->parent = array;
	array->children = element;
	array->child_count = 1;
	return array;
}

static void add_sequence(struct builder *builder, const char *name, const char *count_name,
			 struct number_form form)
{
	struct ctf_node *count = add_member(
		builder, count_name ? count_name : arena_printf(builder->arena, "%s_size", name),
		number_node(builder, (struct number_form){ sizeof(uint32_t) }));
	struct ctf_node *array = add_array(builder, name, form, 0);

	if (!array)
		return;
	array->source = count;
	count->slot = 1;
}

static void add_step(struct builder *builder, struct field_step step)
{
	if (builder->failed)
		return;
	struct field_step *last = &builder->steps[builder->step_count - (builder->step_count > 0)];

	if (builder->step_count && step.kind == STEP_COPY && last->kind == STEP_COPY &&
	    last->offset + last->size == step.offset)
		last->size += step.size;
	else
		builder->steps[builder->step_count++] = step;
}

/* perf takes what is unsigned and long for an address. */
static bool shows_as_hex(const struct event_class *class, const struct field *field)
{
	return field->is_hex || (class->is_tracepoint && !field->is_signed &&
				 (strstr(field->type, "long") || strchr(field->type, '*')));
}

static void add_copy(struct builder *builder, const struct event_class *class, uint32_t offset,
		     uint32_t size)
{
	add_step(builder,
		 (struct field_step){ offset + size <= class->least_size ? STEP_COPY : STEP_PADDED,
				      offset, size });
}

static void add_field(struct builder *builder, const struct event_class *class,
		      const struct field *field)
{
	bool is_perf = class->trace->format == &perf_format, is_fixed = field->place == PLACE_FIXED;
	/* perf does not protect a leading underscore, so its users know such names without. */
	const char *name = field->name + (is_perf && field->name[0] == '_' && field->name[1]);
	struct number_form form = { field->element_size, field->is_signed && !class->is_side,
				    shows_as_hex(class, field), field->swap };

	if (field->kind == FIELD_STRING) {
		add_string(builder, name);
		add_step(builder, (struct field_step){ STEP_STRING, .field = field });
	} else if (field->kind == FIELD_ARRAY && !is_fixed) {
		add_sequence(builder, name, NULL, form);
		add_step(builder, (struct field_step){ STEP_SEQUENCE, 0, form.size, field });
	} else if (field->kind == FIELD_ARRAY) {
		add_array(builder, name, form, field->size / form.size);
		add_copy(builder, class, field->offset, field->size / form.size * form.size);
	} else if (is_fixed) {
		add_number(builder, name, form);
		add_copy(builder, class, field->offset, field->size);
	} else {
		form.swap = false;
		add_number(builder, name, form);
		add_step(builder, (struct field_step){ STEP_NUMBER, 0, form.size, field });
	}
}

/* CTF has no place for a table of symbols. */
static void add_symbols(struct builder *builder, const struct field *field)
{
	if (!field)
		return;
	add_string(builder, arena_printf(builder->arena, "%s_name", field->name));
	add_step(builder, (struct field_step){ STEP_SYMBOLS, .field = field });
}

/* A stack's record is as long as the stack, whatever its format says. */
static const struct field *to_the_end(struct builder *builder, const struct field *field)
{
	struct field *copy = arena_new(builder->arena, struct field);

	builder->failed |= !copy;
	if (builder->failed)
		return field;
	*copy = *field;
	copy->place = PLACE_TAIL;
	return copy;
}

static void add_old_state(struct builder *builder, const struct event_class *class,
			  const struct field *field)
{
	struct field *original = arena_new(builder->arena, struct field);

	builder->failed |= !original;
	if (builder->failed)
		return;
	add_number(builder, field->name, (struct number_form){ sizeof(uint64_t), true });
	add_step(builder, (struct field_step){ STEP_OLD_STATE, 0, sizeof(uint64_t), field });
	*original = *field;
	original->name = "prev_state_original";
	add_field(builder, class, original);
}

static void add_own_fields(struct builder *builder, const struct translator *translator,
			   const struct event_class *class)
{
	bool is_perf = class->trace->format == &perf_format;
	bool is_call = class->role >= ROLE_CALL && class->role <= ROLE_CALL_EXIT;

	for (size_t i = 0; i < class->field_count; i++) {
		const struct field *field = &class->fields[i];
		bool is_stack = class->role == ROLE_STACK && field->kind == FIELD_ARRAY &&
				field->place != PLACE_COMPUTED;

		if (is_perf && field->place == PLACE_COMPUTED)
			continue;
		if (is_stack)
			field = to_the_end(builder, field);
		if (translator->for_trace_compass && class->role == ROLE_SWITCH &&
		    class->parts[PART_STATE] &&
		    !strcmp(field->name, class->parts[PART_STATE]->name) &&
		    !switch_has_old_states(class))
			add_old_state(builder, class, field);
		else
			add_field(builder, class, field);
		if (is_stack && !strcmp(class->name, "kernel_stack"))
			add_symbols(builder, field);
	}
	if (is_call && !is_perf) {
		add_symbols(builder, class->parts[PART_ADDRESS]);
		add_symbols(builder, class->parts[PART_CALLER]);
	}
	if (class_has_printk(class)) {
		add_string(builder, "message");
		add_step(builder, (struct field_step){ STEP_MESSAGE });
	}
}

static void add_sample_members(struct builder *builder, uint64_t sample_type, bool swap,
			       bool extras)
{
	array_each(member, sample_members) {
		bool is_sequence = member->kind == STEP_SAMPLE_SEQUENCE;
		struct number_form form = { member->size, member->kind < STEP_SAMPLE_NUMBER,
					    member->is_hex, is_sequence && swap };

		if (!(member->asked_by & sample_type) || member->is_extra != extras)
			continue;
		if (is_sequence)
			add_sequence(builder, member->name, NULL, form);
		else
			add_number(builder, member->name, form);
		add_step(builder,
			 (struct field_step){ member->kind, member->offset, member->size });
	}
}

/* Several recorded events may share a tracepoint. */
static void add_sample(struct builder *builder, const struct translator *translator,
		       const struct event_class *class, const char **name)
{
	bool swap = false, is_bpf_output = false;
	uint64_t type = 0;

	vector_each(item, perf_attrs(class->trace)) {
		const struct perf_attr *attr = *item;

		if (attr->tracepoint != class && &attr->plain != class)
			continue;
		*name = type ? *name : attr->name;
		type |= attr_members(attr);
		swap = attr->swap;
		is_bpf_output = attr_is_bpf_output(attr);
	}
	add_sample_members(builder, type, swap, false);
	add_own_fields(builder, translator, class);
	if (is_bpf_output) {
		add_sequence(builder, "raw_data", "raw_len",
			     (struct number_form){ sizeof(uint32_t), false, true, swap });
		add_step(builder,
			 (struct field_step){ STEP_SAMPLE_SEQUENCE, AT(raw), sizeof(uint32_t) });
	}
	if (is_bpf_output || class->is_tracepoint)
		type &= ~(uint64_t)SAMPLE_RAW;
	add_sample_members(builder, type, swap, true);
}

static bool is_known_to_perf(const struct field *field)
{
	return field->kind == FIELD_STRING || span_ends(span_of(field->name), "id") ||
	       !strcmp(field->name, "start");
}

static void add_side_record(struct builder *builder, const struct event_class *class)
{
	const struct field *end = class->fields + class->field_count;

	for (const struct field *field = class->fields; field < end; field++) {
		if (is_known_to_perf(field))
			add_field(builder, class, field);
	}
	if (class->role == ROLE_FORK || class->role == ROLE_EXIT) {
		add_number(builder, "time",
			   (struct number_form){ sizeof(uint64_t), .swap = class->fields->swap });
		add_copy(builder, class, class->least_size, sizeof(uint64_t));
	}
	for (const struct field *field = class->fields; field < end; field++) {
		if (!is_known_to_perf(field))
			add_field(builder, class, field);
	}
}

struct tl_error *translation_make(struct translator *translator, const struct event_class *class,
				  struct translation *translation)
{
	static const struct field record = { "record",          "u8",
					     FIELD_ARRAY,       PLACE_TAIL,
					     .element_size = 1, .is_hex = true };
	struct builder builder =
		builder_for(translator->arena, 3 * class->field_count + MOST_EXTRAS);
	bool is_sample = class->trace->format == &perf_format && !class->is_side;
	const char *name = class->is_side ?
				   arena_printf(builder.arena, "perf_%s", class->name) :
				   arena_printf(builder.arena, "%s%s%s", CLASS_NAME_ARGS(class));

	if (class_has_printk(class) && !translator->memo &&
	    !(translator->memo = arena_new(builder.arena, struct memo)))
		return error_no_memory();
	if (class->is_side)
		add_side_record(&builder, class);
	else if (is_sample)
		add_sample(&builder, translator, class, &name);
	else if (class->role == ROLE_UNREADABLE)
		add_field(&builder, class, &record);
	else
		add_own_fields(&builder, translator, class);
	*translation = (struct translation){ name, builder.root, builder.steps, builder.step_count,
					     is_sample };
	return builder.failed || !name ? error_no_memory() : NULL;
}

bool names_instances(const struct trace *trace)
{
	vector_each(instance, &trace->instances) {
		if (*(*instance)->name)
			return true;
	}
	return false;
}

struct tl_error *translate_contexts(struct arena *arena, const struct trace *trace, bool has_cpu,
				    struct ctf_stream_plan *plan)
{
	struct builder packet = builder_for(arena, 2), task = builder_for(arena, 3);
	struct number_form id = { sizeof(int32_t), true };

	if (has_cpu)
		add_number(&packet, "cpu_id", (struct number_form){ sizeof(uint32_t) });
	if (names_instances(trace))
		add_string(&packet, "instance");
	if (trace->knows_processes)
		add_number(&task, "pid", id);
	add_number(&task, "tid", id);
	add_string(&task, "procname");
	plan->packet_context = packet.root;
	plan->common_context = trace->format == &perf_format ? NULL : task.root;
	return packet.failed || task.failed ? error_no_memory() : NULL;
}
