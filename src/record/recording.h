/*
 * A recording from its plan to its file:
 *
 *	recording_start()  recording_run()  recording_finish()      or      recording_extract()
 *
 * with recording_free() at the end whatever happened. Notices gather in `setup`.
 */
#pragma once

#include "record/companion.h"
#include "record/drain.h"
#include "record/outcome.h"
#include "record/workload.h"

struct style;

struct recording_options {
	const char *output;
	const char *temporary_folder; /* or NULL */
	const char *user;             /* who runs the command; or NULL */
	struct dat_settings file;
	struct drain_settings drain;
	uint64_t limit_kb; /* for each CPU; or 0 */
	bool date, scales_cycles, all_formats;
	bool keeps_state, traces_itself, takes_snapshot;
	struct companion *companion; /* or NULL */
};

/* Set `options`, and zero the rest. */
struct recording {
	struct recording_options options;
	struct setup setup;
	struct workload workload;
	struct recording_outcome outcome;

	struct dat_assembly assembly;
	struct host_recording host;
	struct spool *spool;
	struct drain *drain;
	const char *modules;      /* when the symbols were read */
	const char *earlier_boot; /* where the kernel was then, if the events are from one */
	bool has_company, defers_symbols;
};

/* When it returns, the kernel is tracing and the command is held back. */
struct tl_error *recording_start(struct recording *recording, struct plan *plan);
/* Returns when the workload ends, a signal comes or the disk is full. */
struct tl_error *recording_run(struct recording *recording);
/* Writes the file and puts the kernel's state back. The file may be written in spite of an error.
 */
struct tl_error *recording_finish(struct recording *recording);
/* Moves what existing instances hold into the file. */
struct tl_error *recording_extract(struct recording *recording, struct plan *plan);
/* Applies the plan, prints the events until the workload ends, and puts the state back. */
struct tl_error *recording_stream(struct recording *recording, struct plan *plan,
				  const struct style *style, const struct sink *sink);
void recording_free(struct recording *recording);

/* For the files of this folder: applies the plan, and readies the command. */
struct tl_error *recording_set_up(struct recording *recording, struct plan *plan);
/* Moves what the instances of `setup` hold into the file of the open spool. */
struct tl_error *recording_take(struct recording *recording);
/* Leaves the recorder's threads out of the trace, where that does no harm. */
struct tl_error *recording_hide(struct recording *recording, const struct plan *plan);

/* recording_metadata.c: reads what a file needs besides pages; and again, what may have changed
 * since. */
struct tl_error *recording_gather(struct recording *recording);
struct tl_error *recording_refresh(struct recording *recording);
/* Before the set-up and after the last event: each reads the symbols if that is their moment. */
struct tl_error *recording_plan_symbols(struct recording *recording, const struct plan *plan);
struct tl_error *recording_complete_symbols(struct recording *recording);
