#include "formats/ctf/mappings.h"

/* With the trace's lock held. NULL if there is no memory. */
static const struct binary *share(struct ctf_trace *trace, struct span name)
{
	const char *path = intern(&trace->paths, name);
	struct binary *binary = map_get(&trace->binaries, (uintptr_t)path);

	if (binary || !path || !(binary = arena_new(&trace->trace.arena, struct binary)))
		return binary;
	*binary = (struct binary){ BINARY_FILE, (uint32_t)trace->binaries.count, path, path };
	return map_put(&trace->binaries, (uintptr_t)path, binary) ? binary : NULL;
}

struct tl_error *ctf_describe_mapping(const struct event *event, struct mapping *mapping,
				      bool *in_kernel)
{
	struct trace *trace = event->class->trace;
	const struct field *path = event->class->parts[PART_LABEL];
	uint64_t start = event_part(event, PART_ADDRESS);

	*in_kernel = false;
	*mapping = (struct mapping){ 0 };
	if (!path)
		return NULL;
	pthread_mutex_lock(&trace->lock);
	*mapping = (struct mapping){ start, start + event_part(event, PART_COUNT), WHOLE_IMAGE,
				     share(ctf_trace_of(trace), field_string(path, event)) };
	pthread_mutex_unlock(&trace->lock);
	return mapping->binary ? NULL : error_no_memory();
}
