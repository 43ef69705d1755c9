#include "engine/archives.h"

#include <inttypes.h>

#define MAX_NESTING 3

void archives_show_paths(const struct session *session, struct span text, struct text *out)
{
	while (text.size) {
		const struct session_archive *archive = session->archives;

		while (archive && !(archive->unpacked.folder.path &&
				    span_skip(&text, archive->unpacked.folder.path)))
			archive = archive->next;
		if (archive) {
			text_string(out, archive->name);
		} else {
			text_char(out, text.data[0]);
			text = span_from(text, 1);
		}
	}
}

/* In the arena of an archive. NULL if there is no memory. */
static const char *shown(const struct session *session, const char *text)
{
	CLEANUP(text_free) struct text out = { 0 };

	archives_show_paths(session, span_of(text), &out);
	return out.failed ? NULL :
			    arena_string(&session->archives->unpacked.arena, text_since(&out, 0));
}

static void show_in_place(const struct session *session, char **text)
{
	const char *replacement = *text ? shown(session, *text) : NULL;
	char *copy = replacement ? strdup(replacement) : NULL;

	if (copy) {
		free(*text);
		*text = copy;
	}
}

static struct tl_error *show_in_error(const struct session *session, struct tl_error *error)
{
	const char *message = error ? shown(session, error->message) : NULL;

	if (!message)
		return error;
	struct tl_error *replacement = error_new(error->kind, "%s", message);

	error_free(error);
	return replacement;
}

struct tl_error *session_hide_temporary_paths(struct session *session, struct tl_error *error)
{
	if (!session->archives)
		return error;
	vector_each(trace, &session->traces) {
		struct findings *findings = &(*trace)->findings;

		vector_each(notice, &findings->notices)
			show_in_place(session, notice);
		show_in_place(session, &findings->damage);
		if (findings->damage_file)
			findings->damage_file = shown(session, findings->damage_file);
		findings->omission = show_in_error(session, findings->omission);
		findings->failure = show_in_error(session, findings->failure);
	}
	return show_in_error(session, error);
}

static bool lies_in(const char *path, const char *folder)
{
	struct span rest = span_of(path);

	return span_skip(&rest, folder) && (!rest.size || span_starts(rest, "/"));
}

/* Archives often wrap everything in one folder, which is what a format has to be shown. */
static const char *common_folder(struct unpacked *unpacked)
{
	const char *first = unpacked->files.items[0], *last = *vector_last(&unpacked->files);
	size_t size = 0;

	for (size_t i = 0; first[i] && first[i] == last[i]; i++)
		size = first[i] == '/' ? i : size;
	return arena_string(&unpacked->arena, (struct span){ first, size });
}

/* Adds the files that are not part of the traces from `first` on, which are folders. */
static struct tl_error *add_files(struct session *session, struct session_archive *archive,
				  size_t first, struct open_options options, struct origin origin)
{
	struct unpacked *unpacked = &archive->unpacked;
	size_t end = session->traces.count;

	origin.is_optional |= unpacked->files.count > 1;
	vector_each(file, &unpacked->files) {
		bool is_taken = false;

		for (size_t i = first; i < end; i++)
			is_taken |= lies_in(*file, session->traces.items[i]->input.path);
		if (is_taken)
			continue;
		if (!(origin.name = unpacked->is_archive ? shown(session, *file) : archive->name))
			return error_no_memory();
		options.is_cut = *file == unpacked->cut_file;
		TRY(session_add_file(session, *file, &options, origin));
	}
	for (size_t i = first; i < end; i++) {
		struct input *input = &session->traces.items[i]->input;
		const char *name = shown(session, input->path);

		if (!name)
			return error_no_memory();
		input->path = name;
	}
	return NULL;
}

static struct tl_error *add_entries(struct session *session, struct session_archive *archive,
				    const struct open_options *options, struct origin origin)
{
	size_t first = session->traces.count;
	struct tl_error *refusal = NULL;

	if (archive->unpacked.is_archive) {
		const char *folder = common_folder(&archive->unpacked);

		if (!folder)
			return error_no_memory();
		refusal = session_search_folder(session, folder, options);
	}
	struct tl_error *error = add_files(session, archive, first, *options, origin);

	if (!refusal)
		return error;
	if (error || session->traces.count == first) {
		error_free(error);
		return refusal;
	}
	/* An unreadable folder does not cost the files beside it. */
	findings_omit(&session->traces.items[first]->findings, refusal);
	return NULL;
}

/* What the archive itself has to say goes with its first trace. */
static void pass_on_findings(const struct session_archive *archive, struct findings *findings)
{
	const struct unpacked *unpacked = &archive->unpacked;

	if (unpacked->skipped)
		findings_notice(findings,
				"left out %zu entr%s of the archive: links, devices and names that "
				"lead outside it are not unpacked",
				unpacked->skipped, unpacked->skipped == 1 ? "y" : "ies");
	if (unpacked->damage)
		findings_damage_in(findings, archive->name, unpacked->damage_offset, "%s",
				   unpacked->damage);
	/* Damage in the trace itself would be told first, and hide its cause. */
	if (unpacked->damage && !findings->caveat && findings->damage_file != archive->name)
		findings->caveat = unpacked->damage;
}

struct tl_error *archive_add(struct session *session, const struct input *input,
			     const struct open_options *options, struct origin origin)
{
	struct unpack_budget budget = unpack_budget_for(input->size);
	size_t before = session->traces.count;

	if (origin.nesting++ == MAX_NESTING)
		return error_failed("%s is packed more than %d times over", input->path,
				    MAX_NESTING);
	struct session_archive *archive = calloc(1, sizeof(*archive));

	if (!archive)
		return error_no_memory();
	*archive = (struct session_archive){ .name = input->path, .next = session->archives };
	session->archives = archive;
	budget.cancel = options->cancel;
	origin.budget = origin.budget ? origin.budget : &budget;
	const struct unpacked *unpacked = &archive->unpacked;
	struct tl_error *error = unpack(input, origin.budget, &archive->unpacked);

	if (error)
		return error_wrap(error, "%s", archive->name);
	if (unpacked->files.count)
		error = add_entries(session, archive, options, origin);
	if (session->traces.count > before) {
		pass_on_findings(archive, &session->traces.items[before]->findings);
		return error;
	}
	if (!unpacked->damage)
		return error;
	error_free(error);
	return error_damaged("%s is damaged at byte %" PRIu64 ": %s; no trace could be saved",
			     archive->name, unpacked->damage_offset, unpacked->damage);
}

void archives_free(struct session *session)
{
	for (struct session_archive *archive; (archive = session->archives);) {
		session->archives = archive->next;
		unpacked_free(&archive->unpacked);
		free(archive);
	}
}
