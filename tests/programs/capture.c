/*
 * Preloaded into a program, this stands in for a sample of `perf record --call-graph dwarf`: at an
 * illegal instruction it writes the registers in perf's order, the stack and the mappings.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_SIZE 16384

static void capture(int signal, siginfo_t *info, void *context) /* NOLINT(misc-unused-*) */
{
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	int out = creat("registers", 0600), maps = open("/proc/self/maps", O_RDONLY);
	char block[4096];

	for (size_t i = 0; i < sizeof(order) / sizeof(*order); i++)
		write(out, &registers[order[i]], sizeof(greg_t));
	/* In pieces, as the stack may end sooner. */
	out = creat("stack", 0600);
	for (int at = 0; at < STACK_SIZE; at += 8)
		write(out, (char *)registers[REG_RSP] + at, 8); /* NOLINT(performance-*) */
	out = creat("maps", 0600);
	for (ssize_t size; (size = read(maps, block, sizeof(block))) > 0;)
		write(out, block, (size_t)size);
	_exit(0);
}

__attribute__((constructor)) static void install(void)
{
	static char stack[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(
		SIGILL,
		&(struct sigaction){ .sa_sigaction = capture, .sa_flags = SA_SIGINFO | SA_ONSTACK },
		NULL);
}
