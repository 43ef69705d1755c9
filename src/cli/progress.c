#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/times.h"

#define WIDTH 30
#define PAUSE_MS 100

static void draw(struct progress *progress, int64_t time)
{
	struct progress_bar *bar = container_of(progress, struct progress_bar, progress);
	char filled[WIDTH];

	if (now_ms() < bar->next_ms)
		return;
	double first = (double)bar->span.first;
	double part = ((double)time - first) / ((double)bar->span.last - first + 1);

	part = part > 0 ? MIN(part, 1) : 0;
	memset(filled, '#', sizeof(filled));
	dprintf(STDERR_FILENO, "\r[%-*.*s] %3.0f%%", WIDTH, (int)(part * WIDTH), filled,
		part * 100);
	bar->next_ms = now_ms() + PAUSE_MS;
	bar->is_drawn = true;
}

struct progress *progress_bar_start(struct progress_bar *bar, const struct selection *selection)
{
	*bar = (struct progress_bar){ .progress = { draw } };
	if (!isatty(STDERR_FILENO))
		return NULL;
	error_free(session_span(selection->session, selection->instances, &bar->span));
	bar->span.first = MAX(bar->span.first, selection->window.first);
	bar->span.last = MIN(bar->span.last, selection->window.last);
	return &bar->progress;
}

void progress_bar_end(struct progress_bar *bar)
{
	if (bar->is_drawn)
		dprintf(STDERR_FILENO, "\r%*s\r", WIDTH + (int)strlen("[] 100%"), "");
	bar->is_drawn = false;
}
