#include "output/split.h"

#include "base/times.h"
#include "output/cut.h"

/* What is measured as one: a CPU, an instance or the whole trace. */
struct split_scope {
	size_t piece;
	uint64_t used; /* events or pages */
	int64_t start; /* INT64_MIN until there is an event */
	bool is_read;
};

static struct split_scope *scope_of(const struct split *split, const struct stream *stream)
{
	if (split->per_cpu || split->unit == SPLIT_PAGES)
		return &split->scopes[stream->index];
	return &split->scopes[split->unit == SPLIT_EVENTS ? stream->instance->index : 0];
}

/* Counts the event, unless it is one too many. */
static bool fits(const struct split *split, struct split_scope *scope, const struct event *event)
{
	if (scope->start == INT64_MIN)
		scope->start = event->time;
	if (split->unit == SPLIT_TIME)
		return event->time <= scope->start ||
		       time_between(scope->start, event->time) <= split->length;
	bool is_loss = event->class->role == ROLE_LOSS;

	/* A loss stays with the event after it, which starts a page. */
	if (split->unit == SPLIT_PAGES && !is_loss && !dat_writer_starts_page(split->writer, event))
		return true;
	if (scope->used == split->length)
		return false;
	scope->used += !is_loss;
	return true;
}

static size_t route(struct dat_router *router, const struct event *event)
{
	struct split *split = container_of(router, struct split, router);
	struct split_scope *scope = scope_of(split, event->stream);

	if (scope->piece && !split->repeats)
		return NO_PIECE;
	if (fits(split, scope, event))
		return scope->piece;
	*scope = (struct split_scope){ scope->piece + 1, event->class->role != ROLE_LOSS,
				       event->time };
	if (!split->repeats)
		return --split->open_scopes ? NO_PIECE : ALL_PIECES_FULL;
	split->piece_count = MAX(split->piece_count, scope->piece + 1);
	return scope->piece;
}

struct tl_error *split_gather(struct split *split, const struct selection *selection,
			      struct resources resources)
{
	struct export export = { selection, .resources = resources };
	struct trace *trace;

	TRY(export_only_trace(&export, &trace));
	struct dat_settings settings = dat_cut_settings(&export, trace);

	if (!(split->scopes = calloc(trace->streams.count + trace->instances.count + 1,
				     sizeof(*split->scopes))))
		return error_no_memory();
	vector_each(stream, &selection->session->streams) {
		struct split_scope *scope = scope_of(split, *stream);

		if (!selection_may_read(selection, *stream))
			continue;
		split->open_scopes += !scope->is_read;
		*scope = (struct split_scope){ .start = selection->window.first, .is_read = true };
	}
	split->piece_count = 1;
	split->router.route = route;
	settings.names = split->names;
	settings.keeps_statistics = false;
	TRY(dat_writer_new(trace, &settings, &split->writer));
	TRY(dat_gather(&export, split->writer, split->unit ? &split->router : NULL));
	split->losses = export.losses;
	return NULL;
}

void split_free(struct split *split)
{
	dat_writer_free(&split->writer);
	free(split->scopes);
}

static struct tl_error *write_piece(struct export *export)
{
	struct split *split = export->options->split;

	export->losses = split->losses;
	return dat_writer_write(split->writer, split->next_piece++, &export->destination->sink);
}

const struct export_target split_target = { "trace.dat", .needs_seek = true, .write = write_piece };
