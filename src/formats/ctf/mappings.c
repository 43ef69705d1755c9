#include "formats/ctf/mappings.h"

/* With the trace's lock held. NULL if there is no memory. */
static const struct binary *share(struct ctf_trace *trace, struct span name, struct span id)
{
	CLEANUP(text_free) struct text both = { 0 };

	text_hex_bytes(&both, id, "");
	text_char(&both, ' ');
	text_span(&both, name);
	const char *path = intern(&trace->paths, name);
	const char *key = both.failed ? NULL : intern(&trace->paths, text_since(&both, 0));
	struct binary *binary = map_get(&trace->binaries, (uintptr_t)key);

	if (binary || !path || !key || !(binary = arena_new(&trace->trace.arena, struct binary)))
		return binary;
	*binary = (struct binary){ BINARY_FILE, (uint32_t)trace->binaries.count, path, path,
				   .build_id.size = (uint8_t)id.size };
	memcpy(binary->build_id.bytes, id.data, id.size);
	return map_put(&trace->binaries, (uintptr_t)key, binary) ? binary : NULL;
}

/* LTTng tells a file's build id in an event of its own, after the one with its path. */
struct tl_error *ctf_describe_mapping(const struct event *event, const struct address_space *space,
				      struct mapping *mapping, bool *in_kernel)
{
	struct trace *trace = event->class->trace;
	const struct field *path = event->class->parts[PART_LABEL];
	const struct field *id = class_find_field(event->class, SPAN("build_id"));
	uint64_t start = event_part(event, PART_ADDRESS);
	const struct mapping *known = id ? address_space_find(space, start) : NULL;
	struct span name, bytes = SPAN("");

	*in_kernel = false;
	*mapping = (struct mapping){ 0 };
	if (path) {
		*mapping = (struct mapping){ start, start + event_part(event, PART_COUNT),
					     WHOLE_IMAGE };
		name = field_string(path, event);
	} else if (known && known->start == start && id->kind == FIELD_ARRAY) {
		*mapping = *known;
		name = span_of(known->binary->path);
		bytes = span_first(field_bytes(id, event), MAX_BUILD_ID_SIZE);
	} else {
		return NULL;
	}
	pthread_mutex_lock(&trace->lock);
	mapping->binary = share(ctf_trace_of(trace), name, bytes);
	pthread_mutex_unlock(&trace->lock);
	return mapping->binary ? NULL : error_no_memory();
}
