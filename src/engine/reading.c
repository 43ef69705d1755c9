#include "engine/reading.h"

#include <inttypes.h>
#include <unistd.h>

#define AT(member) offsetof(struct reading, member)

struct tl_error *take_operand_input(void *target, const char *path)
{
	struct reading *reading = target;

	return vector_push(&reading->inputs, ((struct input_spec){ .path = path })) ?
		       NULL :
		       error_no_memory();
}

static struct tl_error *take_input(void *target, const char *path)
{
	struct reading *reading = target;

	TRY(take_operand_input(reading, path));
	vector_last(&reading->inputs)->named_by_option = true;
	return NULL;
}

/* Those of the input that was named last, or before the first, those of all. */
static struct time_options *current_time_options(struct reading *reading)
{
	return reading->inputs.count ? &vector_last(&reading->inputs)->time : &reading->open.time;
}

static struct tl_error *take_frequency(void *target, const char *argument)
{
	return take_positive(&current_time_options(target)->frequency, argument);
}

static struct tl_error *take_offset(void *target, const char *argument)
{
	struct span digits = span_of(argument);

	current_time_options(target)->has_offset = true;
	if (!span_take_i64(&digits, 10, &current_time_options(target)->offset) || digits.size)
		return error_usage("'%s' is not a whole number of nanoseconds", argument);
	return NULL;
}

static struct tl_error *add_clock_offset(int64_t *offset, const char *argument, int64_t unit)
{
	struct span digits = span_of(argument);
	int64_t amount;

	if (!span_take_i64(&digits, 10, &amount) || digits.size ||
	    __builtin_mul_overflow(amount, unit, &amount) ||
	    __builtin_add_overflow(*offset, amount, offset))
		return error_usage("'%s' is not a whole number within 292 years", argument);
	return NULL;
}

static struct tl_error *take_clock_seconds(void *target, const char *argument)
{
	return add_clock_offset(target, argument, NS_PER_SECOND);
}

static struct tl_error *take_clock_nanoseconds(void *target, const char *argument)
{
	return add_clock_offset(target, argument, 1);
}

struct tl_error *take_time_range(void *target, const char *argument)
{
	struct reading *reading = target;
	struct span end = span_of(argument);

	if (span_ends(end, "]") && span_skip(&end, "["))
		end.size--;
	struct span begin = span_split(&end, ',');

	if (!begin.size || !end.size)
		return error_usage("'%s' is not two times with a comma between them", argument);
	reading->selection_options.begin = arena_string(&reading->arena, begin);
	reading->selection_options.end = arena_string(&reading->arena, end);
	return reading->selection_options.begin && reading->selection_options.end ?
		       NULL :
		       error_no_memory();
}

static struct tl_error *take_size(void *target, const char *argument)
{
	static const char prefixes[] = "kmgt";
	struct span rest = span_of(argument);
	uint64_t *size = target;
	bool valid = span_take_u64(&rest, 10, size) && *size;

	rest = span_trim(rest);
	const char *prefix = rest.size ? strchr(prefixes, rest.data[0] | 0x20) : NULL;

	if (prefix) {
		rest = span_from(rest, 1);
		span_skip(&rest, "i");
		valid &= !__builtin_mul_overflow(*size, (uint64_t)KIB << 10 * (prefix - prefixes),
						 size);
	}
	if (!valid || (rest.size && !span_is(rest, "B") && !span_is(rest, "b")))
		return error_usage("'%s' is not a size such as 64M or 2G", argument);
	return NULL;
}

struct tl_error *reading_add_filter(struct reading *reading, const char *text, bool as_trace_cmd)
{
	struct filter_spec spec = { text, reading->negate_filters, as_trace_cmd, ALL_TRACES };

	if (as_trace_cmd && reading->inputs.count && vector_last(&reading->inputs)->named_by_option)
		spec.trace = (int)reading->inputs.count - 1;
	return vector_push(&reading->selection_options.filters, spec) ? NULL : error_no_memory();
}

static struct tl_error *take_filter(void *target, const char *argument)
{
	return reading_add_filter(target, argument, false);
}

const struct option_spec input_options[] = {
	{ 'i', "input", "FILE", "read this trace; - is standard input ", take_input, 0 },
	{ 0, "formats-from", "FILE",
	  "a perf.data of the same boot, with the formats\nof tracepoints that a killed recording "
	  "lacks",
	  take_string, AT(open.formats) },
	{ 'q', "quiet", NULL, "leave out notices", take_flag, AT(quiet) },
	{ 'V', "verbose", "[=LEVEL]", NULL, take_nothing, 0 },
	{ 0 },
};

const struct option_spec time_options[] = {
	{ 0, "ts-offset", "NS", "add this to the times of the file named before it", take_offset,
	  0 },
	{ 0, "sync-clocks", NULL, "align traces by the scheduler switches that they share",
	  take_flag, AT(open.time.synchronise) },
	{ 0, "ts2secs", "HZ", "the frequency of that file's clock, to show seconds", take_frequency,
	  0 },
	{ 0, "nodate", NULL, "do not move times to the time of day", take_flag,
	  AT(open.time.ignore_date) },
	{ 0, "raw-ts", NULL, "use the times as stored, with no correction", take_flag,
	  AT(open.time.raw) },
	{ 0, "clock-offset", "SECONDS", "add this to the times of CTF traces", take_clock_seconds,
	  AT(open.clock_offset) },
	{ 0, "clock-offset-ns", "NS", "the same in nanoseconds", take_clock_nanoseconds,
	  AT(open.clock_offset) },
	{ 0, "clock-force-correlate", NULL, "take all CTF clocks to share their origin", take_flag,
	  AT(open.force_correlate) },
	{ 0 },
};

const struct option_spec selection_options[] = {
	{ 0, "event", "LIST", "names or globs: sched_switch, 'sched:*', sched", take_item,
	  AT(selection_options.events) },
	{ 0, "cpu", "LIST", "such as 0,2-5", take_item, AT(selection_options.cpus) },
	{ 0, "instance", "LIST", "ftrace instances; the unnamed one is 'top'", take_item,
	  AT(selection_options.instances) },
	{ 0, "tid", "LIST", "events that ran in these threads", take_item,
	  AT(selection_options.tids) },
	{ 0, "pid", "LIST", "in these processes, where the trace knows them", take_item,
	  AT(selection_options.pids) },
	{ 0, "comm", "LIST", "in tasks of these names", take_item, AT(selection_options.comms) },
	{ 0, "task", "LIST", "ids or names, with the switches and wake-ups\nthat name the task",
	  take_item, AT(selection_options.tasks) },
	{ 0, "filter", "'EVENTS: EXPR'", "such as 'kmalloc: bytes_req > 4096'", take_filter, 0 },
	{ 0, "begin", "TIME", "25.3, +100ms, -2s, 40% or a date and time", take_string,
	  AT(selection_options.begin) },
	{ 0, "end", "TIME", "the same; both ends are included", take_string,
	  AT(selection_options.end) },
	{ 0, "timerange", "BEGIN,END", "both at once", take_time_range, 0 },
	{ 0, "stream-intersection", NULL, "the times when all streams of a CTF trace ran",
	  take_flag, AT(open.intersect_streams) },
	{ 0 },
};

static struct tl_error *take_kallsyms(void *target, const char *argument)
{
	struct reading *reading = target;

	reading->open.kallsyms = reading->symbols.kallsyms = argument;
	return NULL;
}

const struct option_spec symbol_options[] = {
	{ 0, "kallsyms", "FILE", "take the kernel's symbols from this file", take_kallsyms, 0 },
	{ 0, "symfs", "FOLDER", "look for the traced machine's binaries below it", take_string,
	  AT(symbols.symfs) },
	{ 0, "vmlinux", "FILE", "take the kernel's symbols from it", take_string,
	  AT(symbols.vmlinux) },
	{ 0 },
};

const struct option_spec run_options[] = {
	{ 0, "threads", "N", "the most to use (default: the cores available)", take_positive,
	  AT(resources.threads) },
	{ 0, "memory", "SIZE", "the budget for buffers (default: 24M)", take_size,
	  AT(resources.memory) },
	{ 0, "strict", NULL, "exit with status 4 if events were lost", take_flag, AT(strict) },
	{ 0 },
};

struct tl_error *reading_open(struct reading *reading)
{
	static const char *const usual[] = { "trace.dat", "perf.data" };

	array_each(path, usual) {
		if (!reading->inputs.count && !access(*path, F_OK))
			TRY(take_operand_input(reading, *path));
	}
	if (!reading->inputs.count)
		return error_failed(
			"there is no trace.dat or perf.data here; name the trace to read");
	vector_each(input, &reading->inputs) {
		struct open_options options = reading->open;

		if (input->time.frequency)
			options.time.frequency = input->time.frequency;
		if (input->time.has_offset) {
			options.time.offset = input->time.offset;
			options.time.has_offset = true;
		}
		TRY(session_add(&reading->session, input->path, &options));
	}
	return session_link(&reading->session);
}

/* Archives are known by what was typed, and the traces in a folder by where they were found. */
bool reading_list_inputs(const struct reading *reading, string_vector *inputs)
{
	vector_each(input, &reading->inputs) {
		bool is_open = input - reading->inputs.items < reading->session.argument_count;

		if ((!is_open || is_regular_file(input->path) || !strcmp(input->path, "-")) &&
		    !vector_push(inputs, input->path))
			return false;
	}
	vector_each(trace, &reading->session.traces) {
		if (!vector_push(inputs, (*trace)->input.path))
			return false;
	}
	return !reading->open.formats || vector_push(inputs, reading->open.formats);
}

static void text_shell_word(struct text *text, const char *word)
{
	size_t plain = 0;

	while (word[plain] && (is_word(word[plain]) || strchr("/.-+,:@", word[plain])))
		plain++;
	text_string(text, word[plain] ? "'" : "");
	for (const char *c = word; *c; c++)
		text_span(text, *c == '\'' ? SPAN("'\\''") : (struct span){ c, 1 });
	text_string(text, word[plain] ? "'" : "");
}

const char *reading_shell_words(struct reading *reading)
{
	CLEANUP(text_free) struct text words = { 0 };

	vector_each(input, &reading->inputs) {
		text_string(&words, words.size ? " " : "");
		text_shell_word(&words, input->path);
	}
	return arena_string(&reading->arena, text_since(&words, 0));
}

struct tl_error *reading_select(struct reading *reading)
{
	return selection_compile(&reading->selection, &reading->session,
				 &reading->selection_options);
}

void reading_free(struct reading *reading)
{
	selection_free(&reading->selection);
	selection_options_free(&reading->selection_options);
	session_free(&reading->session);
	vector_free(&reading->inputs);
	arena_free(&reading->arena);
}

void describe_damage(const struct trace *trace, struct text *out)
{
	const struct findings *findings = &trace->findings;

	text_printf(out, "%s is damaged at byte %" PRIu64 "%s: %s%s%s; everything intact was read",
		    findings->damage_file ? findings->damage_file : trace->input.path,
		    findings->damage_offset, findings->more_damage ? " and later" : "",
		    findings->damage, findings->caveat ? "; " : "",
		    findings->caveat ? findings->caveat : "");
}

void describe_losses(struct loss_totals losses, struct text *out)
{
	if (losses.events)
		text_printf(out, "the tracer lost %s%" PRIu64 " events",
			    losses.uncounted ? "more than " : "", losses.events);
	else
		text_string(out, "an unknown number of events were lost");
}
