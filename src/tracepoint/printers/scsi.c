/* scsi_trace_parse_cdb(): the parameters of a SCSI command, from its descriptor block. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/parser.h"
#include "tracepoint/printers/names.h"

#define VARIABLE_LENGTH 0x7f

/* A big-endian number of `bits` bits, which starts `skip` bits into the byte at `offset`. */
struct parameter {
	const char *name;
	uint8_t offset, bits, skip;
	enum {
		AS_IT_IS,
		ZERO_IS_256,
		UNMAP_DESCRIPTORS
	} meaning;
};

#define NUMBER(name, offset, bits)              \
	{                                       \
		name, offset, bits, 0, AS_IT_IS \
	}
#define BITS(name, offset, skip, bits)             \
	{                                          \
		name, offset, bits, skip, AS_IT_IS \
	}
#define PROTECT(offset) NUMBER("protect", offset, 3)
#define TRANSFER_10 NUMBER("lba", 2, 32), NUMBER("txlen", 7, 16), PROTECT(1)
#define TRANSFER_16 NUMBER("lba", 2, 64), NUMBER("txlen", 10, 32), PROTECT(1)
#define TRANSFER_32 \
	NUMBER("lba", 12, 64), NUMBER("txlen", 28, 32), PROTECT(10), NUMBER("ei_lbrt", 20, 32)
#define ACTIONS(...)                         \
	.actions = (const struct name_run[]) \
	{                                    \
		__VA_ARGS__,                 \
		{                            \
			0                    \
		}                            \
	}

static const struct command {
	const char *opcodes;
	struct parameter parameters[5];
	const struct name_run *actions; /* its service actions, if it has any */
	bool kernel_only;               /* trace-cmd prints a dash */
} commands[] = {
	{ "\x28\x2a\x2f", .parameters = { TRANSFER_10 } },
	{ "\x88\x8a\x8f", .parameters = { TRANSFER_16 } },
	{ "\x08\x0a", .parameters = { BITS("lba", 1, 3, 21), { "txlen", 4, 8, 0, ZERO_IS_256 } } },
	{ "\xa8\xaa\xaf",
	  .parameters = { NUMBER("lba", 2, 32), NUMBER("txlen", 6, 32), PROTECT(1) } },
	{ "\x41", .parameters = { TRANSFER_10, BITS("unmap", 1, 4, 1) } },
	{ "\x93", .parameters = { TRANSFER_16, BITS("unmap", 1, 4, 1) } },
	{ "\x42", .parameters = { { "regions", 7, 16, 0, UNMAP_DESCRIPTORS } } },
	{ "\x7f", { TRANSFER_32 }, ACTIONS(NAME_RUN(9, "READ_32", "VERIFY_32", "WRITE_32")) },
	{ "\x7f",
	  { TRANSFER_32, BITS("unmap", 10, 4, 1) },
	  ACTIONS(NAME_RUN(13, "WRITE_SAME_32")) },
	{ "\x9e",
	  { NUMBER("lba", 2, 64), NUMBER("alloc_len", 10, 32) },
	  ACTIONS(NAME_RUN(16, "READ_CAPACITY_16", NULL, "GET_LBA_STATUS")) },
	{ "\xa3",
	  { NUMBER("alloc_len", 6, 32) },
	  ACTIONS(NAME_RUN(5, "REPORT_IDENTIFYING_INFORMATION"),
		  NAME_RUN(10, "REPORT_TARGET_PORT_GROUPS", "REPORT_ALIASES",
			   "REPORT_SUPPORTED_OPERATION_CODES",
			   "REPORT_SUPPORTED_TASK_MANAGEMENT_FUNCTIONS", "REPORT_PRIORITY",
			   "REPORT_TIMESTAMP", "MANAGEMENT_PROTOCOL_IN")),
	  .kernel_only = true },
	{ "\xa4",
	  { NUMBER("alloc_len", 6, 32) },
	  ACTIONS(NAME_RUN(6, "SET_IDENTIFYING_INFORMATION"),
		  NAME_RUN(10, "SET_TARGET_PORT_GROUPS", "CHANGE_ALIASES"),
		  NAME_RUN(14, "SET_PRIORITY", "SET_TIMESTAMP", "MANAGEMENT_PROTOCOL_OUT")),
	  .kernel_only = true },
	{ "\x95",
	  { NUMBER("zone", 2, 64), NUMBER("alloc_len", 10, 32), BITS("options", 14, 2, 6),
	    NUMBER("partial", 14, 1) },
	  ACTIONS(NAME_RUN(0, "REPORT_ZONES")),
	  .kernel_only = true },
	{ "\x94",
	  { NUMBER("zone", 2, 64), BITS("all", 14, 7, 1) },
	  ACTIONS(NAME_RUN(1, "CLOSE_ZONE", "FINISH_ZONE", "OPEN_ZONE", "RESET_WRITE_POINTER")),
	  .kernel_only = true },
};

/* Bytes that the block lacks count as zeros. */
static uint64_t read_parameter(struct span block, struct parameter parameter)
{
	unsigned size = (parameter.skip + parameter.bits + 7u) / 8;
	uint64_t value = 0;

	for (size_t i = parameter.offset; i < parameter.offset + size; i++)
		value = value << 8 | (i < block.size ? load_u8(block.data + i) : 0);
	value = value << (64 - 8 * size + parameter.skip) >> (64 - parameter.bits);
	if (parameter.meaning == UNMAP_DESCRIPTORS)
		return (uint32_t)(value - 8) / 16;
	return parameter.meaning == ZERO_IS_256 && !value ? 256 : value;
}

static void print_parameters(struct text *out, const struct command *command, struct span block)
{
	for (size_t i = 0; i < ARRAY_SIZE(command->parameters) && command->parameters[i].name;
	     i++) {
		text_string(out, i || command->actions ? " " : "");
		text_string(out, command->parameters[i].name);
		text_char(out, '=');
		text_unsigned(out, read_parameter(block, command->parameters[i]));
	}
}

static void print_command(struct print_context *context, const struct expr *call)
{
	static const struct parameter short_action = BITS("", 1, 3, 5),
				      long_action = NUMBER("", 8, 16);
	struct span block = call_bytes(context, call, 0);
	uint8_t opcode = block.size ? load_u8(block.data) : 0;
	uint64_t action =
		read_parameter(block, opcode == VARIABLE_LENGTH ? long_action : short_action);
	const char *otherwise = "-";

	for (size_t i = 0; opcode && i < ARRAY_SIZE(commands); i++) {
		const struct command *command = &commands[i];

		if (!strchr(command->opcodes, opcode) ||
		    (command->kernel_only && !prints_as_kernel(context)))
			continue;
		const char *name = command->actions ? name_of(command->actions, action) : "";

		if (name) {
			text_string(context->out, name);
			print_parameters(context->out, command, block);
			return;
		}
		if (opcode != VARIABLE_LENGTH)
			otherwise = "UNKNOWN";
	}
	text_string(context->out, otherwise);
}

/* Drops the first argument, the kernel's output buffer. */
static const struct expr *build_command(struct print_parser *parser,
					const struct expr *const *arguments)
{
	return parser_call(parser, SPAN("__print_scsi_command"), arguments + 1, 1);
}

static const struct print_helper helpers[] = {
	{ "scsi_trace_parse_cdb", 2, .build = build_command },
	{ "__print_scsi_command", 1, .print = print_command },
	{ 0 },
};

const struct printer_family scsi_printers = { .helpers = helpers };
