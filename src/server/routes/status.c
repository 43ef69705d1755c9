/* How far the index is, and what it has counted. */
#include "engine/names.h"
#include "index/census.h"
#include "index/lanes/lanes.h"
#include "server/row_replies.h"

static void write_time(struct text *out, const char *key, int64_t time, bool is_known)
{
	if (is_known)
		json_wide(out, key, time);
	else
		json_string(out, key, NULL);
}

static void write_instance(const struct instance *instance, const struct census *census,
			   struct text *out)
{
	uint64_t events = 0;

	vector_each(stream, &instance->trace->streams)
		events += (*stream)->instance == instance ? census->streams[(*stream)->index] : 0;
	json_open(out, NULL, '{');
	json_string(out, "name", instance->name);
	json_string(out, "clock", instance->clock.name);
	json_integer(out, "events", (int64_t)events);
	json_close(out, '}');
}

static void write_source(const struct session *session, struct trace *trace,
			 const struct census *census, struct text *out)
{
	json_open(out, NULL, '{');
	json_span(out, "name", source_name(session, trace));
	json_string(out, "path", trace->input.path);
	json_string(out, "format", trace->format->name);
	json_string(out, "machine", trace->machine);
	json_bool(out, "is_guest", trace->host_id != 0);
	json_open(out, "instances", '[');
	vector_each(instance, &trace->instances)
		write_instance(*instance, census, out);
	json_close(out, ']');
	json_findings(out, &trace->findings);
	json_close(out, '}');
}

static void write_census(const struct selection *selection, const struct census *census,
			 struct text *out)
{
	struct loss_totals losses = loss_totals_complete(census->losses, selection);

	json_integer(out, "events", (int64_t)census->events);
	json_open(out, "sources", '[');
	vector_each(trace, &selection->session->traces)
		write_source(selection->session, *trace, census, out);
	json_close(out, ']');
	json_open(out, "cpus", '[');
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!census->cpus[cpu])
			continue;
		json_open(out, NULL, '{');
		json_integer(out, "cpu", cpu);
		json_integer(out, "events", (int64_t)census->cpus[cpu]);
		json_close(out, '}');
	}
	json_close(out, ']');
	json_open(out, "losses", '{');
	json_integer(out, "places", (int64_t)census->loss_places);
	json_integer(out, "events", (int64_t)losses.events);
	json_integer(out, "uncounted", (int64_t)losses.uncounted);
	json_close(out, '}');
}

static struct tl_error *answer(struct exchange *exchange)
{
	/* After losses the lanes take a second pass, and the page follows only this answer. */
	CLEANUP(lanes_view_close)
	struct lanes_view view = lanes_view_open(exchange->viewer->lanes, exchange->viewer->index);
	const struct selection *selection = exchange->viewer->selection;
	struct index_progress progress = index_progress(exchange->viewer->index);
	struct census *census = index_census(exchange->viewer->index);
	bool has_span = progress.span.first <= progress.span.last;
	struct text *out = &exchange->body;

	json_open(out, NULL, '{');
	json_bool(out, "complete", view.is_complete);
	json_real(out, "progress",
		  progress.is_complete ? 1 : index_share(progress, progress.reached));
	json_string(out, "error", view.error);
	json_integer(out, "rows", (int64_t)progress.rows);
	write_time(out, "begin", progress.span.first, has_span);
	write_time(out, "end", progress.span.last, has_span);
	write_time(out, "reached", progress.reached, progress.rows);
	write_unit(out, session_unit(selection->session));
	pthread_mutex_lock(&census->lock);
	write_census(selection, census, out);
	pthread_mutex_unlock(&census->lock);
	json_close(out, '}');
	return NULL;
}

const struct route status_route = { "api/status", answer };
