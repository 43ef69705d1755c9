#include "output/ctf_values.h"

#include "formats/perf/perf.h"

static ALWAYS_INLINE void write_number(struct text *out, uint64_t value, unsigned size)
{
	char *at = text_room(out);

	store_unsigned(at, value, size, false);
	text_commit(out, at + size);
}

static ALWAYS_INLINE void write_string(struct text *out, struct span text)
{
	char *at = text_extend(out, text.size + 1);

	if (likely(at))
		*(char *)mempcpy(at, text.data, text.size) = '\0';
}

static void write_padded(struct text *out, struct span bytes, size_t size)
{
	text_span(out, span_first(bytes, size));
	text_fill(out, '\0', size - MIN(bytes.size, size));
}

/* A last element that is not whole is filled with zeros. */
static void write_sequence(struct text *out, struct span bytes, struct span more, unsigned size)
{
	size_t count = (bytes.size + size - 1) / size;

	write_number(out, count + more.size / size, sizeof(uint32_t));
	if (count)
		write_padded(out, bytes, count * size);
	if (more.size)
		text_span(out, more);
}

static void write_symbols(struct translator *translator, const struct field *field,
			  const struct event *event, struct text *out)
{
	bool is_list = field->kind == FIELD_ARRAY;
	struct span bytes = is_list ? field_bytes(field, event) : SPAN("");
	size_t count = is_list ? bytes.size / field->element_size : 1;

	for (size_t i = 0; i < count; i++) {
		uint64_t address = is_list ? load_unsigned(bytes.data + i * field->element_size,
							   field->element_size, field->swap) :
					     field_integer(field, event);
		struct span name =
			kernel_frame(translator->namer, event->class->trace, NULL, address).name;

		text_string(out, i ? " " : "");
		if (name.size)
			text_span(out, span_to_nul(name));
		else
			text_0x(out, address);
	}
	text_char(out, '\0');
}

static void write_message(struct translator *translator, const struct event *event,
			  const struct annotation *note, struct text *out)
{
	size_t mark = out->size;

	printk_print(translator->printk, translator->memo, event, note, out);
	text_truncate(out, mark + span_to_nul(text_since(out, mark)).size);
	text_char(out, '\0');
}

/* Trace Compass knows a task's states only by their numbers before Linux 4.14. */
static uint64_t old_state(uint64_t state)
{
	static const uint16_t changed[][2] = {
		{ 0x10, 0x40 },  /* dead */
		{ 0x20, 0x40 },  /* zombie */
		{ 0x40, 0x201 }, /* parked */
		{ 0x80, 0x402 }, /* idle */
		{ 0x100, 0 },    /* preempted */
	};

	array_each(pair, changed) {
		if (state == (*pair)[0])
			return (*pair)[1];
	}
	return state;
}

/* A group's sample stands for one of each counter, which has an id of its own. */
static void find_counter_id(const struct perf_record *record, struct perf_sample *sample)
{
	for (size_t i = 0; i < perf_read_count(record->attr, sample->read); i++) {
		uint64_t id = perf_read_value(record->attr, sample->read, i).id;

		vector_each(own, &record->source->ids)
			sample->id = *own == id ? id : sample->id;
	}
}

static void write_sample_sequence(const struct field_step *step, const struct event *event,
				  const struct perf_sample *sample, struct text *out)
{
	struct span bytes;

	memcpy(&bytes, (const char *)sample + step->offset, sizeof(bytes));
	write_sequence(out, bytes,
		       step->offset == offsetof(struct perf_sample, callchain) ?
			       perf_record_of(event)->deferred :
			       SPAN(""),
		       step->size);
}

void translation_write(struct translator *translator, const struct translation *translation,
		       const struct event *event, const struct annotation *note, struct text *out)
{
	const struct field_step *end = translation->steps + translation->step_count;
	struct perf_sample sample;

	if (translation->needs_sample) {
		perf_sample_parse(perf_record_of(event), &sample);
		if (unlikely(sample.read.size))
			find_counter_id(perf_record_of(event), &sample);
	}
	for (const struct field_step *step = translation->steps; step < end; step++) {
		switch (step->kind) {
		case STEP_COPY:
			text_span(out, (struct span){ event->payload + step->offset, step->size });
			break;
		case STEP_PADDED:
			write_padded(out, span_from(event_payload(event), step->offset),
				     step->size);
			break;
		case STEP_NUMBER:
			write_number(out, field_integer(step->field, event), step->size);
			break;
		case STEP_STRING:
			write_string(out, field_string(step->field, event));
			break;
		case STEP_SEQUENCE:
			write_sequence(out, field_bytes(step->field, event), SPAN(""), step->size);
			break;
		case STEP_SYMBOLS:
			write_symbols(translator, step->field, event, out);
			break;
		case STEP_MESSAGE:
			write_message(translator, event, note, out);
			break;
		case STEP_OLD_STATE:
			write_number(out, old_state(field_integer(step->field, event)), step->size);
			break;
		case STEP_TID:
		case STEP_PID:
			write_number(out,
				     (uint32_t)(step->kind == STEP_TID ? event->tid : event->pid),
				     sizeof(uint32_t));
			break;
		case STEP_SAMPLE_NUMBER:
			write_number(out, load_u64((const char *)&sample + step->offset, false),
				     sizeof(uint64_t));
			break;
		case STEP_SAMPLE_SEQUENCE:
			write_sample_sequence(step, event, &sample, out);
			break;
		}
	}
}

void write_packet_context(const struct event *event, struct text *out)
{
	if (event->cpu != UNKNOWN_ID)
		write_number(out, (uint64_t)event->cpu, sizeof(uint32_t));
	if (names_instances(event->class->trace))
		write_string(out, span_of(event->stream->instance->name));
}

void write_task_context(const struct event *event, const struct annotation *note, struct text *out)
{
	if (event->class->trace->knows_processes)
		write_number(out, (uint32_t)event->pid, sizeof(int32_t));
	write_number(out, (uint32_t)event->tid, sizeof(int32_t));
	write_string(out, note->name ? span_of(note->name) : SPAN(""));
}
