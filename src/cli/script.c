/* tracelathe script: report, with the letters of perf script. */
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/printing.h"
#include "output/perf_options.h"

#define USUAL_INPUT "perf.data"
#define AT(member) offsetof(struct settings, member)

struct settings {
	struct reading reading;
	struct report_options report;
	struct arena arena;
};

static struct tl_error *take_fields(void *target, const char *argument)
{
	return perf_fields_choose(target, argument);
}

/* "10%/2" is the second tenth. */
static struct tl_error *add_slice(struct settings *settings, struct span size, struct span number,
				  struct time_range *range)
{
	char *end;
	double percent = strtod(size.data, &end);
	uint64_t count;

	if (*end != '%' || percent <= 0 || !span_take_u64(&number, 10, &count) || number.size ||
	    !count)
		return error_usage("write a slice like 10%%/2");
	range->begin = arena_printf(&settings->arena, "%.9f%%", percent * (double)(count - 1));
	range->end = arena_printf(&settings->arena, "%.9f%%", percent * (double)count);
	return range->begin && range->end ? NULL : error_no_memory();
}

static struct tl_error *add_range(struct settings *settings, struct span text, char separator)
{
	struct span first = span_split(&text, separator);
	struct time_range range = { 0 };

	if (separator == '/')
		TRY(add_slice(settings, first, text, &range));
	else if ((first.size && !(range.begin = arena_string(&settings->arena, first))) ||
		 (text.size && !(range.end = arena_string(&settings->arena, text))))
		return error_no_memory();
	return vector_push(&settings->reading.selection_options.ranges, range) ? NULL :
										 error_no_memory();
}

/* "A,B C,D", or with percentages "10%/2,40%-50%". A lone "10%" is the first tenth. */
static struct tl_error *take_time(void *target, const char *argument)
{
	bool in_percent = strchr(argument, '%') != NULL;

	for (struct span rest = span_trim(span_of(argument)); rest.size; rest = span_trim(rest)) {
		struct span range = span_trim(span_split(&rest, in_percent ? ',' : ' '));

		if (!in_percent || span_contains(range, "/") || span_contains(range, "-")) {
			TRY(add_range(target, range,
				      !in_percent               ? ',' :
				      span_contains(range, "/") ? '/' :
								  '-'));
			continue;
		}
		const char *from_start = arena_printf(&((struct settings *)target)->arena, "-%.*s",
						      SPAN_ARGS(range));

		TRY(from_start ? add_range(target, span_of(from_start), '-') : error_no_memory());
	}
	return NULL;
}

static struct tl_error *show(void *target, const char *const *names)
{
	for (; *names; names++)
		TRY(take_item(target, *names));
	return NULL;
}

#define SHOWING(function, ...)                                                   \
	static struct tl_error *function(void *target, const char *argument)     \
	{                                                                        \
		(void)argument;                                                  \
		return show(target, (const char *const[]){ __VA_ARGS__, NULL }); \
	}

SHOWING(show_tasks, "comm", "fork", "exit")
SHOWING(show_mappings, "mmap", "mmap2")
SHOWING(show_switches, "switch", "switch_cpu_wide")
SHOWING(show_namespaces, "namespaces")
SHOWING(show_cgroups, "cgroup")
SHOWING(show_bpf, "ksymbol", "bpf_event")

#define SIDE_RECORDS AT(reading.selection_options.side_records)

static const struct option_spec layout_options[] = {
	{ 'F', "fields", "LIST",
	  "comm, pid, tid, cpu, time, period, event, trace, ip,\nsym, symoff, dso, dsoff, srcline, "
	  "addr, brstack and\nmore; +NAME adds and -NAME removes; TYPE:LIST\nis for hw, sw, trace, "
	  "raw or break alone",
	  take_fields, AT(report.perf.fields) },
	{ 0, "ns", NULL, "show nanoseconds", take_flag, AT(report.nanoseconds) },
	{ 0, "reltime", NULL, "count time from the first line, and --time from\nthe first sample",
	  take_flag, AT(report.perf.relative_times) },
	{ 0, "deltatime", NULL, "count time from the line before", take_flag,
	  AT(report.time_differences) },
	{ 'G', "hide-call-graph", NULL, "leave out call chains", take_flag,
	  AT(report.perf.hide_callchains) },
	{ 'L', "Latency", NULL, "use the latency layout", take_flag, AT(report.latency_layout) },
	{ 'I', "show-info", NULL, "with --header, show the machine's topology", take_flag,
	  AT(report.perf.header_details) },
	{ 0, "show-task-events", NULL, "show comm, fork and exit records", show_tasks,
	  SIDE_RECORDS },
	{ 0, "show-mmap-events", NULL, "show mappings", show_mappings, SIDE_RECORDS },
	{ 0, "show-switch-events", NULL, "show switch records", show_switches, SIDE_RECORDS },
	{ 0, "show-namespace-events", NULL, "show namespace records", show_namespaces,
	  SIDE_RECORDS },
	{ 0, "show-cgroup-events", NULL, "show cgroup records", show_cgroups, SIDE_RECORDS },
	{ 0, "show-bpf-events", NULL, "show BPF programs being loaded", show_bpf, SIDE_RECORDS },
	{ 0, "show-lost-events", NULL, "show where events were lost", take_flag,
	  AT(report.perf.show_losses) },
	{ 0, "kallsyms", "FILE", "take the kernel's symbols from this file", take_string,
	  AT(report.perf.symbols.kallsyms) },
	{ 0 },
};

static const struct option_spec perf_selection_options[] = {
	{ 0, "time", "RANGES", "such as 10.5,11 or 10%/2 or 0%-10%", take_time, 0 },
	{ 'C', NULL, "LIST", "as --cpu", take_item, AT(reading.selection_options.cpus) },
	{ 'c', "comms", "LIST", "as --comm", take_item, AT(reading.selection_options.comms) },
	{ 0 },
};

static const struct option_spec other_options[] = {
	{ 'k', NULL, "FILE", NULL, take_string, AT(report.perf.symbols.vmlinux) },
	{ 'f', "force", NULL, NULL, take_nothing, 0 },
	{ 'a', "all-cpus", NULL, NULL, take_nothing, 0 },
	{ 'v', NULL, NULL, NULL, take_nothing, 0 },
	{ 0, "no-itrace", NULL, NULL, take_nothing, 0 },
	{ 's', "script", "FILE", NULL, take_refused, 0 },
	{ 'g', "gen-script", "LANGUAGE", NULL, take_refused, 0 },
	{ 'l', "list", NULL, NULL, take_refused, 0 },
	{ 'D', "dump-raw-trace", NULL, NULL, take_refused, 0 },
	{ 'd', "debug-mode", NULL, NULL, take_refused, 0 },
	{ 'S', "symbols", "LIST", NULL, take_refused, 0 },
	{ 0, "itrace", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "call-trace", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "call-ret-trace", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "insn-trace", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "xed", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "dsos", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "dlfilter", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "stitch-lbr", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "stop-bt", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "switch-on", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "switch-off", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "per-event-dump", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "show-round-events", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "show-text-poke-events", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "show-kernel-path", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "guest-code", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "guestmount", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "guestkallsyms", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "guestmodules", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "guestvmlinux", "[=VALUE]", NULL, take_refused, 0 },
	{ 0, "addr2line", "[=VALUE]", NULL, take_refused, 0 },
	{ 0 },
};

static struct tl_error *count_from_start(struct arena *arena, const char **time)
{
	if (!*time || !is_digit(**time) || strchr(*time, '%'))
		return NULL;
	return (*time = arena_printf(arena, "+%s", *time)) ? NULL : error_no_memory();
}

static bool input_is_pipe(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);
}

static bool input_is_the_parents(void)
{
	char path[sizeof("/proc/2147483647/fd/0")];
	struct stat ours, theirs;

	snprintf(path, sizeof(path), "/proc/%d/fd/0", getppid());
	return !fstat(STDIN_FILENO, &ours) && !stat(path, &theirs) && ours.st_ino == theirs.st_ino;
}

/* perf reads any pipe. But one that is only inherited, as in a batch job, may never end. */
static const char *usual_input(const struct invocation *invocation)
{
	bool prefers_pipe = invocation->as_perf && !input_is_the_parents();

	return input_is_pipe() && (prefers_pipe || access(USUAL_INPUT, F_OK)) ? "-" : USUAL_INPUT;
}

/* A pipe that was made for this program counts even if its writer has sent nothing yet. */
static void mention_unread_pipe(const struct reading *reading)
{
	int waiting = 0;

	if (reading->quiet || !input_is_pipe())
		return;
	if (!input_is_the_parents() || (!ioctl(STDIN_FILENO, FIONREAD, &waiting) && waiting))
		say("this was " USUAL_INPUT
		    ", and not what came through the pipe; '-i -' reads that");
}

static struct tl_error *print(struct settings *settings, const struct invocation *invocation)
{
	struct selection_options *selecting = &settings->reading.selection_options;
	const char *unnamed = settings->reading.inputs.count ? NULL : usual_input(invocation);

	/* As in perf: a mapping or a name matters although it is older than the window. */
	selecting->exempts_side_records = true;
	if (settings->report.perf.show_losses)
		TRY(take_item(&selecting->side_records, "lost_events"));
	for (size_t i = 0; settings->report.perf.relative_times && i < selecting->ranges.count;
	     i++) {
		TRY(count_from_start(&settings->arena, &selecting->ranges.items[i].begin));
		TRY(count_from_start(&settings->arena, &selecting->ranges.items[i].end));
	}
	if (unnamed)
		TRY(take_operand_input(&settings->reading, unnamed));
	TRY(reading_open(&settings->reading));
	TRY(reading_select(&settings->reading));
	struct tl_error *error =
		print_events(&settings->reading, &perf_style, &settings->report, &invocation->out);

	if (unnamed && !strcmp(unnamed, USUAL_INPUT))
		mention_unread_pipe(&settings->reading);
	return error;
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { 0 };
	const struct option_group groups[] = {
		{ "Input", input_options, &settings.reading },
		{ "Selection", selection_options, &settings.reading },
		{ "perf's selection", perf_selection_options, &settings },
		{ "Layout", layout_options, &settings },
		{ "Symbols and header", perf_style_options, &settings.report.perf },
		{ "Running", run_options, &settings.reading },
		{ "Time", time_options, &settings.reading },
		{ NULL, other_options, &settings },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input,
				     &settings.reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = print(&settings, invocation);
	enum exit_status status = reading_conclude(&settings.reading, error);

	arena_free(&settings.arena);
	return status;
}

const struct command script_command = {
	.name = "script",
	.summary = "Print traces as perf script does",
	.description =
		"Takes the flags of 'perf script' and prints the text of perf 6.12, so the\n"
		"tools that read that text take it. Addresses are named from the binaries that\n"
		"the trace lists. A link named perf to this program makes 'perf script' run it.\n",
	.see_also = "report flame perf-data.md symbols.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe script | stackcollapse-perf.pl | flamegraph.pl >flame.svg\n"
		    "  tracelathe script -F comm,pid,tid,cpu,time,event,ip,sym,dso --time 10%/2\n"
		    "  tracelathe script --symfs /srv/root --kallsyms kallsyms -i perf.data\n",
	.run = run,
};
