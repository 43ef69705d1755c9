/* The fields that an event of another format gets in CTF, and how to write them. */
#pragma once

#include "engine/stacks.h"
#include "formats/ctf/blueprint.h"
#include "output/printk.h"

struct field_step;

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
void translation_write(struct translator *translator, const struct translation *translation,
		       const struct event *event, const struct annotation *note, struct text *out);

/* As in the conversion by perf itself, its traces get no context for the task. */
struct tl_error *translate_contexts(struct arena *arena, const struct trace *trace, bool has_cpu,
				    struct ctf_stream_plan *plan);
void write_packet_context(const struct event *event, struct text *out);
void write_task_context(const struct event *event, const struct annotation *note, struct text *out);
