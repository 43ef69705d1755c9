#include "symbols/missing.h"

#include "base/sort.h"
#include "base/text.h"

#define MOST_NAMED 5

/* Not "[heap]", "//anon" and the like, which no file ever names. */
static bool could_have_file(const struct binary *binary)
{
	return binary->kind != BINARY_FILE || binary->build_id.size ||
	       (binary->path[0] == '/' && binary->path[1] != '/');
}

static void append_paths(struct text *text, const char *title, string_vector *paths)
{
	size_t distinct = 0;

	vector_sort(paths, compare_strings);
	vector_each(path, paths) {
		if ((distinct && !strcmp(path[-1], *path)) || ++distinct > MOST_NAMED)
			continue;
		text_string(text, distinct > 1 ? ", " : title);
		text_harmless(text, span_of(*path));
	}
	if (distinct > MOST_NAMED)
		text_printf(text, " and %zu more", distinct - MOST_NAMED);
}

void notice_missing_files(const struct program *programs, struct findings *findings)
{
	string_vector absent = { 0 }, different = { 0 };
	struct text text = { 0 };

	for (const struct program *program = programs; program; program = program->next) {
		if (program->was_missed && could_have_file(program->identity.binary) &&
		    !vector_push(program->saw_other_build ? &different : &absent,
				 program->identity.binary->path))
			findings_fail(findings, error_no_memory());
	}
	append_paths(&text, "; not found: ", &absent);
	append_paths(&text, "; not the build that was recorded: ", &different);
	if (text.size)
		findings_notice(findings,
				"some addresses have no names (see --symfs, --kallsyms)%.*s",
				SPAN_ARGS(text_since(&text, 0)));
	findings_fail(findings, text_error(&text));
	text_free(&text);
	vector_free(&absent);
	vector_free(&different);
}
