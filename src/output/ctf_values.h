/* Writes the values of the fields that ctf_fields.h declares. */
#pragma once

#include "output/ctf_fields.h"

void translation_write(struct translator *translator, const struct translation *translation,
		       const struct event *event, const struct annotation *note, struct text *out);
void write_packet_context(const struct event *event, struct text *out);
void write_task_context(const struct event *event, const struct annotation *note, struct text *out);
