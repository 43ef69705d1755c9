#include "record/rescue.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scratch_folder.h"
#include "record/metadata.h"
#include "record/recording.h"
#include "record/spool.h"

/* The heading of the kernel's text takes less. */
#define GLANCE_SIZE (4 * KIB)

/* NULL if there is no memory. */
static const char *unused_path(struct setup *setup)
{
	struct arena *arena = &setup->arena;
	const char *first =
		setup->rescue_stem ?
			arena_printf(arena, "%s.displaced", setup->rescue_stem) :
			arena_printf(arena, "%s/trace.dat.displaced", temporary_folder());
	const char *path = first;
	struct stat status;

	for (unsigned number = 2; path && !lstat(path, &status); number++)
		path = arena_printf(arena, "%s.%u", first, number);
	return path;
}

static struct tl_error *save(const struct change *change, bool takes_snapshot)
{
	struct setup *setup = change->setup;
	const char *path = unused_path(setup), *what = takes_snapshot ? "snapshot" : "trace";
	struct setup_instance borrowed = { .dir = *change->dir, .lock = -1 };
	CLEANUP(recording_free)
	struct recording earlier = { { path, .file = { 7, COMPRESSION_ZSTD },
				       .takes_snapshot = takes_snapshot },
				     .setup.top = setup->top,
				     .defers_symbols = true };

	if (!path || !vector_push(&earlier.setup.instances, borrowed))
		return error_no_memory();
	struct tl_error *error = spool_open(path, &earlier.spool) ?: recording_take(&earlier);

	if (error)
		return error_wrap(
			error, "cannot save the %s in %s, which 'tracelathe %s' would drop", what,
			change->dir->path, takes_snapshot ? "snapshot -r" : "clear");
	return setup_notice(setup, "%s held an earlier %s; its events are now in %s",
			    change->dir->path, what, path);
}

/* For the second buffer, which has no statistics. */
static bool shows_events(const struct tracing_dir *dir, const char *file)
{
	CLEANUP(close_if_open) int fd = -1;
	char bytes[GLANCE_SIZE];

	error_free(tracing_open(dir, file, O_RDONLY, &fd));
	ssize_t count = read(fd, bytes, sizeof(bytes));

	for (struct span rest = { bytes, (size_t)MAX(count, 0) }; rest.size;) {
		struct span line = span_split(&rest, '\n');

		if (line.size && *line.data != '#')
			return true;
	}
	return false;
}

struct tl_error *rescue_earlier_boot(const struct change *change)
{
	return metadata_earlier_boot(change->dir, &change->setup->arena) &&
			       outcome_unread(change->dir) ?
		       save(change, false) :
		       NULL;
}

static bool differs(const char *wish, const char *old)
{
	return wish && strcmp(wish, old) != 0;
}

struct tl_error *rescue_events(const struct change *change)
{
	const struct instance_plan *plan = change->plan;
	const struct tracing_dir *dir = change->dir;
	const char *tracer, *clock, *size;

	if (change->created)
		return NULL;
	TRY(tracing_get(dir, "current_tracer", &change->setup->arena, &tracer));
	TRY(tracing_clock(dir, &change->setup->arena, &clock));
	TRY(tracing_get(dir, "buffer_size_kb", &change->setup->arena, &size));
	/* The size is "X" if the CPUs differ. */
	bool shrinks =
		plan->buffer_kb && (*size == 'X' || plan->buffer_kb < strtoul(size, NULL, 10));
	bool empties_both = shrinks || plan->subbuffer_kb ||
			    differs(plan->clock ?: change->usual_clock, clock) ||
			    differs(change->amending ? plan->tracer :
				    plan->tracer     ?:
						       "nop",
				    tracer);
	bool empties = empties_both || !change->amending;
	/* A latency tracer keeps its result where the snapshot would be. */
	bool has_text = is_latency_tracer(tracer);

	if (empties && (has_text ? shows_events(dir, "trace") : outcome_unread(dir) != 0)) {
		/* If there is no memory for that, the events can stay. */
		TRY(change_to_larger(change));
		TRY(save(change, false));
	}
	if (!has_text && empties_both && shows_events(dir, "snapshot"))
		TRY(save(change, true));
	return NULL;
}
