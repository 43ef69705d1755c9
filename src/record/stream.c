/* Prints the kernel's own text of events as they happen. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "record/recording.h"

#define PAUSE_MS 50
#define READ_SIZE (16 * KIB)
/* Of one instance, before the others and the signals have their turn. */
#define READS_A_TURN 64

struct tap {
	const char *name;
	int fd;
	bool in_line;
};

typedef VECTOR(struct tap) tap_vector;

static void taps_free(tap_vector *taps)
{
	vector_each(tap, taps)
		close(tap->fd);
	vector_free(taps);
}

static void append_lines(struct tap *tap, struct span bytes, struct text *out)
{
	while (bytes.size) {
		const char *end = memchr(bytes.data, '\n', bytes.size);
		size_t size = end ? (size_t)(end + 1 - bytes.data) : bytes.size;

		if (*tap->name && !tap->in_line)
			text_printf(out, "%s: ", tap->name);
		text_span(out, span_first(bytes, size));
		tap->in_line = !end;
		bytes = span_from(bytes, size);
	}
}

/* Sets `*more` if it did not run dry. */
static struct tl_error *pour(struct tap *tap, const struct sink *sink, bool *more)
{
	CLEANUP(text_free) struct text out = { 0 };
	char bytes[READ_SIZE];
	ssize_t count = 1;

	for (unsigned reads = 0; count > 0 && (reads < READS_A_TURN || tap->in_line); reads++) {
		count = TEMP_FAILURE_RETRY(read(tap->fd, bytes, sizeof(bytes)));
		if (count < 0 && errno != EAGAIN)
			return error_system("cannot read trace_pipe");
		append_lines(tap, (struct span){ bytes, (size_t)MAX(count, 0) }, &out);
	}
	*more |= count > 0;
	return sink_flush(sink, &out);
}

static struct tl_error *pour_all(const tap_vector *taps, const struct sink *sink, bool *more)
{
	*more = false;
	vector_each(tap, taps)
		TRY(pour(tap, sink, more));
	return NULL;
}

static struct tl_error *stream(struct recording *recording, struct plan *plan,
			       const struct sink *sink)
{
	CLEANUP(taps_free) tap_vector taps = { 0 };
	bool more = false;

	TRY(workload_open(&recording->workload));
	TRY(recording_set_up(recording, plan));
	if (!vector_reserve(&taps, recording->setup.instances.count))
		return error_no_memory();
	vector_each(instance, &recording->setup.instances) {
		struct tap tap = { instance->dir.name };

		TRY(tracing_open(&instance->dir, "trace_pipe", O_RDONLY | O_NONBLOCK, &tap.fd));
		taps.items[taps.count++] = tap;
	}
	TRY(recording_hide(recording, plan));
	TRY(setup_switch(&recording->setup, true));
	TRY(workload_release(&recording->workload));
	while (!workload_wait(&recording->workload, -1, more ? 0 : PAUSE_MS))
		TRY(pour_all(&taps, sink, &more));
	TRY(setup_switch(&recording->setup, false));
	do
		TRY(pour_all(&taps, sink, &more));
	while (more);
	return NULL;
}

struct tl_error *recording_stream(struct recording *recording, struct plan *plan,
				  const struct sink *sink)
{
	struct tl_error *error = stream(recording, plan, sink);

	if (error)
		workload_interrupt(&recording->workload);
	else if (recording->options.keeps_state)
		setup_keep(&recording->setup);
	return error_first(error, setup_restore(&recording->setup));
}
