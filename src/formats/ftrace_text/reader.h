/* Turns the blocks of one lane into events. */
#pragma once

#include "formats/ftrace_text/scanner.h"

struct text_reader {
	struct reader reader;
	struct scanner scanner;
	size_t next_block;
	bool skipped[UINT8_MAX + 1]; /* the last event, by the low byte of its CPU */
};

/* For struct trace_format. */
struct tl_error *text_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				  int64_t time);
struct tl_error *text_reader_read(struct reader *reader, struct reader_scratch *scratch,
				  struct chunk *chunk);
bool text_reader_save(struct reader *reader, struct text *out);
struct tl_error *text_reader_restore(struct reader *reader, const void *saved);
void text_reader_release(struct reader *reader);
