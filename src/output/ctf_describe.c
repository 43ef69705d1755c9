#include "output/ctf_describe.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/times.h"
#include "formats/ctf/clocks.h"
#include "formats/perf/perf.h"
#include "model/uname.h"

#define UUID_TEXT_SIZE 36

struct tl_error *time_base_init(struct time_base *base, const struct export *export)
{
	const struct session *session = export->selection->session;
	struct time_span span = { 0 };
	bool is_moved_back = false;

	vector_each(stream, &session->streams) {
		const struct instance *instance = (*stream)->instance;

		if (export->options->time_of_day && !instance->clock.reaches[BASE_EPOCH])
			return error_failed(
				"%s does not relate its clock to the time of day; record "
				"with 'perf record -k monotonic' or 'trace-cmd record "
				"--date', or leave out --tod",
				instance->trace->input.path);
		is_moved_back |= instance->shift < 0 || instance->trace->time.offset < 0;
	}
	/* Cycles cannot be negative. */
	if (is_moved_back)
		TRY(session_span(session, NULL, &span));
	*base = (struct time_base){ export, MIN(span.first, 0) };
	return NULL;
}

static const char *uuid_for(struct arena *arena, const char *identity)
{
	if (!identity)
		return NULL;
	const char *line = strrchr(identity, '\n');
	const char *last = line ? line + 1 : identity;
	XXH128_hash_t hash = XXH3_128bits(identity, strlen(identity));
	bool is_uuid = strlen(last) == UUID_TEXT_SIZE;

	for (size_t i = 0; is_uuid && i < UUID_TEXT_SIZE; i++)
		is_uuid = i >= 8 && i <= 23 && i % 5 == 3 ? last[i] == '-' :
							    digit_value(last[i]) < 16;
	if (is_uuid)
		return last;
	return arena_printf(arena,
			    "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
			    hash.high64 >> 32, hash.high64 >> 16 & 0xffff, hash.high64 & 0xffff,
			    hash.low64 >> 48, hash.low64 << 16 >> 16);
}

static void set_offset(struct ctf_clock *clock, int64_t nanoseconds, uint64_t cycles)
{
	uint64_t fraction, spare;
	struct wide seconds = wide_divide_down(wide_signed(nanoseconds), NS_PER_SECOND, &fraction);
	struct wide rest =
		wide_add(wide_unsigned(multiply_divide(fraction, clock->frequency, NS_PER_SECOND)),
			 wide_unsigned(cycles));

	clock->offset_seconds =
		(int64_t)wide_add(seconds, wide_divide_down(rest, clock->frequency, &spare)).low;
	clock->offset_cycles = wide_unsigned(spare);
}

static bool is_all_ctf(const struct session *session)
{
	vector_each(trace, &session->traces) {
		if ((*trace)->format != &ctf_format)
			return false;
	}
	return true;
}

/* Readers take the clock of LTTng's CTF 1.8 for absolute, and merge it only with such clocks. */
static bool is_beside_lttng(const struct session *session)
{
	vector_each(trace, &session->traces) {
		if ((*trace)->format == &ctf_format &&
		    span_starts(
			    span_of(ctf_setting_text(&ctf_trace_of(*trace)->schema, "tracer_name")),
			    "lttng"))
			return session->traces.count > 1;
	}
	return false;
}

/* All times are on one timeline by now, and readers believe that of clocks that are the same. */
static struct ctf_clock shared_clock(const struct session *session, struct arena *arena)
{
	const struct instance *first = session->streams.items[0]->instance;
	const char *kind = first->clock.name ? first->clock.name : "unknown";
	const char *name = first->trace->format == &perf_format ? "perf_clock" : kind;
	const char *machine = first->trace->machine ? first->trace->machine : "";

	/* A dash cannot stand in TSDL's names. */
	if (!strcmp(name, "x86-tsc"))
		name = "x86_tsc";
	return (struct ctf_clock){ name, name,
				   uuid_for(arena, arena_printf(arena, "%s %s", machine, kind)),
				   .frequency = NS_PER_SECOND };
}

/* Readers merge no such clock with another kind, and on one timeline it holds for all. */
static bool counts_from_epoch(const struct export *export)
{
	vector_each(trace, &export->selection->session->traces) {
		vector_each(instance, &(*trace)->instances) {
			const struct clock *clock = &(*instance)->clock;

			if (clock->reaches[BASE_EPOCH] &&
			    (export->options->time_of_day || !clock->offsets[BASE_EPOCH]))
				return true;
		}
	}
	return false;
}

static struct ctf_clock clock_of(const struct time_base *base, const struct instance *instance,
				 struct arena *arena)
{
	const struct session *session = base->export->selection->session;
	int64_t added =
		base->export->options->time_of_day ? instance->clock.offsets[BASE_EPOCH] : 0;
	struct ctf_clock clock = shared_clock(session, arena);

	if (counts_from_epoch(base->export))
		clock.origin = CTF_EPOCH;
	if (instance->trace->format != &ctf_format) {
		set_offset(&clock, add_saturating(base->zero, added), 0);
		return clock;
	}
	const struct ctf_timeline *timeline = container_of(instance, struct ctf_timeline, instance);

	clock.id = timeline->clock->id;
	if (is_all_ctf(session)) {
		clock.name = timeline->clock->name;
		clock.identity =
			uuid_for(arena, timeline->clock->identity ? timeline->clock->identity :
								    timeline->clock->origin);
	}
	clock.frequency = timeline->frequency;
	set_offset(&clock, add_saturating(timeline->offset, add_saturating(instance->shift, added)),
		   timeline->spare_cycles);
	return clock;
}

struct tl_error *describe_clock(const struct time_base *base, const struct instance *instance,
				struct arena *arena, struct ctf_blueprint *blueprint,
				const struct ctf_clock **clock)
{
	bool is_ctf = instance->trace->format == &ctf_format;
	struct ctf_clock *added;

	*clock = NULL;
	if (is_ctf && !container_of(instance, struct ctf_timeline, instance)->clock)
		return NULL;
	if (!is_ctf && instance->clock.unit == UNIT_COUNTS)
		findings_notice(&instance->trace->findings,
				"its clock has no seconds, so CTF shows a tick as a nanosecond");
	if (!(added = arena_new(arena, struct ctf_clock)))
		return error_no_memory();
	*added = clock_of(base, instance, arena);
	if (!blueprint->is_ctf2 && is_beside_lttng(base->export->selection->session))
		added->origin = CTF_EPOCH;
	vector_each(known, &blueprint->clocks) {
		*clock = *known;
		if (!strcmp((*known)->id, added->id))
			return NULL;
	}
	*clock = added;
	return vector_push(&blueprint->clocks, added) ? NULL : error_no_memory();
}

uint64_t cycles_at(const struct time_base *base, const struct stream *stream, int64_t time)
{
	if (stream->instance->trace->format != &ctf_format)
		return time < base->zero ? 0 : time_between(base->zero, time);
	const struct ctf_timeline *timeline = ctf_timeline_of(stream);
	uint64_t elapsed = wide_clamp(wide_subtract(wide_difference(time, stream->instance->shift),
						    wide_signed(timeline->offset)));
	struct wide scaled = wide_multiply(elapsed, timeline->frequency);
	struct wide cycles =
		wide_divide(wide_add(scaled, wide_unsigned(NS_PER_SECOND - 1)), NS_PER_SECOND);

	return wide_clamp(wide_subtract(cycles, wide_unsigned(timeline->spare_cycles)));
}

static int compare_settings(const void *left, const void *right)
{
	return strcmp(((const struct ctf_setting *)left)->name,
		      ((const struct ctf_setting *)right)->name);
}

static bool copy_environment(const struct map *environment, struct ctf_blueprint *blueprint)
{
	for (size_t i = 0; i < environment->capacity; i++) {
		const struct ctf_setting *setting = environment->slots[i].value;

		if (setting && !vector_push(&blueprint->environment, *setting))
			return false;
	}
	vector_sort(&blueprint->environment, compare_settings);
	return true;
}

/* Trace Compass goes by the last two, and "perf" stands for the kernel's own names. */
struct tl_error *describe_environment(const struct trace *trace, struct arena *arena,
				      struct ctf_blueprint *blueprint)
{
	if (trace->format == &ctf_format)
		return copy_environment(&ctf_trace_of(trace)->schema.environment, blueprint) ?
			       NULL :
			       error_no_memory();
	struct uname_parts uname = trace_uname(trace);
	const struct {
		const char *name;
		struct span text;
	} settings[] = {
		{ "host", uname.host },
		{ "sysname", SPAN("Linux") },
		{ "release", uname.release },
		{ "version", span_of(trace->recorder ? trace->recorder : "") },
		{ "machine", uname.processor },
		{ "domain", SPAN("kernel") },
		{ "tracer_name", SPAN("perf") },
	};

	array_each(setting, settings) {
		struct ctf_setting value = { .text = arena_string(arena, setting->text),
					     .name = setting->name };

		if (!value.text || (*value.text && !vector_push(&blueprint->environment, value)))
			return error_no_memory();
	}
	return NULL;
}
