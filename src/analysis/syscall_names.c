#include "analysis/syscall_names.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>

#include "tracepoint/tracing_data.h"

#define LONGEST_NAME 32
#define FIRST_RESTART_ERROR 512

/* The first that matches counts. */
static const struct {
	const char *machines, *name;
	const char *symbol; /* that only its kernels have; or NULL */
} architectures[] = {
	{ "@(x86_64|amd64)", "x86_64", "__x64_sys_read" },
	{ "i[3-6]86", "x86" },
	{ "@(aarch64*|arm64)", "aarch64", "__arm64_sys_read" },
	{ "arm*", "arm" },
	{ "riscv64", "riscv64", "__riscv_sys_read" },
	{ "s390x", "s390x", "__s390x_sys_read" },
};

/* The programs that one kernel can run. */
static const uint32_t siblings[][2] = {
	{ SCMP_ARCH_X86, SCMP_ARCH_X86_64 },
	{ SCMP_ARCH_ARM, SCMP_ARCH_AARCH64 },
	{ SCMP_ARCH_S390, SCMP_ARCH_S390X },
	{ SCMP_ARCH_PPC, SCMP_ARCH_PPC64 },
};

uint32_t syscall_architecture_for(uint32_t architecture, enum program_width width)
{
	for (size_t i = 0; width && i < ARRAY_SIZE(siblings); i++) {
		if (siblings[i][0] == architecture || siblings[i][1] == architecture)
			return siblings[i][width == WIDTH_64];
	}
	return architecture;
}

uint32_t syscall_architecture_named(struct span name)
{
	char machine[LONGEST_NAME];

	snprintf(machine, sizeof(machine), "%.*s", SPAN_ARGS(name));
	array_each(known, architectures) {
		if (!fnmatch(known->machines, machine, FNM_EXTMATCH))
			return seccomp_arch_resolve_name(known->name);
	}
	return seccomp_arch_resolve_name(machine);
}

uint32_t syscall_architecture_of(const struct trace *trace)
{
	struct span machine = span_of(trace->machine ? trace->machine : "");
	const char *word = span_end(machine);

	/* LTTng names no processor, but a release often ends in one, as 6.1.0-9-amd64 does. */
	while (word > machine.data && is_word(word[-1]))
		word--;
	uint32_t token = syscall_architecture_named(span_of(word));

	array_each(known, architectures) {
		if (!token && known->symbol &&
		    kallsyms_address_of(tracing_kallsyms(trace->tracing), span_of(known->symbol)))
			token = seccomp_arch_resolve_name(known->name);
	}
	return token;
}

const char *syscall_name(uint32_t architecture, int64_t number, struct intern_table *names)
{
	/* Negative numbers are libseccomp's own. */
	AUTO_FREE char *known =
		architecture && number >= 0 && number <= INT32_MAX ?
			seccomp_syscall_resolve_num_arch(architecture, (int)number) :
			NULL;
	char unknown[LONGEST_NAME];

	snprintf(unknown, sizeof(unknown), "syscall_%" PRId64, number);
	return intern(names, span_of(known ? known : unknown));
}

/* Beyond ERANGE, these have numbers of their own. */
static bool has_own_errors(uint32_t architecture)
{
	uint16_t machine = (uint16_t)architecture;

	return machine == EM_MIPS || machine == EM_PARISC;
}

const char *syscall_error_name(uint32_t architecture, int number, struct intern_table *names)
{
	/* The kernel's own, which a tracer sees and a program does not. */
	static const char *const restarts[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
						"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };
	bool differs = has_own_errors(architecture) || has_own_errors(seccomp_arch_native());
	const char *known = differs && number > ERANGE ? NULL : strerrorname_np(number);
	char unknown[LONGEST_NAME];

	if ((unsigned)(number - FIRST_RESTART_ERROR) < ARRAY_SIZE(restarts))
		known = restarts[number - FIRST_RESTART_ERROR];
	snprintf(unknown, sizeof(unknown), "%d", number);
	return intern(names, span_of(known ? known : unknown));
}
