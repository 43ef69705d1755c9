/* The names of system calls and of their errors, on the machine that was traced. */
#pragma once

#include "base/intern.h"
#include "model/trace.h"

enum program_width {
	WIDTH_UNKNOWN,
	WIDTH_32,
	WIDTH_64,
	WIDTHS
};

/* libseccomp's token for what uname -m prints; 0 if it has none. */
uint32_t syscall_architecture_named(struct span name);
/* 0 if the trace does not tell. */
uint32_t syscall_architecture_of(const struct trace *trace);
/* That of such programs on the same kind of machine. */
uint32_t syscall_architecture_for(uint32_t architecture, enum program_width width);

/* "syscall_N" if the name is not known. NULL if there is no memory. */
const char *syscall_name(uint32_t architecture, int64_t number, struct intern_table *names);
/* Such as "ENOENT", or else the number. NULL if there is no memory. */
const char *syscall_error_name(uint32_t architecture, int number, struct intern_table *names);
