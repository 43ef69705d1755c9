#include "record/occupants.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include "record/outcome.h"

/* Whether the link of a descriptor leads to a file that consumes the instance's events. */
static bool drains(const char *link, const struct tracing_dir *dir)
{
	char target[PATH_MAX];
	ssize_t size = readlink(link, target, sizeof(target));
	struct span rest = { target, size < 0 ? 0 : (size_t)size };

	/* tracefs may be mounted in several places, such as below debugfs. */
	if (!span_ends(rest, "/trace_pipe") && !span_ends(rest, "/trace_pipe_raw"))
		return false;
	return span_is(span_seek(&rest, "/instances/") ? span_split(&rest, '/') : SPAN(""),
		       dir->name);
}

/* 0 if there is none. */
static uint64_t find_reader(const struct tracing_dir *dir)
{
	glob_t links = { 0 };
	uint64_t pid = 0;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc && !pid; i++) {
		if (drains(links.gl_pathv[i], dir))
			span_number_after(span_of(links.gl_pathv[i]), "/proc/", &pid);
	}
	globfree(&links);
	return pid;
}

static bool is_in_use(const struct tracing_dir *dir, struct arena *arena)
{
	const char *tracer = "nop", *events = "";

	error_free(tracing_get(dir, "current_tracer", arena, &tracer));
	error_free(tracing_get(dir, "set_event", arena, &events));
	return !tracer || !events || strcmp(tracer, "nop") != 0 || *events;
}

static bool was_in_use(const struct tracing_dir *dir, struct arena *arena)
{
	return is_in_use(dir, arena) || outcome_unread(dir);
}

static bool any_other(struct setup *setup, bool (*test)(const struct tracing_dir *, struct arena *))
{
	CLEANUP(string_vector_free) string_vector names = { 0 };
	bool found = !vector_push(&names, "");

	error_free(tracing_instances(&setup->arena, &names));
	vector_each(name, &names) {
		struct tracing_dir dir;
		bool is_ours = false;

		vector_each(instance, &setup->instances)
			is_ours |= !strcmp(instance->dir.name, *name);
		error_free(tracing_locate(&setup->top, *name, &dir));
		found = found || (!is_ours && test(&dir, &setup->arena));
	}
	return found;
}

bool others_are_tracing(struct setup *setup)
{
	return any_other(setup, is_in_use);
}

bool others_have_traced(struct setup *setup)
{
	return any_other(setup, was_in_use);
}

struct tl_error *occupy_instance(struct setup *setup, struct setup_instance *instance)
{
	const struct tracing_dir *dir = &instance->dir;
	const char *advice = "wait for it, or trace beside it with -B NAME";
	const char *on;

	TRY(tracing_open(dir, ".", O_RDONLY | O_DIRECTORY, &instance->lock));
	if (flock(instance->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_failed("another tracelathe is recording from %s; %s", dir->path,
				    advice);
	TRY(tracing_get(dir, "tracing_on", &setup->arena, &on));
	bool in_use = is_in_use(dir, &setup->arena);
	/* One that waits at an idle instance may be there for 'start', but would rob a recording.
	 */
	bool minds_readers = in_use || (setup->drains && !instance->created);
	uint64_t reader = minds_readers ? find_reader(dir) : 0;

	if (reader)
		return error_failed("process %llu is reading a trace from %s; %s",
				    (unsigned long long)reader, dir->path, advice);
	instance->was_running = in_use && !strcmp(on, "1");
	return NULL;
}
