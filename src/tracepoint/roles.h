/* The roles of the kernel's tracepoints. */
#pragma once

#include "model/class.h"

/* A pattern that ends in an underscore stands for all names that start with it. */
bool role_name_fits(const char *name, const char *pattern);
enum role role_of_tracepoint(const char *system, const char *name);
/* Sets the class's parts from its fields. */
void role_bind_parts(struct event_class *class);
/* Sets those parts that `names` has a field of the right kind for. */
void role_bind_fields(struct event_class *class, const char *const names[PARTS]);
