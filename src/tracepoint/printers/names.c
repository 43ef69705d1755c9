#include "tracepoint/printers/names.h"

#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"

const char *name_of(const struct name_run *table, uint64_t number)
{
	for (; table->count; table++) {
		if (number - table->first < table->count)
			return table->names[number - table->first];
	}
	return NULL;
}

bool print_own_name(struct print_context *context, const struct expr *names)
{
	size_t mark = context->out->size;

	print_text(context, names);
	if (span_starts(text_since(context->out, mark), "0x"))
		text_truncate(context->out, mark);
	return context->out->size > mark;
}

static void print_joined(struct print_context *context, const struct expr *call)
{
	for (size_t i = 0; i < call->argument_count; i++)
		print_text(context, call->arguments[i]);
}

/* All that the event's own format prints with %s, joined. Empty if it cannot be used. */
static const struct expr *build_own_names(struct print_parser *parser,
					  const struct expr *const *arguments)
{
	const struct expr *names[4];
	piece_vector own = { 0 };
	size_t count = 0;

	(void)arguments;
	pieces_parse_own(&own, parser);
	vector_each(piece, &own) {
		if (piece->conversion.letter == 's' && !piece->value->needs_unknown &&
		    count < ARRAY_SIZE(names))
			names[count++] = piece->value;
	}
	vector_free(&own);
	return parser_call(parser, SPAN("__print_joined"), names, count);
}

/* __if_own_format_has(text, value) is the value, but only compiles if the format has the text. */
static const struct expr *build_if_has(struct print_parser *parser,
				       const struct expr *const *arguments)
{
	struct span own = tracepoint_of(parser->class)->print_format;
	struct span text = arguments[0]->string;

	return text.size && memmem(own.data, own.size, text.data, text.size) ? arguments[1] : NULL;
}

static const struct name_run tlb_reasons[] = {
	NAME_RUN(0, "flush on task switch", "remote shootdown", "local shootdown",
		 "local mm shootdown"),
	{ 0 },
};

/* __print_tlb_reason(reason, what the event's own format calls it) */
static void print_tlb_reason(struct print_context *context, const struct expr *call)
{
	const char *name = name_of(tlb_reasons, call_integer(context, call, 0));

	if (name)
		text_string(context->out, name);
	else
		print_own_name(context, call->arguments[1]);
}

static const struct name_run hypercalls[] = {
	NAME_RUN(0, "set_trap_table", "mmu_update", "set_gdt", "stack_switch", "set_callbacks",
		 "fpu_taskswitch", "sched_op_compat", "dom0_op", "set_debugreg", "get_debugreg",
		 "update_descriptor"),
	NAME_RUN(12, "memory_op", "multicall", "update_va_mapping", "set_timer_op",
		 "event_channel_op_compat", "xen_version", "console_io", "physdev_op_compat",
		 "grant_table_op", "vm_assist", "update_va_mapping_otherdomain", "iret", "vcpu_op",
		 "set_segment_base", "mmuext_op", "acm_op", "nmi_op", "sched_op", "callback_op",
		 "xenoprof_op", "event_channel_op", "physdev_op", "hvm_op"),
	NAME_RUN(48, "arch_0", "arch_1", "arch_2", "arch_3", "arch_4", "arch_5", "arch_6",
		 "arch_7"),
	{ 0 },
};

/* Those that the kernel has renamed or added since trace-cmd copied its table. */
static const struct name_run later_hypercalls[] = {
	NAME_RUN(7, "platform_op"),
	NAME_RUN(27, "xsm_op"),
	NAME_RUN(35, "sysctl", "domctl", "kexec_op", "tmem_op", NULL, "xenpmu_op", "dm_op"),
	{ 0 },
};

static void print_hypercall(struct print_context *context, const struct expr *call)
{
	uint64_t number = call_integer(context, call, 0);
	const char *name = name_of(hypercalls, number);
	const char *later = name_of(later_hypercalls, number);

	if (later && (!name || prints_as_kernel(context)))
		name = later;
	if (name)
		text_printf(context->out, "(%s)", name);
}

static const struct name_run ring_types[] = {
	NAME_RUN(0, "CTRL", "ISOC", "BULK", "INTR", "STREAM", "CMD", "EVENT"),
	{ 0 },
};

static void print_ring_type(struct print_context *context, const struct expr *call)
{
	const char *name = name_of(ring_types, call_integer(context, call, 0));

	text_string(context->out, name ? name : "UNKNOWN");
}

static const struct print_helper helpers[] = {
	{ "__print_joined", 0, .print = print_joined },
	{ "__own_names", 0, .build = build_own_names },
	{ "__if_own_format_has", 2, .build = build_if_has },
	{ "__print_tlb_reason", 2, .print = print_tlb_reason },
	{ "xen_hypercall_name", 1, .print = print_hypercall },
	{ "xhci_ring_type_string", 1, .print = print_ring_type },
	{ 0 },
};

static const struct special_format formats[] = {
	{ "tlb", "tlb_flush", DIALECTS_TRACE_CMD,
	  "\"pages=%ld reason=%s (%d)\", REC->pages, "
	  "__print_tlb_reason(REC->reason, __own_names()), REC->reason",
	  SPECIAL_PLUGIN },
	{ 0 },
};

const struct printer_family name_printers = { helpers, formats };
