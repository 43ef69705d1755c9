/* perf's files, and those of simpleperf and hiperf. */
#pragma once

#include "formats/perf/sample.h"
#include "model/format.h"

extern const struct trace_format perf_format;

typedef VECTOR(struct perf_attr *) attr_vector;

const attr_vector *perf_attrs(const struct trace *trace);
/* The path of the control group with that id, or NULL. */
const char *perf_cgroup_path(const struct trace *trace, uint64_t id);

/* The comment lines of perf script --header; with `all`, those that -I adds too. */
struct tl_error *perf_print_header(const struct trace *trace, bool all, struct text *out);
/* Whether the file is from perf stat record. */
bool perf_has_counts(const struct trace *trace);
/* The members of "headers" in perf's JSON. */
struct tl_error *perf_print_json_header(const struct trace *trace, struct text *out);
/* The table of counts in such a file. Nothing for any other. */
struct tl_error *perf_print_counts(const struct trace *trace, struct text *out);
