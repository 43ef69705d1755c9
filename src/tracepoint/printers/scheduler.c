/* trace-cmd's short forms of switches and wake-ups. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/pieces.h"
#include "tracepoint/printers/tables.h"

#define STATE_BITS 32

/* __print_state(state, a letter for each of its bits) */
static void print_state(struct print_context *context, const struct expr *call)
{
	uint64_t state = call_integer(context, call, 0);
	struct span letters = span_first(call_bytes(context, call, 1), STATE_BITS);
	size_t mark = context->out->size;

	for (size_t bit = 0; bit < letters.size; bit++) {
		if (!(state >> bit & 1) || !letters.data[bit])
			continue;
		if (context->out->size > mark)
			text_char(context->out, '|');
		text_char(context->out, letters.data[bit]);
	}
	if (context->out->size == mark)
		text_char(context->out, 'R');
}

/* The call of __print_flags that the event's own format prints `field` with, or NULL. */
static const struct expr *find_state_table(const struct print_parser *outer,
					   const struct field *field)
{

	const struct expr *table = NULL;
	piece_vector own = { 0 };

	pieces_parse_own(&own, outer);
	vector_each(piece, &own) {
		if (!table && piece->value && piece->value->sole_field == field)
			table = table_find_flags(piece->value);
	}
	vector_free(&own);
	return table;
}

/* The bits have changed their meaning several times, so the letters come from the format. */
static const struct expr *build_state_letters(struct print_parser *parser,
					      const struct expr *const *arguments)
{
	const struct expr *table = find_state_table(parser, arguments[0]->sole_field);
	struct expr string = { .kind = EXPR_STRING, .string = SPAN("SDTtXZPI") };
	char *letters = arena_array(parser->arena, char, STATE_BITS);
	struct span name;
	uint64_t mask;

	for (size_t i = 2; letters && table && i < table->argument_count; i++) {
		if (!table_entry(table->arguments[i], &mask, &name) || !name.size ||
		    !is_power_of_two(mask) || mask >> STATE_BITS)
			continue;
		letters[__builtin_ctzll(mask)] = name.data[0];
		string.string = (struct span){ letters, STATE_BITS };
	}
	return expr_new(parser->arena, string);
}

static const struct print_helper helpers[] = {
	{ "__print_state", 2, .print = print_state },
	{ "__state_letters", 1, .build = build_state_letters },
	{ 0 },
};

#define SWITCH(letters)                                                                     \
	"\"%s:%d [%d] %s ==> %s:%d [%d]\", REC->prev_comm, REC->prev_pid, REC->prev_prio, " \
	"__print_state(REC->prev_state, " letters                                           \
	"), REC->next_comm, REC->next_pid, REC->next_prio"
#define WAKEUP "\"%s:%d [%d] CPU:%03u\", REC->comm, REC->pid, REC->prio, REC->target_cpu"
#define OLD_WAKEUP                                                                           \
	"\"%s:%d [%d] success=%d CPU:%03u\", REC->comm, REC->pid, REC->prio, REC->success, " \
	"REC->target_cpu"

static const struct special_format formats[] = {
	{ "sched", "sched_switch", DIALECT_TRACE_CMD, SWITCH("__state_letters(REC->prev_state)"),
	  SPECIAL_PLUGIN },
	{ "sched", "sched_switch", DIALECT_TRACE_CMD_3_1, SWITCH("\"SDTtZXxW\""), SPECIAL_PLUGIN },
	{ "sched", "sched_wakeup", DIALECTS_TRACE_CMD, OLD_WAKEUP, SPECIAL_PLUGIN },
	{ "sched", "sched_wakeup", DIALECTS_TRACE_CMD, WAKEUP, SPECIAL_PLUGIN },
	{ "sched", "sched_wakeup_new", DIALECTS_TRACE_CMD, OLD_WAKEUP, SPECIAL_PLUGIN },
	{ "sched", "sched_wakeup_new", DIALECTS_TRACE_CMD, WAKEUP, SPECIAL_PLUGIN },
	{ 0 },
};

const struct printer_family scheduler_printers = { helpers, formats };
