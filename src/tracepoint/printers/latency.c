/* The hwlat, osnoise and timerlat tracers, which the kernel does not print by their formats. */
#include "tracepoint/print/helper.h"

/* __print_nmis(how many, their total time) */
static void print_nmis(struct print_context *context, const struct expr *call)
{
	if (!call_integer(context, call, 0))
		return;
	/* Where an NMI cannot read the clock, as on ARM, they are only counted. */
	if (call_integer(context, call, 1)) {
		text_string(context->out, " nmi-total:");
		text_unsigned(context->out, call_integer(context, call, 1));
	}
	text_string(context->out, " nmi-count:");
	text_unsigned(context->out, call_integer(context, call, 0));
}

static const struct print_helper helpers[] = {
	{ "__print_nmis", 2, .print = print_nmis },
	{ 0 },
};

#define HWLAT(count, count_argument)                                                         \
	"\"#%-5u inner/outer(us): %4llu/%-5llu ts:%lld.%09ld" count "%s\\n\", REC->seqnum, " \
	"REC->duration, REC->outer_duration, REC->tv_sec, REC->tv_nsec, " count_argument     \
	"__print_nmis(REC->nmi_count, REC->nmi_total_ts)"
/* The share of the time that noise left over, in hundred-thousandths of a percent. */
#define AVAILABLE "(REC->runtime - REC->noise) * 10000000 / REC->runtime"

static const struct special_format formats[] = {
	{ "ftrace", "hwlat", DIALECT_KERNEL, HWLAT(" count:%d", "REC->count, "),
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "hwlat", DIALECT_KERNEL, HWLAT("", ""), SPECIAL_WHOLE_LINE },
	{ "ftrace", "osnoise", DIALECT_KERNEL,
	  "\"%llu %10llu %3llu.%05llu %7llu %6u %6u %6u %6u %6u\\n\", REC->runtime, "
	  "REC->noise, " AVAILABLE " / 100000, " AVAILABLE
	  " % 100000, REC->max_sample, REC->hw_count, "
	  "REC->nmi_count, REC->irq_count, REC->softirq_count, REC->thread_count",
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "timerlat", DIALECT_KERNEL,
	  "\"#%-5u context %6s timer_latency %9llu ns\\n\", REC->seqnum, "
	  "REC->context == 2 ? \"user-ret\" : REC->context ? \"thread\" : \"irq\", "
	  "REC->timer_latency",
	  SPECIAL_WHOLE_LINE },
	{ 0 },
};

const struct printer_family latency_printers = { helpers, formats };
