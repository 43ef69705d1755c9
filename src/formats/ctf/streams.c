#include "formats/ctf/streams.h"

#include "formats/ctf/clocks.h"
#include "formats/ctf/folder.h"
#include "formats/ctf/index.h"
#include "formats/ctf/metadata.h"

void ctf_stream_free(struct ctf_stream *stream)
{
	vector_free(&stream->files);
	vector_free(&stream->packets);
}

/* Babeltrace reads such files, and its own tests have some. */
static void notice_slips(struct ctf_trace *trace, const struct ctf_facts *facts)
{
	if (ctf_knows(facts, CTF_MAGIC) && facts->values[CTF_MAGIC] != CTF_PACKET_MAGIC)
		findings_notice(&trace->trace.findings, "the packets' magic number is not in the "
							"byte order that the metadata declares");
	if (ctf_knows(facts, CTF_UUID) && trace->schema.has_uuid &&
	    memcmp(facts->uuid, trace->schema.uuid, CTF_UUID_SIZE) != 0)
		findings_notice(&trace->trace.findings,
				"a stream has another UUID than the metadata, and may belong to "
				"another trace");
}

static struct tl_error *add_file(struct ctf_trace *trace, const char *path)
{
	struct ctf_stream *stream = arena_new(&trace->trace.arena, struct ctf_stream);
	struct ctf_head first;

	if (!stream || !vector_push(&trace->trace.streams, &stream->stream) ||
	    !vector_push(&stream->files, path))
		return error_no_memory();
	TRY(ctf_index_file(trace, path, stream, &first));
	if (!stream->packets.count) {
		ctf_stream_free(stream);
		trace->trace.streams.count--;
		return NULL;
	}
	const struct ctf_facts *facts = &first.facts;

	notice_slips(trace, facts);
	stream->class = first.class;
	/* Without times, nothing tells the order of a stream's files. */
	stream->has_begins = ctf_knows(facts, CTF_BEGIN_TIME);
	stream->has_id = ctf_knows(facts, CTF_STREAM_ID) && stream->has_begins;
	stream->id = stream->has_id ? facts->values[CTF_STREAM_ID] : trace->trace.streams.count - 1;
	stream->stream.cpu = ctf_cpu(facts);
	trace->trace.cpu_count = MAX(trace->trace.cpu_count, (unsigned)(stream->stream.cpu + 1));
	return ctf_timeline_for(trace, stream->class->clock, &stream->stream.instance);
}

static struct tl_error *add_folder(struct ctf_trace *trace, const char *folder)
{
	CLEANUP(ctf_listing_free) struct ctf_listing listing = { 0 };

	TRY(ctf_list_folder(folder, &trace->trace.arena, &listing));
	vector_each(path, &listing.files) {
		if (!span_ends(span_of(*path), "/" CTF_METADATA_FILE))
			TRY(add_file(trace, *path));
	}
	return NULL;
}

static int compare_identities(const struct ctf_stream *a, const struct ctf_stream *b)
{
	if (a->class != b->class)
		return COMPARE(a->class->id, b->class->id);
	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->has_id, b->has_id);
}

static int compare_files(const void *left, const void *right)
{
	const struct ctf_stream *a = ctf_stream_of(*(struct stream *const *)left);
	const struct ctf_stream *b = ctf_stream_of(*(struct stream *const *)right);
	int order = compare_identities(a, b);

	order = order ? order : COMPARE(a->packets.items->begin, b->packets.items->begin);
	return order ? order : strcmp(a->files.items[0], b->files.items[0]);
}

/* Takes over a stream of one file. */
static struct tl_error *append(struct ctf_stream *stream, struct ctf_stream *later)
{
	vector_each(packet, &later->packets) {
		packet->file = (uint32_t)stream->files.count;
		if (!vector_push(&stream->packets, *packet))
			return error_no_memory();
	}
	if (!vector_push(&stream->files, later->files.items[0]))
		return error_no_memory();
	ctf_stream_free(later);
	return NULL;
}

static int compare_packets(const void *left, const void *right)
{
	const struct ctf_packet *a = left, *b = right;

	if (a->begin != b->begin)
		return COMPARE(a->begin, b->begin);
	if (a->sequence != b->sequence)
		return COMPARE(a->sequence, b->sequence);
	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->offset, b->offset);
}

/* Snapshots that overlap hold the same packets. */
static void drop_repeats(struct ctf_stream *stream)
{
	struct ctf_packet *kept = stream->packets.items;

	vector_sort(&stream->packets, compare_packets);
	vector_each(packet, &stream->packets) {
		if (packet == kept || (packet->file != kept->file && packet->begin == kept->begin &&
				       packet->sequence == kept->sequence &&
				       packet->end == kept->end && packet->size == kept->size))
			continue;
		*++kept = *packet;
	}
	stream->packets.count = (size_t)(kept + 1 - stream->packets.items);
}

static void count_setbacks(struct ctf_stream *stream)
{
	for (size_t i = 1; i < stream->packets.count; i++)
		stream->setbacks +=
			stream->packets.items[i].begin < stream->packets.items[i - 1].begin;
}

static void extend_instance(const struct ctf_stream *stream)
{
	const struct ctf_timeline *timeline = ctf_timeline_of(&stream->stream);
	struct instance *instance = (struct instance *)stream->stream.instance;
	int64_t begin = ctf_time(timeline, stream->packets.items->begin);
	int64_t end = ctf_time(timeline, vector_last(&stream->packets)->end);

	if (!stream->has_begins || end < begin)
		return;
	instance->begin = instance->has_extent ? MIN(instance->begin, begin) : begin;
	instance->end = instance->has_extent ? MAX(instance->end, end) : end;
	instance->has_extent = true;
}

/* Narrows the trace to the times at which all its streams were being recorded. */
static struct tl_error *intersect(struct ctf_trace *trace)
{
	vector_each(base, &trace->trace.streams) {
		const struct ctf_stream *stream = ctf_stream_of(*base);
		const struct ctf_timeline *timeline = ctf_timeline_of(*base);
		int64_t first = ctf_time(timeline, stream->packets.items->begin);
		int64_t last = ctf_time(timeline, vector_last(&stream->packets)->end);

		if (!stream->has_begins)
			return error_failed("--stream-intersection needs packets with times, and "
					    "those of %s have none",
					    stream->files.items[0]);
		trace->first_time = MAX(trace->first_time, first);
		/* A tracer that crashed left the end at 0. */
		if (vector_last(&stream->packets)->end)
			trace->last_time = MIN(trace->last_time, last);
	}
	if (trace->first_time > trace->last_time)
		findings_notice(&trace->trace.findings, "its streams have no time in common");
	return NULL;
}

struct tl_error *ctf_find_streams(struct ctf_trace *trace)
{
	struct stream **streams;
	size_t count = 0;

	vector_each(folder, &trace->folders)
		TRY(add_folder(trace, *folder));
	vector_sort(&trace->trace.streams, compare_files);
	streams = trace->trace.streams.items;
	for (size_t i = 0; i < trace->trace.streams.count; i++) {
		struct stream *next = streams[i];

		if (count &&
		    !compare_identities(ctf_stream_of(streams[count - 1]), ctf_stream_of(next))) {
			TRY(append(ctf_stream_of(streams[count - 1]), ctf_stream_of(next)));
		} else {
			streams[i] = streams[count];
			streams[count++] = next;
		}
	}
	trace->trace.streams.count = count;
	vector_each(stream, &trace->trace.streams) {
		if (ctf_stream_of(*stream)->files.count > 1)
			drop_repeats(ctf_stream_of(*stream));
		count_setbacks(ctf_stream_of(*stream));
		extend_instance(ctf_stream_of(*stream));
	}
	trace->first_time = INT64_MIN;
	trace->last_time = INT64_MAX;
	return trace->options.intersect_streams ? intersect(trace) : NULL;
}

uint64_t ctf_packet_end(const struct ctf_stream *stream, size_t index)
{
	const struct ctf_packet *packet = &stream->packets.items[index];

	/* A tracer that crashed left the end at 0. */
	if (!packet->end && packet != vector_last(&stream->packets))
		return packet[1].begin;
	return MAX(packet->end, packet->begin);
}
