/* CTF's events as classes of the model: flat fields with dotted names. */
#pragma once

#include "formats/ctf/trace.h"

/* Sets the names and the role, and leaves the fields for their first use. */
struct tl_error *ctf_name_class(struct ctf_event_class *event);
struct tl_error *ctf_add_loss_class(struct ctf_trace *trace);
