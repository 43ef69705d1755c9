/* What the files that print features share. */
#pragma once

#include "formats/perf/file.h"

struct header_line {
	const struct perf_file *file;
	struct cursor in; /* the feature's body */
	const char *label;
	struct text *out;
};

/* print_attrs.c */
void header_print_attrs(struct header_line *line);
/* print_topology.c */
void header_print_cpus(struct header_line *line);
void header_print_nodes(struct header_line *line);
void header_print_caches(struct header_line *line);
void header_print_memory_nodes(struct header_line *line);
void header_print_hybrid_cpus(struct header_line *line);
void header_print_bpf_programs(struct header_line *line);
void header_print_btf_ids(struct header_line *line);
