#include "output/listings.h"

#include <unistd.h>

#include "formats/tracedat/tracedat.h"
#include "output/lines.h"
#include "output/trace_cmd.h"

static const char *endian(bool big)
{
	return big ? "big" : "little";
}

static void list_formats(const struct trace *trace, const struct pattern *system,
			 const struct pattern *name, bool either, struct text *out)
{
	const char *current = NULL;

	vector_each(class, &trace->classes) {
		const struct tracepoint *tracepoint = tracepoint_of(*class);
		bool in_system = pattern_matches(system, span_of((*class)->system));

		/* As in trace-cmd, the tracer's own formats are listed only by name. */
		if (tracepoint->is_built_in ||
		    (!*system->source && !*name->source && !strcmp((*class)->system, "ftrace")) ||
		    !(in_system == either ? either :
					    pattern_matches(name, span_of((*class)->name))))
			continue;
		if (current != (*class)->system && strcmp((*class)->system, "ftrace") != 0)
			text_printf(out, "\nsystem: %s\n", (*class)->system);
		current = (*class)->system;
		text_span(out, tracepoint->text);
		text_char(out, '\n');
	}
}

static struct tl_error *list_matching_formats(const struct trace *trace, const char *source,
					      struct text *out)
{
	struct span whole = span_of(source), rest = whole;
	struct span first = span_split(&rest, ':');
	bool either = first.size == whole.size;
	struct pattern system, name;

	TRY(pattern_compile(&system, first, PATTERN_ANYWHERE));
	struct tl_error *error = pattern_compile(&name, either ? whole : rest, PATTERN_ANYWHERE);

	if (!error) {
		list_formats(trace, &system, &name, either, out);
		pattern_free(&name);
	}
	pattern_free(&system);
	return error;
}

static void list_symbols(const struct kallsyms *table, struct text *out)
{
	const struct kallsyms_entry *entries = table->entries.items;

	for (size_t first = 0, end = 0; first < table->entries.count; first = end) {
		while (end < table->entries.count && entries[end].address == entries[first].address)
			end++;
		/* trace-cmd lists the names of one address last to first. */
		for (size_t i = end; i-- > first;) {
			struct kernel_symbol symbol = kallsyms_at(table, i);

			text_hex(out, symbol.address, 16);
			text_char(out, ' ');
			text_span(out, symbol.name);
			if (symbol.module.size)
				text_printf(out, " [%.*s]", SPAN_ARGS(symbol.module));
			text_char(out, '\n');
		}
	}
}

static void list_constant_strings(const struct printk_table *table, struct text *out)
{
	vector_each(entry, &table->entries) {
		struct span text = entry->escaped;

		text.size -= span_ends(text, "\\n") ? 2 : 0;
		text_hex(out, entry->address, 16);
		text_printf(out, " %.*s\n", SPAN_ARGS(text));
	}
}

static int compare_classes(const void *left, const void *right)
{
	return class_compare(*(struct event_class *const *)left,
			     *(struct event_class *const *)right);
}

static struct tl_error *list_event_names(const struct trace *trace, struct text *out)
{
	size_t count = trace->classes.count;
	AUTO_FREE const struct event_class **sorted =
		calloc(count + 1, sizeof(const struct event_class *));

	if (!sorted)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		sorted[i] = trace->classes.items[i];
	qsort((void *)sorted, count, sizeof(const struct event_class *), compare_classes);
	for (size_t i = 0; i < count; i++) {
		if (sorted[i]->is_tracepoint ? !tracepoint_of(sorted[i])->is_built_in :
					       !class_is_remark(sorted[i]))
			text_printf(out, "%s:%s\n", sorted[i]->system, sorted[i]->name);
	}
	return NULL;
}

static void list_time(const char *label, const struct stream *stream, int64_t time,
		      bool nanoseconds, struct text *out)
{
	struct second_cache cache = { 0 };

	text_string(out, label);
	if (stream->instance->clock.unit == UNIT_COUNTS)
		text_commit(out, put_count(text_room(out), time));
	else
		text_commit(out, put_seconds(text_room(out), &cache, time, nanoseconds));
}

static struct tl_error *list_cpus(const struct listing_options *options, const struct trace *trace,
				  bool nanoseconds, struct text *out)
{
	text_printf(out, "List of CPUs in %s with data:\n", trace->input.path);
	vector_each(stream, &trace->streams) {
		struct time_span span;

		if (*(*stream)->instance->name || (*stream)->cpu == UNKNOWN_ID)
			continue;
		TRY(stream_span(*stream, &span));
		if (span.first > span.last)
			continue;
		text_printf(out, "  %d", (*stream)->cpu);
		if (options->first_event)
			list_time("\tFirst event:", *stream, span.first, nanoseconds, out);
		if (options->last_event)
			list_time("\tLast event:", *stream, span.last, nanoseconds, out);
		text_char(out, '\n');
	}
	return NULL;
}

static void list_recording(const struct listing_options *options, const struct trace *trace,
			   struct text *out)
{
	if (options->statistics) {
		text_string(out,
			    "\nKernel buffer statistics:\n"
			    "  Note: \"entries\" are the entries left in the kernel ring buffer "
			    "and are not\n"
			    "        recorded in the trace data. They should all be zero.\n\n");
		tracedat_statistics(trace, out);
		return;
	}
	if (options->machine)
		text_printf(out, "%s\n",
			    trace->machine ? trace->machine :
					     " uname was not recorded in this file");
	text_printf(out, "%s\n",
		    trace->recorder ? trace->recorder : " version was not recorded in this file");
}

static void list_test(const struct event_class *class, const struct expr *test, const char *prefix,
		      struct text *out)
{
	if (!test || class_is_remark(class) || expr_is_constant(test, 0))
		return;
	text_printf(out, " %s'%s: ", prefix, class->name);
	if (test->kind == EXPR_CONSTANT)
		text_string(out, "TRUE");
	else
		filter_describe(test, out);
	text_string(out, "'\n");
}

static void list_filters(const struct selection *selection, const struct trace *trace,
			 struct text *out)
{
	vector_each(class, &trace->classes) {
		list_test(*class, selection->rules[(*class)->number].keep, "", out);
		list_test(*class, selection->rules[(*class)->number].drop, "not ", out);
	}
}

static struct tl_error *list_trace(const struct listing_options *options,
				   const struct selection *selection, const struct trace *trace,
				   bool nanoseconds, struct text *out, bool *listed)
{
	bool needs_tracedat = options->page_size || options->byte_order || options->formats ||
			      options->format_pattern || options->symbols ||
			      options->constant_strings || options->statistics;

	if (needs_tracedat && trace->format != &tracedat_format)
		return error_failed("%s: only a trace.dat has what this option lists",
				    trace->input.path);
	*listed = true;
	if (options->page_size)
		text_printf(out, "file page size is %u, and host page size is %d\n",
			    tracedat_page_size(trace), getpagesize());
	else if (options->byte_order)
		text_printf(out, "file is %s endian and host is %s endian\n",
			    endian(tracedat_is_big_endian(trace)), endian(HOST_IS_BIG_ENDIAN));
	else if (options->formats || options->format_pattern)
		return list_matching_formats(trace, options->formats ? "" : options->format_pattern,
					     out);
	else if (options->symbols)
		list_symbols(tracing_kallsyms(trace->tracing), out);
	else if (options->constant_strings)
		list_constant_strings(tracing_printk(trace->tracing), out);
	else if (options->event_names)
		return list_event_names(trace, out);
	else if (options->cpus || options->first_event || options->last_event)
		return list_cpus(options, trace, nanoseconds, out);
	else if (options->filters)
		list_filters(selection, trace, out);
	else if ((*listed = options->statistics || options->machine || options->recorder)) {
		trace_cmd_print_cpus(selection->session, trace, out);
		list_recording(options, trace, out);
	}
	return NULL;
}

struct tl_error *print_listing(const struct listing_options *options,
			       const struct selection *selection, bool nanoseconds,
			       struct text *out, bool *listed)
{
	*listed = false;
	vector_each(trace, &selection->session->traces)
		TRY(list_trace(options, selection, *trace, nanoseconds, out, listed));
	return NULL;
}

struct tl_error *list_unprintable(struct trace *trace, bool no_plugins, struct text *out,
				  size_t *count)
{
	const struct print_options options = { .dialect = DIALECT_TRACE_CMD,
					       .no_plugins = no_plugins };
	CLEANUP(printer_free) struct printer printer;

	TRY(printer_init(&printer, trace, &options));
	vector_each(class, &trace->classes) {
		size_t mark = out->size;

		if (!(*class)->is_tracepoint || class_is_remark(*class))
			continue;
		text_printf(out, "%s:%s ", (*class)->system, (*class)->name);
		if (printer_explain_failure(&printer, *class, out)) {
			text_char(out, '\n');
			++*count;
		} else {
			text_truncate(out, mark);
		}
	}
	return NULL;
}
