#include "formats/tracedat/timing.h"

#include "base/wide.h"

/* Of the "uptime" clock: USER_HZ is 100 on every architecture that has ftrace. */
#define NS_PER_TICK (NS_PER_SECOND / 100)
#define SAMPLE_SIZE 24
#define MAX_SHIFT 127

static int compare_samples(const void *left, const void *right)
{
	const struct clock_sample *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static void sort_samples(struct cpu_samples *cpu)
{
	size_t kept = 0;

	if (cpu->count)
		qsort(cpu->samples, cpu->count, sizeof(*cpu->samples), compare_samples);
	for (size_t i = 0; i < cpu->count; i++) {
		if (!kept || cpu->samples[i].time != cpu->samples[kept - 1].time)
			cpu->samples[kept++] = cpu->samples[i];
	}
	cpu->count = kept;
}

static struct tl_error *read_samples(struct cpu_samples *cpu, struct arena *arena,
				     struct cursor *in)
{
	cpu->count = cursor_u32(in);
	if (cpu->count > cursor_left(in) / SAMPLE_SIZE)
		return error_damaged("the TIME_SHIFT option ends inside its samples");
	if (!(cpu->samples = arena_array(arena, struct clock_sample, cpu->count)))
		return error_no_memory();
	for (size_t i = 0; i < cpu->count; i++)
		cpu->samples[i].time = cursor_u64(in);
	for (size_t i = 0; i < cpu->count; i++)
		cpu->samples[i].offset = (int64_t)cursor_u64(in);
	for (size_t i = 0; i < cpu->count; i++)
		cpu->samples[i].scaling = cursor_u64(in);
	return NULL;
}

struct tl_error *time_shift_read(struct time_shift *shift, struct arena *arena, struct cursor *in)
{
	*shift = (struct time_shift){ .host_id = cursor_u64(in) };
	shift->flags = cursor_u32(in);
	shift->cpu_count = cursor_u32(in);
	if (shift->cpu_count > MAX_CPUS)
		return error_damaged("the TIME_SHIFT option claims more than %d CPUs", MAX_CPUS);
	if (!(shift->cpus = arena_array(arena, struct cpu_samples, shift->cpu_count)))
		return error_no_memory();
	struct cpu_samples *end = shift->cpus + shift->cpu_count;

	for (struct cpu_samples *cpu = shift->cpus; cpu < end; cpu++)
		TRY(read_samples(cpu, arena, in));
	/* The fraction bits were added to the format later. */
	for (struct cpu_samples *cpu = shift->cpus; cpu < end; cpu++) {
		for (size_t i = 0; i < cpu->count && cursor_left(in) >= sizeof(uint64_t); i++)
			cpu->samples[i].fraction_bits = cursor_u64(in) & MAX_SHIFT;
	}
	return NULL;
}

static struct tl_error *read_time_shift(struct timing *timing, struct trace *trace,
					struct cursor *in)
{
	struct time_shift shift;
	struct tl_error *error = time_shift_read(&shift, &trace->arena, in);

	trace->host_id = shift.host_id;
	if (error || !shift.cpus)
		return error;
	for (size_t cpu = 0; cpu < shift.cpu_count; cpu++)
		sort_samples(&shift.cpus[cpu]);
	timing->interpolate = shift.flags & TIME_SHIFT_INTERPOLATE;
	timing->guest_cpus = shift.cpus;
	timing->guest_cpu_count = shift.cpu_count;
	return NULL;
}

/* A negative number may also be written as its 64 bits in hexadecimal. */
static struct tl_error *add_offset(uint64_t *sum, uint64_t unit, struct cursor *in)
{
	struct span text = span_trim(span_to_nul(cursor_rest(in)));
	bool negative = span_skip(&text, "-");
	uint64_t value;

	span_skip(&text, "+");
	if (!span_take_u64(&text, 0, &value))
		return error_damaged("a DATE or OFFSET option holds no number");
	*sum += (negative ? -value : value) * unit;
	return NULL;
}

struct tl_error *timing_read_option(struct timing *timing, struct trace *trace, enum option_id id,
				    struct cursor *in)
{
	switch (id) {
	case OPTION_DATE:
		return add_offset(&timing->date, NS_PER_US, in);
	case OPTION_OFFSET:
		return add_offset(&timing->offset, 1, in);
	case OPTION_TIME_SHIFT:
		return read_time_shift(timing, trace, in);
	case OPTION_TSC2NSEC:
		/* An offset follows, which trace-cmd stopped applying in 2021. */
		timing->multiplier = cursor_u32(in);
		timing->shift = cursor_u32(in) & MAX_SHIFT;
		return NULL;
	default:
		return NULL;
	}
}

/* BASE_UNKNOWN for a clock that does not count nanoseconds. */
static enum clock_base base_of(const char *clock)
{
	static const struct {
		const char *name;
		enum clock_base base;
	} clocks[] = { { "local", BASE_RAW_SCHEDULER },
		       { "global", BASE_SCHEDULER },
		       { "perf", BASE_SCHEDULER },
		       { "mono", BASE_MONOTONIC },
		       { "mono_raw", BASE_MONOTONIC_RAW },
		       { "boot", BASE_BOOT },
		       { "tai", BASE_TAI } };

	array_each(known, clocks) {
		if (!strcmp(clock, known->name))
			return known->base;
	}
	return BASE_UNKNOWN;
}

/* Only x86, of today's architectures, keeps the scheduler's two clocks apart. */
static bool has_one_scheduler_clock(const struct trace *trace)
{
	const char *architecture = trace->machine ? strrchr(trace->machine, ' ') : NULL;

	return architecture && !strstr(architecture, "86");
}

/* `date` leads from the clock to the time of day, and `applied` of it is in the times. */
static void relate_clock(struct instance *instance, uint64_t date, uint64_t applied)
{
	enum clock_base base = base_of(instance->clock.name);

	clock_relate(&instance->clock, base, (int64_t)-applied);
	if (base == BASE_RAW_SCHEDULER && has_one_scheduler_clock(instance->trace))
		clock_relate(&instance->clock, BASE_SCHEDULER, (int64_t)-applied);
	if (date)
		clock_relate(&instance->clock, BASE_EPOCH, (int64_t)(date - applied));
}

struct buffer_timing timing_for(const struct timing *timing, struct instance *instance,
				const struct time_options *options)
{
	const char *clock = instance->clock.name;
	struct buffer_timing result = { .multiplier = 1 };
	/* The options describe the top instance's clock. Another instance may have its own. */
	bool is_described = !strcmp(clock, instance->trace->instances.items[0]->clock.name);
	bool scaled = true;

	instance->clock.unit = UNIT_COUNTS;
	if (options->raw)
		return result;
	result.guest = timing->guest_cpu_count && is_described ? timing : NULL;
	if (options->frequency) {
		result.multiplier = NS_PER_SECOND;
		result.divisor = options->frequency;
	} else if (!strcmp(clock, "uptime")) {
		result.multiplier = NS_PER_TICK;
	} else if (timing->multiplier && (is_described || strstr(clock, "tsc"))) {
		result.multiplier = timing->multiplier;
		result.shift = timing->shift;
	} else {
		scaled = false;
	}
	if (scaled || base_of(clock))
		instance->clock.unit = UNIT_NANOSECONDS;
	uint64_t date = options->ignore_date ? 0 : timing->date;

	/* A guest's times are no longer those of its own clock. */
	if (instance->clock.unit == UNIT_NANOSECONDS && !result.guest)
		relate_clock(instance, is_described ? timing->date : 0, date);
	result.offset = date + timing->offset + (uint64_t)options->offset;
	result.changes_times = scaled || result.guest || result.offset;
	return result;
}

static uint64_t to_host_time(const struct cpu_samples *cpu, bool interpolate, uint64_t time)
{
	if (cpu->count < 2)
		return cpu->count ? time + (uint64_t)cpu->samples[0].offset : time;
	/* Outside the samples, the first or the last pair is carried on. */
	size_t low = 0, high = cpu->count - 1;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(cpu->samples[middle].time <= time ? &low : &high) = middle;
	}
	const struct clock_sample *a = &cpu->samples[low], *b = a + 1;
	uint64_t offset = (uint64_t)a->offset;
	int64_t interval = (int64_t)(b->time - a->time);

	if (interpolate)
		offset += (uint64_t)multiply_add_divide((int64_t)(time - a->time),
							(int64_t)((uint64_t)b->offset - offset),
							interval / 2, interval);
	return multiply_shift(time, a->scaling, (unsigned)a->fraction_bits) + offset;
}

int64_t timing_correct(const struct buffer_timing *timing, int cpu, uint64_t raw)
{
	const struct timing *guest = timing->guest;

	if (guest && (size_t)cpu < guest->guest_cpu_count)
		raw = to_host_time(&guest->guest_cpus[cpu], guest->interpolate, raw);
	if (timing->divisor)
		raw = multiply_divide(raw, timing->multiplier, timing->divisor);
	else
		raw = multiply_shift(raw, timing->multiplier, timing->shift);
	return (int64_t)(raw + timing->offset);
}
