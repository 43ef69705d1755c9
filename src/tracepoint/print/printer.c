#include "tracepoint/print/printer.h"

#include "base/pattern.h"
#include "tracepoint/printers/probes.h"

static struct tl_error *mark_classes(struct printer *printer, const string_vector *patterns,
				     bool raw)
{
	vector_each(source, patterns) {
		struct pattern pattern;

		TRY(pattern_compile(&pattern, span_of(*source), PATTERN_WHOLE));
		vector_each(class, &printer->trace->classes) {
			struct compiled_class *compiled = &printer->classes[(*class)->index];

			if (pattern_matches(&pattern, span_of((*class)->name)) ||
			    pattern_matches(&pattern, span_of((*class)->system)))
				*(raw ? &compiled->is_raw : &compiled->is_plain) = true;
		}
		pattern_free(&pattern);
	}
	return NULL;
}

struct tl_error *printer_init(struct printer *printer, struct trace *trace,
			      const struct print_options *options)
{
	*printer = (struct printer){ .options = options, .trace = trace };
	pthread_mutex_init(&printer->lock, NULL);
	printer->classes =
		arena_array(&printer->arena, struct compiled_class, trace->classes.count);
	if (!printer->classes)
		return error_no_memory();
	TRY(mark_classes(printer, &options->raw_events, true));
	return mark_classes(printer, &options->plain_events, false);
}

void printer_free(struct printer *printer)
{
	arena_free(&printer->arena);
	pthread_mutex_destroy(&printer->lock);
}

static bool is_raw(const struct printer *printer, const struct event_class *class)
{
	return (printer->options->raw || printer->classes[class->index].is_raw) &&
	       !class_is_remark(class);
}

bool printer_uses_plugins(const struct printer *printer, const struct event_class *class)
{
	bool is_graph = class->role == ROLE_CALL_ENTRY || class->role == ROLE_CALL_EXIT;

	return !printer->options->no_plugins &&
	       (is_graph || !printer->options->only_graph_plugin) &&
	       !printer->classes[class->index].is_plain && !is_raw(printer, class);
}

static bool applies(const struct printer *printer, const struct special_format *special,
		    const struct event_class *class)
{
	return special->dialects & printer->options->dialect &&
	       !strcmp(special->system, class->system) &&
	       (!special->name || !strcmp(special->name, class->name)) &&
	       (!(special->traits & SPECIAL_PLUGIN) || printer_uses_plugins(printer, class));
}

static const struct special_format *parse_special(const struct printer *printer,
						  piece_vector *pieces, struct print_parser *parser)
{
	for (const struct printer_family *const *family = printer_families; *family; family++) {
		for (const struct special_format *special = (*family)->formats;
		     special && special->system; special++) {
			if (applies(printer, special, parser->class) &&
			    pieces_parse(pieces, parser, span_of(special->format)))
				return special;
		}
	}
	return NULL;
}

static bool parse_own(piece_vector *own, struct print_parser *parser)
{
	return pieces_parse(own, parser, tracepoint_of(parser->class)->print_format);
}

/* The event's own format, or where that cannot be used or is not wanted, its fields. */
static bool add_own(piece_vector *pieces, struct print_parser *parser, bool raw)
{
	piece_vector own = { 0 };
	bool parsed = parse_own(&own, parser);
	bool added = true;

	if (parsed && !raw && !pieces_find_unknown(&own)) {
		if (parser->dialect & DIALECTS_KERNEL)
			probe_name_addresses(&own, parser);
		if (parser->dialect & DIALECTS_KERNEL &&
		    !strcmp(parser->class->system, "synthetic"))
			synthetic_drop_commas(&own);
		vector_each(piece, &own)
			added = added && vector_push(pieces, *piece);
	} else {
		added = (parsed || raw || pieces_add_text(pieces, SPAN("[FAILED TO PARSE]"))) &&
			pieces_of_fields(pieces, parser, &own);
	}
	vector_free(&own);
	return added;
}

static const char *label_of(struct printer *printer, const struct event_class *class)
{
	int padding = TRACE_CMD_NAME_COLUMNS - (int)strlen(class->name) - 2;

	if (printer->options->dialect & DIALECTS_KERNEL)
		padding = 0;
	return arena_printf(&printer->arena, "%s: %*s", class->name, MAX(padding, 0), "");
}

static bool gather_pieces(struct printer *printer, const struct event_class *class,
			  piece_vector *pieces)
{
	struct print_parser parser =
		print_parser_for(class, printer->options->dialect, &printer->arena);
	const char *label = printer->options->no_name ? "" : label_of(printer, class);
	bool raw = is_raw(printer, class);

	if (!label || !pieces_add_text(pieces, span_of(label)))
		return false;
	const struct special_format *special = raw ? NULL : parse_special(printer, pieces, &parser);

	if ((!special || special->traits & SPECIAL_PREFIX) && !add_own(pieces, &parser, raw))
		return false;
	if (!(printer->options->dialect & DIALECTS_KERNEL))
		return true;
	if (!special || !(special->traits & SPECIAL_WHOLE_LINE))
		return pieces_add_text(pieces, SPAN("\n"));
	pieces->items[0].literal = SPAN("");
	return true;
}

void printer_compile(struct printer *printer, const struct event_class *class)
{
	struct compiled_class *compiled = &printer->classes[class->index];
	piece_vector pieces = { 0 };

	if (!once_begin(&compiled->done, &printer->lock))
		return;
	if (gather_pieces(printer, class, &pieces))
		compiled->program =
			program_compile(&pieces, printer->options->dialect, &printer->arena);
	if (!compiled->program)
		findings_fail(&printer->trace->findings, error_no_memory());
	vector_free(&pieces);
	once_end(&compiled->done, &printer->lock);
}

static const struct expr *find_unknown(const struct expr *expr)
{
	const struct expr *found = NULL;

	if (!expr || !expr->needs_unknown || expr->kind == EXPR_UNKNOWN)
		return expr && expr->needs_unknown ? expr : NULL;
	const struct expr *const operands[] = { expr->condition, expr->left, expr->right };

	for (size_t i = 0; !found && i < ARRAY_SIZE(operands); i++)
		found = find_unknown(operands[i]);
	for (size_t i = 0; !found && i < expr->argument_count; i++)
		found = find_unknown(expr->arguments[i]);
	return found;
}

bool printer_explain_failure(struct printer *printer, const struct event_class *class,
			     struct text *why)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct print_parser parser = print_parser_for(class, printer->options->dialect, &arena);
	piece_vector pieces = { 0 };
	const struct special_format *special = parse_special(printer, &pieces, &parser);
	size_t mark = why->size;

	if (tracepoint_of(class)->is_malformed) {
		text_string(why, "has fields that cannot be read");
	} else if ((!special || special->traits & SPECIAL_PREFIX) && !parse_own(&pieces, &parser)) {
		text_printf(why, "%s '%.*s'", parser.complaint, SPAN_ARGS(parser.culprit));
	} else if (pieces_find_unknown(&pieces)) {
		const struct expr *name = find_unknown(pieces_find_unknown(&pieces)->value);

		text_printf(why, "needs the value of the kernel's '%.*s'",
			    SPAN_ARGS(name ? name->string : SPAN("?")));
	}
	vector_free(&pieces);
	return why->size > mark;
}
