#include "record/recovery.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "model/trace.h"
#include "record/metadata.h"
#include "record/spool.h"

struct pieces {
	struct dat_assembly assembly;
	struct spool *spool;
	VECTOR(struct input) files;
};

static void pieces_free(struct pieces *pieces)
{
	spool_close(&pieces->spool);
	vector_each(file, &pieces->files)
		input_close(file);
	vector_free(&pieces->files);
	assembly_free(&pieces->assembly);
}

static bool is_of_this_boot(const struct dat_assembly *assembly, const char *folder)
{
	char prefix[sizeof(struct utsname)];
	struct utsname names;
	struct sysinfo system;
	struct stat status;

	if (uname(&names) || sysinfo(&system) || stat(folder, &status) ||
	    status.st_mtime < time(NULL) - system.uptime)
		return false;
	snprintf(prefix, sizeof(prefix), "%s %s %s ", names.sysname, names.nodename, names.release);
	vector_each(option, &assembly->options) {
		if (option->id == OPTION_UNAME)
			return span_starts(option->payload, prefix);
	}
	return false;
}

/* The head has the names from before the recording, and perhaps no symbols. */
static struct tl_error *learn_names(struct dat_assembly *assembly, const char *folder)
{
	CLEANUP(assembly_free) struct dat_assembly live = { 0 };
	struct text *names = assembly_table(assembly, OPTION_CMDLINES);
	struct text *newer = assembly_table(&live, OPTION_CMDLINES);
	struct tracing_dir top;

	if (!is_of_this_boot(assembly, folder))
		return NULL;
	struct tl_error *error = tracing_find_top(&top);

	if (!error && metadata_lacks_symbols(assembly))
		error = metadata_read_symbols(assembly, &top);
	error = error ?: metadata_read_names(&live, &top);
	if (!error && newer->size > names->size) {
		names->size = 0;
		text_span(names, text_since(newer, 0));
	}
	error_free(error);
	return text_error(names);
}

static struct tl_error *describe_kernel(const struct recovery *recovery,
					struct dat_assembly *assembly)
{
	struct tracing_dir top = { "" };
	struct dat_buffer *buffer;

	if (recovery->tracing_folder)
		snprintf(top.path, sizeof(top.path), "%s", recovery->tracing_folder);
	else
		TRY(tracing_find_top(&top));
	if (recovery->kallsyms)
		TRY(metadata_load_symbols(assembly, recovery->kallsyms));
	TRY(tracing_has(&top, "trace_clock") ? metadata_add_buffer(assembly, &top, &buffer) : NULL);
	return metadata_gather(assembly, &top, true);
}

static struct tl_error *load_head(const char *path, struct dat_assembly *assembly)
{
	struct input input;

	TRY(input_open(&input, path));
	struct tl_error *error = assembly_load(assembly, input);

	return error ? error_wrap(error, "%s", path) : NULL;
}

/* By its name, since a shell puts cpu10 before cpu2; else by its place. */
static uint32_t cpu_of_file(const char *path, size_t place)
{
	const char *dot = strrchr(path, '.');
	struct span rest = span_of(dot ?: "");
	uint64_t cpu;

	return span_skip(&rest, ".cpu") && span_take_u64(&rest, 10, &cpu) && !rest.size &&
			       cpu < MAX_CPUS ?
		       (uint32_t)cpu :
		       (uint32_t)place;
}

static struct tl_error *add_cpu_files(const struct recovery *recovery, struct pieces *pieces)
{
	struct dat_assembly *assembly = &pieces->assembly;
	struct dat_buffer *top = NULL;

	vector_each(buffer, &assembly->buffers)
		top = *(*buffer)->name ? top : *buffer;
	if (!top)
		TRY(assembly_add_buffer(assembly, "", "", 0, &top));
	if (!vector_reserve(&pieces->files, recovery->inputs.count))
		return error_no_memory();
	vector_each(path, &recovery->inputs) {
		struct dat_source source = { cpu_of_file(*path, pieces->files.count) };
		struct stat status;

		if (!stat(*path, &status) && S_ISDIR(status.st_mode))
			return error_usage("the folder %s is restored alone, and without -i or -c",
					   *path);
		TRY(input_open(&source.input, *path));
		pieces->files.items[pieces->files.count++] = source.input;
		if (!vector_push(&top->sources, source))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *find_folder(const struct recovery *recovery, struct arena *arena,
				    const char **folder)
{
	const string_vector *inputs = &recovery->inputs;
	struct stat status;

	*folder = NULL;
	if (recovery->head_only)
		return inputs->count ? error_usage("-c takes no files of CPUs") : NULL;
	if (recovery->head)
		return inputs->count ? NULL : error_usage("-i needs the files of the CPUs");
	if (inputs->count == 1 && !stat(*inputs->items, &status) && S_ISDIR(status.st_mode))
		*folder = *inputs->items;
	if (inputs->count)
		return NULL;
	*folder = spool_find(arena, recovery->output) ?: spool_find(arena, "trace.dat");
	return *folder ? NULL :
			 error_failed("there is no unfinished recording %s.parts; name the folder, "
				      "or trace-cmd's files of the CPUs",
				      recovery->output);
}

struct tl_error *recover(const struct recovery *recovery, struct recording_outcome *outcome)
{
	CLEANUP(pieces_free) struct pieces pieces = { 0 };
	struct dat_assembly *assembly = &pieces.assembly;
	struct dat_settings settings = recovery->file;
	const char *folder;

	TRY(find_folder(recovery, &assembly->arena, &folder));
	TRY(spool_reopen(folder, recovery->output, assembly, &pieces.spool));
	if (folder) {
		TRY(learn_names(assembly, folder));
	} else {
		TRY(recovery->head ? load_head(recovery->head, assembly) :
				     describe_kernel(recovery, assembly));
		TRY(add_cpu_files(recovery, &pieces));
	}
	TRY(spool_finish(pieces.spool, assembly, settings, &outcome->size));
	outcome->is_written = true;
	outcome_from_file(outcome, spool_output(pieces.spool));
	return NULL;
}
