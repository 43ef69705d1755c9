#include "record/remote/machine.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "record/remote/message.h"

#define KVM_DEBUGFS "/sys/kernel/debug/kvm"
#define VSOCK_DEVICE "/dev/vhost-vsock"

void qemu_identity(struct span arguments, uint32_t *cid, struct span *name)
{
	struct span previous = SPAN("");

	*cid = 0;
	*name = SPAN("");
	while (arguments.size) {
		struct span argument = span_split(&arguments, '\0'), rest = argument;
		uint64_t number;

		span_skip(&previous, "-");
		if (span_is(previous, "name") || span_is(previous, "-name")) {
			span_seek(&rest, "guest=");
			*name = span_split(&rest, ',');
			*name = span_contains(*name, "=") ? SPAN("") : *name;
		} else if ((span_seek(&rest, "guest-cid=") || span_seek(&rest, "\"guest-cid\":")) &&
			   span_take_u64(&rest, 0, &number)) {
			*cid = (uint32_t)number;
		}
		previous = argument;
	}
}

/* Empty if it cannot be read, as when a process has ended. */
static struct span read_file(const char *folder, const char *file, struct text *room)
{
	struct tracing_dir dir = { "" };

	room->size = 0;
	snprintf(dir.path, sizeof(dir.path), "%s", folder);
	error_free(tracing_read(&dir, file, room));
	return text_since(room, 0);
}

static bool read_number(const char *folder, const char *file, uint64_t *value)
{
	CLEANUP(text_free) struct text room = { 0 };
	struct span text = read_file(folder, file, &room);
	bool is_negative = span_skip(&text, "-");

	if (!span_take_u64(&text, 10, value))
		return false;
	*value = is_negative ? -*value : *value;
	return true;
}

/* Those that match `before`, the number and `after`. */
static void list_paths(const char *before, int pid, const char *after, glob_t *paths)
{
	char pattern[TRACING_PATH_SIZE];

	snprintf(pattern, sizeof(pattern), "%s%d%s", before, pid, after);
	glob(pattern, GLOB_NOSORT, NULL, paths);
}

/* A process cannot pass for a virtual machine by its arguments alone. */
static bool serves_vsock(int pid)
{
	CLEANUP(globfree) glob_t files = { 0 };
	char target[sizeof(VSOCK_DEVICE)];

	list_paths("/proc/", pid, "/fd/*", &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		ssize_t size = readlink(files.gl_pathv[i], target, sizeof(target));

		if (size > 0 && span_is((struct span){ target, (size_t)size }, VSOCK_DEVICE))
			return true;
	}
	return false;
}

/* Two that fit are as good as none. If the only machine does not state its CID, it is the one. */
static void find_process(struct machine *machine, const char *name)
{
	CLEANUP(globfree) glob_t processes = { 0 };
	CLEANUP(text_free) struct text room = { 0 };
	size_t machines = 0, matches = 0;
	uint32_t found_cid = 0;
	int found = 0, nameless = 0;

	glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		struct span arguments = read_file(processes.gl_pathv[i], "cmdline", &room),
			    its_name;
		uint64_t pid;
		uint32_t cid;

		if (!arguments.size ||
		    !span_number_after(span_of(processes.gl_pathv[i]), "/proc/", &pid) ||
		    !serves_vsock((int)pid))
			continue;
		machines++;
		qemu_identity(arguments, &cid, &its_name);
		if (!cid) {
			nameless = (int)pid;
		} else if (name ? span_is(its_name, name) : cid == machine->cid) {
			matches++;
			found = (int)pid;
			found_cid = cid;
		}
	}
	if (matches == 1) {
		machine->pid = found;
		machine->cid = found_cid;
	} else if (!name && machines == 1) {
		machine->pid = nameless;
	}
}

static int compare_cpus(const void *left, const void *right)
{
	return COMPARE(((const struct machine_cpu *)left)->id,
		       ((const struct machine_cpu *)right)->id);
}

/* debugfs names the CPUs by their hardware ids, which may have gaps. Linux 6.0 added the threads.
 */
static struct tl_error *list_kvm_cpus(struct machine *machine)
{
	CLEANUP(globfree) glob_t folders = { 0 };

	list_paths(KVM_DEBUGFS "/", machine->pid, "-*/vcpu[0-9]*", &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		const char *folder = folders.gl_pathv[i];
		struct machine_cpu cpu = { .tid = -1 };
		uint64_t number;

		span_number_after(span_of(folder), "/vcpu", &cpu.id);
		if (read_number(folder, "pid", &number) && number)
			cpu.tid = (int32_t)number;
		if (read_number(folder, "tsc-offset", &number))
			cpu.folder = arena_string(&machine->arena, span_of(folder));
		if (!vector_push(&machine->cpus, cpu))
			return error_no_memory();
	}
	vector_sort(&machine->cpus, compare_cpus);
	return NULL;
}

/* With -name debug-threads=on, which libvirt gives, QEMU calls them "CPU 0/KVM" and so on. */
static struct tl_error *find_named_threads(struct machine *machine)
{
	CLEANUP(globfree) glob_t threads = { 0 };
	CLEANUP(text_free) struct text room = { 0 };

	list_paths("/proc/", machine->pid, "/task/*", &threads);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		struct span name = read_file(threads.gl_pathv[i], "comm", &room);
		uint64_t cpu, tid;

		if (!span_skip(&name, "CPU ") || !span_take_u64(&name, 10, &cpu) ||
		    !span_starts(name, "/") || cpu >= MAX_GUEST_CPUS ||
		    !span_number_after(span_of(threads.gl_pathv[i]), "/task/", &tid))
			continue;
		while (machine->cpus.count <= cpu) {
			if (!vector_push(&machine->cpus, ((struct machine_cpu){ .tid = -1 })))
				return error_no_memory();
		}
		if (machine->cpus.items[cpu].tid < 0)
			machine->cpus.items[cpu].tid = (int32_t)tid;
	}
	return NULL;
}

struct tl_error *machine_find(struct machine *machine, const char *name)
{
	find_process(machine, name);
	if (!machine->pid)
		return NULL;
	TRY(list_kvm_cpus(machine));
	return find_named_threads(machine);
}

bool machine_shows_tsc(const struct machine *machine)
{
	vector_each(cpu, &machine->cpus) {
		if (!cpu->folder)
			return false;
	}
	return machine->cpus.count > 0;
}

struct tl_error *machine_tsc(const struct machine *machine, size_t cpu,
			     struct tsc_relation *relation)
{
	/* A guest counts CPUs that could be plugged in later too. */
	const char *folder = machine->cpus.items[cpu < machine->cpus.count ? cpu : 0].folder;
	uint64_t offset, ratio, bits;

	if (!read_number(folder, "tsc-offset", &offset))
		return error_failed("cannot read %s/tsc-offset", folder);
	*relation = (struct tsc_relation){ (int64_t)offset, 1, 0 };
	if (read_number(folder, "tsc-scaling-ratio", &ratio) &&
	    read_number(folder, "tsc-scaling-ratio-frac-bits", &bits) && ratio && bits < 64)
		*relation = (struct tsc_relation){ (int64_t)offset, ratio, (unsigned)bits };
	return NULL;
}

void machine_free(struct machine *machine)
{
	vector_free(&machine->cpus);
	arena_free(&machine->arena);
}
