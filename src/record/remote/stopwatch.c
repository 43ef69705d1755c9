#include "record/remote/stopwatch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"

#define PREFIX "tracelathe-clock-"
#define READ_SIZE (16 * KIB)

/* Removes the instances of processes that were killed. The kernel refuses for one in use. */
static void sweep(const struct tracing_dir *top)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	string_vector names = { 0 };

	error_free(tracing_instances(&arena, &names));
	vector_each(name, &names) {
		struct span rest = span_of(*name);
		struct tracing_dir dir;
		uint64_t pid;

		if (!span_skip(&rest, PREFIX) || !span_take_u64(&rest, 10, &pid) ||
		    pid > INT32_MAX || !kill((pid_t)pid, 0) || errno != ESRCH)
			continue;
		struct tl_error *error = tracing_locate(top, *name, &dir);

		if (!error)
			rmdir(dir.path);
		error_free(error);
	}
	vector_free(&names);
}

static struct tl_error *make_instance(struct stopwatch *watch, const struct tracing_dir *top)
{
	char name[sizeof(PREFIX) + 32];

	for (unsigned serial = 0; !watch->is_made; serial++) {
		snprintf(name, sizeof(name), PREFIX "%d-%u", (int)getpid(), serial);
		TRY(tracing_locate(top, name, &watch->dir));
		watch->dir.name = PREFIX;
		watch->is_made = !mkdir(watch->dir.path, 0700);
		if (!watch->is_made && errno != EEXIST)
			return error_system("cannot make %s", watch->dir.path);
	}
	return NULL;
}

struct tl_error *stopwatch_open(struct stopwatch *watch, const struct tracing_dir *top,
				const char *clock)
{
	/* An instance inherits the options of the top one. Only `raw` prints whole times. */
	static const char *const options[] = { "markers", "context-info", "raw", "nohex", "nobin" };

	watch->marker = watch->pipe = -1;
	sweep(top);
	TRY(make_instance(watch, top));
	TRY(tracing_write(&watch->dir, "buffer_size_kb", "64"));
	TRY(tracing_write(&watch->dir, "trace_clock", clock));
	array_each(option, options)
		TRY(tracing_write(&watch->dir, "trace_options", *option));
	error_free(tracing_write(&watch->dir, "trace_options", "nofields")); /* since Linux 6.4 */
	error_free(tracing_write(&watch->dir, "trace_options", "noprintk-msg-only"));
	TRY(tracing_open(&watch->dir, "trace_marker", O_WRONLY, &watch->marker));
	return tracing_open(&watch->dir, "trace_pipe", O_RDONLY | O_NONBLOCK, &watch->pipe);
}

void stopwatch_mark(const struct stopwatch *watch, size_t number)
{
	char digits[TEXT_ROOM];

	/* A failure shows as a missing mark. */
	(void)!write(watch->marker, digits, (size_t)(put_unsigned(digits, number) - digits));
}

/* "TID CPU TIME # ADDRESS NUMBER" */
static void take_line(struct span line, uint64_t *times, size_t count)
{
	struct span words[6];
	uint64_t time, number;

	array_each(word, words)
		*word = span_split(&line, ' ');
	if (span_take_u64(&words[2], 10, &time) && span_take_u64(&words[5], 10, &number) &&
	    number < count)
		times[number] = time;
}

struct tl_error *stopwatch_collect(struct stopwatch *watch, uint64_t *times, size_t count)
{
	char block[READ_SIZE];
	ssize_t got;

	watch->lines.size = 0;
	while ((got = read(watch->pipe, block, sizeof(block))) > 0)
		text_span(&watch->lines, (struct span){ block, (size_t)got });
	if (got < 0 && errno != EAGAIN)
		return error_system("cannot read %s/trace_pipe", watch->dir.path);
	memset(times, 0, count * sizeof(*times));
	for (struct span rest = text_since(&watch->lines, 0); rest.data && rest.size;)
		take_line(span_split(&rest, '\n'), times, count);
	return text_error(&watch->lines);
}

void stopwatch_close(struct stopwatch *watch)
{
	if (watch->is_made) {
		close_if_open(&watch->marker);
		close_if_open(&watch->pipe);
		rmdir(watch->dir.path);
	}
	watch->is_made = false;
	text_free(&watch->lines);
}
