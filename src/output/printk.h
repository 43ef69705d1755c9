/* The text of trace_printk() events, whose fields are only pointers and packed arguments. */
#pragma once

#include "engine/session.h"
#include "tracepoint/print/printer.h"

/* Starts zeroed. Threads share it. */
struct printk_printer {
	VECTOR(struct printer) printers; /* by trace index */
};

/* Call printk_printer_free() whatever this returns. */
struct tl_error *printk_printer_init(struct printk_printer *printk, const struct session *session);
void printk_printer_free(struct printk_printer *printk);

bool class_has_printk(const struct event_class *class);
/* Without its last newline. Each thread needs a memo of its own. */
void printk_print(struct printk_printer *printk, struct memo *memo, const struct event *event,
		  const struct annotation *note, struct text *out);
