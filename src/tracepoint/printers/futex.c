/* The futex system call, with only the arguments that its operation uses. */
#include "tracepoint/print/helper.h"

#define FUTEX_PRIVATE 128
#define FUTEX_REALTIME 256

/* Those of the system call, and of __print_futex. */
enum argument {
	ADDRESS,
	OPERATION,
	VALUE,
	TIMEOUT,
	ADDRESS2,
	VALUE3
};

/* Ways to show them. Bit n of an operation's `shows` picks entry n. */
static const struct {
	const char *label;
	enum argument argument;
	bool is_hex;
} views[] = {
	{ " val=0x", VALUE, true },       { " val=", VALUE, false },
	{ " utime=0x", TIMEOUT, true },   { " val2=", TIMEOUT, false },
	{ " uaddr2=0x", ADDRESS2, true }, { " val3=0x", VALUE3, true },
};

enum {
	EXPECTED = 1,
	COUNT = 2,
	TIME = 4,
	COUNT2 = 8,
	TARGET = 16,
	EXTRA = 32
};

static const struct {
	const char *name;
	unsigned shows;
} operations[] = {
	{ "WAIT", EXPECTED | TIME },
	{ "WAKE", COUNT },
	{ "FD", COUNT },
	{ "REQUEUE", COUNT | COUNT2 | TARGET },
	{ "CMP_REQUEUE", COUNT | COUNT2 | TARGET | EXTRA },
	{ "WAKE_OP", COUNT | COUNT2 | TARGET | EXTRA },
	{ "LOCK_PI", TIME },
	{ "UNLOCK_PI", 0 },
	{ "TRYLOCK_PI", 0 },
	{ "WAIT_BITSET", EXPECTED | TIME | EXTRA },
	{ "WAKE_BITSET", COUNT | EXTRA },
	{ "WAIT_REQUEUE_PI", EXPECTED | TIME | TARGET | EXTRA },
	{ "CMP_REQUEUE_PI", COUNT | COUNT2 | TARGET | EXTRA },
};

/* What the event's own format prints. */
static void print_plainly(struct print_context *context, const struct expr *call)
{
	static const char *const labels[] = { "uaddr",   ", op",     ", val",
					      ", utime", ", uaddr2", ", val3" };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		text_string(context->out, labels[i]);
		text_string(context->out, ": 0x");
		text_hex(context->out, call_integer(context, call, i), 8);
	}
}

static void print_futex(struct print_context *context, const struct expr *call)
{
	uint64_t operation = call_integer(context, call, OPERATION);
	uint64_t command = operation & ~(uint64_t)(FUTEX_PRIVATE | FUTEX_REALTIME);
	struct text *out = context->out;

	if (command >= ARRAY_SIZE(operations)) {
		print_plainly(context, call);
		return;
	}
	text_string(out, "op=FUTEX_");
	text_string(out, operations[command].name);
	text_string(out, operation & FUTEX_PRIVATE ? "|FUTEX_PRIVATE_FLAG" : "");
	text_string(out, operation & FUTEX_REALTIME ? "|FUTEX_CLOCK_REALTIME" : "");
	text_string(out, " uaddr=0x");
	text_hex(out, call_integer(context, call, ADDRESS), 8);
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!(operations[command].shows >> i & 1))
			continue;
		uint64_t value = call_integer(context, call, views[i].argument);

		text_string(out, views[i].label);
		if (views[i].is_hex)
			text_hex(out, value, 8);
		else
			text_unsigned(out, value);
	}
}

static const struct print_helper helpers[] = {
	{ "__print_futex", 6, .print = print_futex },
	{ 0 },
};

static const struct special_format formats[] = {
	{ "syscalls", "sys_enter_futex", DIALECTS_TRACE_CMD,
	  "\"%s\", __print_futex(REC->uaddr, REC->op, REC->val, REC->utime, REC->uaddr2, "
	  "REC->val3)",
	  SPECIAL_PLUGIN },
	{ 0 },
};

const struct printer_family futex_printers = { helpers, formats };
