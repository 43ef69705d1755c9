/* Samples and stacks as PerfSample, with their names, frames and stacks interned. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "formats/perf/perf.h"
#include "output/perfetto/writer.h"

/* Then all sequences start afresh, which bounds the memory. */
#define MOST_INTERNED 200000

enum {
	DEFAULTS_PERF_SAMPLE = 12,
	DEFAULTS_TIMEBASE = 1,
	TIMEBASE_NAME = 10,
	MAPPING_PATH = 7,
	FRAME_NAME = 2,
	FRAME_MAPPING = 3,
	FRAME_ADDRESS = 4,
	CALLSTACK_FRAME = 2,
	PERF_SAMPLE_CPU = 1,
	PERF_SAMPLE_PID = 2,
	PERF_SAMPLE_TID = 3,
	PERF_SAMPLE_CALLSTACK = 4,
	PERF_SAMPLE_MODE = 5,
	PERF_SAMPLE_COUNT = 6,
	PERF_MODE_KERNEL = 1,
	PERF_MODE_USER = 2,
};

/* 0, with `writer->entry` failed, if there is no memory. */
static uint64_t remember(struct perfetto_writer *writer, uint64_t key, uint64_t id)
{
	uint64_t *kept = arena_new(&writer->interned_arena, uint64_t);

	if (kept && map_put(&writer->interned, key, kept))
		return *kept = id;
	writer->entry.failed = true;
	return 0;
}

/* The id of `writer->entry`, which it empties. */
static uint64_t intern_entry(struct perfetto_writer *writer, uint32_t sequence,
			     enum interned_field table)
{
	struct span entry = text_since(&writer->entry, 0);
	uint64_t key =
		XXH3_64bits(entry.data, entry.size) ^ hash_integer((uint64_t)sequence << 8 | table);
	const uint64_t *id = map_get(&writer->interned, key);

	writer->entry.size = 0;
	if (id)
		return *id;
	size_t mark = proto_begin(&writer->fresh, table);

	proto_number(&writer->fresh, INTERNED_ID, ++writer->last_id);
	text_span(&writer->fresh, entry);
	proto_end(&writer->fresh, mark);
	return remember(writer, key, writer->last_id);
}

static uint64_t intern_string(struct perfetto_writer *writer, uint32_t sequence,
			      enum interned_field table, struct span text)
{
	proto_bytes(&writer->entry, INTERNED_STRING, text);
	return intern_entry(writer, sequence, table);
}

/* Perfetto puts a slash before each part of a path. */
static uint64_t intern_frame(struct perfetto_writer *writer, uint32_t sequence,
			     const struct stack_frame *frame)
{
	struct span path = frame->binary.size ? frame->binary : SPAN("[unknown]");
	uint64_t name = intern_string(writer, sequence, INTERNED_FUNCTION_NAMES,
				      frame->name.size ? frame->name : SPAN("[unknown]"));

	span_skip(&path, "/");
	uint64_t path_id = intern_string(writer, sequence, INTERNED_MAPPING_PATHS, path);

	proto_number(&writer->entry, MAPPING_PATH, path_id);
	uint64_t mapping = intern_entry(writer, sequence, INTERNED_MAPPINGS);

	proto_number(&writer->entry, FRAME_NAME, name);
	proto_number(&writer->entry, FRAME_MAPPING, mapping);
	proto_number(&writer->entry, FRAME_ADDRESS, frame->address);
	return intern_entry(writer, sequence, INTERNED_FRAMES);
}

/* A frame's texts last as long as the namer, so their addresses tell whether it was met before. */
static uint64_t recall_frame(struct perfetto_writer *writer, uint32_t sequence,
			     const struct stack_frame *frame)
{
	uint64_t identity[] = { frame->address, (uintptr_t)frame->name.data,
				(uintptr_t)frame->binary.data, sequence };
	uint64_t key = XXH3_64bits(identity, sizeof(identity));
	const uint64_t *id = map_get(&writer->interned, key);

	return id ? *id : remember(writer, key, intern_frame(writer, sequence, frame));
}

/* Perfetto has the outermost frame first. */
static uint64_t intern_stack(struct perfetto_writer *writer, uint32_t sequence,
			     const struct stack_frame *frames, size_t count)
{
	uint64_t ids[MAX_FRAMES];

	for (size_t i = 0; i < count; i++)
		ids[i] = recall_frame(writer, sequence, &frames[i]);
	while (count--)
		proto_number(&writer->entry, CALLSTACK_FRAME, ids[count]);
	return intern_entry(writer, sequence, INTERNED_CALLSTACKS);
}

static struct tl_error *start_sequence(struct perfetto_writer *writer, uint32_t sequence,
				       const struct event_class *class)
{
	struct text *out = &writer->out;

	if (writer->interned.count > MOST_INTERNED) {
		map_free(&writer->interned);
		arena_free(&writer->interned_arena);
		writer->interned = (struct map){ 0 };
		writer->interned_arena = (struct arena){ 0 };
	}
	if (map_get(&writer->interned, sequence))
		return NULL;
	size_t packet = begin_packet(writer, sequence);

	proto_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STARTS);
	size_t defaults = proto_begin(out, PACKET_DEFAULTS);
	size_t sample = proto_begin(out, DEFAULTS_PERF_SAMPLE);
	size_t timebase = proto_begin(out, DEFAULTS_TIMEBASE);

	proto_bytes(out, TIMEBASE_NAME, span_of(class->name));
	proto_end(out, timebase);
	proto_end(out, sample);
	proto_end(out, defaults);
	proto_end(out, packet);
	return map_put(&writer->interned, sequence, &writer->last_id) ? NULL : error_no_memory();
}

/* Perfetto wants the counter's running total on each CPU. */
static struct tl_error *count_sample(struct perfetto_writer *writer, const struct event *event,
				     uint64_t *total)
{
	uint64_t key = (uint64_t)event->class->number << 16 | (uint16_t)MAX(event->cpu, 0);
	uint64_t *count = map_get(&writer->counts, key);

	if (!count && (!(count = arena_new(&writer->arena, uint64_t)) ||
		       !map_put(&writer->counts, key, count)))
		return error_no_memory();
	*count += event->class->trace->format == &perf_format ? perf_record_of(event)->period : 1;
	*total = *count;
	return NULL;
}

static size_t find_frames(struct namer *namer, const struct event *event,
			  const struct annotation *note, struct stack_frame frames[MAX_FRAMES])
{
	size_t count = stack_frames(namer, event, note, frames, MAX_FRAMES);
	struct stack_entry entry;

	if (count || event->class->role != ROLE_SAMPLE || !sample_address(event, &entry))
		return count;
	return stack_entry_frames(namer, event->class->trace, note, entry, frames, MAX_FRAMES);
}

struct tl_error *perfetto_write_sample(struct perfetto_writer *writer, const struct event *event,
				       const struct annotation *note, int32_t pid)
{
	struct stack_frame frames[MAX_FRAMES];
	size_t count = find_frames(writer->namer, event, note, frames);
	uint32_t sequence = FTRACE_SEQUENCE + 1 + event->class->number;
	struct text *out = &writer->out;
	uint64_t total;

	if (!count && event->class->role != ROLE_SAMPLE)
		return NULL;
	TRY(start_sequence(writer, sequence, event->class));
	TRY(count_sample(writer, event, &total));
	writer->fresh.size = 0;
	uint64_t stack = count ? intern_stack(writer, sequence, frames, count) : 0;
	size_t packet = begin_packet(writer, sequence);

	proto_number(out, PACKET_TIMESTAMP, (uint64_t)event->time);
	proto_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_CONTINUES);
	if (writer->fresh.size)
		proto_bytes(out, PACKET_INTERNED_DATA, text_since(&writer->fresh, 0));
	size_t sample = proto_begin(out, PACKET_PERF_SAMPLE);

	proto_number(out, PERF_SAMPLE_CPU, (uint64_t)MAX(event->cpu, 0));
	proto_number(out, PERF_SAMPLE_PID, (uint64_t)MAX(pid, 0));
	proto_number(out, PERF_SAMPLE_TID, (uint64_t)MAX(event->tid, 0));
	if (count) {
		proto_number(out, PERF_SAMPLE_CALLSTACK, stack);
		proto_number(out, PERF_SAMPLE_MODE,
			     frames->in_kernel ? PERF_MODE_KERNEL : PERF_MODE_USER);
	}
	proto_number(out, PERF_SAMPLE_COUNT, total);
	proto_end(out, sample);
	proto_end(out, packet);
	TRY(text_error(&writer->entry));
	return text_error(&writer->fresh);
}
