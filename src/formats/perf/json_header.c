/* The "headers" of perf data convert --to-json. */
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "formats/perf/file.h"

static void print_number(struct text *out, const char *key, uint64_t value)
{
	text_printf(out, ",\n\t\t\"%s\": %" PRIu64, key, value);
}

static void print_string(struct text *out, const char *key, struct cursor *in)
{
	text_printf(out, ",\n\t\t\"%s\": ", key);
	text_json_string(out, feature_string(in));
}

static void print_cpu_counts(struct text *out, const char *key, struct cursor *in)
{
	uint32_t available = cursor_u32(in);

	print_number(out, key, cursor_u32(in));
	print_number(out, "nrcpus-avail", available);
}

static void print_clock(struct text *out, const char *key, struct cursor *in)
{
	if (!cursor_u32(in)) /* the version */
		return;
	print_number(out, key, cursor_u32(in));
	uint64_t wall = cursor_u64(in);

	print_number(out, "clock-time", cursor_u64(in));
	print_number(out, "real-time", wall);
}

static void print_command(struct text *out, const char *key, struct cursor *in)
{
	uint32_t count = cursor_u32(in);

	text_printf(out, ",\n\t\t\"%s\": [", key);
	for (uint32_t i = 0; i < count && cursor_left(in); i++) {
		text_string(out, i ? ",\n\t\t\t" : "\n\t\t\t");
		text_json_string(out, feature_string(in));
	}
	text_string(out, "\n\t\t]");
}

static const struct {
	enum perf_feature id;
	const char *key;
	void (*print)(struct text *out, const char *key, struct cursor *in);
} entries[] = {
	{ FEATURE_HOSTNAME, "hostname", print_string },
	{ FEATURE_OSRELEASE, "os-release", print_string },
	{ FEATURE_ARCH, "arch", print_string },
	{ FEATURE_CPUDESC, "cpu-desc", print_string },
	{ FEATURE_CPUID, "cpuid", print_string },
	{ FEATURE_NRCPUS, "nrcpus-online", print_cpu_counts },
	{ FEATURE_CLOCK_DATA, "clockid", print_clock },
	{ FEATURE_VERSION, "perf-version", print_string },
	{ FEATURE_CMDLINE, "cmdline", print_command },
};

struct tl_error *perf_print_json_header(const struct trace *trace, struct text *out)
{
	const struct perf_file *file = perf_file_of(trace);
	CLEANUP(byte_vector_free) byte_vector body = { 0 };
	struct stat status;
	struct tm date;

	text_printf(out, "\n\t\t\"header-version\": %u", file->version);
	if (!fstat(trace->input.fd, &status) && gmtime_r(&status.st_mtime, &date)) {
		char *at = text_room(out);

		text_commit(out, at + strftime(at, TEXT_ROOM, ",\n\t\t\"captured-on\": \"%FT%TZ\"",
					       &date));
	}
	print_number(out, "data-offset", file->data_offset);
	print_number(out, "data-size", file->data_size);
	print_number(out, "feat-offset", file->data_offset + file->data_size);
	array_each(entry, entries) {
		body.count = 0;
		TRY(absorb_damage(perf_file_of(trace), file->features[entry->id].offset,
				  feature_load(file, entry->id, &body)));
		struct cursor in = cursor_over(bytes_span(&body), file->swap);

		entry->print(out, entry->key, &in);
	}
	return NULL;
}
