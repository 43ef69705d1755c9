/* The formats in which the viewer's traces can be downloaded. */
#pragma once

#include "output/export.h"

#define MOST_OFFERS 8

struct offer {
	const char *name;
	const char *file; /* of a folder, this is its tar archive */
	const struct export_target *target;
	const char *const *side_records; /* see struct cut_format */
};

/* The best comes first. Returns their number. */
size_t offers_list(const struct session *session, struct offer offers[MOST_OFFERS]);
