/* Where the files of a binary may be, and whether a file is the one that was recorded. */
#pragma once

#include <limits.h>

#include "base/vector.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"

/* The same for all binaries of a trace. */
struct places {
	const char *root;    /* "" for this machine's */
	const char *cache;   /* perf's build-id cache; or NULL */
	const char *release; /* of the traced kernel; or NULL */
	const char *vmlinux;
	struct debuginfod *debuginfod; /* NULL unless the user asked for it */
};

struct identity {
	const struct binary *binary;
	struct build_id id;     /* the recording's, else that of the program that was found */
	const char *debug_link; /* the name that the program gives its debug file; or NULL */
	uint32_t debug_link_crc;
};

struct found_file {
	struct elf_file file;
	char path[PATH_MAX];
	bool saw_other_build;
};

/* The program itself, as it was mapped. Completes `identity`, which then points into the file. */
bool search_program(const struct places *places, struct identity *identity,
		    struct found_file *found);
/* The first of the program and its debug files that has the section. */
bool search_section(const struct places *places, const struct identity *identity,
		    const char *section, struct found_file *found);
/* The file into which dwz moved what `debug` shares with other debug files. */
bool search_supplement(const struct places *places, const struct found_file *debug,
		       struct found_file *found);
/* The text of the kallsyms of the kernel with that build id. */
bool search_kallsyms(const struct places *places, const struct build_id *id, byte_vector *text);
/* The text of a /tmp/perf-PID.map. */
bool search_jit_map(const struct places *places, const char *path, byte_vector *text);
