/* What the events of LTTng, and of perf's converter, mean, and which task they ran in. */
#pragma once

#include "formats/ctf/trace.h"

/* Needs the class's names. */
void ctf_cast_role(struct ctf_event_class *event);
/* Needs its fields. */
void ctf_cast_parts(struct ctf_event_class *event);
/* Tells the model what the trace knows about threads and processes. */
void ctf_survey_tasks(struct ctf_trace *trace);
