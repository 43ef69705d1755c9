#include "tracepoint/printers/probes.h"

static bool shows(const piece_vector *own, size_t index, const char *name)
{
	const struct expr *value = index < own->count ? own->items[index].value : NULL;

	return value && value->kind == EXPR_FIELD && !strcmp(value->field->name, name);
}

/* A uprobe's addresses have no symbols, and so come out as numbers. */
static void show_symbol(struct piece *piece, const struct expr *address, const char *conversion)
{
	struct span format = span_of(conversion);

	conversion_next(&format, address->type.size, &piece->conversion);
	piece->value = address;
}

void probe_name_addresses(piece_vector *own, struct print_parser *parser)
{
	if (shows(own, 0, "__probe_ip")) {
		show_symbol(&own->items[0], own->items[0].value, "%pS");
	} else if (shows(own, 0, "__probe_func") && shows(own, 1, "__probe_ret_ip")) {
		/* The format has the two the wrong way round. */
		const struct expr *function = own->items[0].value;
		const struct expr *name = parser_call(parser, SPAN("__print_probed"), &function, 1);

		show_symbol(&own->items[0], own->items[1].value, "%pS");
		show_symbol(&own->items[1], name ? name : function, name ? "%s" : "%ps");
	}
}

void synthetic_drop_commas(piece_vector *own)
{
	vector_each(piece, own) {
		if (span_starts(piece->literal, ", "))
			span_skip(&piece->literal, ",");
	}
}
