/* The records other than samples, as perf script --show-...-events prints them. */
#include <inttypes.h>

#include "formats/perf/mappings.h"
#include "output/perf_line.h"

#define NAMESPACES_PER_LINE 4

static void print_mmap(const struct perf_record *record, struct text *out)
{
	struct mmap_record mmap = perf_mmap_record(record);
	bool is_second = perf_record_type(record) == PERF_MMAP2;

	text_printf(out, "MMAP%s %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		    is_second ? "2" : "", mmap.pid, mmap.tid, mmap.start, mmap.size, mmap.offset);
	if (!is_second) {
		text_printf(out, "]: %c %.*s", mmap.protection & PROTECTION_EXECUTE ? 'x' : 'r',
			    SPAN_ARGS(mmap.path));
		return;
	}
	if (perf_record_misc(record) & MISC_MMAP_BUILD_ID) {
		text_string(out, " <");
		text_hex_bytes(
			out, (struct span){ (const char *)mmap.build_id.bytes, mmap.build_id.size },
			"");
		text_char(out, '>');
	} else {
		text_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.major, mmap.minor,
			    mmap.inode, mmap.generation);
	}
	text_printf(out, "]: %c%c%c%c %.*s", mmap.protection & PROTECTION_READ ? 'r' : '-',
		    mmap.protection & PROTECTION_WRITE ? 'w' : '-',
		    mmap.protection & PROTECTION_EXECUTE ? 'x' : '-',
		    mmap.flags & MAPPING_SHARED ? 's' : 'p', SPAN_ARGS(mmap.path));
}

static void print_switch(const struct perf_record *record, struct cursor *in, struct text *out)
{
	uint16_t misc = perf_record_misc(record);
	const char *direction = !(misc & MISC_SWITCH_OUT)  ? "IN" :
				misc & MISC_SWITCH_PREEMPT ? "OUT preempt" :
							     "OUT";
	int32_t pid = (int32_t)cursor_u32(in);

	if (perf_record_type(record) == PERF_SWITCH)
		text_printf(out, "SWITCH %-11s", direction);
	else
		text_printf(out, "SWITCH_CPU_WIDE %-11s  %s pid/tid: %5d/%-5d", direction,
			    misc & MISC_SWITCH_OUT ? "next" : "prev", pid, (int32_t)cursor_u32(in));
}

static void print_namespaces(const struct event *event, struct cursor *in, struct text *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };

	cursor_u64(in);
	uint64_t count = cursor_u64(in);

	text_printf(out, "NAMESPACES %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", event->pid,
		    event->tid, count);
	for (size_t i = 0; i < count && cursor_left(in); i++) {
		uint64_t device = cursor_u64(in);

		text_printf(out, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			    i && i % NAMESPACES_PER_LINE == 0 ? "\n\t\t " : "", i,
			    i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, cursor_u64(in));
	}
	text_char(out, ']');
}

static int64_t number(const struct event *event, const char *name)
{
	return (int64_t)field_integer(class_field(event->class, span_of(name)), event);
}

static struct span string(const struct event *event, const char *name)
{
	return field_string(class_field(event->class, span_of(name)), event);
}

static void print_upper(const char *name, struct text *out)
{
	for (; *name; name++)
		text_char(out, (char)(is_letter(*name) ? *name & ~0x20 : *name));
}

static void print_other(const struct event *event, struct text *out)
{
	print_upper(event->class->name, out);
	for (size_t i = 0; i < event->class->field_count; i++) {
		text_printf(out, " %s ", event->class->fields[i].name);
		field_print(&event->class->fields[i], event, out);
	}
}

void perf_print_side_record(const struct event *event, struct text *out)
{
	const struct perf_record *record = perf_record_of(event);
	struct cursor in = perf_record_body(record);

	text_string(out, "PERF_RECORD_");
	switch (perf_record_type(record)) {
	case PERF_MMAP:
	case PERF_MMAP2:
		print_mmap(record, out);
		break;
	case PERF_COMM:
		text_printf(out, "COMM%s: %.*s:%d/%d", number(event, "exec") ? " exec" : "",
			    SPAN_ARGS(string(event, "comm")), event->pid, event->tid);
		break;
	case PERF_FORK:
	case PERF_EXIT:
		print_upper(event->class->name, out);
		text_printf(out, "(%" PRId64 ":%" PRId64 "):(%" PRId64 ":%" PRId64 ")",
			    number(event, "pid"), number(event, "tid"), number(event, "ppid"),
			    number(event, "ptid"));
		break;
	case PERF_LOST:
		text_printf(out, "LOST lost %" PRId64, number(event, "count"));
		break;
	case PERF_SWITCH:
	case PERF_SWITCH_CPU_WIDE:
		print_switch(record, &in, out);
		break;
	case PERF_NAMESPACES:
		print_namespaces(event, &in, out);
		break;
	case PERF_CGROUP:
		text_printf(out, "CGROUP cgroup: %" PRId64 " %.*s", number(event, "id"),
			    SPAN_ARGS(string(event, "path")));
		break;
	case PERF_KSYMBOL:
		text_printf(out,
			    "KSYMBOL addr %" PRIx64 " len %" PRId64 " type %" PRId64
			    " flags 0x%" PRIx64 " name %.*s",
			    number(event, "addr"), number(event, "len"), number(event, "type"),
			    number(event, "flags"), SPAN_ARGS(string(event, "name")));
		break;
	case PERF_BPF_EVENT:
		text_printf(out, "BPF_EVENT type %" PRId64 ", flags %" PRId64 ", id %" PRId64,
			    number(event, "type"), number(event, "flags"), number(event, "id"));
		break;
	default:
		print_other(event, out);
	}
}
