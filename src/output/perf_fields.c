#include "output/perf_fields.h"

#include "base/suggest.h"

#define COMMON (SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT)
#define LOCATION (SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO)
#define MEMORY                                                                      \
	(SHOW_ADDR | SHOW_DATA_SRC | SHOW_WEIGHT | SHOW_INS_LAT | SHOW_RETIRE_LAT | \
	 SHOW_PHYS_ADDR | SHOW_DATA_PAGE_SIZE | SHOW_CODE_PAGE_SIZE)

static const uint32_t defaults[] = {
	[TYPE_HARDWARE] = COMMON | SHOW_PERIOD | LOCATION,
	[TYPE_SOFTWARE] = COMMON | SHOW_PERIOD | LOCATION | SHOW_BPF_OUTPUT,
	[TYPE_TRACEPOINT] = COMMON | SHOW_TRACE,
	[TYPE_CACHE] = COMMON | SHOW_PERIOD | LOCATION,
	[TYPE_RAW] = COMMON | SHOW_PERIOD | LOCATION | MEMORY,
	[TYPE_BREAKPOINT] = COMMON | SHOW_PERIOD | LOCATION,
	[TYPE_OTHER] = COMMON | SHOW_PERIOD | LOCATION,
};

static const struct {
	const char *name;
	enum event_type type;
} types[] = {
	{ "hw", TYPE_HARDWARE }, { "sw", TYPE_SOFTWARE },      { "trace", TYPE_TRACEPOINT },
	{ "raw", TYPE_RAW },     { "break", TYPE_BREAKPOINT },
};

static const struct {
	const char *name;
	uint32_t field;
	uint64_t needs; /* one of these in the sample; 0 if it needs nothing */
} fields[] = {
	{ "comm", SHOW_COMM, 0 },
	{ "pid", SHOW_PID, SAMPLE_TID },
	{ "tid", SHOW_TID, SAMPLE_TID },
	{ "cpu", SHOW_CPU, SAMPLE_CPU },
	{ "misc", SHOW_MISC, 0 },
	{ "tod", SHOW_TOD, SAMPLE_TIME },
	{ "time", SHOW_TIME, SAMPLE_TIME },
	{ "period", SHOW_PERIOD, 0 },
	{ "event", SHOW_EVENT, 0 },
	{ "flags", SHOW_FLAGS, 0 },
	{ "trace", SHOW_TRACE, 0 },
	{ "addr", SHOW_ADDR, SAMPLE_ADDR },
	{ "data_src", SHOW_DATA_SRC, SAMPLE_DATA_SRC },
	{ "weight", SHOW_WEIGHT, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT },
	{ "ins_lat", SHOW_INS_LAT, SAMPLE_WEIGHT_STRUCT },
	{ "retire_lat", SHOW_RETIRE_LAT, SAMPLE_WEIGHT_STRUCT },
	{ "cgroup", SHOW_CGROUP, SAMPLE_CGROUP },
	{ "ip", SHOW_IP, SAMPLE_IP },
	{ "sym", SHOW_SYM, 0 },
	{ "symoff", SHOW_SYMOFF, 0 },
	{ "dso", SHOW_DSO, 0 },
	{ "dsoff", SHOW_DSOFF, 0 },
	{ "srcline", SHOW_SRCLINE, 0 },
	{ "iregs", SHOW_IREGS, SAMPLE_REGS_INTR },
	{ "uregs", SHOW_UREGS, SAMPLE_REGS_USER },
	{ "brstack", SHOW_BRSTACK, 0 },
	{ "brstacksym", SHOW_BRSTACKSYM, 0 },
	{ "brstackoff", SHOW_BRSTACKOFF, 0 },
	{ "bpf-output", SHOW_BPF_OUTPUT, 0 },
	{ "phys_addr", SHOW_PHYS_ADDR, SAMPLE_PHYS_ADDR },
	{ "data_page_size", SHOW_DATA_PAGE_SIZE, SAMPLE_DATA_PAGE_SIZE },
	{ "code_page_size", SHOW_CODE_PAGE_SIZE, SAMPLE_CODE_PAGE_SIZE },
};

/* Those that need instructions to be decoded, or a hardware trace. */
static const char *const refused[] = {
	"insn",          "insnlen",    "disasm",      "brstackinsn", "brstackinsnlen",
	"brstackdisasm", "callindent", "synth",       "ipc",         "srccode",
	"metric",        "brcntr",     "machine_pid", "vcpu"
};

static struct tl_error *find_field(struct span name, uint32_t *field)
{
	struct suggestions near = { .wanted = name };

	array_each(known, fields) {
		*field = known->field;
		if (span_is(name, known->name))
			return NULL;
		suggest_consider(&near, known->name);
	}
	array_each(other, refused) {
		if (span_is(name, *other))
			return error_usage("tracelathe does not support the field '%s'", *other);
	}
	return error_usage("there is no field '%.*s'%s", SPAN_ARGS(name), suggest_sentence(&near));
}

/* Sets a bit for each type that the list is for. */
static struct tl_error *take_types(struct span *list, unsigned *chosen)
{
	*chosen = UINT32_MAX;
	if (!span_contains(*list, ":"))
		return NULL;
	struct span name = span_trim(span_split(list, ':'));

	array_each(known, types) {
		*chosen = 1U << known->type;
		if (span_is(name, known->name))
			return NULL;
	}
	return error_usage("'%.*s' is not hw, sw, trace, raw or break", SPAN_ARGS(name));
}

struct tl_error *perf_fields_choose(struct perf_field_choice *choice, const char *text)
{
	uint32_t listed = 0, added = 0, removed = 0, field;
	struct span list = span_of(text);
	unsigned chosen;

	TRY(take_types(&list, &chosen));
	while (list.size) {
		struct span name = span_trim(span_split(&list, ','));
		uint32_t *set = span_skip(&name, "+") ? &added :
				span_skip(&name, "-") ? &removed :
							&listed;

		TRY(find_field(name, &field));
		*set |= field;
	}
	if (listed && (added || removed))
		return error_usage("either list the fields, or add and remove them with + and -");
	for (unsigned type = 0; type <= TYPE_OTHER; type++) {
		if (!(chosen >> type & 1))
			continue;
		choice->is_typed[type] = chosen != UINT32_MAX;
		choice->is_replaced[type] |= !added && !removed;
		choice->added[type] =
			added || removed ? (choice->added[type] | added) & ~removed : listed;
		choice->removed[type] = (choice->removed[type] | removed) & ~added & ~listed;
	}
	return NULL;
}

static uint32_t fields_lacking(uint64_t recorded)
{
	uint32_t lacking = 0;

	array_each(known, fields)
		lacking |= known->needs && !(known->needs & recorded) ? known->field : 0;
	return lacking;
}

uint32_t perf_fields_of(const struct perf_field_choice *choice, enum event_type type,
			const struct perf_attr *attr, bool has_chains)
{
	bool is_chosen = choice->added[type] || choice->removed[type];
	/* perf shows the call chains of tracepoints only if no fields were chosen for them. */
	uint32_t usual = defaults[type] |
			 (type == TYPE_TRACEPOINT && has_chains && !is_chosen ? LOCATION : 0);
	uint32_t shown = ((choice->is_replaced[type] ? 0 : usual) | choice->added[type]) &
			 ~choice->removed[type];

	shown &= ~(uint32_t)(type == TYPE_TRACEPOINT ? 0 : SHOW_TRACE);
	shown |= shown & SHOW_DSOFF ? SHOW_DSO : 0;
	if (!attr)
		return shown & (COMMON | SHOW_PID | SHOW_TRACE);
	return shown & ~fields_lacking(attr->sample_type);
}

struct tl_error *perf_fields_check(const struct perf_field_choice *choice, enum event_type type,
				   uint64_t recorded)
{
	array_each(known, fields) {
		if (!choice->is_typed[type] &&
		    known->field & choice->added[type] & fields_lacking(recorded))
			return error_failed(
				"the field '%s' cannot be printed, as no event recorded it",
				known->name);
	}
	return NULL;
}
