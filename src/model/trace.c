#include "model/trace.h"

#include "base/wide.h"
#include "model/format.h"

void trace_init(struct trace *trace, const struct trace_format *format, struct input input)
{
	*trace = (struct trace){ .format = format, .input = input };
	findings_init(&trace->findings);
	pthread_mutex_init(&trace->lock, NULL);
}

struct tl_error *trace_add_class(struct trace *trace, struct event_class *class)
{
	class->trace = trace;
	class->index = (uint32_t)trace->classes.count;
	return vector_push(&trace->classes, class) ? NULL : error_no_memory();
}

struct tl_error *trace_add_instance(struct trace *trace, struct instance *instance)
{
	if (trace->instances.count >= MAX_INSTANCES)
		return error_damaged("more than %d instances", MAX_INSTANCES);
	instance->trace = trace;
	instance->index = (uint32_t)trace->instances.count;
	return vector_push(&trace->instances, instance) ? NULL : error_no_memory();
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	trace->format->close(trace);
	vector_free(&trace->classes);
	vector_free(&trace->instances);
	vector_free(&trace->streams);
	vector_free(&trace->virtual_cpus);
	map_free(&trace->saved_names);
	arena_free(&trace->arena);
	findings_free(&trace->findings);
	input_close(&trace->input);
	pthread_mutex_destroy(&trace->lock);
	free(trace);
}

void trace_move(struct trace *trace, int64_t shift)
{
	if (!shift)
		return;
	trace->heading = NULL;
	vector_each(instance, &trace->instances) {
		(*instance)->shift = add_saturating((*instance)->shift, shift);
		array_each(offset, (*instance)->clock.offsets)
			*offset = (int64_t)((uint64_t)*offset - (uint64_t)shift);
	}
}

const char *trace_short_name(const struct trace *trace)
{
	const char *slash = strrchr(trace->input.path, '/');

	return slash ? slash + 1 : trace->input.path;
}

const struct trace *trace_guest_of(const struct trace *trace, int32_t tid)
{
	vector_each(cpu, &trace->virtual_cpus) {
		if (cpu->tid == tid)
			return cpu->guest;
	}
	return NULL;
}
