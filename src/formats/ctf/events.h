/* Decodes the events in one window of a packet. */
#pragma once

#include "formats/ctf/trace.h"

struct ctf_event_run {
	struct ctf_decoder decoder;
	struct event model; /* what the events have in common, and the next one's flags */
	const bool *wanted;
	uint64_t end;          /* of the packet's content */
	uint64_t latest_clock; /* UINT64_MAX if times are not to be checked */
	bool keeps_order;      /* else a time beyond that costs only its own event */
	uint64_t late_at;    /* with CTF_TIME_AHEAD: where the events begin that were passed over */
	bool was_big_endian; /* before the event at hand */
	struct event *next, *last;
};

/*
 * Stops at the end of the content, when there is no place for more events, or before the event
 * whose outcome it returns. With CTF_TIME_AHEAD it stops after such events.
 */
enum ctf_outcome ctf_decode_events(struct ctf_event_run *run);
