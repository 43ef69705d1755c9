/* Turns the linker's names of C++, Rust and OCaml into the programmer's, each once. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/shared_map.h"

struct demangler {
	pthread_mutex_t lock;
	struct shared_map known; /* by the address of the mangled name */
	struct arena arena;
};

void demangler_init(struct demangler *demangler);
void demangler_free(struct demangler *demangler);
/*
 * Gives `name` itself if it is not mangled, or if `demangler` is NULL. The name must stay where it
 * is for as long as the demangler is used. Any thread may call it.
 */
const char *demangle(struct demangler *demangler, const char *name);
