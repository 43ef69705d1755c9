/* The options that describe the recording. Most are copied, known or not. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/tracedat/write/parts.h"

#define LONGEST_NUMBER 24

void append_option(const struct dat_writer *writer, enum option_id id, struct span payload,
		   struct text *out)
{
	append_integer(out, id, 2, writer->trace->tracing->swap);
	append_integer(out, payload.size, 4, writer->trace->tracing->swap);
	text_span(out, payload);
}

/* `text` may be NULL. */
static void append_text(const struct dat_writer *writer, enum option_id id, const char *text,
			struct text *out)
{
	if (text)
		append_option(writer, id, (struct span){ text, strlen(text) + 1 }, out);
}

const struct instance *top_instance(const struct dat_writer *writer)
{
	vector_each(instance, &writer->trace->instances) {
		const char *name = writer->settings.names[(*instance)->index];

		if (name && !*name)
			return *instance;
	}
	return NULL;
}

const char *clock_name_of(const struct dat_writer *writer, const struct instance *instance)
{
	static const char *const names[CLOCK_BASES] = {
		[BASE_SCHEDULER] = "perf",
		[BASE_MONOTONIC] = "mono",
		[BASE_MONOTONIC_RAW] = "mono_raw",
		[BASE_BOOT] = "boot",
		[BASE_TAI] = "tai",
	};

	if (!instance && writer->trace->instances.count)
		instance = writer->trace->instances.items[0];
	if (instance && writer->file)
		return instance->clock.name;
	for (unsigned base = 0; instance && base < CLOCK_BASES; base++) {
		if (names[base] && instance->clock.reaches[base])
			return names[base];
	}
	return "local";
}

/* Whether version 6 states the clock after each table of CPUs. */
static bool names_clocks(const struct dat_writer *writer)
{
	const struct instance *top = top_instance(writer);

	/* trace-cmd would take the start of a latency text for the name. */
	return !top || !top->is_text || writer->settings.version > 6;
}

bool points_at_attachment(const struct dat_writer *writer, const struct option_record *option)
{
	return writer->file->version > 6 && option->payload.size == sizeof(uint64_t) &&
	       (option->id == OPTION_BTF_FILE || option->id == OPTION_MODULES_FILE);
}

static bool is_copied(const struct dat_writer *writer, const struct option_record *option)
{
	const struct time_options *time = &writer->trace->time;

	switch (option->id) {
	case OPTION_DONE:
	case OPTION_BUFFER:
	case OPTION_TRACECLOCK:
	case OPTION_CPUCOUNT:
		return false;
	case OPTION_CPUSTAT:
		return writer->settings.keeps_statistics;
	case OPTION_LAST_BOOT_INFO:
		/* A table of symbols that is made anew has the addresses of that boot already. */
		return !writer->settings.prunes && !writer->trace->findings.damage;
	case OPTION_DATE:
		return !time->raw && !time->ignore_date;
	case OPTION_OFFSET:
	case OPTION_TIME_SHIFT:
	case OPTION_TSC2NSEC:
		return !time->raw;
	default:
		return (option->id < OPTION_STRINGS || option->id > OPTION_BUFFER_TEXT) &&
		       !points_at_attachment(writer, option);
	}
}

static void append_clock(const struct dat_writer *writer, struct text *out)
{
	CLEANUP(text_free) struct text text = { 0 };
	const char *name = clock_name_of(writer, top_instance(writer));
	const struct option_record *original =
		writer->file ? option_find(writer->file, OPTION_TRACECLOCK) : NULL;

	if (original && span_is(selected_clock(original->payload), name)) {
		append_option(writer, OPTION_TRACECLOCK, original->payload, out);
		return;
	}
	text_printf(&text, "[%s]\n%c", name, 0);
	append_option(writer, OPTION_TRACECLOCK, text_since(&text, 0), out);
	out->failed |= text.failed;
}

void append_options(const struct dat_writer *writer, struct text *out)
{
	const struct trace *trace = writer->trace;
	char number[LONGEST_NUMBER];

	if (names_clocks(writer))
		append_clock(writer, out);
	if (writer->file) {
		vector_each(option, &writer->file->options) {
			if (is_copied(writer, option))
				append_option(writer, option->id, option->payload, out);
		}
	} else {
		append_text(writer, OPTION_UNAME, trace->machine, out);
	}
	if (trace->time.offset && !trace->time.raw) {
		snprintf(number, sizeof(number), "%" PRId64, trace->time.offset);
		append_text(writer, OPTION_OFFSET, number, out);
	}
	store_unsigned(number, writer->cpu_count, sizeof(uint32_t), trace->tracing->swap);
	append_option(writer, OPTION_CPUCOUNT, (struct span){ number, sizeof(uint32_t) }, out);
}
