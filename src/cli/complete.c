/*
 * tracelathe complete WORD...: what the last word, which may be empty, could become. The scripts of
 * completion.c call it. The first line names what the shell should offer by itself: files, folders,
 * programs or nothing. Each further line has a word, a tab and the word's meaning.
 */
#include "analysis/analysis.h"
#include "cli/commands.h"

struct completion {
	struct command command;
	char **words, **last; /* from the command's name on */
	struct span start;    /* of the word, or of the value in --name=value */
	const char *kind;
	struct text offers;
};

/* What the words before the last have brought about. */
struct position {
	const struct option_spec *awaits_value;
	size_t operands;
	bool options_ended;
};

static void offer(struct completion *completion, const char *dashes, struct span word,
		  const char *meaning)
{
	struct text *out = &completion->offers;
	size_t mark = out->size;

	text_printf(out, "%s%.*s", dashes, SPAN_ARGS(word));
	if (!span_equal(span_first(text_since(out, mark), completion->start.size),
			completion->start)) {
		text_truncate(out, mark);
		return;
	}
	text_char(out, '\t');
	for (; *meaning; meaning++)
		text_char(out, *meaning == '\n' ? ' ' : *meaning);
	text_char(out, '\n');
}

static void offer_choices(struct completion *completion, const char *choices)
{
	for (struct span rest = span_of(choices ?: ""); rest.size;)
		offer(completion, "", span_split(&rest, ' '), "");
}

static void offer_values(struct completion *completion, const struct option_spec *spec)
{
	if (strstr(spec->argument, "FILE") || !strcmp(spec->argument, "OUT"))
		completion->kind = "files";
	else if (strstr(spec->argument, "FOLDER"))
		completion->kind = "folders";
	offer_choices(completion, spec->choices);
	for (size_t i = 0; spec->choice_at && spec->choice_at(i); i++)
		offer(completion, "", span_of(spec->choice_at(i)), "");
}

/* By its name, or by its letter if `letter` is not 0. */
static const struct option_spec *find_option(const struct command_line *line, char letter,
					     struct span name)
{
	for (size_t i = 0; i < line->group_count; i++) {
		for (const struct option_spec *spec = line->groups[i].specs; spec->take; spec++) {
			if (letter ? spec->letter == letter :
				     spec->name && span_is(name, spec->name))
				return spec;
		}
	}
	return NULL;
}

static void offer_options(struct completion *completion, const struct command_line *line)
{
	for (size_t i = 0; i < line->group_count; i++) {
		const struct option_group *group = &line->groups[i];

		for (const struct option_spec *spec = group->specs; spec->take; spec++) {
			if (!group->title || !spec->help)
				continue;
			if (spec->letter)
				offer(completion, "-", (struct span){ &spec->letter, 1 },
				      spec->help);
			if (spec->name)
				offer(completion, "--", span_of(spec->name), spec->help);
		}
	}
	offer(completion, "--", span_of(help_option.name), help_option.help);
}

static void offer_operands(struct completion *completion, const struct command_line *line,
			   size_t earlier)
{
	const char *operands = completion->command.operands;

	if (line->operand_ends_options)
		completion->kind = earlier ? "files" : "programs";
	else if (strstr(operands, "TRACE") || strstr(operands, "FILE") ||
		 strstr(operands, "BEFORE"))
		completion->kind = "files";
	if (!earlier)
		offer_choices(completion, completion->command.choices);
	if (!strstr(operands, "ANALYSIS") || completion->last != completion->words + 1)
		return;
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		offer(completion, "", span_of((*analysis)->name), (*analysis)->summary);
}

/* The option in `word` whose value is the next word, or NULL. */
static const struct option_spec *open_option(const struct command_line *line, struct span word)
{
	const struct option_spec *spec = NULL;

	if (span_skip(&word, "--")) {
		spec = find_option(line, 0, word);
	} else {
		/* Letters may be joined, and what follows one that takes a value is the value. */
		for (size_t i = 1; i < word.size; i++) {
			if (spec && spec->argument)
				return NULL;
			spec = find_option(line, word.data[i], word);
		}
	}
	return spec && spec->argument && *spec->argument != '[' ? spec : NULL;
}

static struct position locate(const struct completion *completion, const struct command_line *line)
{
	struct position at = { 0 };

	for (char **word = completion->words + 1; word < completion->last; word++) {
		if (at.awaits_value) {
			at.awaits_value = NULL;
		} else if (at.options_ended || **word != '-' || !strcmp(*word, "-")) {
			at.operands++;
			at.options_ended |= line->operand_ends_options;
		} else if (!strcmp(*word, "--")) {
			at.options_ended = true;
		} else {
			at.awaits_value = open_option(line, span_of(*word));
		}
	}
	return at;
}

static struct tl_error *offer_arguments(void *context, const struct command_line *line)
{
	struct completion *completion = context;
	struct position at = locate(completion, line);
	struct span word = completion->start;

	if (at.awaits_value) {
		offer_values(completion, at.awaits_value);
	} else if (at.options_ended || !span_starts(word, "-")) {
		offer_operands(completion, line, at.operands);
	} else if (span_contains(word, "=") && span_skip(&word, "--")) {
		const struct option_spec *spec = find_option(line, 0, span_split(&word, '='));

		completion->start = word;
		if (spec && spec->argument)
			offer_values(completion, spec);
	} else {
		offer_options(completion, line);
	}
	return NULL;
}

static void offer_commands(struct completion *completion)
{
	struct command command;

	for (size_t i = 0; command_at(i, &command); i++)
		offer(completion, "", span_of(command.name), command.summary);
	if (span_starts(completion->start, "-")) {
		offer(completion, "--", span_of(help_option.name), help_option.help);
		offer(completion, "--", span_of(version_option.name), version_option.help);
	}
}

static enum exit_status run(const struct invocation *invocation)
{
	int count = invocation->argc - 1;
	char **words = invocation->argv + 1;

	if (!count)
		return conclude(error_usage("complete needs the words of a command line"));
	struct completion completion = { .words = words,
					 .last = words + count - 1,
					 .start = span_of(words[count - 1]),
					 .kind = "nothing" };
	CLEANUP(text_free) struct text out = { 0 };

	if (count == 1 || (count == 2 && !strcmp(words[0], "help")))
		offer_commands(&completion);
	else if (command_named(words[0], &completion.command) && completion.command.summary)
		command_inspect(&completion.command, count, words,
				(struct inspector){ offer_arguments, &completion });
	text_printf(&out, "%s\n", completion.kind);
	struct tl_error *error = sink_flush(&invocation->out, &out) ?:
					 sink_flush(&invocation->out, &completion.offers);

	text_free(&completion.offers);
	return conclude(error);
}

const struct command complete_command = { .name = "complete", .run = run };
