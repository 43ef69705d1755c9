/* The options. The reader has already noted those that are damaged. */
#include "formats/tracedat/dump_parts.h"
#include "formats/tracedat/payloads.h"

#define BUFFER_ITEMS (DUMP_OPTIONS | DUMP_FLYRECORD)

/* Those that trace-cmd 3.3.1 knows, as it spells them. */
static const char *const names[] = {
	[OPTION_DONE] = "DONE",
	[OPTION_DATE] = "DATE",
	[OPTION_CPUSTAT] = "CPUSTAT",
	[OPTION_BUFFER] = "BUFFER",
	[OPTION_TRACECLOCK] = "TRACECLOCK",
	[OPTION_UNAME] = "UNAME",
	[OPTION_HOOK] = "HOOK",
	[OPTION_OFFSET] = "OFFSET",
	[OPTION_CPUCOUNT] = "CPUCOUNT",
	[OPTION_VERSION] = "VERSION",
	[OPTION_PROCMAPS] = "PROCMAPS",
	[OPTION_TRACEID] = "TRACEID",
	[OPTION_TIME_SHIFT] = "TimeShift",
	[OPTION_GUEST] = "GUEST",
	[OPTION_TSC2NSEC] = "TSC2NSEC",
	[OPTION_HEADER_INFO] = "HEADERS",
	[OPTION_FTRACE_EVENTS] = "FTRACE EVENTS",
	[OPTION_EVENT_FORMATS] = "EVENT FORMATS",
	[OPTION_KALLSYMS] = "KALLSYMS",
	[OPTION_PRINTK] = "PRINTK",
	[OPTION_CMDLINES] = "CMDLINES",
	[OPTION_BUFFER_TEXT] = "BUFFER",
};

static void print_title(struct text *out, const struct option_record *option)
{
	text_printf(out, "\t\t[Option %s, %zu bytes]", names[option->id], option->payload.size);
}

static void print_line(struct text *out, struct span text)
{
	text_span(out, span_to_nul(text));
	text_char(out, '\n');
}

static void dump_cpus(struct dump *dump, struct buffer_option *buffer)
{
	uint32_t count = buffer->cpus_left;
	struct cpu_entry entry;
	uint64_t total = 0;

	dump_printf(dump, BUFFER_ITEMS, "%" PRIu32 " [Page size, bytes]\n%" PRIu32 " [CPUs]:\n",
		    buffer->page_size, count);
	while (buffer_option_next(buffer, &entry)) {
		dump_printf(dump, BUFFER_ITEMS,
			    "   %" PRIu32 " %" PRIu64 "\t%" PRIu64 "\t[id, data offset and size]\n",
			    entry.cpu, entry.offset, entry.size);
		total += entry.size;
	}
	dump_printf(dump, DUMP_SUMMARY,
		    "\t[buffer \"%.*s\", \"%.*s\" clock, %" PRIu32 " page size, %" PRIu32
		    " cpus, %" PRIu64 " bytes flyrecord data]\n",
		    SPAN_ARGS(buffer->name), SPAN_ARGS(buffer->clock), buffer->page_size, count,
		    total);
}

static void dump_buffer(struct dump *dump, const struct option_record *option)
{
	struct buffer_option buffer;
	bool whole = buffer_option_read(dump->file, option, &buffer);

	dump_section_title(dump, DUMP_FLYRECORD, dump_section_holding(dump, buffer.header));
	if (dump_wants(dump, BUFFER_ITEMS)) {
		print_title(&dump->out, option);
		text_char(&dump->out, '\n');
	}
	if (!whole)
		return;
	dump_printf(dump, BUFFER_ITEMS, "%" PRIu64 " [offset]\n\"%.*s\" [name]\n", buffer.header,
		    SPAN_ARGS(buffer.name));
	if (dump->file->version == 6)
		return;
	dump_printf(dump, BUFFER_ITEMS, "\"%.*s\" [clock]\n", SPAN_ARGS(buffer.clock));
	if (option->id == OPTION_BUFFER)
		dump_cpus(dump, &buffer);
	else
		dump_printf(dump, DUMP_SUMMARY,
			    "\t[buffer \"%.*s\", \"%.*s\" clock, latency data]\n",
			    SPAN_ARGS(buffer.name), SPAN_ARGS(buffer.clock));
}

static void print_samples(struct text *out, const struct cpu_samples *cpu)
{
	for (size_t i = 0; i < cpu->count; i++) {
		const struct clock_sample *sample = &cpu->samples[i];

		text_printf(out,
			    "\t%" PRId64 " %" PRIu64 " %" PRIu64 " %" PRIu64
			    "[offset * scaling >> fraction @ time]\n",
			    sample->offset, sample->scaling, sample->fraction_bits, sample->time);
	}
}

static struct tl_error *print_time_shift(struct text *out, struct cursor *in)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct time_shift shift;
	struct tl_error *error = time_shift_read(&shift, &arena, in);

	text_printf(out, "0x%" PRIX64 " [peer's trace id]\n", shift.host_id);
	text_printf(out, "0x%" PRIX32 " [peer's protocol flags]\n", shift.flags);
	text_printf(out, "0x%" PRIX32 " [peer's CPU count]\n", shift.cpu_count);
	if (error)
		return error;
	for (uint32_t cpu = 0; cpu < shift.cpu_count; cpu++)
		text_printf(out, "%zu [samples count for CPU %" PRIu32 "]\n", shift.cpus[cpu].count,
			    cpu);
	for (uint32_t cpu = 0; cpu < shift.cpu_count; cpu++)
		print_samples(out, &shift.cpus[cpu]);
	return NULL;
}

static void print_guest(struct text *out, struct cursor *in)
{
	struct guest_option guest = guest_option_read(in);
	struct guest_cpu cpu;

	text_printf(out, "%.*s [Guest name]\n0x%" PRIX64 " [trace id]\n%" PRIu32 " [Guest CPUs]\n",
		    SPAN_ARGS(guest.name), guest.trace_id, guest.cpus_left);
	while (guest_option_next(&guest, &cpu))
		text_printf(out, "  %" PRIu32 " %" PRId32 " [guest cpu, host pid]\n", cpu.cpu,
			    cpu.host_tid);
}

static void print_tsc2nsec(struct text *out, struct cursor *in)
{
	uint32_t multiplier = cursor_u32(in);
	uint32_t shift = cursor_u32(in);

	text_printf(out, "%" PRIu32 " %" PRIu32 " %" PRIu64 " [multiplier, shift, offset]\n",
		    multiplier, shift, cursor_u64(in));
}

static struct tl_error *print_payload(struct text *out, enum option_id id, struct cursor *in)
{
	if (id == OPTION_TIME_SHIFT)
		return print_time_shift(out, in);
	if (id == OPTION_DONE) {
		uint64_t next = cursor_u64(in);

		text_printf(out, "%" PRIu64 "\n%s", next, next ? "\n\n" : "");
	} else if (id == OPTION_CPUCOUNT && cursor_left(in) == sizeof(uint32_t)) {
		text_printf(out, "%" PRIu32 "\n", cursor_u32(in));
	} else if (id == OPTION_TRACEID) {
		text_printf(out, "0x%" PRIX64 "\n", cursor_u64(in));
	} else if (id == OPTION_GUEST) {
		print_guest(out, in);
	} else if (id == OPTION_TSC2NSEC) {
		print_tsc2nsec(out, in);
	} else if (cursor_left(in) || id == OPTION_TRACECLOCK) {
		print_line(out, cursor_rest(in));
	}
	return NULL;
}

static struct tl_error *print_option(struct text *out, const struct option_record *option,
				     bool swap)
{
	struct cursor in = cursor_over(option->payload, swap);

	if (option->id >= ARRAY_SIZE(names) || !names[option->id]) {
		text_printf(out, " %u %zu\t[Unknown option, size - skipping]\n", option->id,
			    option->payload.size);
		return NULL;
	}
	if (option->id == OPTION_TSC2NSEC)
		text_char(out, '\n');
	print_title(out, option);
	if (option->id >= OPTION_HEADER_INFO) {
		text_printf(out, " @ %" PRIu64 "\n", cursor_u64(&in));
		return NULL;
	}
	text_char(out, '\n');
	return print_payload(out, option->id, &in);
}

static struct tl_error *dump_option(struct dump *dump, const struct option_record *option)
{
	if (option->id == OPTION_BUFFER || option->id == OPTION_BUFFER_TEXT)
		dump_buffer(dump, option);
	else if (dump_wants(dump, DUMP_OPTIONS))
		return print_option(&dump->out, option, dump->file->swap);
	else if (option->id == OPTION_TRACECLOCK && dump_wants(dump, DUMP_CLOCK))
		print_line(&dump->out, option->payload);
	return NULL;
}

struct tl_error *dump_options(struct dump *dump)
{
	const struct section *previous = NULL;

	vector_each(option, &dump->file->options) {
		const struct section *section = dump_section_holding(dump, option->offset);

		if (section != previous)
			dump_section_title(dump, DUMP_OPTIONS, section);
		previous = section;
		TRY(absorb_damage(dump->file, option->offset, dump_option(dump, option)));
	}
	dump_printf(dump, DUMP_SUMMARY | DUMP_OPTIONS, "\t[%zu options]\n",
		    dump->file->options.count);
	return NULL;
}
