/* An open CTF trace. The model's structures are the first members of these. */
#pragma once

#include "base/intern.h"
#include "formats/ctf/ctf.h"
#include "formats/ctf/decode.h"
#include "formats/ctf/layout.h"
#include "formats/ctf/quick_header.h"

/* The streams of one clock, or of none. */
struct ctf_timeline {
	struct instance instance;
	const struct ctf_clock *clock; /* or NULL */
	uint64_t frequency;
	uint64_t spare_cycles; /* of the offset: less than a second's */
	int64_t offset;        /* the rest of it, in nanoseconds */
};

struct ctf_stream_class {
	uint64_t id;
	const struct ctf_clock *clock; /* or NULL */
	struct ctf_node *packet_context, *event_header, *common_context;
	/* The first continues the trace's, and each event's continues the last. */
	struct ctf_shape packet_shape, header_shape, context_shape;
	struct ctf_quick_header quick_header;
	/* By id, for the low ids that the quick header can have. NULL where there is a gap. */
	const struct ctf_event_class **quick_events;
	uint64_t quick_count;
	struct map events; /* by id */
	const struct ctf_event_class *only_event;
};

struct ctf_event_class {
	struct event_class class;
	const struct ctf_event_type *type;
	const struct ctf_stream_class *stream;
	struct ctf_node *context, *payload;
	struct ctf_shape shape;
	/* Once prepared. NULL where the event does not say. */
	const struct field *tid, *pid;
	const struct ctf_program *payload_text;
};

struct ctf_packet {
	uint64_t offset, size;
	uint64_t begin, end; /* in cycles; 0 if it does not say */
	uint64_t sequence;
	uint32_t file; /* among its stream's */
	bool is_empty;
};

struct ctf_stream {
	struct stream stream;
	const struct ctf_stream_class *class;
	uint64_t id;
	bool has_id; /* else `id` only numbers it */
	bool has_begins;
	size_t setbacks; /* packets that begin earlier than the one before, as when a clock wraps */
	string_vector files;
	VECTOR(struct ctf_packet) packets; /* in time order */
};

struct ctf_trace {
	struct trace trace;
	struct open_options options;
	struct ctf_schema schema;
	string_vector folders;
	const char *subfolder; /* its path below the folder that the user named */
	const char *name;      /* as Babeltrace shows it */
	bool keeps_order; /* its tracer does, so an event dated outside its packet is damaged */
	bool ends_early;  /* its tracer may date an event after the end of its packet */
	int64_t first_time, last_time; /* of the events that are delivered */
	int32_t pid; /* of all events, where the tracer kept buffers for each process */

	struct ctf_node *packet_header;
	struct ctf_shape header_shape;
	struct map stream_classes; /* by id */
	const struct ctf_stream_class *only_stream_class;
	uint32_t slot_count;
	struct event_class loss;
	struct intern_table paths;
	struct map binaries; /* by interned build id and path */
};

/* An event's `detail`. Events of a packet share one, unless their times hide their cycles. */
struct ctf_detail {
	const char *packet; /* the record of its header and context */
	uint64_t cycles;
};

/* The payload of a loss. */
struct ctf_loss {
	uint64_t events, packets; /* one of them is 0 */
	int64_t begin, end;
	bool has_times;
};

static inline struct ctf_trace *ctf_trace_of(const struct trace *trace)
{
	return container_of(trace, struct ctf_trace, trace);
}

static inline struct ctf_stream *ctf_stream_of(const struct stream *stream)
{
	return container_of(stream, struct ctf_stream, stream);
}

static inline const struct ctf_timeline *ctf_timeline_of(const struct stream *stream)
{
	return container_of(stream->instance, struct ctf_timeline, instance);
}

/* Not for losses. */
static inline struct ctf_event_class *ctf_class_of(const struct event_class *class)
{
	return container_of(class, struct ctf_event_class, class);
}

static inline const char *ctf_packet_record(const struct event *event)
{
	return ((const struct ctf_detail *)event->detail)->packet;
}
