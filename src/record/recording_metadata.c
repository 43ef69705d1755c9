/* Which of the kernel's metadata a recording takes, and when. */
#include "record/change.h"
#include "record/metadata.h"
#include "record/recording.h"
#include "record/spool.h"

static struct tl_error *add_buffers(struct recording *recording)
{
	struct dat_assembly *assembly = &recording->assembly;

	vector_each(instance, &recording->setup.instances) {
		struct dat_buffer *buffer;
		const char *tracer = "nop";

		TRY(metadata_add_buffer(assembly, &instance->dir, &buffer));
		if (tracing_has(&instance->dir, "current_tracer"))
			TRY(tracing_get(&instance->dir, "current_tracer", &assembly->arena,
					&tracer));
		buffer->is_text = is_latency_tracer(tracer);
		/* Some kernels forget it once the events are read. */
		recording->earlier_boot =
			recording->earlier_boot ?:
				metadata_earlier_boot(&instance->dir, &assembly->arena);
	}
	return assembly_check(assembly, recording->options.file.version);
}

static struct tl_error *add_times(struct recording *recording)
{
	const struct host_recording *host = &recording->host;
	const struct setup *setup = &recording->setup;
	struct dat_assembly *assembly = &recording->assembly;

	if (recording->options.date) {
		TRY(metadata_add_date(assembly,
				      setup->instances.count ? &setup->instances.items->dir :
							       &setup->top,
				      host->multiplier, host->shift));
		vector_each(buffer, &assembly->buffers) {
			if (strcmp((*buffer)->clock, assembly->buffers.items[0]->clock) != 0)
				return error_usage("a trace.dat has one date, so --date needs the "
						   "same clock in all instances");
		}
	}
	return host->multiplier ?
		       metadata_add_cycle_scale(assembly, host->multiplier, host->shift) :
		       NULL;
}

/* A line with the name and the address of each module. */
static const char *list_modules(const struct recording *recording, struct arena *arena)
{
	CLEANUP(text_free) struct text file = { 0 };
	CLEANUP(text_free) struct text list = { 0 };

	error_free(tracing_read(&recording->setup.top, "/proc/modules", &file));
	for (struct span lines = text_since(&file, 0); lines.size;) {
		struct span line = span_split(&lines, '\n'), name = span_split(&line, ' ');

		span_seek(&line, " 0x");
		text_printf(&list, "<%.*s %.*s>\n", SPAN_ARGS(name), SPAN_ARGS(line));
	}
	return arena_string(arena, text_since(&list, 0)) ?: "";
}

/* One that has only gone is no reason to read the symbols again: its events need the old ones. */
static bool has_new_module(struct recording *recording)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct span old = span_of(recording->modules);

	for (struct span lines = span_of(list_modules(recording, &arena)); lines.size;) {
		struct span line = span_split(&lines, '\n');

		if (!memmem(old.data, old.size, line.data, line.size))
			return true;
	}
	return false;
}

struct tl_error *recording_gather(struct recording *recording)
{
	struct dat_assembly *assembly = &recording->assembly;

	TRY(add_buffers(recording));
	TRY(add_times(recording));
	recording->modules = list_modules(recording, &recording->assembly.arena);
	if (recording->defers_symbols)
		metadata_defer_symbols(assembly);
	return metadata_gather(assembly, &recording->setup.top, recording->options.all_formats);
}

struct tl_error *recording_refresh(struct recording *recording)
{
	if (has_new_module(recording)) {
		recording->modules = list_modules(recording, &recording->assembly.arena);
		TRY(metadata_read_symbols(&recording->assembly, &recording->setup.top));
	}
	return metadata_refresh(&recording->assembly, &recording->setup.top);
}

/*
 * To read all symbols costs more than a small recording itself, so plain events leave it to the
 * end, when their pages tell. Else it is done now: a function tracer slows the kernel down.
 */
struct tl_error *recording_plan_symbols(struct recording *recording, const struct plan *plan)
{
	const struct recording_options *options = &recording->options;
	bool is_plain = options->file.version > 6 && !options->all_formats && !options->companion;

	vector_each(instance, &plan->instances) {
		if ((*instance)->tracer && span_starts(span_of((*instance)->tracer), "function"))
			return metadata_read_symbols(&recording->assembly, &recording->setup.top);
		is_plain &= !(*instance)->tracer && !(*instance)->options.count;
		vector_each(event, &(*instance)->events)
			is_plain &= !event->optional && !event->triggers.count;
	}
	recording->defers_symbols = is_plain;
	return NULL;
}

struct tl_error *recording_complete_symbols(struct recording *recording)
{
	struct dat_assembly *assembly = &recording->assembly;

	if (recording->earlier_boot) {
		TRY(metadata_read_earlier_symbols(assembly, &recording->setup.top,
						  recording->earlier_boot));
		if (assembly->buffers.count > 1)
			TRY(setup_notice(&recording->setup,
					 "an instance is from an earlier boot, so functions have "
					 "wrong names in the others; extract it alone, with -B"));
	} else if (recording->defers_symbols) {
		TRY(spool_hand_over(recording->spool, assembly));
		TRY(metadata_read_needed_symbols(assembly, &recording->setup.top));
	} else if (has_new_module(recording)) {
		TRY(metadata_read_symbols(assembly, &recording->setup.top));
	}
	if (!metadata_hides_symbols(assembly))
		return NULL;
	return setup_notice(&recording->setup,
			    "the kernel hides its symbols, so addresses have no names; see sysctl "
			    "kernel.kptr_restrict");
}
