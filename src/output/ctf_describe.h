/* The clocks and the environment of a CTF trace that is being written. */
#pragma once

#include "formats/ctf/blueprint.h"
#include "output/export.h"

/* What the clocks of all traces have in common. */
struct time_base {
	const struct export *export;
	int64_t zero; /* the time of cycle 0, for traces that have no cycles of their own */
};

struct tl_error *time_base_init(struct time_base *base, const struct export *export);
/* Finds or adds the clock of the instance. Gives NULL if it has none. */
struct tl_error *describe_clock(const struct time_base *base, const struct instance *instance,
				struct arena *arena, struct ctf_blueprint *blueprint,
				const struct ctf_clock **clock);
/* The first cycle that is not before the time. */
uint64_t cycles_at(const struct time_base *base, const struct stream *stream, int64_t time);

struct tl_error *describe_environment(const struct trace *trace, struct arena *arena,
				      struct ctf_blueprint *blueprint);
