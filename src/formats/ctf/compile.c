#include "formats/ctf/compile.h"

#include <inttypes.h>

#include "formats/ctf/expand.h"
#include "formats/ctf/fields.h"

#define QUICK_IDS_PER_EVENT 16
#define TIMES (CTF_MEANS(CTF_BEGIN_TIME) | CTF_MEANS(CTF_END_TIME) | CTF_MEANS(CTF_EVENT_TIME))

static uint32_t meanings_in(const struct ctf_node *node)
{
	uint32_t meanings = node ? node->meanings : 0;

	for (uint32_t i = 0; node && i < node->child_count; i++)
		meanings |= meanings_in(&node->children[i]);
	return meanings;
}

static struct tl_error *find_clock(struct ctf_expander *expander, struct ctf_stream_class *stream)
{
	static const struct ctf_clock implied = { "default", "default",
						  .frequency = NS_PER_SECOND };
	const struct ctf_schema *schema = expander->schema;
	uint32_t meanings = meanings_in(stream->packet_context) | meanings_in(stream->event_header);

	if (expander->clock) {
		stream->clock = map_get(&schema->clocks, (uintptr_t)expander->clock);
		return stream->clock ?
			       NULL :
			       ctf_expander_error(expander, "the clock '%s' is not declared",
						  expander->clock);
	}
	if (!(meanings & TIMES))
		return NULL;
	if (schema->is_ctf2 || schema->clocks.count > 1)
		return ctf_expander_error(expander, "the stream has times, but names no clock");
	stream->clock = schema->first_clock ? schema->first_clock : &implied;
	return NULL;
}

static struct tl_error *add_stream(struct ctf_trace *trace, struct ctf_expander *expander,
				   const struct ctf_stream_type *type)
{
	struct ctf_stream_class *stream = arena_new(&trace->schema.arena, struct ctf_stream_class);
	bool is_alone = trace->schema.streams.count == 1;

	expander->position = type->position;
	expander->clock = type->clock;
	if (map_get(&trace->stream_classes, type->id))
		return ctf_expander_error(expander, "a second stream has the id %" PRIu64,
					  type->id);
	if (!stream || !map_put(&trace->stream_classes, type->id, stream))
		return error_no_memory();
	if (!is_alone && (!type->has_id ||
			  !(meanings_in(trace->packet_header) & CTF_MEANS(CTF_STREAM_CLASS_ID))))
		return ctf_expander_error(expander, "with several streams, each needs an id, and "
						    "the packet header a field for it");
	TRY(ctf_expand(expander, CTF_PACKET_CONTEXT, type->packet_context));
	TRY(ctf_expand(expander, CTF_EVENT_HEADER, type->event_header));
	TRY(ctf_expand(expander, CTF_COMMON_CONTEXT, type->common_context));
	stream->id = type->id;
	stream->packet_context = expander->roots[CTF_PACKET_CONTEXT];
	stream->event_header = expander->roots[CTF_EVENT_HEADER];
	stream->common_context = expander->roots[CTF_COMMON_CONTEXT];
	trace->only_stream_class = is_alone ? stream : NULL;
	return find_clock(expander, stream);
}

static struct tl_error *add_event(struct ctf_trace *trace, struct ctf_expander *expander,
				  const struct ctf_event_type *type)
{
	struct ctf_event_class *event = arena_new(&trace->schema.arena, struct ctf_event_class);
	struct ctf_stream_class *stream =
		type->has_stream_id ? map_get(&trace->stream_classes, type->stream_id) :
				      (struct ctf_stream_class *)trace->only_stream_class;

	expander->position = type->position;
	if (!stream)
		return ctf_expander_error(expander, "the event names no stream that is declared");
	if (map_get(&stream->events, type->id))
		return ctf_expander_error(expander, "a second event has the id %" PRIu64, type->id);
	if (!event || !map_put(&stream->events, type->id, event))
		return error_no_memory();
	expander->roots[CTF_PACKET_CONTEXT] = stream->packet_context;
	expander->roots[CTF_EVENT_HEADER] = stream->event_header;
	expander->roots[CTF_COMMON_CONTEXT] = stream->common_context;
	TRY(ctf_expand(expander, CTF_SPECIFIC_CONTEXT, type->context));
	TRY(ctf_expand(expander, CTF_PAYLOAD, type->payload));
	*event = (struct ctf_event_class){ .type = type,
					   .stream = stream,
					   .context = expander->roots[CTF_SPECIFIC_CONTEXT],
					   .payload = expander->roots[CTF_PAYLOAD] };
	stream->only_event = stream->events.count == 1 ? event : NULL;
	TRY(trace_add_class(&trace->trace, &event->class));
	return ctf_name_class(event);
}

static bool lay_out_stream(const struct ctf_trace *trace, struct ctf_stream_class *stream)
{
	stream->packet_shape = trace->header_shape;
	if (!ctf_lay_out(&stream->packet_shape, stream->packet_context) ||
	    !ctf_lay_out(&stream->header_shape, stream->event_header) ||
	    !ctf_lay_out(&stream->context_shape, stream->common_context))
		return false;
	stream->quick_header = ctf_quick_header_for(stream->event_header);
	return true;
}

/* Comes last, as any event may depend on a field of the scopes that all share. */
static bool lay_out_all(struct ctf_trace *trace)
{
	bool fits = ctf_lay_out(&trace->header_shape, trace->packet_header);

	vector_each(type, &trace->schema.streams)
		fits = fits && lay_out_stream(trace, map_get(&trace->stream_classes, type->id));
	vector_each(class, &trace->trace.classes) {
		struct ctf_event_class *event = ctf_class_of(*class);

		event->shape = event->stream->context_shape;
		fits = fits && ctf_lay_out(&event->shape, event->context) &&
		       ctf_lay_out(&event->shape, event->payload);
	}
	return fits;
}

static struct tl_error *list_quick_events(struct arena *arena, struct ctf_stream_class *stream)
{
	/* Ids may have gaps, but the list stays in proportion to the metadata. */
	uint64_t last =
		MIN(stream->quick_header.last_id, QUICK_IDS_PER_EVENT * stream->events.count);

	stream->quick_events = arena_array(arena, const struct ctf_event_class *, last + 1);
	if (!stream->quick_events)
		return error_no_memory();
	for (; stream->quick_count <= last; stream->quick_count++)
		stream->quick_events[stream->quick_count] =
			map_get(&stream->events, stream->quick_count);
	return NULL;
}

static bool has_proper_magic(const struct ctf_node *header)
{
	for (uint32_t i = 0; header && i < header->child_count; i++) {
		const struct ctf_node *member = &header->children[i];
		bool is_magic = member->meanings & CTF_MEANS(CTF_MAGIC);

		if (is_magic ? i != 0 :
			       member->type->kind == CTF_INTEGER &&
				       !strcmp(member->name, "magic") && member->type->bits != 32)
			return false;
	}
	return true;
}

struct tl_error *ctf_compile(struct ctf_trace *trace)
{
	struct ctf_expander expander = { &trace->schema };

	TRY(ctf_expand(&expander, CTF_PACKET_HEADER, trace->schema.packet_header));
	trace->packet_header = expander.roots[CTF_PACKET_HEADER];
	if (!trace->schema.is_ctf2 && !has_proper_magic(trace->packet_header))
		return error_failed(
			"the magic number must have 32 bits and come first in the packet header");
	vector_each(type, &trace->schema.streams)
		TRY(add_stream(trace, &expander, type));
	vector_each(type, &trace->schema.events)
		TRY(add_event(trace, &expander, type));
	if (!lay_out_all(trace))
		return error_failed("an event's fields take more than %zu MiB",
				    CTF_MAX_EVENT / MIB);
	vector_each(type, &trace->schema.streams)
		TRY(list_quick_events(&trace->schema.arena,
				      map_get(&trace->stream_classes, type->id)));
	trace->slot_count = expander.slot_count + 1;
	return ctf_add_loss_class(trace);
}
