#include "record/outcome.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "formats/tracedat/tracedat.h"
#include "record/metadata.h"

static uint64_t figure(const struct text *text, const char *key)
{
	uint64_t value;

	return span_number_after(text_since(text, 0), key, &value) ? value : 0;
}

uint64_t outcome_unread(const struct tracing_dir *dir)
{
	CLEANUP(text_free) struct text text = { 0 };
	uint32_t cpu_count = metadata_cpu_count();
	uint64_t count = 0;

	for (uint32_t cpu = 0; cpu < cpu_count; cpu++, text.size = 0) {
		error_free(metadata_read_statistics(dir, cpu, &text));
		count += figure(&text, "\nentries:");
	}
	return count;
}

static void add_cpu(struct recording_outcome *outcome, const struct tracing_dir *dir, uint32_t cpu)
{
	CLEANUP(text_free) struct text text = { 0 };
	char file[sizeof("per_cpu/cpu4294967295/buffer_size_kb")];

	error_free(metadata_read_statistics(dir, cpu, &text));
	uint64_t lost = tracedat_lost_in(text_since(&text, 0));

	outcome->events += figure(&text, "\nread events:");
	outcome->lost += lost;
	if (!lost)
		return;
	snprintf(file, sizeof(file), "per_cpu/cpu%" PRIu32 "/buffer_size_kb", cpu);
	text.size = 0;
	text_char(&text, '=');
	error_free(tracing_read(dir, file, &text));
	outcome->buffer_kb = MAX(outcome->buffer_kb, figure(&text, "="));
}

void outcome_from_statistics(struct recording_outcome *outcome, const struct setup *setup)
{
	uint32_t cpu_count = metadata_cpu_count();

	vector_each(instance, &setup->instances) {
		for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
			add_cpu(outcome, &instance->dir, cpu);
	}
}

static struct tl_error *count_events(void *count, const struct chunk *chunk)
{
	vector_each(event, &chunk->events)
		*(uint64_t *)count += event->class->role != ROLE_LOSS;
	return NULL;
}

void outcome_from_file(struct recording_outcome *outcome, int fd)
{
	struct input input = { "the recording", fcntl(fd, F_DUPFD_CLOEXEC, 0), outcome->size };
	struct trace *trace = NULL;
	struct tl_error *error = tracedat_format.open(input, &(struct open_options){ 0 }, &trace);
	uint64_t count = 0;

	for (size_t i = 0; !error && i < trace->streams.count; i++)
		error = stream_read_all(trace->streams.items[i], 64 * KIB, NULL, count_events,
					&count);
	if (!error) {
		outcome->left_out = outcome->events - MIN(count, outcome->events);
		outcome->events = count;
	}
	error_free(error);
	trace_close(trace);
}
