/* The text of trace-cmd report. */
#pragma once

#include "output/lines.h"

/* "cpus=N", after the file's name if there are several. */
void trace_cmd_print_cpus(const struct session *session, const struct trace *trace,
			  struct text *out);
/* Fills in the tables of latency flags. */
void trace_cmd_set_flag_texts(struct line_job *lines, const struct report_options *options);
/* "[N EVENTS DROPPED]", for a loss. */
void trace_cmd_print_dropped(const struct event *event, struct text *out);
