/* The instances and streams of a text, and the blocks that hold their events. */
#pragma once

#include "formats/ftrace_text/file.h"

static inline struct text_instance *index_find_instance(const struct text_file *file,
							struct span label)
{
	return label.size ? name_table_find(&file->instances, label) : file->top;
}

/* Sets `*instance` to NULL if there are too many. */
struct tl_error *index_add_instance(struct text_file *file, struct span label,
				    struct text_instance **instance);
/* Notes that the block at hand has the line's event. */
struct tl_error *index_cover(struct text_file *file, struct text_instance *instance,
			     const struct line *line);
/* Gives the block to each instance that it has events of. */
struct tl_error *index_add_block(struct text_file *file, struct block block);
/* After the survey: lists the streams. */
struct tl_error *index_finish(struct text_file *file);
void text_index_free(struct text_file *file);
