/* tracelathe dump */
#include "formats/tracedat/dump.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/info.h"
#include "cli/reading.h"
#include "tracepoint/tracing_data.h"

struct settings {
	bool wanted[DUMP_ITEMS];
	bool all, validate;
};

#define ITEM(name, item, help)                                                  \
	{                                                                       \
		0, name, NULL, help, take_flag,                                 \
			offsetof(struct settings, wanted) + __builtin_ctz(item) \
	}

static const struct option_spec options[] = {
	ITEM("summary", DUMP_SUMMARY, "the header and the size of each part (default)"),
	ITEM("head-page", DUMP_HEAD_PAGE, "the layout of a ring-buffer page"),
	ITEM("head-event", DUMP_HEAD_EVENT, "the layout of a record's header"),
	ITEM("ftrace-events", DUMP_FTRACE_EVENTS, "the formats of the tracer's own events"),
	ITEM("systems", DUMP_SYSTEMS, "the event systems, and how many events each has"),
	ITEM("events", DUMP_EVENTS, "the formats of those events"),
	ITEM("kallsyms", DUMP_KALLSYMS, "the kernel's symbols"),
	ITEM("printk", DUMP_PRINTK, "the formats of trace_printk, and constant strings"),
	ITEM("cmd-lines", DUMP_CMDLINES, "the saved task names"),
	ITEM("options", DUMP_OPTIONS, "every option in the file"),
	ITEM("flyrecord", DUMP_FLYRECORD, "where each CPU's data lies"),
	ITEM("clock", DUMP_CLOCK, "the trace clock"),
	ITEM("strings", DUMP_STRINGS, "the sections' descriptions (file version 7)"),
	ITEM("sections", DUMP_SECTIONS, "the sections (file version 7)"),
	{ 0, "all", NULL, "all of the above", take_flag, offsetof(struct settings, all) },
	{ 'v', "validate", NULL, "read every page and table, and say if the file is sound",
	  take_flag, offsetof(struct settings, validate) },
	{ 0 },
};

static unsigned chosen_items(const struct settings *settings)
{
	unsigned items = settings->all ? DUMP_ALL : 0;

	for (unsigned bit = 0; bit < DUMP_ITEMS; bit++)
		items |= (unsigned)settings->wanted[bit] << bit;
	return items || settings->validate ? items : DUMP_SUMMARY;
}

static struct tl_error *read_latency_text(const struct instance *instance)
{
	struct sink nowhere = { open("/dev/null", O_WRONLY | O_CLOEXEC), "/dev/null" };

	if (nowhere.fd < 0)
		return error_system("cannot open %s", nowhere.name);
	struct tl_error *error = instance->trace->format->copy_text(instance, &nowhere);

	close(nowhere.fd);
	return error;
}

/* Reads all that opening left for later, so that any damage reaches the findings. */
static struct tl_error *read_everything(struct reading *reading)
{
	CLEANUP(info_free) struct info info = { 0 };

	vector_each(trace, &reading->session.traces) {
		tracing_kallsyms((*trace)->tracing);
		tracing_printk((*trace)->tracing);
		vector_each(instance, &(*trace)->instances) {
			if ((*instance)->is_text)
				TRY(read_latency_text(*instance));
		}
	}
	TRY(reading_select(reading));
	return info_gather(&info, &reading->selection, reading->resources);
}

static struct tl_error *validate(struct reading *reading, const struct sink *sink)
{
	CLEANUP(text_free) struct text out = { 0 };

	TRY(read_everything(reading));
	vector_each(trace, &reading->session.traces) {
		if (!(*trace)->findings.damage && !(*trace)->findings.failure)
			text_printf(&out, "File %s is a valid trace-cmd file\n",
				    (*trace)->input.path);
	}
	return sink_flush(sink, &out);
}

static struct tl_error *dump(struct reading *reading, const struct settings *settings,
			     const struct sink *sink)
{
	TRY(reading_open(reading));
	vector_each(trace, &reading->session.traces)
		TRY(tracedat_dump(*trace, chosen_items(settings), sink));
	return settings->validate ? validate(reading, sink) : NULL;
}

static enum exit_status run(const struct invocation *invocation)
{
	struct reading reading = { 0 };
	struct settings settings = { 0 };
	const struct option_group groups[] = {
		{ "Input", input_options, &reading },
		{ "What to show", options, &settings },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, &reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = dump(&reading, &settings, &invocation->out);
	return reading_conclude(&reading, error);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "Show a file's structure and metadata, or validate it",
	.description =
		"Shows how a trace.dat is laid out and what it holds besides events: formats,\n"
		"symbols, task names and options. With --validate it reads all of the file and\n"
		"says whether it is sound.\n",
	.see_also = "info check-events compatibility.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe dump trace.dat\n"
		    "  tracelathe dump --options --sections trace.dat\n"
		    "  tracelathe dump --kallsyms trace.dat | grep schedule\n"
		    "  tracelathe dump -v trace.dat\n",
	.run = run,
};
