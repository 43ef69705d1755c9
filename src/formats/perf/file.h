/* An open perf.data, as the files of this folder share it. */
#pragma once

#include "base/intern.h"
#include "formats/perf/perf.h"
#include "tracepoint/tracing_data.h"

/* Records, one after another. The directory form has several such. */
struct record_source {
	struct input input;
	uint64_t start, end;
	const char *name; /* for messages; NULL for the trace's own file */
	/* `input` is a temporary file, with the compressed records unpacked. */
	bool is_expanded;
	uint64_t original_start;
	bool owns_input;
};

/* Where the body of a feature, or a record, lies. */
struct extent {
	const struct input *input; /* NULL if it is absent */
	uint64_t offset, size;
};

struct recorded_build_id {
	const char *path;
	struct build_id id;
	enum cpu_mode mode;
};

struct perf_file {
	struct trace trace;
	struct instance instance;
	struct stream stream;
	bool swap, is_pipe, is_unfinished;
	bool is_vendor; /* simpleperf's or hiperf's */
	unsigned version;
	uint64_t data_offset, data_size;
	bool has_feature[FEATURE_BITS];
	struct extent features[FEATURE_BITS];
	VECTOR(struct record_source *) sources;

	attr_vector attrs;
	struct map attr_by_id;
	uint64_t any_sample_type; /* of all attrs together */
	bool has_times;           /* on every record, so that they can be put in order */
	struct event_class side_classes[KERNEL_RECORD_TYPES], lost_samples;
	struct map deferred; /* deferred_key() to the extent of its record */
	struct map cgroups;

	struct tracing_data tracing;
	byte_vector tracing_bytes;
	struct span printk_text;
	struct trace *lender; /* of the formats that this has lost; or NULL */

	VECTOR(struct recorded_build_id) build_ids;
	/* Filled on demand, under the trace's lock. */
	struct intern_table paths;
	struct map build_id_by_path, binaries;
	uint32_t binary_count;
};

static inline struct perf_file *perf_file_of(const struct trace *trace)
{
	return container_of(trace, struct perf_file, trace);
}

static inline uint64_t deferred_key(uint64_t cookie, int32_t tid)
{
	return cookie ^ hash_integer((uint32_t)tid);
}

/* An inherited counter is read for each thread on its own. */
static inline uint64_t counter_key(const struct perf_attr *attr, uint64_t id, int32_t tid)
{
	return attr_has(attr, ATTR_INHERIT) ? deferred_key(id, tid) : id;
}

#define note_damage(file, ...) findings_damage(&(file)->trace.findings, __VA_ARGS__)
#define absorb_damage(file, offset, error) findings_absorb(&(file)->trace.findings, offset, error)

/* header.c: the tables at the ends of the file, and its first source. */
struct tl_error *header_read(struct perf_file *file);
/* Copies the attr, and gives the size that it claims. */
struct tl_error *attr_add(struct perf_file *file, struct span bytes, size_t *size);
struct tl_error *attr_add_ids(struct perf_file *file, struct perf_attr *attr, struct span ids);
struct tl_error *source_add(struct perf_file *file, struct record_source source);

/* expand.c: replaces a source that has compressed records with one that has none. */
struct tl_error *source_expand(struct perf_file *file, struct record_source *source);
/* inband.c: takes what the header of a plain file would hold from among the records. */
struct tl_error *inband_read(struct perf_file *file);

/* features.c */
struct tl_error *feature_load(const struct perf_file *file, enum perf_feature id,
			      byte_vector *body);
/* A u32 size and text that is padded with NULs. */
struct span feature_string(struct cursor *in);
struct tl_error *features_apply(struct perf_file *file);
struct tl_error *build_id_add(struct perf_file *file, struct span record, bool has_pid);

/* tracepoints.c: makes the tracing data at `path`, or NULL, a feature of a file without. */
struct tl_error *tracepoints_borrow(struct perf_file *file, const char *path);
/* `file->tracing_bytes` holds the tracing data. */
struct tl_error *tracepoints_read(struct perf_file *file, uint64_t offset);
/* classes.c and side_classes.c */
struct tl_error *sample_classes_add(struct perf_file *file);
struct tl_error *side_classes_add(struct perf_file *file);
/* mappings.c */
struct tl_error *describe_mapping(const struct event *event, const struct address_space *space,
				  struct mapping *mapping, bool *in_kernel);
