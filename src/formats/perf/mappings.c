#include "formats/perf/mappings.h"

#include <stdio.h>

#include "formats/perf/file.h"

#define MAPPING_HUGE_PAGES 0x40000
#define KSYMBOL_UNREGISTER 1

struct mmap_record perf_mmap_record(const struct perf_record *record)
{
	struct cursor in = perf_record_body(record);
	uint16_t misc = perf_record_misc(record);
	struct mmap_record mmap = { .protection = misc & MISC_MMAP_DATA ? PROTECTION_READ :
									  PROTECTION_EXECUTE };

	mmap.pid = (int32_t)cursor_u32(&in);
	mmap.tid = (int32_t)cursor_u32(&in);
	mmap.start = cursor_u64(&in);
	mmap.size = cursor_u64(&in);
	mmap.offset = cursor_u64(&in);
	if (perf_record_type(record) == PERF_MMAP2) {
		if (misc & MISC_MMAP_BUILD_ID) {
			uint8_t size = cursor_u8(&in);
			struct span id = span_first(
				span_from(cursor_bytes(&in, 3 + MAX_BUILD_ID_SIZE), 3), size);

			mmap.build_id.size = (uint8_t)id.size;
			memcpy(mmap.build_id.bytes, id.data, id.size);
		} else {
			mmap.major = cursor_u32(&in);
			mmap.minor = cursor_u32(&in);
			mmap.inode = cursor_u64(&in);
			mmap.generation = cursor_u64(&in);
		}
		mmap.protection = cursor_u32(&in);
		mmap.flags = cursor_u32(&in);
	}
	mmap.path = span_to_nul(cursor_rest(&in));
	return mmap;
}

static bool is_same(const struct binary *a, const struct binary *b)
{
	return a->kind == b->kind && a->path == b->path && a->anchor_address == b->anchor_address &&
	       !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

/* "ext4" for "[ext4]" and for ".../ext4.ko.xz". Empty for what is no module. */
static struct span module_name(struct span path)
{
	if (span_starts(path, "[kernel") || span_starts(path, "[guest") ||
	    span_starts(path, "[vdso"))
		return SPAN("");
	if (span_skip(&path, "["))
		return span_split(&path, ']');
	while (span_seek(&path, "/"))
		continue;
	struct span rest = path;

	return span_seek(&rest, ".ko") ? span_between(path.data, rest.data - strlen(".ko")) :
					 SPAN("");
}

/* perf keeps a module's path only if the table of build ids has it. */
static const char *module_label(struct arena *arena, struct span module)
{
	char *label = arena_printf(arena, "[%.*s]", (int)module.size, module.data);

	for (char *dash = label; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return label;
}

/* The trace's one copy of the binary, with the header's build id if it has none. NULL if there is
 * no memory. */
static const struct binary *share(struct perf_file *file, struct binary wanted, struct span path)
{
	if (!(wanted.path = intern(&file->paths, path)))
		return NULL;
	const struct recorded_build_id *recorded =
		map_get(&file->build_id_by_path, (uintptr_t)wanted.path);

	if (recorded && !wanted.build_id.size)
		wanted.build_id = recorded->id;
	for (uint64_t key = (uintptr_t)wanted.path ^ load_u64(wanted.build_id.bytes, false);;
	     key++) {
		struct binary *binary = map_get(&file->binaries, key);

		if (binary && is_same(binary, &wanted))
			return binary;
		if (binary)
			continue;
		if (!(binary = arena_new(&file->trace.arena, struct binary)) ||
		    !map_put(&file->binaries, key, binary))
			return NULL;
		*binary = wanted;
		binary->index = file->binary_count++;
		if (binary->kind == BINARY_KERNEL && !file->trace.kernel)
			file->trace.kernel = binary;
		binary->label = wanted.kind == BINARY_MODULE && !recorded ?
					module_label(&file->trace.arena, module_name(path)) :
					wanted.path;
		return binary->label ? binary : NULL;
	}
}

/* The kernel writes an underscore where a module's file has a dash. */
static bool is_same_module(struct span a, struct span b)
{
	for (size_t i = 0; i < a.size && a.size == b.size; i++) {
		if ((a.data[i] == '-' ? '_' : a.data[i]) != (b.data[i] == '-' ? '_' : b.data[i]))
			return false;
	}
	return a.size == b.size;
}

/* perf goes by the name in the table of build ids, where that has the kernel or the module. */
static struct span recorded_path(const struct perf_file *file, struct span module,
				 struct span otherwise)
{
	vector_each(entry, &file->build_ids) {
		if (entry->mode == MODE_KERNEL &&
		    is_same_module(module_name(span_of(entry->path)), module))
			return span_of(entry->path);
	}
	return otherwise;
}

static struct tl_error *describe_kernel_code(struct perf_file *file, struct mmap_record mmap,
					     struct mapping *mapping)
{
	struct binary binary = { BINARY_MODULE, .build_id = mmap.build_id };
	struct span anchor = mmap.path;

	if (span_skip(&anchor, "[kernel.kallsyms")) {
		span_skip(&anchor, "]");
		binary.kind = BINARY_KERNEL;
		binary.anchor_address = anchor.size ? mmap.offset : 0;
		if (!(binary.anchor = intern(&file->paths, anchor)))
			return error_no_memory();
		mapping->end = mapping->end ? mapping->end : UINT64_MAX;
		mmap.path = recorded_path(file, SPAN(""), SPAN(KERNEL_NAME));
	} else if (module_name(mmap.path).size) {
		mmap.path = recorded_path(file, module_name(mmap.path), mmap.path);
	} else {
		mapping->end = mapping->start;
	}
	return (mapping->binary = share(file, binary, mmap.path)) ? NULL : error_no_memory();
}

static bool is_anonymous(struct mmap_record mmap)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"[stack", "/SYSV",     "[heap]" };

	array_each(prefix, prefixes) {
		if (span_starts(mmap.path, *prefix))
			return true;
	}
	return mmap.flags & MAPPING_HUGE_PAGES;
}

static struct tl_error *describe_user_code(struct perf_file *file, struct mmap_record mmap,
					   struct mapping *mapping)
{
	struct binary binary = { BINARY_FILE, .build_id = mmap.build_id };
	char names[32];

	if (is_anonymous(mmap) && mmap.protection & PROTECTION_EXECUTE) {
		binary.kind = BINARY_JIT;
		mmap.path = (struct span){ names, (size_t)snprintf(names, sizeof(names),
								   "/tmp/perf-%d.map", mmap.pid) };
	}
	/* Such addresses are shown as they are. */
	if (is_anonymous(mmap) || binary.kind == BINARY_JIT)
		mapping->offset = mapping->start;
	else if (span_is(mmap.path, "[vdso]"))
		mapping->offset = 0;
	return (mapping->binary = share(file, binary, mmap.path)) ? NULL : error_no_memory();
}

static struct tl_error *describe_symbol(struct perf_file *file, struct cursor in,
					struct mapping *mapping)
{
	mapping->start = cursor_u64(&in);
	mapping->end = mapping->start + cursor_u32(&in);
	cursor_u16(&in);
	if (cursor_u16(&in) & KSYMBOL_UNREGISTER)
		mapping->end = mapping->start;
	mapping->binary =
		share(file, (struct binary){ BINARY_SYMBOL }, span_to_nul(cursor_rest(&in)));
	return mapping->binary ? NULL : error_no_memory();
}

static struct tl_error *describe(struct perf_file *file, const struct perf_record *record,
				 struct mapping *mapping, bool *in_kernel)
{
	enum cpu_mode mode = perf_record_misc(record) & MISC_MODE_MASK;

	*mapping = (struct mapping){ 0 };
	*in_kernel = mode == MODE_KERNEL || perf_record_type(record) == PERF_KSYMBOL;
	if (perf_record_type(record) == PERF_KSYMBOL)
		return describe_symbol(file, perf_record_body(record), mapping);
	if (mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
		return NULL;
	struct mmap_record mmap = perf_mmap_record(record);

	*mapping =
		(struct mapping){ mmap.start, mmap.start + MIN(mmap.size, UINT64_MAX - mmap.start),
				  mmap.offset };
	return *in_kernel ? describe_kernel_code(file, mmap, mapping) :
			    describe_user_code(file, mmap, mapping);
}

struct tl_error *describe_mapping(const struct event *event, const struct address_space *space,
				  struct mapping *mapping, bool *in_kernel)
{
	struct perf_file *file = perf_file_of(event->class->trace);

	(void)space;
	pthread_mutex_lock(&file->trace.lock);
	struct tl_error *error = describe(file, perf_record_of(event), mapping, in_kernel);

	pthread_mutex_unlock(&file->trace.lock);
	return error;
}
