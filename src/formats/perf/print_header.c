/* The features as the comment lines of perf script --header. */
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "formats/perf/print_header.h"

static void print_string(struct header_line *line)
{
	struct span string = feature_string(&line->in);

	text_printf(line->out, "# %s : %.*s\n", line->label, SPAN_ARGS(string));
}

static void print_note(struct header_line *line)
{
	text_printf(line->out, "# %s\n", line->label);
}

static void print_cpu_count(struct header_line *line)
{
	uint32_t available = cursor_u32(&line->in);

	text_printf(line->out, "# nrcpus online : %" PRIu32 "\n# nrcpus avail : %" PRIu32 "\n",
		    cursor_u32(&line->in), available);
}

static void print_memory(struct header_line *line)
{
	text_printf(line->out, "# total memory : %" PRIu64 " kB\n", cursor_u64(&line->in));
}

static void print_command(struct header_line *line)
{
	text_string(line->out, "# cmdline : ");
	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		struct span word = feature_string(&line->in);

		for (size_t i = 0; i < word.size; i++)
			text_span(line->out, word.data[i] == '\'' ?
						     SPAN("\\'") :
						     span_first(span_from(word, i), 1));
		text_char(line->out, ' ');
	}
	text_char(line->out, '\n');
}

static void print_pmus(struct header_line *line)
{
	uint32_t count = cursor_u32(&line->in);

	text_string(line->out, count ? "# pmu mappings: " : "# pmu mappings: not available");
	for (uint32_t i = 0; i < count && cursor_left(&line->in); i++) {
		uint32_t type = cursor_u32(&line->in);
		struct span name = feature_string(&line->in);

		text_printf(line->out, "%s%.*s = %" PRIu32, i ? ", " : "", SPAN_ARGS(name), type);
	}
	text_char(line->out, '\n');
}

static void print_groups(struct header_line *line)
{
	const attr_vector *attrs = &line->file->attrs;

	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		struct span name = feature_string(&line->in);
		uint64_t leader = cursor_u32(&line->in);
		uint64_t end = leader + cursor_u32(&line->in);

		text_printf(line->out, "# group: %.*s{",
			    SPAN_ARGS(span_is(name, "{anon_group}") ? SPAN("") : name));
		for (uint64_t i = leader; i < end && i < attrs->count; i++)
			text_printf(line->out, "%s%s", i > leader ? "," : "",
				    attrs->items[i]->name);
		text_string(line->out, "}\n");
	}
}

static void print_seconds(struct text *out, uint64_t time)
{
	text_printf(out, "%" PRIu64 ".%06" PRIu64, time / NS_PER_SECOND,
		    time % NS_PER_SECOND / NS_PER_US);
}

static void print_sample_times(struct header_line *line)
{
	uint64_t first = cursor_u64(&line->in);
	uint64_t last = cursor_u64(&line->in);

	text_string(line->out, "# time of first sample : ");
	print_seconds(line->out, first);
	text_string(line->out, "\n# time of last sample : ");
	print_seconds(line->out, last);
	text_printf(line->out, "\n# sample duration : %10.3f ms\n",
		    (double)(last - first) / NS_PER_MS);
}

static void print_resolution(struct header_line *line)
{
	text_printf(line->out, "# clockid frequency: %" PRIu64 " MHz\n",
		    cursor_u64(&line->in) * 1000);
}

static void print_directory_version(struct header_line *line)
{
	text_printf(line->out, "# directory data version : %" PRIu64 "\n", cursor_u64(&line->in));
}

static void print_compression(struct header_line *line)
{
	cursor_u32(&line->in); /* the version */
	uint32_t type = cursor_u32(&line->in);
	uint32_t level = cursor_u32(&line->in);

	text_printf(line->out, "# compressed : %s, level = %" PRIu32 ", ratio = %" PRIu32 "\n",
		    type == 1 ? "Zstd" : "Unknown", level, cursor_u32(&line->in));
}

/* A count of pairs of names and values. */
static void print_capabilities(struct text *out, struct span pmu, struct cursor *in)
{
	uint32_t count = cursor_u32(in);

	text_printf(out, "# %.*s pmu capabilities: %s", SPAN_ARGS(pmu),
		    count ? "" : "not available");
	for (uint32_t i = 0; i < count && cursor_left(in); i++) {
		struct span name = feature_string(in);
		struct span value = feature_string(in);

		text_printf(out, "%s%.*s=%.*s", i ? ", " : "", SPAN_ARGS(name), SPAN_ARGS(value));
	}
	text_char(out, '\n');
}

static void print_cpu_capabilities(struct header_line *line)
{
	print_capabilities(line->out, SPAN("cpu"), &line->in);
}

/* Each PMU's name comes after its capabilities. */
static void print_pmu_capabilities(struct header_line *line)
{
	for (uint32_t count = cursor_u32(&line->in); count && cursor_left(&line->in); count--) {
		struct cursor capabilities = line->in;

		for (uint64_t strings = 2 * (uint64_t)cursor_u32(&line->in);
		     strings && cursor_left(&line->in); strings--)
			feature_string(&line->in);
		print_capabilities(line->out, feature_string(&line->in), &capabilities);
	}
}

static void print_date(struct text *out, const char *format, time_t seconds)
{
	char *at = text_room(out);
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		text_commit(out, at + strftime(at, TEXT_ROOM, format, &parts));
}

static void print_clock(struct header_line *line)
{
	const char *name = line->file->instance.clock.name;

	cursor_u32(&line->in); /* the version */
	uint32_t id = cursor_u32(&line->in);
	uint64_t wall = cursor_u64(&line->in);

	text_printf(line->out, "# clockid: %s (%" PRIu32 ")\n# reference time: ", name, id);
	print_date(line->out, "%F %T", (time_t)(wall / NS_PER_SECOND));
	text_printf(line->out, ".%06" PRIu64 " = ", wall % NS_PER_SECOND / NS_PER_US);
	print_seconds(line->out, wall);
	text_string(line->out, " (TOD) = ");
	text_time(line->out, (int64_t)cursor_u64(&line->in), UNIT_NANOSECONDS);
	text_printf(line->out, " (%s)\n", name);
}

static const struct {
	const char *name;
	void (*print)(struct header_line *line); /* NULL for one that has no line */
	const char *label;
	bool is_detail;
} features[KNOWN_FEATURES] = {
	[FEATURE_TRACING_DATA] = { "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { "BUILD_ID" },
	[FEATURE_HOSTNAME] = { "HOSTNAME", print_string, "hostname" },
	[FEATURE_OSRELEASE] = { "OSRELEASE", print_string, "os release" },
	[FEATURE_VERSION] = { "VERSION", print_string, "perf version" },
	[FEATURE_ARCH] = { "ARCH", print_string, "arch" },
	[FEATURE_NRCPUS] = { "NRCPUS", print_cpu_count },
	[FEATURE_CPUDESC] = { "CPUDESC", print_string, "cpudesc" },
	[FEATURE_CPUID] = { "CPUID", print_string, "cpuid" },
	[FEATURE_TOTAL_MEM] = { "TOTAL_MEM", print_memory },
	[FEATURE_CMDLINE] = { "CMDLINE", print_command },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", header_print_attrs },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", header_print_cpus, .is_detail = true },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", header_print_nodes, .is_detail = true },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK", print_note,
				   "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", print_pmus },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", print_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE", print_note,
			       "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { "STAT", print_note, "contains stat data" },
	[FEATURE_CACHE] = { "CACHE", header_print_caches, .is_detail = true },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", print_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY", header_print_memory_nodes, .is_detail = true },
	[FEATURE_CLOCKID] = { "CLOCKID", print_resolution },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT", print_directory_version },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO", header_print_bpf_programs },
	[FEATURE_BPF_BTF] = { "BPF_BTF", header_print_btf_ids },
	[FEATURE_COMPRESSED] = { "COMPRESSED", print_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", print_cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", print_clock },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY", header_print_hybrid_cpus,
				      .is_detail = true },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", print_pmu_capabilities },
};

static struct tl_error *print_features(const struct perf_file *file, bool all, struct text *out)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };

	for (unsigned id = 0; id < KNOWN_FEATURES; id++) {
		if (!file->features[id].input || !features[id].print)
			continue;
		TRY(feature_load(file, id, &body));
		struct header_line line = { file, cursor_over(bytes_span(&body), file->swap),
					    features[id].label, out };

		if (features[id].is_detail && !all)
			text_printf(out, "# %s info available, use -I to display\n",
				    features[id].name);
		else
			features[id].print(&line);
	}
	return NULL;
}

struct tl_error *perf_print_header(const struct trace *trace, bool all, struct text *out)
{
	const struct perf_file *file = perf_file_of(trace);
	struct stat status;

	if (fstat(trace->input.fd, &status))
		return error_system("cannot read %s", trace->input.path);
	text_string(out, "# ========\n# captured on    : ");
	print_date(out, "%a %b %e %T %Y", status.st_mtime);
	text_printf(out,
		    "\n# header version : %u\n# data offset    : %" PRIu64
		    "\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		    file->version, file->data_offset, file->data_size,
		    file->data_offset + file->data_size);
	if (!file->is_pipe) {
		TRY(print_features(file, all, out));
		text_string(out, "# missing features: ");
		for (unsigned id = 1; id < KNOWN_FEATURES; id++) {
			if (!file->has_feature[id])
				text_printf(out, "%s ", features[id].name);
		}
		text_char(out, '\n');
	}
	text_string(out, "# ========\n#\n");
	return file->is_pipe ? print_features(file, all, out) : NULL;
}
