/* Metadata that comes among the records: all of it from a pipe, and some from simpleperf. */
#include "formats/perf/walk.h"

#define UPDATE_NAME 2

static struct tl_error *read_attr(struct perf_file *file, struct span body)
{
	size_t size;

	TRY(attr_add(file, body, &size));
	return attr_add_ids(file, *vector_last(&file->attrs), span_from(body, size));
}

static void read_feature(struct perf_file *file, const struct walk *walk,
			 const struct record *record)
{
	struct cursor in = record_cursor(file, record);
	uint64_t id = cursor_u64(&in);

	if (id >= KNOWN_FEATURES)
		return;
	file->has_feature[id] = true;
	file->features[id] = (struct extent){ &walk->source->input, walk->next - cursor_left(&in),
					      cursor_left(&in) };
}

static struct tl_error *read_update(struct perf_file *file, struct cursor *in)
{
	uint64_t kind = cursor_u64(in);
	struct perf_attr *attr = map_get(&file->attr_by_id, cursor_u64(in));

	if (kind != UPDATE_NAME || !attr)
		return NULL;
	attr->name = arena_string(&file->trace.arena, span_to_nul(cursor_rest(in)));
	return attr->name ? NULL : error_no_memory();
}

static struct tl_error *read_event_ids(struct perf_file *file, struct cursor *in)
{
	for (uint64_t count = cursor_u64(in); count && !cursor_overran(in); count--) {
		uint64_t index = cursor_u64(in);
		uint64_t id = cursor_u64(in);

		if (index < file->attrs.count &&
		    !map_put(&file->attr_by_id, id, file->attrs.items[index]))
			return error_no_memory();
	}
	return NULL;
}

/* `in` is at its u32 size. */
static struct tl_error *keep_tracing_data(struct perf_file *file, struct cursor in)
{
	struct span data = cursor_bytes(&in, cursor_u32(&in));

	return file->tracing_bytes.count || !data.size ? NULL :
							 bytes_assign(&file->tracing_bytes, data);
}

/* simpleperf cuts a record that is too long into pieces. */
static struct tl_error *finish_split(struct perf_file *file, struct text *pieces)
{
	struct cursor in = cursor_over(text_since(pieces, 0), file->swap);
	uint32_t type = cursor_u32(&in);

	cursor_u32(&in);
	pieces->size = 0;
	TRY(text_error(pieces));
	return type == SIMPLEPERF_TRACING_DATA || type == PERF_TRACING_DATA ?
		       keep_tracing_data(file, in) :
		       NULL;
}

static struct tl_error *read_cgroup(struct perf_file *file, struct cursor *in)
{
	uint64_t id = cursor_u64(in);
	const char *path = arena_string(&file->trace.arena, cursor_string(in));

	return path && map_put(&file->cgroups, id, path) ? NULL : error_no_memory();
}

/* A u64 cookie, a u64 count and the addresses. */
static struct tl_error *note_deferred(struct perf_file *file, const struct walk *walk,
				      const struct record *record)
{
	const struct perf_attr *attr = file->attrs.count ? record_attr(file, record) : NULL;
	struct extent *extent = arena_new(&file->trace.arena, struct extent);
	struct cursor in = record_cursor(file, record);
	uint64_t cookie = cursor_u64(&in);
	uint64_t count = cursor_u64(&in);
	uint64_t offset = record->offset + RECORD_HEADER_SIZE + cursor_position(&in);

	if (!attr || !attr->trailer.tid || count > cursor_left(&in) / sizeof(uint64_t))
		return NULL;
	if (!extent ||
	    !map_put(&file->deferred, deferred_key(cookie, record_thread(record, attr)), extent))
		return error_no_memory();
	*extent = (struct extent){ &walk->source->input, offset, count * sizeof(uint64_t) };
	return NULL;
}

static struct tl_error *read_record(struct perf_file *file, const struct walk *walk,
				    const struct record *record, struct text *pieces)
{
	struct cursor in = record_cursor(file, record);
	uint64_t end = record->offset + record->bytes.size;

	switch (record->type) {
	case PERF_ATTR:
		return file->is_pipe ? read_attr(file, cursor_rest(&in)) : NULL;
	case PERF_FEATURE:
		read_feature(file, walk, record);
		return NULL;
	case PERF_TRACING_DATA:
		if (walk->next == end)
			return keep_tracing_data(file, in);
		file->features[FEATURE_TRACING_DATA] =
			(struct extent){ &walk->source->input, end, walk->next - end };
		return NULL;
	case PERF_BUILD_ID:
		return build_id_add(file, record->bytes, true);
	case PERF_EVENT_UPDATE:
		return read_update(file, &in);
	case PERF_CGROUP:
		return read_cgroup(file, &in);
	case PERF_CALLCHAIN_DEFERRED:
		return note_deferred(file, walk, record);
	case PERF_AUXTRACE:
		file->has_feature[FEATURE_AUXTRACE] = true;
		return NULL;
	case PERF_STAT:
		file->has_feature[FEATURE_STAT] = true;
		return NULL;
	case SIMPLEPERF_EVENT_ID:
		return read_event_ids(file, &in);
	case SIMPLEPERF_TRACING_DATA:
		return keep_tracing_data(file, in);
	case SIMPLEPERF_SPLIT:
		text_span(pieces, span_first(cursor_rest(&in),
					     pieces->size < MAX_FEATURE_SIZE ? SIZE_MAX : 0));
		return NULL;
	case SIMPLEPERF_SPLIT_END:
		return finish_split(file, pieces);
	default:
		return NULL;
	}
}

static struct tl_error *read_source(struct perf_file *file, const struct record_source *source)
{
	CLEANUP(walk_free) struct walk walk = walk_over(file, source);
	CLEANUP(text_free) struct text pieces = { 0 };
	struct record record;

	while (walk_next(&walk, &record)) {
		if (record.type != PERF_SAMPLE)
			TRY(absorb_damage(file, record.offset,
					  read_record(file, &walk, &record, &pieces)));
	}
	return NULL;
}

/* A pipe does not say up front that it is compressed, but shows it by its first sample. */
static bool has_compressed_records(const struct perf_file *file, const struct record_source *source)
{
	CLEANUP(walk_free) struct walk walk = walk_over(file, source);
	struct record record;

	while (walk_next_whole(&walk, &record) &&
	       (record.type != PERF_SAMPLE || file->has_feature[FEATURE_COMPRESSED])) {
		if (is_compressed_type(record.type))
			return true;
	}
	return false;
}

struct tl_error *inband_read(struct perf_file *file)
{
	bool needed = file->is_pipe || file->is_vendor || file->any_sample_type & SAMPLE_CGROUP;

	vector_each(attr, &file->attrs)
		needed |= attr_has(*attr, ATTR_DEFER_CALLCHAIN);
	vector_each(source, &file->sources) {
		if (has_compressed_records(file, *source))
			TRY(source_expand(file, *source));
		if (needed)
			TRY(read_source(file, *source));
	}
	return NULL;
}
