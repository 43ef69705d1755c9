/*
 * Reads lines with what earlier ones have said: which message goes on, which task a CPU runs and
 * which function a brace closes. The survey and the readers take the same steps, so wherever the
 * survey needs something from an earlier block, it leaves a hint that the reader picks up in turn.
 */
#pragma once

#include "formats/ftrace_text/classes.h"

/* Set `file` and `is_surveying`, and zero the rest. */
struct scanner {
	struct text_file *file;
	bool is_surveying;
	uint64_t line_number; /* of the next line */
	uint64_t block;       /* changes with the block */
	size_t next_hint;
	struct map memories;
	struct arena arena;
	struct text_class *open_class; /* of the message that may go on, or NULL */
	bool in_comment;               /* that message is */
};

struct scanned {
	struct line line;
	struct span text;         /* without its end of line */
	struct text_class *class; /* LINE_EVENT and LINE_CONTINUATION */
	uint64_t function, caller;
};

/* What follows is another block. */
void scanner_restart(struct scanner *scanner, size_t first_hint);
void scanner_free(struct scanner *scanner);

/* Removes one line from `rest`, and parses it. */
void scanner_split(struct scanner *scanner, struct span *rest, struct scanned *scanned);
/* Then completes it. May put back an event that was printed on the same line. */
struct tl_error *scanner_resolve(struct scanner *scanner, struct span *rest,
				 struct scanned *scanned);

/* A line without the carriage return or the JavaScript that may end it. */
struct span scanner_trim(const struct text_file *file, struct span text);
