/*
 * Writes trace.dat files from a trace of tracepoints. Events come in any order of CPUs and wait, as
 * pages, in a temporary file. They may be shared out among several pieces, each a file of its own.
 */
#pragma once

#include "model/format.h"

struct dat_settings {
	unsigned version;
	enum compression compression;
	bool prunes; /* the formats, symbols, strings and names that a piece does not use */
	bool keeps_statistics;
	bool omits_buffers; /* the file ends after its options, for somebody else to go on */
	bool frees_sources; /* an assembly's files give up their room as they are copied */
	unsigned threads;
	/* By instance index: its name in the output, "" for the top, or NULL to leave it out. */
	const char *const *names;
};

struct dat_writer;

/* The version and the compression of a trace.dat. */
struct dat_settings dat_settings_of(const struct trace *trace);

/* Call dat_writer_free() whatever this returns. */
struct tl_error *dat_writer_new(struct trace *trace, const struct dat_settings *settings,
				struct dat_writer **writer);
void dat_writer_free(struct dat_writer **writer);

/* Whether piece 0 can be all pages of the trace, as they are, without decoding them. */
bool dat_writer_can_copy(const struct dat_writer *writer);
struct tl_error *dat_writer_copy(struct dat_writer *writer);

/* A CPU's events never go back to an earlier piece. `task_name` may be NULL. */
struct tl_error *dat_writer_add(struct dat_writer *writer, size_t piece, const struct event *event,
				const char *task_name);
/* Whether the event needs a page after those that its CPU has. */
bool dat_writer_starts_page(const struct dat_writer *writer, const struct event *event);

/* After the last event. The sink must be able to seek. */
struct tl_error *dat_writer_write(struct dat_writer *writer, size_t piece, const struct sink *sink);
