/* The fields that an event of another format gets in CTF, and the steps that write them. */
#pragma once

#include "engine/stacks.h"
#include "formats/ctf/blueprint.h"
#include "output/printk.h"

enum step_kind {
	STEP_COPY,   /* `size` bytes at `offset` of the payload, which has them */
	STEP_PADDED, /* the same, with zeros for what it lacks */
	STEP_NUMBER,
	STEP_STRING,
	STEP_SEQUENCE, /* a u32 count, then elements of `size` bytes */
	STEP_SYMBOLS,
	STEP_MESSAGE,
	STEP_OLD_STATE,
	STEP_TID,
	STEP_PID,
	/* These use what is at `offset` of the perf_sample. */
	STEP_SAMPLE_NUMBER,
	STEP_SAMPLE_SEQUENCE,
};

struct field_step {
	enum step_kind kind;
	uint32_t offset, size;
	const struct field *field;
};

/* Set the first four, and zero the rest. One thread uses it at a time. */
struct translator {
	struct arena *arena;
	struct namer *namer;
	struct printk_printer *printk;
	bool for_trace_compass;

	struct memo *memo; /* once a class needs it */
};

struct translation {
	const char *name;
	struct ctf_node *payload;
	const struct field_step *steps;
	size_t step_count;
	bool needs_sample;
};

struct tl_error *translation_make(struct translator *translator, const struct event_class *class,
				  struct translation *translation);

/* As in the conversion by perf itself, its traces get no context for the task. */
struct tl_error *translate_contexts(struct arena *arena, const struct trace *trace, bool has_cpu,
				    struct ctf_stream_plan *plan);
/* Whether a packet's context has the name of its instance. */
bool names_instances(const struct trace *trace);
