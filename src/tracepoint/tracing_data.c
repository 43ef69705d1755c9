#include "tracepoint/tracing_data.h"

#include "model/uname.h"
#include "tracepoint/event_format.h"
#include "tracepoint/format_list.h"
#include "tracepoint/printers/blk.h"
#include "tracepoint/roles.h"

/* Far above any kernel's, even with every module loaded. */
#define MAX_KALLSYMS_SIZE (512 * MIB)

void tracing_data_init(struct tracing_data *tracing, struct trace *trace, bool swap,
		       unsigned long_size)
{
	*tracing = (struct tracing_data){ .trace = trace, .swap = swap };
	tracing->long_size = long_size == 4 ? 4 : 8;
	pthread_mutex_init(&tracing->lock, NULL);
	trace->tracing = tracing;
}

void tracing_data_free(struct tracing_data *tracing)
{
	vector_free(&tracing->by_id);
	kallsyms_free(&tracing->kallsyms);
	printk_table_free(&tracing->printk);
	pthread_mutex_destroy(&tracing->lock);
}

static bool find_page_field(struct span text, const char *name, uint64_t *offset, uint64_t *size)
{
	return span_seek(&text, name) && span_number_after(text, "offset:", offset) &&
	       span_number_after(text, "size:", size);
}

bool tracing_split_headers(struct cursor *in, struct span *page, struct span *event)
{
	bool named = cursor_accept(in, "header_page");

	*page = cursor_bytes(in, cursor_u64(in));
	named &= cursor_accept(in, "header_event");
	*event = cursor_bytes(in, cursor_u64(in));
	return named && !cursor_overran(in);
}

struct tl_error *tracing_read_headers(struct tracing_data *tracing, struct cursor *in)
{
	struct span page, event;
	uint64_t offset, size;

	if (!tracing_split_headers(in, &page, &event))
		return error_damaged("the description of the ring buffer is unreadable");
	if (find_page_field(page, " commit;", &offset, &size) && (size == 4 || size == 8))
		tracing->long_size = (uint8_t)size;
	if (find_page_field(page, " data;", &offset, &size))
		tracing->page_size = (uint32_t)(offset + size);
	return NULL;
}

struct tl_error *tracing_read_task_names(struct tracing_data *tracing, struct span text)
{
	struct trace *trace = tracing->trace;
	bool unreadable = memchr(text.data, 0, text.size) != NULL;

	while (text.size) {
		struct span line = span_split(&text, '\n');
		uint64_t tid;

		/* A name can hold a newline, so a line without an id is no sign of damage. */
		if (!span_take_u64(&line, 10, &tid) || !span_skip(&line, " ") || !line.size)
			continue;
		const char *name = arena_string(&trace->arena, line);

		if (!name || !map_put(&trace->saved_names, (uint32_t)tid, name))
			return error_no_memory();
	}
	return unreadable ? error_damaged("some of the saved task names are unreadable") : NULL;
}

static struct tl_error *add_tracepoint(struct tracing_data *tracing, struct tracepoint *tracepoint)
{
	size_t id = tracepoint->id;

	while (tracing->by_id.count <= id) {
		if (!vector_push(&tracing->by_id, NULL))
			return error_no_memory();
	}
	/* Systems can be saved twice. */
	if (tracing->by_id.items[id]) {
		if (!strcmp(tracing->by_id.items[id]->class.name, tracepoint->class.name))
			return NULL;
		return error_damaged("two event formats have the id %zu", id);
	}
	tracing->by_id.items[id] = tracepoint;
	tracepoint->class.is_tracepoint = true;
	tracepoint->class.prepare = event_format_prepare;
	tracepoint->class.role =
		role_of_tracepoint(tracepoint->class.system, tracepoint->class.name);
	return trace_add_class(tracing->trace, &tracepoint->class);
}

struct tl_error *tracing_add_format(struct tracing_data *tracing, const char *system,
				    struct span text, uint64_t offset)
{
	struct arena *arena = &tracing->trace->arena;
	struct span rest = text;
	struct span name = span_split(&rest, '\n');
	uint64_t id;

	if (!span_skip(&name, "name: ") || !span_skip(&rest, "ID: ") ||
	    !span_take_u64(&rest, 10, &id) || id > UINT16_MAX)
		return error_damaged("an event format has no name or id");
	struct tracepoint *tracepoint = arena_new(arena, struct tracepoint);

	if (!tracepoint || !(tracepoint->class.name = arena_string(arena, name)))
		return error_no_memory();
	tracepoint->class.system = system;
	tracepoint->id = (uint32_t)id;
	tracepoint->text = text;
	tracepoint->offset = offset;
	return add_tracepoint(tracing, tracepoint);
}

struct tl_error *tracing_read_formats(struct tracing_data *tracing, struct cursor *in,
				      const char *only_system, uint64_t offset, bool in_place)
{
	struct format_list list = format_list_over(in, only_system);
	struct trace *trace = tracing->trace;
	struct listed_format format;
	const char *system = "";

	while (format_list_next(&list, &format)) {
		uint64_t place = offset + (in_place ? (uint64_t)(format.text.data - in->start) : 0);

		if (!span_is(format.system, system) &&
		    !(system = arena_string(&trace->arena, format.system)))
			return error_no_memory();
		TRY(findings_absorb(&trace->findings, place,
				    tracing_add_format(tracing, system, format.text, place)));
	}
	if (list.damage)
		findings_damage(&trace->findings,
				offset + (in_place ? (uint64_t)(list.damage - in->start) : 0),
				"some event formats are unreadable");
	return NULL;
}

const struct tracepoint *tracing_find(const struct tracing_data *tracing, const char *system,
				      const char *name)
{
	vector_each(entry, &tracing->by_id) {
		if (*entry && !strcmp((*entry)->class.name, name) &&
		    !strcmp((*entry)->class.system, system))
			return *entry;
	}
	return NULL;
}

static struct tl_error *add_remark(struct tracing_data *tracing, struct tracepoint *remark,
				   const char *name, enum role role)
{
	remark->is_built_in = remark->class.is_tracepoint = true;
	remark->class.system = "";
	remark->class.name = name;
	remark->class.role = role;
	remark->class.prepared = true;
	return trace_add_class(tracing->trace, &remark->class);
}

static struct tl_error *add_remarks(struct tracing_data *tracing)
{
	struct field *count = arena_new(&tracing->trace->arena, struct field);

	if (!count)
		return error_no_memory();
	*count = (struct field){ .name = "count", .type = "unsigned long", .swap = tracing->swap };
	count->size = tracing->long_size;
	field_make_integer(count);
	tracing->loss.class.fields = tracing->loss.class.parts[PART_COUNT] = count;
	tracing->loss.class.field_count = 1;
	TRY(add_remark(tracing, &tracing->loss, "lost_events", ROLE_LOSS));
	return add_remark(tracing, &tracing->unreadable, "unknown", ROLE_UNREADABLE);
}

/* "6.1.0-61-amd64" */
static unsigned release_in(struct span release)
{
	uint64_t major, minor;

	if (!span_take_u64(&release, 10, &major) || !span_skip(&release, ".") ||
	    !span_take_u64(&release, 10, &minor))
		return 0;
	return (unsigned)KERNEL_RELEASE(major & 0xff, minor & 0xff);
}

struct tl_error *tracing_finish(struct tracing_data *tracing)
{
	tracing->release = release_in(trace_uname(tracing->trace).release);
	TRY(blk_add_format(tracing));
	return add_remarks(tracing);
}

struct tl_error *tracing_use_kallsyms(struct tracing_data *tracing, const char *path)
{
	struct kallsyms *table = &tracing->kallsyms;
	struct input input;

	TRY(input_open(&input, path));
	struct tl_error *error = input_load(&input, 0, MAX_KALLSYMS_SIZE, &table->text);

	input_close(&input);
	if (error)
		return error;
	tracing->loaded[TABLE_KALLSYMS] = true;
	error = kallsyms_parse(table);
	if (!error || error->kind != ERROR_DAMAGED)
		return error;
	error_free(error);
	return error_failed("%s has lines that are not \"ADDRESS TYPE NAME\", as in /proc/kallsyms",
			    path);
}

static void load_table(const struct tracing_data *shared, enum tracing_table table)
{
	struct tracing_data *tracing = (struct tracing_data *)shared;
	struct trace *trace = tracing->trace;
	bool symbols = table == TABLE_KALLSYMS;

	if (!once_begin(&tracing->loaded[table], &tracing->lock))
		return;
	struct tl_error *error = tracing->load(
		trace, table, symbols ? &tracing->kallsyms.text : &tracing->printk.text);

	if (!error)
		error = symbols ? kallsyms_parse(&tracing->kallsyms) :
				  printk_table_parse(&tracing->printk);
	findings_fail(&trace->findings,
		      findings_absorb(&trace->findings, tracing->table_offsets[table], error));
	once_end(&tracing->loaded[table], &tracing->lock);
}

const struct kallsyms *tracing_kallsyms(const struct tracing_data *tracing)
{
	static const struct kallsyms none;

	if (!tracing)
		return &none;
	load_table(tracing, TABLE_KALLSYMS);
	return &tracing->kallsyms;
}

const struct printk_table *tracing_printk(const struct tracing_data *tracing)
{
	static const struct printk_table none;

	if (!tracing)
		return &none;
	load_table(tracing, TABLE_PRINTK);
	return &tracing->printk;
}
