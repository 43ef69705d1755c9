/* The features that change how a file is read. */
#include "formats/perf/file.h"

#define OLD_BUILD_ID_PATH 32

/* The numbers of clock_gettime(2). */
static const struct {
	const char *name;
	enum clock_base base;
} clocks[] = {
	[0] = { "realtime", BASE_EPOCH },
	[1] = { "monotonic", BASE_MONOTONIC },
	[4] = { "monotonic_raw", BASE_MONOTONIC_RAW },
	[7] = { "boottime", BASE_BOOT },
	[11] = { "tai", BASE_TAI },
};

struct span feature_string(struct cursor *in)
{
	return span_to_nul(cursor_bytes(in, cursor_u32(in)));
}

/* A header, an s32 pid, 20 bytes of id, its size, 3 spare bytes, and the path. */
struct tl_error *build_id_add(struct perf_file *file, struct span record, bool has_pid)
{
	struct cursor in = cursor_over(span_from(record, sizeof(uint32_t)), file->swap);
	uint16_t misc = cursor_u16(&in);
	struct recorded_build_id entry = { .mode = misc & MISC_MODE_MASK };

	cursor_bytes(&in, sizeof(uint16_t) + (has_pid ? sizeof(int32_t) : 0));
	struct span id = cursor_bytes(&in, MAX_BUILD_ID_SIZE);
	uint8_t size = cursor_u8(&in);

	cursor_bytes(&in, 3);
	if (cursor_overran(&in))
		return error_damaged("the build ids are unreadable");
	entry.id.size =
		misc & MISC_BUILD_ID_SIZE ? MIN(size, MAX_BUILD_ID_SIZE) : MAX_BUILD_ID_SIZE;
	memcpy(entry.id.bytes, id.data, entry.id.size);
	entry.path = intern(&file->paths, span_to_nul(cursor_rest(&in)));
	return entry.path && vector_push(&file->build_ids, entry) ? NULL : error_no_memory();
}

static struct tl_error *read_build_ids(struct perf_file *file, struct cursor *in)
{
	/* perf of 2010 wrote no pid, which shows in where the first path, the kernel's, starts. */
	bool has_pid = !span_starts(span_from(cursor_rest(in), OLD_BUILD_ID_PATH), KERNEL_NAME);

	while (cursor_left(in) >= RECORD_HEADER_SIZE)
		TRY(build_id_add(file, cursor_bytes(in, load_u16(in->at + 6, in->swap)), has_pid));
	return NULL;
}

/* u32 count, u32 size of an attr, then for each: the attr, a u32 count of ids, the name, the ids.
 */
static struct tl_error *read_event_names(struct perf_file *file, struct cursor *in)
{
	uint32_t count = cursor_u32(in);
	uint32_t attr_size = cursor_u32(in);

	for (uint32_t i = 0; i < count && !cursor_overran(in); i++) {
		cursor_bytes(in, attr_size);
		uint64_t id_count = cursor_u32(in);
		struct span name = feature_string(in);
		struct span ids = cursor_bytes(in, id_count * sizeof(uint64_t));
		struct perf_attr *attr =
			ids.size ? map_get(&file->attr_by_id, load_u64(ids.data, in->swap)) : NULL;

		attr = attr || i >= file->attrs.count ? attr : file->attrs.items[i];
		if (attr && !attr->name && name.size &&
		    !(attr->name = arena_string(&file->trace.arena, name)))
			return error_no_memory();
	}
	return NULL;
}

/*
 * u32 count, then for each group its name, the u32 index of its leader and its u32 size. If one
 * event logs its count with each branch, the kernel adds those to the samples of them all.
 */
static struct tl_error *read_groups(struct perf_file *file, struct cursor *in)
{
	size_t done = 0;

	for (uint32_t count = cursor_u32(in); count && !cursor_overran(in); count--) {
		feature_string(in);
		uint64_t leader = cursor_u32(in);
		uint32_t size = cursor_u32(in);
		size_t end = (size_t)MIN(leader + size, file->attrs.count);
		bool logs = false;

		if (leader < done || leader >= end)
			continue;
		for (size_t i = (size_t)leader; i < end; i++)
			logs |= file->attrs.items[i]->has_branch_counters;
		for (done = (size_t)leader; done < end; done++)
			file->attrs.items[done]->has_branch_counters = logs;
	}
	return NULL;
}

static struct tl_error *read_cpu_count(struct perf_file *file, struct cursor *in)
{
	uint32_t available = cursor_u32(in);

	file->trace.cpu_count = MIN(available, MAX_CPUS);
	return NULL;
}

/* u32 version, u32 clock, u64 time of day, u64 time on the clock */
static struct tl_error *read_clock_data(struct perf_file *file, struct cursor *in)
{
	cursor_u64(in);
	uint64_t wall = cursor_u64(in);

	clock_relate(&file->instance.clock, BASE_EPOCH, (int64_t)(wall - cursor_u64(in)));
	return NULL;
}

static struct tl_error *read_feature(struct perf_file *file, enum perf_feature id,
				     struct tl_error *(*read)(struct perf_file *file,
							      struct cursor *in))
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };

	TRY(feature_load(file, id, &body));
	struct cursor in = cursor_over(bytes_span(&body), file->swap);

	if (body.count)
		TRY(absorb_damage(file, file->features[id].offset, read(file, &in)));
	if (cursor_overran(&in))
		note_damage(file, file->features[id].offset, "feature %d is too short", id);
	return NULL;
}

static struct tl_error *append_string(const struct perf_file *file, enum perf_feature id,
				      struct text *out)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };

	TRY(feature_load(file, id, &body));
	struct cursor in = cursor_over(bytes_span(&body), file->swap);
	struct span string = feature_string(&in);

	text_char(out, ' ');
	text_span(out, string.size ? string : SPAN("unknown"));
	return text_error(out);
}

static struct tl_error *describe_recording(struct perf_file *file)
{
	static const enum perf_feature uname[] = { FEATURE_HOSTNAME, FEATURE_OSRELEASE,
						   FEATURE_ARCH };
	CLEANUP(text_free) struct text text = { 0 };
	struct trace *trace = &file->trace;

	text_string(&text, "Linux");
	array_each(id, uname)
		TRY(append_string(file, *id, &text));
	if (file->features[FEATURE_ARCH].input &&
	    !(trace->machine = arena_string(&trace->arena, text_since(&text, 0))))
		return error_no_memory();
	text.size = 0;
	TRY(append_string(file, FEATURE_VERSION, &text));
	if (file->features[FEATURE_VERSION].input &&
	    !(trace->recorder = arena_string(&trace->arena, span_trim(text_since(&text, 0)))))
		return error_no_memory();
	return NULL;
}

static void set_clock(struct clock *clock, const struct perf_attr *attr)
{
	size_t id = (size_t)attr->clock_id;

	/* Without a clock id, times are those of ftrace's clock "perf". */
	if (!attr_has(attr, ATTR_USE_CLOCKID)) {
		clock->name = "perf";
		clock_relate(clock, BASE_SCHEDULER, 0);
	} else if (id < ARRAY_SIZE(clocks) && clocks[id].name) {
		clock->name = clocks[id].name;
		clock_relate(clock, clocks[id].base, 0);
	}
}

struct tl_error *features_apply(struct perf_file *file)
{
	set_clock(&file->instance.clock, file->attrs.items[0]);
	TRY(describe_recording(file));
	TRY(read_feature(file, FEATURE_BUILD_ID, read_build_ids));
	TRY(read_feature(file, FEATURE_EVENT_DESC, read_event_names));
	TRY(read_feature(file, FEATURE_GROUP_DESC, read_groups));
	TRY(read_feature(file, FEATURE_NRCPUS, read_cpu_count));
	TRY(read_feature(file, FEATURE_CLOCK_DATA, read_clock_data));
	vector_each(entry, &file->build_ids) {
		if (!map_put(&file->build_id_by_path, (uintptr_t)entry->path, entry))
			return error_no_memory();
	}
	if (!file->tracing_bytes.count)
		TRY(feature_load(file, FEATURE_TRACING_DATA, &file->tracing_bytes));
	uint64_t offset = file->features[FEATURE_TRACING_DATA].offset;

	return file->tracing_bytes.count ?
		       absorb_damage(file, offset, tracepoints_read(file, offset)) :
		       NULL;
}
