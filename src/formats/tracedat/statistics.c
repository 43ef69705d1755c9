/*
 * The CPUSTAT options: the text of each CPU's tracefs "stats" file at the end of the recording.
 * An option that says "Buffer: NAME" starts the options of that instance.
 */
#include <inttypes.h>

#include "formats/tracedat/file.h"

/* trace-cmd reads the statistics of all instances within moments. */
#define SAME_MOMENT_SECONDS 30

struct statistics {
	const struct tracedat *file;
	size_t next;
	struct span instance; /* whose the current text is */
	struct span text;     /* empty for the option that names the instance */
};

static struct statistics statistics_of(const struct tracedat *file)
{
	return (struct statistics){ file, .instance = SPAN("") };
}

static bool statistics_next(struct statistics *walk)
{
	while (walk->next < walk->file->options.count) {
		const struct option_record *option = &walk->file->options.items[walk->next++];
		struct span text = span_to_nul(option->payload);

		if (option->id != OPTION_CPUSTAT)
			continue;
		walk->text = text;
		if (span_seek(&text, "Buffer: ")) {
			walk->instance = span_split(&text, '\n');
			walk->text = span_trim(text);
		}
		return true;
	}
	return false;
}

static uint64_t figure(const struct statistics *walk, const char *key)
{
	uint64_t value;

	return span_number_after(walk->text, key, &value) ? value : 0;
}

static uint64_t events_kept(const struct statistics *walk)
{
	return figure(walk, "\nentries:") + figure(walk, "\nread events:");
}

uint64_t tracedat_lost_in(struct span statistics)
{
	const struct statistics walk = { .text = statistics };

	return figure(&walk, "\noverrun:") + figure(&walk, "\ncommit overrun:") +
	       figure(&walk, "\ndropped events:");
}

void tracedat_statistics(const struct trace *trace, struct text *out)
{
	const struct tracedat *file = tracedat_of(trace);
	size_t mark = out->size, next = 0;

	vector_each(option, &file->options) {
		if (option->id == OPTION_CPUSTAT) {
			text_span(out, span_to_nul(option->payload));
			text_char(out, '\n');
		}
	}
	text_string(out, out->size > mark ? "\n" : " No stats in this file\n");
	for (unsigned cpu = 0; file->top_cpus.count && cpu < trace->cpu_count; cpu++) {
		struct cpu_entry entry = { 0 };

		if (next < file->top_cpus.count && file->top_cpus.items[next].cpu == cpu)
			entry = file->top_cpus.items[next++];
		text_printf(out,
			    "CPU%u data recorded at offset=0x%" PRIx64 "\n    %" PRIu64
			    " bytes in size\n",
			    cpu, entry.offset, entry.size);
	}
}

bool statistics_say_empty(const struct tracedat *file, struct span instance, uint32_t cpu)
{
	for (struct statistics walk = statistics_of(file); statistics_next(&walk);) {
		if (span_equal(walk.instance, instance) &&
		    span_contains(walk.text, "\nread events:") && figure(&walk, "CPU:") == cpu)
			return !events_kept(&walk);
	}
	return false;
}

struct gap_signs statistics_of_losses(const struct stream *stream)
{
	const struct tracedat *file = tracedat_of(stream->instance->trace);

	for (struct statistics walk = statistics_of(file); statistics_next(&walk);) {
		uint64_t overrun = figure(&walk, "\noverrun:");

		if (walk.text.size && span_is(walk.instance, stream->instance->name) &&
		    figure(&walk, "CPU:") == (uint64_t)stream->cpu)
			return (struct gap_signs){ overrun != 0,
						   tracedat_lost_in(walk.text) > overrun };
	}
	return (struct gap_signs){ 0 };
}

struct span statistics_unclaimed_instance(const struct tracedat *file)
{
	struct statistics walk = statistics_of(file);

	do {
		if (!buffer_find(file, walk.instance))
			return walk.instance;
	} while (statistics_next(&walk));
	return SPAN("unknown");
}

/* What a clock showed. The kernel prints decimals only for a clock that counts nanoseconds. */
struct reading {
	uint64_t whole;
	bool is_seconds;
};

static bool read_clock(struct span text, struct reading *reading)
{
	if (!span_seek(&text, "\nnow ts:"))
		return false;
	text = span_trim(text);
	if (!span_take_u64(&text, 10, &reading->whole))
		return false;
	reading->is_seconds = span_starts(text, ".");
	return true;
}

static bool readings_differ(struct reading a, struct reading b)
{
	uint64_t low = MIN(a.whole, b.whole), high = MAX(a.whole, b.whole);

	if (a.is_seconds != b.is_seconds)
		return true;
	return a.is_seconds ? high - low > SAME_MOMENT_SECONDS : high / 2 > low;
}

/* trace-cmd labels every instance with one clock, but the statistics show what each really read. */
static void compare_clocks(struct tracedat *file)
{
	CLEANUP(text_free) struct text names = { 0 };
	const struct buffer *first = NULL, *previous = NULL;
	struct reading reference = { 0 }, reading;

	for (struct statistics walk = statistics_of(file); statistics_next(&walk);) {
		struct buffer *buffer = buffer_find(file, walk.instance);

		if (!buffer || buffer == previous || !read_clock(walk.text, &reading))
			continue;
		previous = buffer;
		if (!first) {
			first = buffer;
			reference = reading;
		} else if (readings_differ(reference, reading) &&
			   !strcmp(first->instance.clock.name, buffer->instance.clock.name)) {
			buffer->instance.has_other_clock = true;
			text_printf(&names, "%s'%s'", names.size ? ", " : "",
				    buffer->instance.name);
		}
	}
	if (names.size)
		findings_notice(
			&file->trace.findings,
			"all instances are labelled with the clock %s, but these ran on other "
			"clocks, so their times and order do not compare with the rest: %.*s; "
			"--instance reads them apart",
			first->instance.clock.name, SPAN_ARGS(text_since(&names, 0)));
}

void statistics_apply(struct tracedat *file)
{
	for (struct statistics walk = statistics_of(file); statistics_next(&walk);) {
		struct buffer *buffer = buffer_find(file, walk.instance);

		if (!buffer || !walk.text.size)
			continue;
		buffer->instance.has_statistics = true;
		buffer->instance.events_kept += events_kept(&walk);
		buffer->instance.events_lost += tracedat_lost_in(walk.text);
	}
	compare_clocks(file);
}
