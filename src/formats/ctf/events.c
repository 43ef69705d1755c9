#include "formats/ctf/events.h"

#include <stdalign.h>

#include "formats/ctf/clocks.h"

#define SUSPICIOUS_ZEROS 64

/* What changes with every event. It stays in registers until the decoder is needed. */
struct position {
	uint64_t at, clock;
};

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
	return *class ? CTF_DECODED : CTF_NO_SUCH_EVENT;
}

/* NULL, with the position unchanged, if this header needs the decoder. */
static ALWAYS_INLINE const struct ctf_event_class *
read_quick_header(const struct ctf_decoder *decoder, const struct ctf_stream_class *stream,
		  struct position *position, bool is_usual)
{
	const struct ctf_quick_header *header = &stream->quick_header;
	uint64_t at = position->at;
	bool swap = !is_usual && header->swap;

	if (unlikely(at & header->strict_mask))
		at = (at + header->padding_mask) & ~header->padding_mask;
	if (unlikely(at & header->strict_mask || at + header->size > decoder->limit))
		return NULL;
	const char *start = ctf_byte_at(decoder, at);
	uint64_t id = ctf_load_field(start, &header->id, swap);
	uint64_t time = ctf_load_field(start, &header->time, swap);

	if (unlikely(id >= stream->quick_count || !stream->quick_events[id] || !time))
		return NULL;
	decoder->slots[header->id_slot] = id;
	position->clock += (time - position->clock) & header->time.mask;
	position->at = at + header->size;
	return stream->quick_events[id];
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
static ALWAYS_INLINE enum ctf_outcome find_record(struct ctf_decoder *decoder,
						  const struct ctf_event_class *class,
						  struct position *position, struct event *event)
{
	const struct ctf_shape *shape = &class->shape;
	uint64_t at = (position->at + shape->padding_mask) & ~(uint64_t)shape->padding_mask;
	uint64_t end = at + 8 * (uint64_t)shape->size;

	if (likely(!shape->is_built && !(at & (shape->strict_mask | 7)) && end <= decoder->limit)) {
		event->payload = ctf_byte_at(decoder, at);
		event->size = shape->size;
		position->at = end;
		return CTF_DECODED;
	}
	decoder->at = position->at;
	CTF_DECODE(build_record(decoder, class, event));
	position->at = decoder->at;
	return CTF_DECODED;
}

static NO_INLINE enum ctf_outcome keep_cycles(struct ctf_decoder *decoder, uint64_t cycles,
					      struct event *event)
{
	struct ctf_detail detail = { ctf_packet_record(event), cycles };

	CTF_DECODE(
		ctf_begin_record(decoder, -(uintptr_t)decoder->room % alignof(struct ctf_detail)));
	CTF_DECODE(ctf_begin_record(decoder, sizeof(detail)));
	event->detail = memcpy(decoder->record, &detail, sizeof(detail));
	event->time = ctf_time(ctf_timeline_of(event->stream), cycles);
	return CTF_DECODED;
}

/*
 * A zeroed block reads as events with id 0. It gives itself away by moving the clock to a time
 * whose bits are all 0, which a real event with this many zeros hardly ever does.
 */
static NO_INLINE enum ctf_outcome check_time(const struct ctf_event_run *run,
					     struct position before)
{
	static const char zeros[SUSPICIOUS_ZEROS];
	const struct ctf_decoder *decoder = &run->decoder;
	uint64_t end = before.at + 8 * sizeof(zeros);

	if (run->keeps_order && run->latest_clock != UINT64_MAX && decoder->clock < before.clock)
		return CTF_TIME_OUTSIDE;
	if (decoder->clock == before.clock || decoder->facts.values[CTF_EVENT_TIME] ||
	    end > run->end)
		return CTF_DECODED;
	if (end > decoder->limit)
		return CTF_PAST_LIMIT;
	return memcmp(ctf_byte_at(decoder, before.at), zeros, sizeof(zeros)) ? CTF_DECODED :
									       CTF_ZEROED;
}

/* Leaves the time and the task to the caller. */
static ALWAYS_INLINE enum ctf_outcome decode_event(struct ctf_event_run *run,
						   const struct ctf_stream_class *stream,
						   struct position *position, struct event *event,
						   bool is_usual)
{
	struct ctf_decoder *decoder = &run->decoder;
	struct position before = *position;
	const struct ctf_event_class *class =
		read_quick_header(decoder, stream, position, is_usual);

	if (unlikely(!class)) {
		const struct ctf_event_class *found;

		decoder->at = before.at;
		decoder->clock = before.clock;
		CTF_DECODE(decode_header(decoder, stream, &found));
		*position = (struct position){ decoder->at, decoder->clock };
		class = found;
		CTF_DECODE(check_time(run, before));
	}
	if (unlikely(position->clock > run->latest_clock))
		return CTF_TIME_OUTSIDE;
	*event = run->model;
	event->class = &class->class;
	CTF_DECODE(find_record(decoder, class, position, event));
	return unlikely(position->at == before.at) ? CTF_EMPTY_EVENT : CTF_DECODED;
}

static ALWAYS_INLINE void find_task(struct event *event)
{
	const struct ctf_event_class *class = ctf_class_of(event->class);

	class_prepare(event->class);
	if (class->tid)
		event->tid = (int32_t)field_integer(class->tid, event);
	if (class->pid)
		event->pid = (int32_t)field_integer(class->pid, event);
}

/* `is_usual`: the headers are in this machine's byte order, and the clock counts nanoseconds. */
static ALWAYS_INLINE enum ctf_outcome decode_events(struct ctf_event_run *run, bool is_usual)
{
	const struct ctf_stream_class *stream = ctf_stream_of(run->model.stream)->class;
	const struct ctf_timeline *timeline = ctf_timeline_of(run->model.stream);
	struct ctf_decoder *decoder = &run->decoder;
	struct position done = { decoder->at, decoder->clock };
	uint64_t zero = (uint64_t)ctf_time(timeline, 0);
	enum ctf_outcome outcome = CTF_DECODED;
	struct event *event = run->next;

	while (done.at < run->end && event < run->last) {
		struct position next = done;

		/* Only an event that starts inside a byte depends on the byte order before it. */
		if (unlikely(done.at % 8))
			run->was_big_endian = decoder->was_big_endian;
		outcome = decode_event(run, stream, &next, event, is_usual);
		event->time = (int64_t)(zero + next.clock);
		if (!is_usual && !outcome && !ctf_counts_nanoseconds(timeline))
			outcome = keep_cycles(decoder, next.clock, event);
		if (unlikely(outcome))
			break;
		done = next;
		if (run->wanted && !run->wanted[event->class->index]) {
			run->model.flags |= EVENT_AFTER_GAP;
			continue;
		}
		find_task(event++);
		if (unlikely(run->model.flags))
			run->model.flags = 0;
	}
	if (outcome)
		decoder->was_big_endian = run->was_big_endian;
	decoder->at = done.at;
	decoder->clock = done.clock;
	run->next = event;
	return outcome;
}

/* Moves past the events that are dated after their packet. They leave the clock as it is. */
static NO_INLINE enum ctf_outcome pass_late_events(struct ctf_event_run *run)
{
	const struct ctf_stream_class *stream = ctf_stream_of(run->model.stream)->class;
	struct ctf_event_run trial = *run;
	enum ctf_outcome outcome = CTF_DECODED;
	struct ctf_decoder *decoder = &run->decoder;

	trial.latest_clock = UINT64_MAX;
	run->late_at = decoder->at;
	while (decoder->at < run->end) {
		struct position next = { decoder->at, decoder->clock };
		struct event event;

		trial.decoder.room = decoder->room;
		outcome = decode_event(&trial, stream, &next, &event, false);
		if (outcome || next.clock <= run->latest_clock)
			break;
		decoder->at = next.at;
		decoder->was_big_endian = trial.decoder.was_big_endian;
	}
	if (decoder->at != run->late_at)
		return CTF_TIME_AHEAD;
	return outcome ? outcome : CTF_TIME_OUTSIDE;
}

enum ctf_outcome ctf_decode_events(struct ctf_event_run *run)
{
	const struct stream *stream = run->model.stream;
	bool is_usual = !ctf_stream_of(stream)->class->quick_header.swap &&
			ctf_counts_nanoseconds(ctf_timeline_of(stream));
	/* Two copies of the loop, so that the usual one has less to ask. */
	enum ctf_outcome outcome = is_usual ? decode_events(run, true) : decode_events(run, false);

	return outcome == CTF_TIME_OUTSIDE && !run->keeps_order ? pass_late_events(run) : outcome;
}
