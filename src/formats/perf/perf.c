/* Opening and closing. */

#include "formats/perf/reader.h"

static bool recognise(struct span head)
{
	return span_starts(head, PERF_MAGIC) || span_starts(head, PERF_MAGIC_SWAPPED) ||
	       span_starts(head, PERF_MAGIC_OLD);
}

/* The directory form: data.0, data.1 and so on lie beside the file with the header. */
static struct tl_error *add_data_files(struct perf_file *file, const char *header_path)
{
	for (unsigned i = 0;; i++) {
		struct record_source source = { .name = arena_printf(&file->trace.arena, "%s.%u",
								     header_path, i),
						.owns_input = true };

		if (!source.name)
			return error_no_memory();
		if (!is_regular_file(source.name))
			break;
		if (i == MAX_DATA_FILES) {
			note_damage(file, file->data_offset, "it has more than %d files of data",
				    MAX_DATA_FILES);
			break;
		}
		TRY(input_open(&source.input, source.name));
		source.end = source.input.size;
		TRY(source_add(file, source));
	}
	if (file->sources.count == 1)
		note_damage(
			file, file->data_offset,
			"the files data.0, data.1 and so on, which hold its samples, are missing");
	return NULL;
}

static struct tl_error *describe_layout(struct perf_file *file)
{
	bool compressed = false;

	vector_each(source, &file->sources)
		compressed |= (*source)->is_expanded;
	file->trace.layout = arena_printf(&file->trace.arena, "%s form, %s, %s-endian%s",
					  file->is_pipe           ? "pipe" :
					  file->sources.count > 1 ? "directory" :
								    "file",
					  compressed ? "zstd" : "uncompressed",
					  file->swap != HOST_IS_BIG_ENDIAN ? "big" : "little",
					  file->is_vendor ? ", from simpleperf or hiperf" : "");
	return file->trace.layout ? NULL : error_no_memory();
}

static struct tl_error *read_file(struct perf_file *file, const struct open_options *options)
{
	struct trace *trace = &file->trace;

	TRY(header_read(file));
	if (file->has_feature[FEATURE_DIR_FORMAT] && !file->is_pipe)
		TRY(add_data_files(file, trace->input.path));
	TRY(inband_read(file));
	if (!file->attrs.count)
		return error_damaged("it describes no event");
	TRY(tracepoints_borrow(file, options->formats));
	TRY(features_apply(file));
	TRY(sample_classes_add(file));
	TRY(side_classes_add(file));
	TRY(describe_layout(file));
	if (options->kallsyms && trace->tracing)
		TRY(tracing_use_kallsyms(trace->tracing, options->kallsyms));
	if (file->has_feature[FEATURE_AUXTRACE] || file->any_sample_type & SAMPLE_AUX)
		findings_notice(&trace->findings, AUX_NOTICE);
	/* Without times on the other records, no order is better than that of the file. */
	file->has_times = file->attrs.items[0]->trailer.time != 0;
	file->stream = (struct stream){ &file->instance, .cpu = UNKNOWN_ID };
	file->instance.shift = options->time.offset;
	TRY(trace_add_instance(trace, &file->instance));
	return vector_push(&trace->streams, &file->stream) ? NULL : error_no_memory();
}

static struct tl_error *open_file(struct input input, const struct open_options *options,
				  struct trace **trace)
{
	struct perf_file *file = calloc(1, sizeof(*file));

	if (!file) {
		input_close(&input);
		return error_no_memory();
	}
	*trace = &file->trace;
	trace_init(*trace, &perf_format, input);
	file->trace.knows_processes = file->trace.has_side_records = true;
	file->instance = (struct instance){ .name = "", .clock.name = "unknown" };
	return read_file(file, options);
}

static void close_file(struct trace *trace)
{
	struct perf_file *file = perf_file_of(trace);
	struct map *maps[] = { &file->attr_by_id, &file->deferred, &file->cgroups,
			       &file->build_id_by_path, &file->binaries };

	if (trace->tracing)
		tracing_data_free(trace->tracing);
	vector_each(source, &file->sources) {
		if ((*source)->owns_input)
			input_close(&(*source)->input);
	}
	vector_each(attr, &file->attrs)
		vector_free(&(*attr)->ids);
	array_each(map, maps)
		map_free(*map);
	trace_close(file->lender);
	vector_free(&file->sources);
	vector_free(&file->attrs);
	vector_free(&file->tracing_bytes);
	vector_free(&file->build_ids);
	intern_free(&file->paths);
}

const attr_vector *perf_attrs(const struct trace *trace)
{
	return &perf_file_of(trace)->attrs;
}

const char *perf_cgroup_path(const struct trace *trace, uint64_t id)
{
	return map_get(&perf_file_of(trace)->cgroups, id);
}

const struct trace_format perf_format = {
	.name = "perf.data",
	.style = "perf",
	.recognise = recognise,
	.open = open_file,
	.file_in_folder = "data",
	.close = close_file,
	.reader_size = sizeof(struct perf_reader),
	.seek = perf_reader_seek,
	.read = perf_reader_read,
	.save = perf_reader_save,
	.restore = perf_reader_restore,
	.release = perf_reader_release,
	.find_gaps = perf_find_gaps,
	.tally = perf_tally,
	.describe_mapping = describe_mapping,
};
