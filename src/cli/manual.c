/* tracelathe manual: the man pages, in roff. Only the build calls it. */
#include <errno.h>
#include <sys/stat.h>

#include "base/destination.h"
#include "cli/commands.h"

static const struct {
	const char *name, *meaning;
} variables[] = {
	{ "TRACELATHE_STYLE", "The style of report, unless --style is given." },
	{ "TMPDIR", "Where pipes are copied and archives are unpacked." },
	{ "PERF_BUILDID_DIR", "perf's cache of binaries; by default ~/.debug." },
	{ "DEBUGINFOD_URLS", "The servers that --debuginfod asks." },
};

/* Text that roff takes neither for a request nor for typography, so that it can be pasted. */
static void put_plain(struct text *out, struct span text)
{
	for (const char *at = text.data; at < span_end(text); at++) {
		if (*at == '.' && (at == text.data || at[-1] == '\n'))
			text_string(out, "\\&");
		const char *escape = *at == '-'  ? "\\-" :
				     *at == '\\' ? "\\e" :
				     *at == '\'' ? "\\(aq" :
				     *at == '`'  ? "\\(ga" :
				     *at == '^'  ? "\\(ha" :
				     *at == '~'  ? "\\(ti" :
						   NULL;

		text_span(out, escape ? span_of(escape) : span_between(at, at + 1));
	}
}

static void put_line(struct text *out, const char *text)
{
	put_plain(out, span_trim(span_of(text)));
	text_char(out, '\n');
}

/* `font` is B or I. */
static void put_styled(struct text *out, char font, const char *prefix, const char *text)
{
	text_printf(out, "\\f%c", font);
	put_plain(out, span_of(prefix));
	put_plain(out, span_of(text));
	text_string(out, "\\fR");
}

/* An empty line starts a paragraph. */
static void put_paragraphs(struct text *out, const char *text)
{
	for (struct span rest = span_of(text); rest.size; text_char(out, '\n')) {
		struct span line = span_split(&rest, '\n');

		if (line.size)
			put_plain(out, line);
		else
			text_string(out, ".PP");
	}
}

static void put_head(struct text *out, const char *page, const struct command *command)
{
	text_string(out, ".TH ");
	for (const char *at = page; *at; at++)
		text_char(out, *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A') : *at);
	text_string(out, " 1 \"\" \"tracelathe " TRACELATHE_VERSION "\" \"tracelathe manual\"\n"
			 ".nh\n.ad l\n.SH NAME\n");
	put_plain(out, span_of(page));
	text_string(out, " \\- ");
	put_line(out, command->summary);
	text_string(out, ".SH SYNOPSIS\n");
	put_styled(out, 'B', "tracelathe ", command->name);
	text_string(out, " [OPTION]... ");
	put_line(out, command->operands);
	text_string(out, ".SH DESCRIPTION\n");
	put_paragraphs(out, command->description ?: command->summary);
}

static void put_option(struct text *out, const struct option_spec *spec)
{
	text_string(out, ".TP\n");
	if (spec->letter)
		put_styled(out, 'B', "-", (char[]){ spec->letter, '\0' });
	if (spec->letter && spec->name)
		text_string(out, ", ");
	if (spec->name)
		put_styled(out, 'B', "--", spec->name);
	if (spec->argument) {
		text_string(out, *spec->argument == '[' ? "" : " ");
		put_styled(out, 'I', "", spec->argument);
	}
	text_char(out, '\n');
	CLEANUP(text_free) struct text help = { 0 };

	option_help(spec, &help);
	out->failed |= help.failed;
	put_plain(out, span_trim(text_since(&help, 0)));
	text_char(out, '\n');
}

static struct tl_error *put_options(void *out, const struct command_line *line)
{
	text_string(out, ".SH OPTIONS\n");
	put_option(out, &help_option);
	for (size_t i = 0; i < line->group_count; i++) {
		const struct option_group *group = &line->groups[i];

		if (!group->title)
			continue;
		text_string(out, ".SS ");
		put_line(out, group->title);
		for (const struct option_spec *spec = group->specs; spec->take; spec++) {
			if (spec->help)
				put_option(out, spec);
		}
	}
	return NULL;
}

static void put_overview(struct text *out)
{
	struct command command;

	text_string(out, ".SH COMMANDS\n");
	for (size_t i = 0; command_at(i, &command); i++) {
		text_string(out, ".TP\n");
		put_styled(out, 'B', "tracelathe-", command.name);
		text_string(out, "(1)\n");
		put_line(out, command.summary);
	}
	text_string(out, ".SH OPTIONS\n");
	put_option(out, &help_option);
	put_option(out, &version_option);
	text_string(out, ".SH ENVIRONMENT\n");
	array_each(variable, variables) {
		text_printf(out, ".TP\n.B %s\n", variable->name);
		put_line(out, variable->meaning);
	}
}

static void put_references(struct text *out, const struct command *command)
{
	text_printf(out, ".SH SEE ALSO\n.BR %s",
		    command == &program_command ? "libtracelathe (3)" : "tracelathe (1)");
	for (struct span rest = span_of(command->see_also ?: ""); rest.size;) {
		struct span name = span_split(&rest, ' ');
		bool is_manual = span_ends(name, ".md");

		text_string(out, is_manual ? ",\n.I " : ",\n.BR tracelathe\\-");
		put_plain(out, is_manual ? SPAN(TRACELATHE_DOCS "/") : SPAN(""));
		put_plain(out, name);
		text_string(out, is_manual ? "" : " (1)");
	}
	text_char(out, '\n');
}

static void put_tail(struct text *out, const struct command *command)
{
	text_string(out, ".SH EXIT STATUS\n");
	for (enum exit_status status = 0; status < EXIT_STATUSES; status++)
		text_printf(out, ".TP\n.B %u\n%s\n", status, exit_status_help[status]);
	text_string(out, ".SH EXAMPLES\n");
	for (struct span rest = span_of(command->examples); rest.size;) {
		text_string(out, ".HP\n");
		put_plain(out, span_trim(span_split(&rest, '\n')));
		text_char(out, '\n');
	}
	put_references(out, command);
}

static struct tl_error *save(const char *folder, const char *page, struct text *roff)
{
	CLEANUP(text_free) struct text path = { 0 };
	struct destination destination = { 0 };

	text_printf(&path, "%s/%s.1%c", folder, page, '\0');
	TRY(text_error(&path));
	struct destination_request request = { path.data };
	struct tl_error *error = destination_open(&destination, &request)    ?:
					 sink_flush(&destination.sink, roff) ?:
					 destination_commit(&destination);

	destination_close(&destination);
	return error;
}

static struct tl_error *write_page(const char *folder, const struct command *command)
{
	CLEANUP(text_free) struct text page = { 0 };
	CLEANUP(text_free) struct text roff = { 0 };
	bool is_overview = command == &program_command;
	char *words[] = { (char *)command->name, NULL };

	text_printf(&page, "tracelathe%s%s%c", is_overview ? "" : "-",
		    is_overview ? "" : command->name, '\0');
	TRY(text_error(&page));
	put_head(&roff, page.data, command);
	if (is_overview)
		put_overview(&roff);
	else if (command_inspect(command, 1, words, (struct inspector){ put_options, &roff }))
		return error_failed("%s does not tell its options", command->name);
	put_tail(&roff, command);
	return save(folder, page.data, &roff);
}

static struct tl_error *write_pages(const char *folder)
{
	struct command command;

	if (mkdir(folder, 0777) && errno != EEXIST)
		return error_system("%s", folder);
	for (size_t i = 0; command_at(i, &command); i++)
		TRY(write_page(folder, &command));
	return write_page(folder, &program_command);
}

static enum exit_status run(const struct invocation *invocation)
{
	return conclude(invocation->argc == 2 && *invocation->argv[1] != '-' ?
				write_pages(invocation->argv[1]) :
				error_usage("manual needs the folder to write the man pages into"));
}

const struct command manual_command = { .name = "manual", .run = run };
