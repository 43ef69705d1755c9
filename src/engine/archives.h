/* Traces inside compressed files and archives. */
#pragma once

#include "base/unpack.h"
#include "engine/session.h"

/* Lasts as long as the session, since formats may open their files late. */
struct session_archive {
	struct unpacked unpacked;
	const char *name; /* for the user */
	struct session_archive *next;
};

/* Where a file comes from. Zeroed for one that the user named. */
struct origin {
	const char *name; /* for the user, if that is not its path */
	struct unpack_budget *budget;
	unsigned nesting;
	bool is_optional; /* among others in an archive: it need not be a trace */
};

/* Adds the traces in a packed file. */
struct tl_error *archive_add(struct session *session, const struct input *input,
			     const struct open_options *options, struct origin origin);
/* Appends `text` with each temporary path replaced by the one that the user knows. */
void archives_show_paths(const struct session *session, struct span text, struct text *out);
void archives_free(struct session *session);

/* The session's own steps. Either may add nothing. */
struct tl_error *session_add_file(struct session *session, const char *path,
				  const struct open_options *options, struct origin origin);
struct tl_error *session_search_folder(struct session *session, const char *path,
				       const struct open_options *options);
