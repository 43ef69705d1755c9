/* The blk tracer. Its records have no format file, and are printed as the kernel does. */
#include "tracepoint/printers/blk.h"

#include "tracepoint/event_format.h"
#include "tracepoint/print/helper.h"

/* The format that trace-cmd makes up, for -R and for filters. */
static const char fields[] = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\n"
			     "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\n"
			     "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\n"
			     "\tfield:int common_pid;\toffset:4;\tsize:4;\n"
			     "\tfield:u64 sector;\toffset:16;\tsize:8;\tsigned:0;\n"
			     "\tfield:int bytes;\toffset:24;\tsize:4;\tsigned:0;\n"
			     "\tfield:int action;\toffset:28;\tsize:4;\tsigned:0;\n"
			     "\tfield:int pid;\toffset:32;\tsize:4;\tsigned:0;\n"
			     "\tfield:int device;\toffset:36;\tsize:4;\tsigned:0;\n"
			     "\tfield:int cpu;\toffset:40;\tsize:4;\tsigned:0;\n"
			     "\tfield:short error;\toffset:44;\tsize:2;\tsigned:0;\n"
			     "\tfield:short pdu_len;\toffset:46;\tsize:2;\tsigned:0;\n"
			     "\tfield:void data;\toffset:48;\tsize:0;\n";

#define CLASSIC_SIZE 48
#define RECENT_SIZE 64
#define AT(member) offsetof(struct request, member)

/* The bits of a record's action above its verb. */
enum {
	VERB_MASK = 0xfeff,
	HAS_CGROUP = 1 << 8,
	IS_WRITE = 1 << 17,
	IS_FLUSH = 1 << 18,
	IS_SYNC = 1 << 19,
	IS_PASSTHROUGH = 1 << 25,
	IS_NOTE = 1 << 26,
	IS_AHEAD = 1 << 27,
	IS_META = 1 << 28,
	IS_DISCARD = 1 << 29,
	MESSAGE = IS_NOTE | 2,
};
#define IS_FUA (1u << 31)
#define WRITES_ZEROES ((uint64_t)1 << 38)

enum shape {
	REQUEST,
	RESULT,
	PLUG,
	UNPLUG,
	SPLIT,
	REMAP,
	TEXT
};

/* From verb 1 on. */
static const struct verb {
	const char *letters;
	enum shape shape;
} verbs[] = {
	{ "Q", REQUEST }, { "M", REQUEST }, { "F", REQUEST }, { "G", REQUEST }, { "S", REQUEST },
	{ "R", RESULT },  { "D", REQUEST }, { "C", RESULT },  { "P", PLUG },    { "U", UNPLUG },
	{ "UT", UNPLUG }, { "I", REQUEST }, { "X", SPLIT },   { "B", REQUEST }, { "A", REMAP },
};

/* The members from `action` to `data_size` lie where the layout puts them. */
struct request {
	uint64_t sector, bytes, action, pid, device, cpu, error, data_size, cgroup;
	struct span rest; /* all that follows the header */
	struct span data; /* without the cgroup and the padding */
};

/* Whether the length of the data, at `offset`, explains the record's size but for padding. */
static bool has_layout(struct span record, bool swap, size_t offset, size_t header)
{
	return record.size >= header &&
	       record.size - header - load_u16(record.data + offset, swap) < 8;
}

/* The common fields overwrite the version, so only the size and the pid's place tell. */
static bool is_recent(const struct event *event, bool swap)
{
	struct span record = event_payload(event);

	return has_layout(record, swap, 50, RECENT_SIZE) &&
	       (!has_layout(record, swap, 46, CLASSIC_SIZE) ||
		load_u32(record.data + 28, swap) == (uint32_t)event->tid);
}

static struct request read_request(const struct event *event)
{
	bool swap = event->class->trace->tracing->swap;
	struct cursor in = cursor_over(event_payload(event), swap);
	bool recent = is_recent(event, swap);
	struct request request = { 0 };

	cursor_bytes(&in, 16);
	request.sector = cursor_u64(&in);
	request.bytes = cursor_u32(&in);
	if (recent) {
		request.pid = cursor_u32(&in);
		request.action = cursor_u64(&in);
	} else {
		request.action = cursor_u32(&in);
		request.pid = cursor_u32(&in);
	}
	request.device = cursor_u32(&in);
	request.cpu = cursor_u32(&in);
	request.error = cursor_u16(&in);
	request.data_size = cursor_u16(&in);
	request.rest = span_from(event_payload(event), recent ? RECENT_SIZE : CLASSIC_SIZE);
	in = cursor_over(span_first(request.rest, (size_t)request.data_size), swap);
	if (request.action & HAS_CGROUP)
		request.cgroup = cursor_u64(&in);
	request.data = cursor_rest(&in);
	return request;
}

static uint64_t read_member(const struct field *field, const struct event *event)
{
	struct request request = read_request(event);

	return load_u64((const char *)&request + *(const size_t *)field->detail, false);
}

static struct span locate_rest(const struct field *field, const struct event *event)
{
	(void)field;
	return read_request(event).rest;
}

/* The format has the classic offsets, so the fields that the recent layout moved are computed. */
static void prepare(struct event_class *class)
{
	static const size_t moved[] = { AT(action), AT(pid),   AT(device),
					AT(cpu),    AT(error), AT(data_size) };

	event_format_prepare(class);
	struct field *field = (struct field *)class_find_field(class, SPAN("action"));

	if (!field)
		return;
	field->size = sizeof(uint64_t);
	array_each(member, moved) {
		field->place = PLACE_COMPUTED;
		field->read = read_member;
		field->detail = member;
		field_make_integer(field++);
	}
	field->place = PLACE_COMPUTED;
	field->locate = locate_rest;
}

/* Its id follows that of whichever of these the kernel has. */
static const char *const predecessors[] = { "power", "kmem_free", "user_stack" };

struct tl_error *blk_add_format(struct tracing_data *tracing)
{
	const struct tracepoint *before = NULL;

	for (size_t i = 0; !before && i < ARRAY_SIZE(predecessors); i++)
		before = tracing_find(tracing, "ftrace", predecessors[i]);
	if (!before || before->id == UINT16_MAX)
		return NULL;
	uint32_t id = before->id + 1;

	if (id < tracing->by_id.count && tracing->by_id.items[id])
		return NULL;
	const char *text = arena_printf(
		&tracing->trace->arena,
		"name: blktrace\nID: %u\nformat:\n%s\nprint fmt: \"%%d\", REC->pid\n", id, fields);

	if (!text)
		return error_no_memory();
	TRY(tracing_add_format(tracing, "ftrace", span_of(text), 0));
	tracing->by_id.items[id]->is_built_in = true;
	tracing->by_id.items[id]->class.prepare = prepare;
	return NULL;
}

struct block_step blk_step_of(const struct event *event)
{
	struct request request = read_request(event);
	unsigned number = request.action & VERB_MASK;
	struct block_step step = { .device = (uint32_t)request.device,
				   .sectors = (uint32_t)request.bytes >> SECTOR_SHIFT,
				   .sector = request.sector,
				   .error = (int16_t)request.error };

	if (number - 1 < ARRAY_SIZE(verbs) && !(request.action & (IS_NOTE | IS_PASSTHROUGH)))
		step.role = block_role_of(verbs[number - 1].letters[0]);
	step.operation = request.action & IS_DISCARD ? BLOCK_DISCARD :
			 request.action & IS_WRITE   ? BLOCK_WRITE :
			 request.bytes               ? BLOCK_READ :
			 request.action & IS_FLUSH   ? BLOCK_FLUSH :
						       BLOCK_OTHER;
	return step;
}

static void print_rwbs(struct text *out, const struct request *request)
{
	uint64_t action = request->action;
	size_t mark = out->size;

	text_string(out, action & IS_FLUSH ? "F" : "");
	text_string(out, action & IS_DISCARD    ? "D" :
			 action & WRITES_ZEROES ? "WZ" :
			 action & IS_WRITE      ? "W" :
			 request->bytes         ? "R" :
						  "N");
	text_string(out, action & IS_FUA ? "F" : "");
	text_string(out, action & IS_AHEAD ? "A" : "");
	text_string(out, action & IS_SYNC ? "S" : "");
	text_string(out, action & IS_META ? "M" : "");
	text_pad_left(out, mark, 3, ' ');
}

static void print_head(struct text *out, const struct request *request, const char *letters)
{
	size_t mark = out->size;

	text_unsigned(out, request->device >> MINOR_BITS);
	text_pad_left(out, mark, 3, ' ');
	text_char(out, ',');
	mark = out->size;
	text_unsigned(out, request->device % (1 << MINOR_BITS));
	text_pad_right(out, mark, 3);
	if (request->action & HAS_CGROUP)
		text_printf(out, " %x,%x", (uint32_t)request->cgroup,
			    (uint32_t)(request->cgroup >> 32));
	text_string(out, letters[1] ? " " : "  ");
	text_string(out, letters);
	text_char(out, ' ');
	print_rwbs(out, request);
	text_char(out, ' ');
}

/* A passthrough request's command. Of several zeros at its end only the first is shown. */
static void print_command(struct text *out, struct span command)
{
	size_t used = command.size;

	if (!command.size)
		return;
	while (used && !command.data[used - 1])
		used--;
	text_char(out, '(');
	text_hex_bytes(out, span_first(command, used + 1), " ");
	text_string(out, used + 1 < command.size ? " ..) " : ") ");
}

static void print_number(struct text *out, uint64_t number, const char *after)
{
	text_unsigned(out, number);
	text_string(out, after);
}

static void print_extent(struct text *out, const struct request *request)
{
	print_number(out, request->sector, " + ");
	print_number(out, request->bytes >> SECTOR_SHIFT, " ");
}

static void print_subject(struct text *out, const struct request *request, enum shape shape)
{
	if (request->action & IS_PASSTHROUGH) {
		if (shape == REQUEST)
			print_number(out, request->bytes, " ");
		print_command(out, request->data);
	} else if (request->bytes >> SECTOR_SHIFT) {
		print_extent(out, request);
	} else if (shape == RESULT) {
		print_number(out, request->sector, " ");
	}
}

static void print_task(struct print_context *context)
{
	const char *name = context->input.event->tid ? context->note->name : "<idle>";

	text_char(context->out, '[');
	text_string(context->out, name ? name : "<...>");
	text_char(context->out, ']');
}

static void print_origin(struct text *out, struct cursor *data)
{
	uint32_t device = cursor_u32(data);

	cursor_u32(data); /* the device that it goes to */
	text_printf(out, "<- (%u,%u) ", device >> MINOR_BITS, device % (1 << MINOR_BITS));
	text_unsigned(out, cursor_u64(data));
}

static void print_details(struct print_context *context, const struct request *request,
			  enum shape shape)
{
	/* Numbers in the data are big-endian on every machine. */
	struct cursor data = cursor_over(request->data, !HOST_IS_BIG_ENDIAN);
	struct text *out = context->out;

	switch (shape) {
	case REQUEST:
		print_subject(out, request, shape);
		print_task(context);
		break;
	case RESULT:
		print_subject(out, request, shape);
		text_char(out, '[');
		print_number(out, request->error, "]");
		break;
	case PLUG:
		print_task(context);
		break;
	case UNPLUG:
		print_task(context);
		text_char(out, ' ');
		text_unsigned(out, cursor_u64(&data));
		break;
	case SPLIT:
		print_number(out, request->sector, " / ");
		print_number(out, cursor_u64(&data), " ");
		print_task(context);
		break;
	case REMAP:
		print_extent(out, request);
		print_origin(out, &data);
		break;
	case TEXT:
		text_span(out, span_to_nul(request->data));
		break;
	}
}

static void print_request(struct print_context *context, const struct expr *call)
{
	static const struct verb message = { "m", TEXT };
	struct request request = read_request(context->input.event);
	unsigned number = request.action & VERB_MASK;
	const struct verb *verb = number - 1 < ARRAY_SIZE(verbs) ? &verbs[number - 1] : NULL;

	(void)call;
	if ((request.action & ~(uint64_t)HAS_CGROUP) == MESSAGE)
		verb = &message;
	if (!verb) {
		text_printf(context->out, "Unknown action %x", number);
		return;
	}
	print_head(context->out, &request, verb->letters);
	print_details(context, &request, verb->shape);
}

static const struct print_helper helpers[] = {
	{ "__print_block_request", 0, .print = print_request, .varies = true },
	{ 0 },
};

static const struct special_format formats[] = {
	{ "ftrace", "blktrace", DIALECTS_TRACE_CMD, "\"%s\", __print_block_request()", 0 },
	{ "ftrace", "blktrace", DIALECTS_KERNEL, "\"%s\\n\", __print_block_request()",
	  SPECIAL_WHOLE_LINE },
	{ 0 },
};

const struct printer_family blk_printers = { helpers, formats };
