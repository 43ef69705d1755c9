/* KVM on x86: entries, exits, emulated instructions and shadow pages. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"
#include "tracepoint/printers/names.h"

enum isa {
	ISA_VMX = 1,
	ISA_SVM = 2
};

/* As trace-cmd spells them. Later ones take their names from the event's own format. */
static const struct name_run vmx_exits[] = {
	NAME_RUN(0, "EXCEPTION_NMI", "EXTERNAL_INTERRUPT", "TRIPLE_FAULT"),
	NAME_RUN(7, "PENDING_INTERRUPT", "NMI_WINDOW", "TASK_SWITCH", "CPUID"),
	NAME_RUN(12, "HLT", "INVD", "INVLPG", "RDPMC", "RDTSC"),
	NAME_RUN(18, "VMCALL", "VMCLEAR", "VMLAUNCH", "VMPTRLD", "VMPTRST", "VMREAD", "VMRESUME",
		 "VMWRITE", "VMOFF", "VMON", "CR_ACCESS", "DR_ACCESS", "IO_INSTRUCTION", "MSR_READ",
		 "MSR_WRITE"),
	NAME_RUN(36, "MWAIT_INSTRUCTION"),
	NAME_RUN(39, "MONITOR_INSTRUCTION", "PAUSE_INSTRUCTION", "MCE_DURING_VMENTRY"),
	NAME_RUN(43, "TPR_BELOW_THRESHOLD", "APIC_ACCESS", "EOI_INDUCED"),
	NAME_RUN(48, "EPT_VIOLATION", "EPT_MISCONFIG", "INVEPT", NULL, "PREEMPTION_TIMER"),
	NAME_RUN(54, "WBINVD", "XSETBV", "APIC_WRITE", NULL, "INVPCID"),
	NAME_RUN(62, "PML_FULL", "XSAVES", "XRSTORS"),
	{ 0 },
};

/* Each follows "EXIT_". */
static const struct name_run svm_exits[] = {
	NAME_RUN(0x00, "READ_CR0", NULL, NULL, "READ_CR3", "READ_CR4"),
	NAME_RUN(0x08, "READ_CR8"),
	NAME_RUN(0x10, "WRITE_CR0", NULL, NULL, "WRITE_CR3", "WRITE_CR4"),
	NAME_RUN(0x18, "WRITE_CR8"),
	NAME_RUN(0x20, "READ_DR0", "READ_DR1", "READ_DR2", "READ_DR3", "READ_DR4", "READ_DR5",
		 "READ_DR6", "READ_DR7"),
	NAME_RUN(0x30, "WRITE_DR0", "WRITE_DR1", "WRITE_DR2", "WRITE_DR3", "WRITE_DR4", "WRITE_DR5",
		 "WRITE_DR6", "WRITE_DR7"),
	NAME_RUN(0x40, "EXCP_DE", "EXCP_DB", NULL, "EXCP_BP", "EXCP_OF", "EXCP_BR", "EXCP_UD",
		 "EXCP_NM", "EXCP_DF", NULL, "EXCP_TS", "EXCP_NP", "EXCP_SS", "EXCP_GP", "EXCP_PF",
		 NULL, "EXCP_MF", "EXCP_AC", "EXCP_MC", "EXCP_XF"),
	NAME_RUN(0x60, "INTR", "NMI", "SMI", "INIT", "VINTR", "CR0_SEL_WRITE", "IDTR_READ",
		 "GDTR_READ", "LDTR_READ", "TR_READ", "IDTR_WRITE", "GDTR_WRITE", "LDTR_WRITE",
		 "TR_WRITE", "RDTSC", "RDPMC"),
	NAME_RUN(0x70, "PUSHF", "POPF", "CPUID", "RSM", "IRET", "SWINT", "INVD", "PAUSE", "HLT",
		 "INVLPG", "INVLPGA", "IOIO", "MSR", "TASK_SWITCH", "FERR_FREEZE", "SHUTDOWN"),
	NAME_RUN(0x80, "VMRUN", "VMMCALL", "VMLOAD", "VMSAVE", "STGI", "CLGI", "SKINIT", "RDTSCP",
		 "ICEBP", "WBINVD", "MONITOR", "MWAIT", "MWAIT_COND", "XSETBV"),
	NAME_RUN(0x400, "NPF", "AVIC_INCOMPLETE_IPI", "AVIC_UNACCELERATED_ACCESS"),
	NAME_RUN(UINT32_MAX, "ERR"),
	{ 0 },
};

/* __print_exit_reason(isa, reason, what the event's own format calls it) */
static void print_exit_reason(struct print_context *context, const struct expr *call)
{
	uint64_t isa = call_integer(context, call, 0);
	uint32_t reason = (uint32_t)call_integer(context, call, 1);
	const char *name = name_of(isa == ISA_SVM ? svm_exits : vmx_exits, reason);
	struct text *out = context->out;

	if (isa != ISA_VMX && isa != ISA_SVM) {
		text_string(out, "UNKNOWN-ISA");
	} else if (name) {
		text_string(out, isa == ISA_SVM ? "EXIT_" : "");
		text_string(out, name);
	} else if (!print_own_name(context, call->arguments[2])) {
		text_printf(out, "UNKNOWN (%u)", reason);
	}
}

/* The guest's name for an address, if its trace is read along with the host's. */
static void print_guest_symbol(struct print_context *context, const struct expr *call)
{
	const struct event *event = context->input.event;
	const struct trace *guest = trace_guest_of(event->class->trace, event->tid);
	uint64_t address = call_integer(context, call, 0);
	struct kernel_symbol symbol;

	if (!guest ||
	    !kallsyms_find(tracing_kallsyms(guest->tracing), address, ALIAS_TRACE_CMD, &symbol))
		return;
	text_char(context->out, ' ');
	text_span(context->out, symbol.name);
	if (address != symbol.address) {
		text_char(context->out, '+');
		text_0x(context->out, address - symbol.address);
	}
}

/*
 * Whether a shadow page's role says that the guest's page table entries have 8 bytes. Linux 5.17
 * turned that bit around, which only its name in the event's own format tells.
 */
static const struct expr *build_wide_entries(struct print_parser *parser,
					     const struct expr *const *arguments)
{
	struct arena *arena = parser->arena;
	bool inverted =
		span_contains(tracepoint_of(parser->class)->print_format, "has_4_byte_gpte");
	const struct expr *bit =
		expr_binary(arena, OP_BIT_AND, arguments[0], expr_constant(arena, 0x10, TYPE_INT));

	return expr_binary(arena, inverted ? OP_EQUAL : OP_NOT_EQUAL, bit,
			   expr_constant(arena, 0, TYPE_INT));
}

static const struct print_helper helpers[] = {
	{ "__print_exit_reason", 3, .print = print_exit_reason },
	{ "__print_guest_symbol", 1, .print = print_guest_symbol, .varies = true },
	{ "__has_wide_entries", 1, .build = build_wide_entries },
	{ 0 },
};

#define PLUGIN(system, name, string, arguments)                                                \
	{                                                                                      \
		system, name, DIALECTS_TRACE_CMD, "\"" string "\", " arguments, SPECIAL_PLUGIN \
	}

#define REASON(isa, field) "__print_exit_reason(" isa ", REC->" field ", __own_names())"
#define ADDRESS(field) "REC->" field ", __print_guest_symbol(REC->" field ")"
#define EXIT(isa) REASON(isa, "exit_reason") ", " ADDRESS("guest_rip")
#define NESTED "reason %s info1 %llx info2 %llx int_info %llx int_info_err %llx"
#define NESTED_ARGUMENTS(isa)    \
	REASON(isa, "exit_code") \
	", REC->exit_info1, REC->exit_info2, REC->exit_int_info, REC->exit_int_info_err"

/* The bit fields of union kvm_mmu_page_role, which no format describes. */
#define PLACE "q%u%s %c%c%c%s"
#define PLACE_ARGUMENTS                                                  \
	"REC->role >> 5 & 3, REC->role & 0x80 ? \" direct\" : \"\", "    \
	"REC->role & 0x200 ? 'w' : '-', REC->role & 0x400 ? 'u' : '-', " \
	"REC->role & 0x100 ? 'x' : '-', REC->role & 0x800 ? \" invalid\" : \"\""
#define USE_ARGUMENTS "REC->root_count, REC->unsync ? \"unsync\" : \"sync\""
#define CREATED "REC->created ? \"new\" : \"existing\""

#define ROLE "%u " PLACE " %spae %snxe %swp%s%s%s root %u %s"
#define ROLE_ARGUMENTS                                                                        \
	"REC->role & 15, " PLACE_ARGUMENTS ", __has_wide_entries(REC->role) ? \"\" : \"!\", " \
	"REC->role & 0x1000 ? \"\" : \"!\", REC->role & 0x2000 ? \"\" : \"!\", "              \
	"REC->role & 0x4000 ? \" smep\" : \"\", REC->role & 0x8000 ? \" smap\" : \"\", "      \
	"REC->role >> 24 ? \" smm\" : \"\", " USE_ARGUMENTS

/* What the events' own formats mean. They are small programs that need that union. */
#define PAGE "sp gen %u gfn %llx l%u %u-byte " PLACE " %snxe %sad root %u %s"
#define PAGE_ARGUMENTS                                                                             \
	"__if_own_format_has(\"l%u %u-byte q%u\", REC->mmu_valid_gen), REC->gfn, REC->role & 15, " \
	"__has_wide_entries(REC->role) ? 8 : 4, " PLACE_ARGUMENTS ", "                             \
	"REC->role & 0x1000 ? \"\" : \"!\", REC->role & 0x10000 ? \"!\" : \"\", " USE_ARGUMENTS
#define OWN(name, string, arguments)                                  \
	{                                                             \
		"kvmmmu", name, DIALECTS_TRACE_CMD | DIALECTS_KERNEL, \
			"\"" string "\", " arguments, 0               \
	}
#define PAGE_EVENT(name) \
	PLUGIN("kvmmmu", name, ROLE, ROLE_ARGUMENTS), OWN(name, PAGE, PAGE_ARGUMENTS)

/* Kernels that do not record the instruction set are taken for VMX, as trace-cmd does. */
static const struct special_format formats[] = {
	PLUGIN("kvm", "kvm_exit", "reason %s rip 0x%llx%s info %llx %llx",
	       EXIT("REC->isa") ", REC->info1, REC->info2"),
	PLUGIN("kvm", "kvm_exit", "reason %s rip 0x%llx%s", EXIT("1")),
	PLUGIN("kvm", "kvm_entry", " vcpu %u rip 0x%llx%s", "REC->vcpu_id, " ADDRESS("rip")),
	PLUGIN("kvm", "kvm_emulate_insn", "%llx:%llx%s: %s%s",
	       "REC->csbase, " ADDRESS(
		       "rip") ", __print_hex(REC->insn, REC->len), REC->failed ? \" FAIL\" : \"\""),
	PLUGIN("kvm", "kvm_nested_vmexit", " rip %llx%s" NESTED,
	       ADDRESS("rip") ", " NESTED_ARGUMENTS("REC->isa")),
	PLUGIN("kvm", "kvm_nested_vmexit_inject", NESTED, NESTED_ARGUMENTS("REC->isa")),
	PLUGIN("kvmmmu", "kvm_mmu_get_page", "%s sp gfn %llx " ROLE,
	       CREATED ", REC->gfn, " ROLE_ARGUMENTS),
	OWN("kvm_mmu_get_page", PAGE " %s", PAGE_ARGUMENTS ", " CREATED),
	PAGE_EVENT("kvm_mmu_sync_page"),
	PAGE_EVENT("kvm_mmu_unsync_page"),
	PAGE_EVENT("kvm_mmu_zap_page"),
	PAGE_EVENT("kvm_mmu_prepare_zap_page"),
	{ 0 },
};

const struct printer_family kvm_printers = { helpers, formats };
