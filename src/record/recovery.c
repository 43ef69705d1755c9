#include "record/recovery.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/path.h"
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
static struct tl_error *learn_names(struct dat_assembly *assembly)
{
	static const enum option_id tables[] = { OPTION_CMDLINES, OPTION_PRINTK, OPTION_KALLSYMS };
	CLEANUP(assembly_free) struct dat_assembly live = { 0 };
	struct tracing_dir top;

	TRY(tracing_find_top(&top));
	TRY(metadata_read_names(&live, &top));
	TRY(metadata_read_symbols(&live, &top));
	if (metadata_hides_symbols(&live))
		assembly_table(&live, OPTION_KALLSYMS)->size = 0;
	array_each(id, tables) {
		struct text *old = assembly_table(assembly, *id),
			    *newer = assembly_table(&live, *id);
		struct text spare = *old;

		if (newer->size > old->size) {
			*old = *newer;
			*newer = spare;
		}
	}
	return NULL;
}

/* Sets `*may_learn_more` if root could still get the names. */
static struct tl_error *complete_head(const struct recovery *recovery, struct pieces *pieces,
				      bool *may_learn_more, const char **notice)
{
	struct dat_assembly *assembly = &pieces->assembly;
	uint64_t highest = 0;

	if (recovery->tracing_folder)
		return error_usage("-t is for trace-cmd's files, or for -c");
	if (is_of_this_boot(assembly, spool_path(pieces->spool))) {
		struct tl_error *error = learn_names(assembly);

		*may_learn_more = error != NULL;
		error_free(error);
	}
	if (recovery->kallsyms)
		TRY(metadata_load_symbols(assembly, recovery->kallsyms));
	TRY(spool_hand_over(pieces->spool, assembly));
	if (metadata_lacks_symbols(assembly))
		error_free(assembly_symbols_needed(assembly, &highest));
	*notice =
		*may_learn_more ?
			"only root can ask the kernel for the names of tasks and "
			"addresses, so the folder stays; restore it again with sudo" :
		highest ?
			"addresses have no names: the symbols went with the boot that was traced" :
			NULL;
	return NULL;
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

		if (is_folder(*path))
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

	*folder = NULL;
	if (recovery->head_only)
		return inputs->count ? error_usage("-c takes no files of CPUs") : NULL;
	if (recovery->head)
		return inputs->count ? NULL : error_usage("-i needs the files of the CPUs");
	if (inputs->count == 1 && is_folder(*inputs->items))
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
	bool keeps_folder = false;

	TRY(find_folder(recovery, &assembly->arena, &folder));
	TRY(spool_reopen(folder, recovery->output, assembly, &pieces.spool));
	if (folder) {
		TRY(complete_head(recovery, &pieces, &keeps_folder, &outcome->notice));
	} else {
		TRY(recovery->head ? load_head(recovery->head, assembly) :
				     describe_kernel(recovery, assembly));
		TRY(add_cpu_files(recovery, &pieces));
	}
	TRY(spool_finish(pieces.spool, assembly, settings, &outcome->size));
	if (keeps_folder)
		spool_keep(pieces.spool);
	outcome->is_written = true;
	outcome_from_file(outcome, spool_output(pieces.spool));
	return NULL;
}
