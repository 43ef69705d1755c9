/*
 * Libraries that are loaded at their first use, so that other commands do not pay for them when
 * they start. A list of functions, as a macro that takes a macro, makes both halves:
 *
 *	#define MEMBER(name) __typeof__(foo_##name) *(name);
 *	struct foo { FOO_FUNCTIONS(MEMBER) };
 *
 *	#define IMPORT(name) { "foo_" #name, &library->name },
 *	const struct import imports[] = { FOO_FUNCTIONS(IMPORT) };
 */
#pragma once

#include "base/error.h"

struct import {
	const char *name;
	void *pointer; /* to the function pointer that gets it */
};

/* The library stays loaded. The error starts with `need`, such as "sql needs SQLite". */
struct tl_error *library_import(const char *soname, const char *need, const struct import *imports,
				size_t count);
