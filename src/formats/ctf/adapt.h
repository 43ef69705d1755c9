/* Makes what a blueprint holds fit its version of CTF, as readers implement that. */
#pragma once

#include "formats/ctf/blueprint.h"

/*
 * These replace the scopes by copies that can be declared as they stand and that describe the same
 * records. A stream comes before its events.
 */
struct tl_error *ctf_adapt_stream(struct ctf_blueprint *blueprint, struct arena *arena,
				  struct ctf_stream_plan *stream);
struct tl_error *ctf_adapt_event(struct ctf_blueprint *blueprint, struct arena *arena,
				 struct ctf_event_plan *event);
/* The names of the environment and of the clocks, once all are there. */
struct tl_error *ctf_adapt_globals(struct ctf_blueprint *blueprint, struct arena *arena);
