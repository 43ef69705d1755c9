#include "output/printk.h"

/* Among function calls, the kernel prints nothing but the message. */
static const struct print_options options = { DIALECT_KERNEL_GRAPH, .no_name = true };

struct tl_error *printk_printer_init(struct printk_printer *printk, const struct session *session)
{
	if (!vector_reserve(&printk->printers, session->traces.count))
		return error_no_memory();
	vector_each(trace, &session->traces)
		TRY(printer_init(&printk->printers.items[printk->printers.count++], *trace,
				 &options));
	return NULL;
}

void printk_printer_free(struct printk_printer *printk)
{
	vector_each(printer, &printk->printers)
		printer_free(printer);
	vector_free(&printk->printers);
}

bool class_has_printk(const struct event_class *class)
{
	return class->is_tracepoint && !strcmp(class->system, "ftrace") &&
	       (!strcmp(class->name, "bprint") || !strcmp(class->name, "bputs"));
}

void printk_print(struct printk_printer *printk, struct memo *memo, const struct event *event,
		  const struct annotation *note, struct text *out)
{
	struct print_context context = { out, memo, &options, .input.event = event, .note = note };
	size_t mark = out->size;

	printer_print(&printk->printers.items[event->class->trace->index], &context);
	text_chomp(out, mark);
}
