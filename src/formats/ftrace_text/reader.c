#include "formats/ftrace_text/reader.h"

#include "formats/ftrace_text/calls.h"
#include "formats/ftrace_text/index.h"

/* A chunk's bytes are the block's text, then each event's record with its payload or slots. */
struct decoder {
	const struct text_file *file;
	const struct reader *reader;
	const struct block *block;
	struct chunk *chunk;
	char *room;
	const char *lead;   /* where the lines start that belong in front of the next event */
	struct event *open; /* the event of the last record, or NULL if that was skipped */
	size_t timeless;    /* so many losses at the end wait for the time of the next event */
	bool *skipped;
};

static const struct text_stream *text_stream_of(const struct stream *stream)
{
	return container_of(stream, const struct text_stream, stream);
}

static void *take_room(struct decoder *decoder, size_t size)
{
	decoder->room += size;
	return decoder->room - size;
}

static void date_losses(struct decoder *decoder, int64_t time)
{
	struct event *end = decoder->chunk->events.items + decoder->chunk->events.count;

	for (; decoder->timeless; decoder->timeless--)
		(end - decoder->timeless)->time = time;
}

static const struct stream *stream_of(const struct decoder *decoder, int32_t cpu)
{
	const struct text_instance *instance = container_of(decoder->reader->stream->instance,
							    const struct text_instance, instance);
	bool known = (size_t)cpu < instance->cpus.count && instance->cpus.items[cpu];

	return known ? &instance->cpus.items[cpu]->stream : decoder->reader->stream;
}

static int32_t first_task(const struct text_file *file, int32_t cpu)
{
	const int32_t *tid = map_get(&file->first_tasks, (uint64_t)cpu);

	return tid ? *tid : UNKNOWN_ID;
}

/* NULL if the event is not wanted. The limits matter only if the file changes while it is open. */
static struct event *add_event(struct decoder *decoder, const struct scanned *scanned,
			       const struct event_class *class)
{
	const struct line *line = &scanned->line;
	const bool *wanted = decoder->reader->wanted;

	if (!class || (wanted && !wanted[class->index]) ||
	    decoder->chunk->events.count == decoder->block->events) {
		decoder->skipped[(uint8_t)line->cpu] = true;
		return NULL;
	}
	struct text_record *record = take_room(decoder, sizeof(*record));
	struct event *event = &decoder->chunk->events.items[decoder->chunk->events.count++];

	*record = (struct text_record){
		.source = span_between(decoder->lead, span_end(scanned->text)),
		.irq_flags = line->irq_flags,
		.preempt_count = line->preempt_count,
		.has_flags = line->has_flags,
	};
	*event = (struct event){ .time = line->time,
				 .class = class,
				 .stream = stream_of(decoder, line->cpu),
				 .detail = record,
				 .tid = line->tid,
				 .pid = line->pid,
				 .cpu = (int16_t)line->cpu,
				 .flags = decoder->skipped[(uint8_t)line->cpu] ? EVENT_AFTER_GAP :
										 0 };
	if (unlikely(line->tid == UNKNOWN_ID) && line->kind != LINE_LOSS)
		event->tid = first_task(decoder->file, line->cpu);
	decoder->skipped[(uint8_t)line->cpu] = false;
	return event;
}

static void set_payload(struct decoder *decoder, struct event *event, const void *bytes,
			size_t size)
{
	event->payload = memcpy(take_room(decoder, size), bytes, size);
	event->size = (uint32_t)size;
}

static void add_message(struct decoder *decoder, const struct scanned *scanned)
{
	const struct line *line = &scanned->line;
	struct event *event = decoder->open = add_event(decoder, scanned, &scanned->class->class);

	if (!event)
		return;
	struct text_record *record = (struct text_record *)event->detail;

	event->payload = line->message.data;
	event->size = (uint32_t)line->message.size;
	record->slots = take_room(decoder, scanned->class->columns.count * sizeof(*record->slots));
	if (line->is_bare)
		record->bare = line->body;
}

static void continue_message(struct event *event, const struct scanned *scanned)
{
	struct text_record *record = (struct text_record *)event->detail;
	const char *end = span_end(scanned->line.message);

	record->source = span_between(record->source.data, span_end(scanned->text));
	if (!scanned->line.message.size)
		return;
	event->size = (uint32_t)(end - event->payload);
	if (record->bare.size)
		record->bare = span_between(record->bare.data, end);
}

/* A leaf's line has the time of its entry. Its exit keeps that, and so stays next to it. */
static void add_call(struct decoder *decoder, const struct scanned *scanned, enum line_kind kind)
{
	const struct line *line = &scanned->line;
	struct event *event = add_event(decoder, scanned, decoder->file->call_classes[kind]);

	if (!event)
		return;
	struct call_record call = { .irq_flags = line->irq_flags,
				    .preempt_count = line->preempt_count,
				    .tid = event->tid,
				    .depth = line->call.depth,
				    .function = scanned->function,
				    .caller = kind == LINE_CALL ? scanned->caller : 0,
				    .result = line->call.result };
	uint64_t time = (uint64_t)MAX(line->time, 0);

	if (line->call.has_start)
		call.start = line->call.start;
	else if (event->stream->instance->clock.unit == UNIT_NANOSECONDS)
		call.start = line->kind == LINE_LEAF ? time : time - MIN(time, line->call.duration);
	call.end = call.start + line->call.duration;
	set_payload(decoder, event, &call, sizeof(call));
	((struct text_record *)event->detail)->shares_line =
		line->kind == LINE_LEAF && kind == LINE_EXIT;
}

static void add_record(struct decoder *decoder, const struct scanned *scanned)
{
	const struct line *line = &scanned->line;
	struct event *loss;

	if (line->kind != LINE_LOSS)
		date_losses(decoder, line->time);
	if (likely(line->kind == LINE_EVENT)) {
		add_message(decoder, scanned);
	} else if (line->kind == LINE_LEAF) {
		add_call(decoder, scanned, LINE_ENTRY);
		add_call(decoder, scanned, LINE_EXIT);
	} else if (line->kind != LINE_LOSS) {
		add_call(decoder, scanned, line->kind);
	} else if ((loss = add_event(decoder, scanned, &decoder->file->tracing.loss.class))) {
		set_payload(decoder, loss, &line->lost, sizeof(line->lost));
		decoder->timeless++;
	}
}

static struct tl_error *decode_lines(struct decoder *decoder, struct scanner *scanner,
				     struct span rest)
{
	struct scanned scanned;

	while (rest.size) {
		scanner_split(scanner, &rest, &scanned);
		TRY(scanner_resolve(scanner, &rest, &scanned));
		enum line_kind kind = scanned.line.kind;

		if (!decoder->lead && kind != LINE_BLANK)
			decoder->lead = scanned.text.data;
		if (kind == LINE_CONTINUATION && decoder->open)
			continue_message(decoder->open, &scanned);
		if (kind <= LINE_LOSS) {
			struct text_instance *instance =
				index_find_instance(decoder->file, scanned.line.label);

			decoder->open = NULL;
			if (instance && &instance->instance == decoder->reader->stream->instance)
				add_record(decoder, &scanned);
		}
		if (kind != LINE_BANNER && kind != LINE_DECORATION && kind != LINE_BLANK)
			decoder->lead = NULL;
	}
	date_losses(decoder, decoder->block->last);
	return NULL;
}

/* Ends every line with a bare newline. Returns the new size. */
static size_t trim_lines(const struct text_file *file, char *text, size_t size)
{
	char *at = text;

	for (struct span rest = { text, size }; rest.size;) {
		struct span line = scanner_trim(file, span_split(&rest, '\n'));

		memmove(at, line.data, line.size);
		at += line.size;
		*at++ = '\n';
	}
	return (size_t)(at - text);
}

/* Records lie in the order of their lines, which decides between equal times. */
static int compare_events(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) :
				    COMPARE((const char *)a->detail, (const char *)b->detail);
}

static void sort_events(struct chunk *chunk)
{
	for (size_t i = 1; i < chunk->events.count; i++) {
		if (chunk->events.items[i].time < chunk->events.items[i - 1].time) {
			vector_sort(&chunk->events, compare_events);
			return;
		}
	}
}

static struct tl_error *read_block(struct text_reader *lines, const struct block *block,
				   struct chunk *chunk)
{
	struct text_file *file = text_file_of(lines->reader.stream->instance->trace);
	size_t text_room = align_up((uint64_t)block->size + 1, sizeof(uint64_t));
	size_t event_room = sizeof(struct text_record) +
			    MAX(sizeof(struct call_record), file->most_fields * sizeof(uint64_t));

	if (!vector_reserve(&chunk->events, block->events) ||
	    !vector_reserve(&chunk->bytes, text_room + block->events * event_room + CHUNK_SLACK))
		return error_no_memory();
	struct decoder decoder = { file,
				   &lines->reader,
				   block,
				   chunk,
				   chunk->bytes.items + text_room,
				   .skipped = lines->skipped };
	size_t size;

	TRY(input_read(&file->trace.input, block->offset, chunk->bytes.items, block->size, &size));
	if (file->has_returns || file->is_escaped)
		size = trim_lines(file, chunk->bytes.items, size);
	lines->scanner.file = file;
	lines->scanner.line_number = block->line;
	scanner_restart(&lines->scanner, block->first_hint);
	TRY(decode_lines(&decoder, &lines->scanner, (struct span){ chunk->bytes.items, size }));
	chunk->bytes.count = (size_t)(decoder.room - chunk->bytes.items);
	sort_events(chunk);
	return NULL;
}

struct tl_error *text_reader_read(struct reader *reader, struct reader_scratch *scratch,
				  struct chunk *chunk)
{
	struct text_reader *lines = container_of(reader, struct text_reader, reader);
	const struct text_stream *lane = text_stream_of(reader->stream);

	(void)scratch;
	chunk->events.count = 0;
	if ((reader->finished = lines->next_block == lane->blocks.count))
		return NULL;
	const struct block *block = &lane->blocks.items[lines->next_block++];

	if (!lane->is_disordered)
		reader->reached = block->last;
	return read_block(lines, block, chunk);
}

struct tl_error *text_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				  int64_t time)
{
	struct text_reader *lines = container_of(reader, struct text_reader, reader);
	const struct text_stream *lane = text_stream_of(reader->stream);

	(void)scratch;
	while (!lane->is_disordered && lines->next_block + 1 < lane->blocks.count &&
	       lane->blocks.items[lines->next_block].last < time)
		lines->next_block++;
	return NULL;
}

bool text_reader_save(struct reader *reader, struct text *out)
{
	text_object(out, container_of(reader, struct text_reader, reader)->next_block);
	return true;
}

struct tl_error *text_reader_restore(struct reader *reader, const void *saved)
{
	container_of(reader, struct text_reader, reader)->next_block = *(const size_t *)saved;
	return NULL;
}

void text_reader_release(struct reader *reader)
{
	scanner_free(&container_of(reader, struct text_reader, reader)->scanner);
}
