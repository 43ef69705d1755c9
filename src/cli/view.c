/* tracelathe view */
#include <inttypes.h>
#include <signal.h>

#include "cli/browser.h"
#include "cli/reading.h"
#include "engine/window.h"
#include "server/http.h"

struct settings {
	struct reading reading;
	const char *listen, *zoom;
	uint16_t port;
	bool no_open;
};

#define AT(member) offsetof(struct settings, member)

static struct tl_error *take_port(void *target, const char *argument)
{
	struct span digits = span_of(argument);
	uint64_t port;

	if (!span_take_u64(&digits, 10, &port) || digits.size || port > UINT16_MAX)
		return error_usage("'%s' is not a port from 0 to 65535", argument);
	*(uint16_t *)target = (uint16_t)port;
	return NULL;
}

static const struct option_spec options[] = {
	{ 0, "port", "N", "the port to listen on (default: any free one)", take_port, AT(port) },
	{ 0, "listen", "ADDRESS",
	  "listen there, and not on 127.0.0.1; the traffic\nis not encrypted", take_string,
	  AT(listen) },
	{ 0, "zoom", "BEGIN,END",
	  "open the timeline at these times, written as for\n--begin; the rest of the trace is "
	  "still there",
	  take_string, AT(zoom) },
	{ 0, "no-open", NULL, "do not open a browser", take_flag, AT(no_open) },
	{ 0 },
};

/* As viewer/src/state/view.ts reads it. */
static struct tl_error *zoom_fragment(struct reading *reading, const char *zoom, struct text *out)
{
	const char *comma = strchr(zoom, ',');
	enum clock_unit unit = session_unit(&reading->session);
	struct time_span trace, shown;

	if (!comma)
		return error_usage("'%s' is not two times with a comma between them", zoom);
	const char *begin = arena_string(&reading->arena, span_between(zoom, comma));

	if (!begin)
		return error_no_memory();
	TRY(session_span(&reading->session, reading->selection.instances, &trace));
	TRY(parse_time(begin, trace, unit, &shown.first));
	TRY(parse_time(comma + 1, trace, unit, &shown.last));
	if (shown.first > shown.last)
		return error_usage("--zoom begins at %s, after its end at %s", begin, comma + 1);
	text_printf(out, "#window=%" PRId64 "_%" PRId64, shown.first, shown.last);
	return text_error(out);
}

static struct tl_error *serve(const struct settings *settings, const struct http_server *server,
			      struct span fragment, const sigset_t *endings,
			      const struct sink *sink)
{
	CLEANUP(scratch_folder_remove) struct scratch_folder folder = { 0 };
	CLEANUP(text_free) struct text line = { 0 };
	int ending;

	text_printf(&line, "%s%.*s\n", http_address(server), SPAN_ARGS(fragment));
	TRY(text_error(&line));
	struct span address = { line.data, line.size - 1 };

	TRY(sink_write(sink, text_since(&line, 0)));
	if (http_is_public(server))
		say("whoever can watch the network can read this address and the traces");
	if (!settings->no_open && has_desktop())
		conclude(browser_open(address, &folder));
	if (sink->terminal && !settings->reading.quiet)
		say("the viewer is at this address until you press Ctrl-C");
	sigwait(endings, &ending);
	return NULL;
}

static struct tl_error *view(struct settings *settings, const struct sink *sink)
{
	CLEANUP(text_free) struct text fragment = { 0 };
	struct reading *reading = &settings->reading;
	struct http_server *server = NULL;
	sigset_t endings;

	TRY(reading_open(reading));
	TRY(reading_select(reading));
	TRY(selection_check_window(&reading->selection));
	if (settings->zoom)
		TRY(zoom_fragment(reading, settings->zoom, &fragment));
	struct viewer viewer = { &reading->selection, &reading->selection_options,
				 &reading->symbols, reading->resources,
				 reading_shell_words(reading) };

	/* Before the first thread starts, so that only sigwait() gets them. */
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	struct tl_error *error =
		viewer_open(&viewer)                                                   ?:
			http_start(&server, &viewer, settings->listen, settings->port) ?:
			serve(settings, server, text_since(&fragment, 0), &endings, sink);

	/* A second Ctrl-C does not wait. */
	pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
	http_stop(server);
	viewer_close(&viewer);
	return error;
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { .listen = "127.0.0.1" };
	struct reading *reading = &settings.reading;
	const struct option_group groups[] = {
		{ "Viewer", options, &settings },       { "Input", input_options, reading },
		{ "Symbols", symbol_options, reading }, { "Selection", selection_options, reading },
		{ "Time", time_options, reading },      { "Running", run_options, reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = view(&settings, &invocation->out);
	return reading_conclude(reading, error);
}

const struct command view_command = {
	.name = "view",
	.summary = "Explore traces in a browser: timeline, event list, analyses and SQL",
	.description =
		"Serves a page that shows any mix of traces, on 127.0.0.1 unless --listen is\n"
		"given. It prints the page's address as its first line, opens it if there is a\n"
		"desktop, and runs until Ctrl-C. For a trace on another machine, forward the\n"
		"port with ssh.\n",
	.see_also = "summary why viewer.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe view trace.dat\n"
		    "  tracelathe view host.dat guest.dat perf.data\n"
		    "  tracelathe view --port 8080 --no-open trace.dat   # with ssh -L "
		    "8080:localhost:8080\n",
	.run = run,
};
