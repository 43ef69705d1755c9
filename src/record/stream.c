/* Prints events as they happen: each turn makes a trace.dat in memory, and reports on it. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/reading.h"
#include "output/style.h"
#include "record/recording.h"

#define PAUSE_MS 100

struct streaming {
	struct recording *recording;
	const struct style *style;
	const struct sink *sink;
	VECTOR(struct input) files; /* the trace.dat, and then those of the CPUs */
};

static void streaming_free(struct streaming *streaming)
{
	drain_free(&streaming->recording->drain);
	vector_each(file, &streaming->files)
		input_close(file);
	vector_free(&streaming->files);
}

static struct tl_error *add_file(struct streaming *streaming)
{
	if (!vector_push(&streaming->files, ((struct input){ "the stream", -1 })))
		return error_no_memory();
	return (vector_last(&streaming->files)->fd = memfd_create("stream", MFD_CLOEXEC)) < 0 ?
		       error_system("cannot make a file in memory") :
		       NULL;
}

static struct tl_error *tap(struct streaming *streaming)
{
	struct recording *recording = streaming->recording;

	TRY(drain_new(&(struct drain_settings){ .avoids_splice = true, .is_manual = true },
		      &recording->drain));
	TRY(add_file(streaming));
	for (size_t i = 0; i < recording->setup.instances.count; i++) {
		struct dat_buffer *buffer = recording->assembly.buffers.items[i];
		struct drain_route route = { &recording->setup.instances.items[i].dir,
					     .page_size = buffer->page_size };

		buffer->is_text = false;
		for (; route.cpu < recording->assembly.cpu_count; route.cpu++) {
			TRY(add_file(streaming));
			struct dat_source source = { route.cpu, *vector_last(&streaming->files) };

			route.fd = source.input.fd;
			TRY(vector_push(&buffer->sources, source) ?
				    drain_add(recording->drain, &route) :
				    error_no_memory());
		}
	}
	return NULL;
}

static struct tl_error *print(const struct streaming *streaming, int fd)
{
	CLEANUP(reading_free) struct reading reading = { 0 };
	char path[sizeof("/proc/self/fd/2147483647")];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	TRY(take_operand_input(&reading, path));
	TRY(reading_open(&reading));
	TRY(reading_select(&reading));
	/* Another thread would show in the trace. */
	return streaming->style->print(
		&(struct report){ &reading.selection,
				  &(struct report_options){ .omits_cpu_count = true },
				  { .threads = 1 },
				  streaming->sink });
}

/* Sets `*moved` if there were events, and `*more` if a CPU did not run dry. */
static struct tl_error *take_turn(struct streaming *streaming, bool *moved, bool *more)
{
	struct recording *recording = streaming->recording;
	struct sink whole = { streaming->files.items->fd, streaming->files.items->path };

	TRY(drain_turn(recording->drain, more));
	*moved = false;
	vector_each(buffer, &recording->assembly.buffers) {
		vector_each(source, &(*buffer)->sources) {
			source->input.size = (uint64_t)lseek(source->input.fd, 0, SEEK_CUR);
			*moved |= source->input.size != 0;
		}
	}
	if (!*moved)
		return NULL;
	TRY(recording_refresh(recording));
	TRY(assembly_write(&recording->assembly, (struct dat_settings){ 7, .threads = 1 }, &whole));
	TRY(print(streaming, whole.fd));
	vector_each(file, &streaming->files) {
		if (ftruncate(file->fd, 0) || lseek(file->fd, 0, SEEK_SET))
			return error_system("cannot empty a file in memory");
	}
	return NULL;
}

static struct tl_error *stream(struct recording *recording, struct plan *plan,
			       const struct style *style, const struct sink *sink)
{
	CLEANUP(streaming_free) struct streaming streaming = { recording, style, sink };
	bool moved, more = false;

	TRY(workload_open(&recording->workload));
	TRY(recording_set_up(recording, plan));
	TRY(recording_gather(recording));
	TRY(tap(&streaming));
	TRY(recording_hide(recording, plan));
	TRY(setup_switch(&recording->setup, true));
	TRY(workload_release(&recording->workload));
	while (!workload_wait(&recording->workload, -1, more ? 0 : PAUSE_MS))
		TRY(take_turn(&streaming, &moved, &more));
	TRY(setup_switch(&recording->setup, false));
	do
		TRY(take_turn(&streaming, &moved, &more));
	while (moved);
	return NULL;
}

struct tl_error *recording_stream(struct recording *recording, struct plan *plan,
				  const struct style *style, const struct sink *sink)
{
	struct tl_error *error = stream(recording, plan, style, sink);

	if (error) {
		workload_interrupt(&recording->workload);
		setup_discard(&recording->setup);
	} else if (recording->options.keeps_state) {
		setup_keep(&recording->setup);
	}
	return error_first(error, setup_restore(&recording->setup));
}
