#include "cli/options.h"

#include <getopt.h>

#include "base/suggest.h"
#include "base/vector.h"

#define HELP_COLUMN 28
/* getopt_long() returns this plus an entry's index for a long option. */
#define FIRST_LONG 256
#define OPERAND 1

const struct option_spec help_option = { 'h', "help", NULL, "show the help" };
const struct option_spec version_option = { 0, "version", NULL, "show the version" };

struct entry {
	const struct option_spec *spec;
	void *settings;
};

struct tables {
	VECTOR(struct entry) entries;
	VECTOR(struct option) longs;
	struct text shorts;
};

static void tables_free(struct tables *tables)
{
	vector_free(&tables->entries);
	vector_free(&tables->longs);
	text_free(&tables->shorts);
}

static bool add_spec(struct tables *tables, const struct option_spec *spec, void *settings)
{
	int argument = !spec->argument        ? no_argument :
		       *spec->argument == '[' ? optional_argument :
						required_argument;
	struct option option = { spec->name, argument, NULL,
				 FIRST_LONG + (int)tables->entries.count };

	if (spec->letter) {
		text_char(&tables->shorts, spec->letter);
		text_fill(&tables->shorts, ':', (size_t)argument);
	}
	return vector_push(&tables->entries, ((struct entry){ spec, settings })) &&
	       (!spec->name || vector_push(&tables->longs, option));
}

static struct tl_error *build_tables(const struct command_line *line, struct tables *tables)
{
	/* Keep the order of the arguments, and leave the complaining to us. */
	text_string(&tables->shorts, line->operand_ends_options ? "+:h" : "-:h");
	for (size_t i = 0; i < line->group_count; i++) {
		for (const struct option_spec *spec = line->groups[i].specs; spec->take; spec++) {
			if (!add_spec(tables, spec, line->groups[i].settings))
				return error_no_memory();
		}
	}
	text_char(&tables->shorts, '\0');
	if (!vector_push(&tables->longs, ((struct option){ "help", no_argument, NULL, 'h' })) ||
	    !vector_push(&tables->longs, (struct option){ 0 }))
		return error_no_memory();
	return text_error(&tables->shorts);
}

static const struct entry *find_entry(const struct tables *tables, int code)
{
	vector_each(entry, &tables->entries) {
		if (code == FIRST_LONG + (entry - tables->entries.items) ||
		    (code && code == entry->spec->letter))
			return entry;
	}
	return NULL;
}

static struct tl_error *reject(const struct tables *tables, int code, const char *typed)
{
	struct span rest = span_of(typed);
	struct suggestions near = { 0 };

	if (code == ':')
		return error_usage("%s needs a value", typed);
	if (optopt >= FIRST_LONG)
		return error_usage("--%s takes no value", find_entry(tables, optopt)->spec->name);
	if (optopt)
		return error_usage("there is no option -%c; see --help", optopt);
	span_skip(&rest, "--");
	near.wanted = span_split(&rest, '=');
	vector_each(entry, &tables->entries) {
		if (entry->spec->name)
			suggest_consider(&near, entry->spec->name);
	}
	const char *advice = suggest_sentence(&near);

	return error_usage("there is no option --%.*s%s", SPAN_ARGS(near.wanted),
			   *advice ? advice : "; see --help");
}

static struct tl_error *apply(const struct entry *entry, int code)
{
	struct tl_error *error =
		entry->spec->take((char *)entry->settings + entry->spec->offset, optarg);

	if (!error)
		return NULL;
	return code < FIRST_LONG ? error_wrap(error, "-%c", code) :
				   error_wrap(error, "--%s", entry->spec->name);
}

struct tl_error *options_parse(const struct command_line *line, int argc, char **argv,
			       bool *wants_help)
{
	CLEANUP(tables_free) struct tables tables = { 0 };
	int code;

	TRY(build_tables(line, &tables));
	optind = 0;
	while ((code = getopt_long(argc, argv, tables.shorts.data, tables.longs.items, NULL)) !=
	       -1) {
		const struct entry *entry = find_entry(&tables, code);

		if ((*wants_help = code == 'h'))
			return NULL;
		if (code == OPERAND)
			TRY(line->take_operand(line->operand_target, optarg));
		else
			TRY(entry ? apply(entry, code) : reject(&tables, code, argv[optind - 1]));
	}
	while (optind < argc)
		TRY(line->take_operand(line->operand_target, argv[optind++]));
	return NULL;
}

static void describe_spec(const struct option_spec *spec, struct text *out)
{
	CLEANUP(text_free) struct text lines = { 0 };
	size_t mark = out->size;

	option_help(spec, &lines);
	out->failed |= lines.failed;
	text_string(out, "  ");
	if (spec->letter)
		text_printf(out, "-%c%s", spec->letter, spec->name ? ", " : "");
	if (spec->name)
		text_printf(out, "--%s", spec->name);
	if (spec->argument)
		text_printf(out, "%s%s", *spec->argument == '[' ? "" : " ", spec->argument);
	text_char(out, ' ');
	for (struct span help = text_since(&lines, 0); help.size; mark = out->size) {
		text_pad_right(out, mark, HELP_COLUMN);
		text_span(out, span_split(&help, '\n'));
		text_char(out, '\n');
	}
}

void options_describe(const struct command_line *line, struct text *out)
{
	for (size_t i = 0; i < line->group_count; i++) {
		const struct option_group *group = &line->groups[i];

		if (!group->title)
			continue;
		text_printf(out, "\n%s:\n", group->title);
		for (const struct option_spec *spec = group->specs; spec->take; spec++) {
			if (spec->help)
				describe_spec(spec, out);
		}
	}
}
