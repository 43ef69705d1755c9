#include "formats/ctf/events.h"

#include <stdalign.h>

#include "formats/ctf/clocks.h"

static NO_INLINE enum ctf_outcome decode_header(struct ctf_decoder *decoder,
						const struct ctf_stream_class *stream,
						const struct ctf_event_class **class)
{
	char *room = decoder->room;

	decoder->facts.known = 0;
	CTF_DECODE(ctf_begin_record(decoder, stream->header_shape.size));
	CTF_DECODE(ctf_decode(decoder, stream->event_header));
	decoder->room = room;
	*class = ctf_knows(&decoder->facts, CTF_EVENT_ID) ?
			 map_get(&stream->events, decoder->facts.values[CTF_EVENT_ID]) :
			 stream->only_event;
	return CTF_DECODED;
}

static NO_INLINE enum ctf_outcome
build_record(struct ctf_decoder *decoder, const struct ctf_event_class *class, struct event *event)
{
	CTF_DECODE(ctf_begin_record(decoder, class->shape.size));
	CTF_DECODE(ctf_decode(decoder, class->stream->common_context));
	CTF_DECODE(ctf_decode(decoder, class->context));
	CTF_DECODE(ctf_decode(decoder, class->payload));
	event->payload = decoder->record;
	event->size = (uint32_t)(decoder->room - decoder->record);
	return CTF_DECODED;
}

/* Most events are their own record. */
static ALWAYS_INLINE enum ctf_outcome
find_record(struct ctf_decoder *decoder, const struct ctf_event_class *class, struct event *event)
{
	const struct ctf_shape *shape = &class->shape;
	uint64_t at = align_up(decoder->at, MAX(shape->first_alignment, 1));
	uint64_t end = at + 8 * (uint64_t)shape->size;

	if (shape->is_built || at & (MAX(shape->alignment, 8) - 1) || end > decoder->limit)
		return build_record(decoder, class, event);
	event->payload = ctf_byte_at(decoder, at);
	event->size = shape->size;
	decoder->at = end;
	return CTF_DECODED;
}

static NO_INLINE enum ctf_outcome keep_cycles(struct ctf_decoder *decoder, struct event *event)
{
	struct ctf_detail detail = { ctf_packet_record(event), decoder->clock };

	CTF_DECODE(
		ctf_begin_record(decoder, -(uintptr_t)decoder->room % alignof(struct ctf_detail)));
	CTF_DECODE(ctf_begin_record(decoder, sizeof(detail)));
	event->detail = memcpy(decoder->record, &detail, sizeof(detail));
	return CTF_DECODED;
}

static ALWAYS_INLINE enum ctf_outcome decode_event(struct ctf_event_run *run,
						   const struct ctf_stream_class *stream,
						   const struct ctf_timeline *timeline)
{
	struct ctf_decoder *decoder = &run->decoder;
	uint64_t start = decoder->at, clock = decoder->clock, id;
	const struct ctf_event_class *class;
	struct event *event = run->next;
	char *room = decoder->room;

	if (ctf_read_quick_header(decoder, align_up(start, stream->header_alignment),
				  &stream->quick_header, &id))
		class = map_get(&stream->events, id);
	else
		CTF_DECODE(decode_header(decoder, stream, &class));
	if (unlikely(!class))
		return CTF_NO_SUCH_EVENT;
	if (run->latest_clock && unlikely(decoder->clock - clock > run->latest_clock - clock))
		return CTF_TIME_OUTSIDE;
	*event = run->model;
	CTF_DECODE(find_record(decoder, class, event));
	if (unlikely(decoder->at == start))
		return CTF_EMPTY_EVENT;
	if (run->wanted && !run->wanted[class->class.index]) {
		decoder->room = room;
		run->model.flags |= EVENT_AFTER_GAP;
		return CTF_DECODED;
	}
	if (unlikely(!ctf_counts_nanoseconds(timeline)))
		CTF_DECODE(keep_cycles(decoder, event));
	class_prepare(&class->class);
	event->class = &class->class;
	event->time = ctf_time(timeline, decoder->clock);
	event->tid = (int32_t)field_integer_or(class->tid, event, (uint64_t)event->tid);
	event->pid = (int32_t)field_integer_or(class->pid, event, (uint64_t)event->pid);
	run->model.flags = 0;
	run->next++;
	return CTF_DECODED;
}

enum ctf_outcome ctf_decode_events(struct ctf_event_run *run)
{
	const struct ctf_stream_class *stream = ctf_stream_of(run->model.stream)->class;
	const struct ctf_timeline *timeline = ctf_timeline_of(run->model.stream);
	struct ctf_decoder *decoder = &run->decoder;

	while (decoder->at < run->end && run->next < run->last) {
		uint64_t at = decoder->at, clock = decoder->clock;
		bool was_big_endian = decoder->was_big_endian;
		enum ctf_outcome outcome = decode_event(run, stream, timeline);

		if (unlikely(outcome)) {
			decoder->at = at;
			decoder->clock = clock;
			decoder->was_big_endian = was_big_endian;
			return outcome;
		}
	}
	return CTF_DECODED;
}
