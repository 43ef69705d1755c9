#include "record/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/sink.h"

#define FOLDER "/run/tracelathe"
#define SUFFIX ".journal"

/* A step is its action, a path, a NUL, a value and a NUL. */
struct journal {
	struct text steps;
	char path[PATH_MAX];
	int fd; /* or -1 */
};

struct step {
	enum undo_action action;
	const char *path, *value;
};

/* The paths of steps are absolute. */
static const struct tracing_dir anywhere = { "" };

struct tl_error *journal_begin(struct journal **result)
{
	struct journal *journal = *result = calloc(1, sizeof(*journal));
	struct timespec now;

	if (!journal)
		return error_no_memory();
	clock_gettime(CLOCK_BOOTTIME, &now);
	snprintf(journal->path, sizeof(journal->path), FOLDER "/%012lld.%09ld-%d" SUFFIX,
		 (long long)now.tv_sec, now.tv_nsec, getpid());
	mkdir(FOLDER, 0700);
	journal->fd = open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (journal->fd >= 0)
		flock(journal->fd, LOCK_EX);
	return NULL;
}

struct tl_error *journal_add(struct journal *journal, enum undo_action action, const char *path,
			     const char *value)
{
	size_t mark = journal->steps.size;

	text_printf(&journal->steps, "%c%s%c%s%c", action, path, '\0', value, '\0');
	TRY(text_error(&journal->steps));
	/* A full /run is no reason not to record. */
	if (journal->fd >= 0)
		error_free(write_fully(journal->fd, FOLDER, text_since(&journal->steps, mark)));
	return NULL;
}

/* False at the end, and at a step that was cut short. */
static bool take_step(struct span *rest, struct step *step)
{
	struct span head = span_split(rest, '\0');

	if (!head.size || !memchr(rest->data, '\0', rest->size))
		return false;
	*step = (struct step){ (enum undo_action)head.data[0], head.data + 1,
			       span_split(rest, '\0').data };
	return true;
}

bool journal_mentions(const struct journal *journal, const char *path)
{
	struct span rest = text_since(&journal->steps, 0);

	for (struct step step; take_step(&rest, &step);) {
		if (!strcmp(step.path, path))
			return true;
	}
	return false;
}

void journal_forget(struct journal *journal, const char *path)
{
	struct span rest = text_since(&journal->steps, 0);

	for (struct step step; take_step(&rest, &step);) {
		if (!strcmp(step.path, path))
			journal->steps.data[step.path - 1 - journal->steps.data] = UNDO_ADVISE;
	}
}

static struct tl_error *undo_step(const struct step *step)
{
	/* It went with its instance or its module. */
	if (!tracing_has(&anywhere, step->path) && errno == ENOENT)
		return NULL;
	switch (step->action) {
	case UNDO_WRITE:
		return tracing_write(&anywhere, step->path, step->value);
	case UNDO_APPEND:
		return tracing_append(&anywhere, step->path, step->value);
	case UNDO_REMOVE:
		return rmdir(step->path) ? error_system("cannot remove %s", step->path) : NULL;
	default:
		return NULL;
	}
}

struct tl_error *journal_undo(const struct journal *journal)
{
	struct span rest = text_since(&journal->steps, 0);
	VECTOR(struct step) steps = { 0 };
	struct tl_error *error = NULL;

	for (struct step step; !error && take_step(&rest, &step);) {
		if (step.action != UNDO_ADVISE && !vector_push(&steps, step))
			error = error_no_memory();
	}
	while (steps.count)
		error = error_first(error, undo_step(&steps.items[--steps.count]));
	vector_free(&steps);
	return error ? error_wrap(error, "the tracing state is not quite as it was") : NULL;
}

void journal_end(struct journal *journal)
{
	if (!journal)
		return;
	if (journal->fd >= 0) {
		unlink(journal->path);
		close(journal->fd);
	}
	text_free(&journal->steps);
	free(journal);
}

/* Whether to undo `journal` would change what the other has set up. */
static bool overlaps(const struct journal *journal, const struct journal *other)
{
	struct span rest = text_since(&journal->steps, 0);

	for (struct step step; take_step(&rest, &step);) {
		if (step.action != UNDO_ADVISE && journal_mentions(other, step.path))
			return true;
	}
	return false;
}

/* `living` has the steps of the later recordings that are not undone. */
static struct tl_error *settle(struct journal *journal, struct journal *living, bool undo,
			       struct arena *arena, string_vector *notices)
{
	TRY(tracing_read(&anywhere, journal->path, &journal->steps));
	struct span rest = text_since(&journal->steps, 0);
	const char *notice =
		undo ? "put back the tracing state that a killed recording had changed" :
		       "an earlier recording was killed and left its tracing state "
		       "behind; 'tracelathe reset --killed' puts the old state back";

	/* Its process may be just about to lock it. */
	if (!rest.size)
		return NULL;
	if (undo && overlaps(journal, living)) {
		text_span(&living->steps, rest);
		return error_failed("a recording is running where the killed one was; try again "
				    "when it has ended");
	}
	if (!vector_push(notices, notice))
		return error_no_memory();
	for (struct step step; take_step(&rest, &step);) {
		if (step.action == UNDO_ADVISE)
			TRY(strings_add_copy(notices, arena, span_of(step.value)));
	}
	if (!undo)
		return NULL;
	unlink(journal->path);
	return journal_undo(journal);
}

static struct tl_error *visit(const char *name, struct journal *living, bool undo,
			      struct arena *arena, string_vector *notices)
{
	struct journal journal = { 0 };
	struct tl_error *error = NULL;

	snprintf(journal.path, sizeof(journal.path), FOLDER "/%s", name);
	if (!span_ends(span_of(name), SUFFIX) ||
	    (journal.fd = open(journal.path, O_RDONLY | O_CLOEXEC)) < 0)
		return NULL;
	if (!flock(journal.fd, LOCK_EX | LOCK_NB))
		error = settle(&journal, living, undo, arena, notices);
	else if (undo)
		error_free(tracing_read(&anywhere, journal.path, &living->steps));
	close(journal.fd);
	text_free(&journal.steps);
	return error;
}

struct tl_error *journal_find_abandoned(bool undo, struct arena *arena, string_vector *notices)
{
	struct dirent **entries = NULL;
	struct journal living = { 0 };
	struct tl_error *error = NULL;

	/* The newest goes first, since it saved what the one before it left. */
	for (int i = scandir(FOLDER, &entries, NULL, alphasort) - 1; i >= 0; i--) {
		error = error_first(error,
				    visit(entries[i]->d_name, &living, undo, arena, notices));
		free(entries[i]);
	}
	free((void *)entries);
	text_free(&living.steps);
	return error;
}
