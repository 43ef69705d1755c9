#include "formats/ftrace_text/scanner.h"

#include "base/wide.h"
#include "formats/ftrace_text/calls.h"

#define MAX_MEMORIES 100000
#define DEEPEST_FIRST_CALL 128
/* In place of a depth: the memory of a CPU's task. */
#define RUNNING_TASK 0xffff

struct memory {
	uint64_t value;
	uint64_t block; /* in which it was last set or recalled */
};

void scanner_free(struct scanner *scanner)
{
	map_free(&scanner->memories);
	arena_free(&scanner->arena);
}

void scanner_restart(struct scanner *scanner, size_t first_hint)
{
	if (scanner->memories.count > MAX_MEMORIES)
		scanner_free(scanner);
	scanner->block++;
	scanner->next_hint = first_hint;
	scanner->open_class = NULL;
}

/* Calls belong to their thread; each CPU has an idle one, and perhaps one that is not yet known. */
static struct memory *memory_of(struct scanner *scanner, int32_t tid, int32_t cpu, int32_t depth)
{
	uint64_t key = (uint64_t)(uint32_t)tid << 32 |
		       (uint64_t)(uint16_t)(tid > 0 ? 0 : cpu) << 16 | (uint16_t)depth;
	struct memory *memory = map_get(&scanner->memories, key);

	if (memory || !(memory = arena_new(&scanner->arena, struct memory)))
		return memory;
	return map_put(&scanner->memories, key, memory) ? memory : NULL;
}

static struct tl_error *recall(struct scanner *scanner, struct memory *memory)
{
	struct text_file *file = scanner->file;

	if (!memory)
		return error_no_memory();
	if (likely(memory->block == scanner->block))
		return NULL;
	memory->block = scanner->block;
	if (scanner->is_surveying)
		return vector_push(&file->hints, memory->value) ? NULL : error_no_memory();
	memory->value = scanner->next_hint < file->hints.count ?
				file->hints.items[scanner->next_hint++] :
				0;
	return NULL;
}

/* The first banner of a CPU tells whose the lines before it were. */
static struct tl_error *name_first_task(struct scanner *scanner, const struct line *line)
{
	struct text_file *file = scanner->file;

	for (int32_t depth = 0; depth < DEEPEST_FIRST_CALL; depth++) {
		struct memory *from = memory_of(scanner, UNKNOWN_ID, line->cpu, depth);
		struct memory *to = memory_of(scanner, line->previous.tid, line->cpu, depth);

		if (!from || !to)
			return error_no_memory();
		*to = *from;
	}
	if (!scanner->is_surveying || map_get(&file->first_tasks, (uint64_t)line->cpu))
		return NULL;
	int32_t *tid = arena_new(&file->trace.arena, int32_t);

	if (!tid || !map_put(&file->first_tasks, (uint64_t)line->cpu, tid))
		return error_no_memory();
	*tid = line->previous.tid;
	return NULL;
}

/* Without a column for the task, a function graph names it only when it changes. */
static struct tl_error *follow_task(struct scanner *scanner, struct line *line)
{
	struct memory *running = memory_of(scanner, 0, line->cpu, RUNNING_TASK);

	TRY(recall(scanner, running));
	if (line->kind == LINE_BANNER && !running->value)
		TRY(name_first_task(scanner, line));
	if (line->tid == UNKNOWN_ID)
		line->tid = (int32_t)(running->value - 1);
	running->value = (uint64_t)((int64_t)line->tid + 1);
	return NULL;
}

static struct tl_error *follow_call(struct scanner *scanner, struct scanned *scanned)
{
	const struct line *line = &scanned->line;

	TRY(function_address(scanner->file, line->call.function, scanner->is_surveying,
			     &scanned->function));
	if (line->kind == LINE_CALL)
		return function_address(scanner->file, line->call.caller, scanner->is_surveying,
					&scanned->caller);
	if (line->kind == LINE_LEAF)
		return NULL;
	struct memory *open =
		memory_of(scanner, line->tid, line->cpu, MIN(line->call.depth, RUNNING_TASK - 1));

	if (line->kind == LINE_EXIT && !scanned->function) {
		TRY(recall(scanner, open));
		scanned->function = open->value;
	}
	if (!open)
		return error_no_memory();
	*open = (struct memory){ line->kind == LINE_ENTRY ? scanned->function : 0, scanner->block };
	return NULL;
}

/* After a trace_printk() without a newline, the kernel prints the next event on the same line. */
static void put_back_next_event(struct scanner *scanner, struct span *rest, struct scanned *scanned)
{
	struct span message = scanned->line.message, search = message;
	struct line next;

	if (!memchr(message.data, '[', message.size) || !span_seek(&search, " [0"))
		return;
	const char *dash = memrchr(message.data, '-', (size_t)(search.data - message.data));

	if (!dash || dash - message.data < TASK_COLUMNS ||
	    !line_parse_columns(&next, span_between(dash - TASK_COLUMNS, span_end(message))))
		return;
	const char *start = dash - TASK_COLUMNS;

	scanned->text = span_between(scanned->text.data, start);
	scanned->line.message = span_between(message.data, start);
	*rest = span_between(start, span_end(*rest));
	scanner->line_number--;
}

static struct tl_error *resolve_event(struct scanner *scanner, struct span *rest,
				      struct scanned *scanned)
{
	struct line *line = &scanned->line;

	TRY(text_class_for(scanner->file, line, scanner->is_surveying, &scanned->class));
	struct text_class *class = scanned->class;

	if (!class) {
		line->kind = LINE_UNREADABLE;
		return NULL;
	}
	if (!*class->class.system && !line->in_comment)
		put_back_next_event(scanner, rest, scanned);
	/* What follows a list of values is no part of it. */
	bool is_free_text = class->is_print || class->class.role == ROLE_STACK ||
			    (!class->forms && !class->has_arguments &&
			     !message_starts_with_value(line->message));

	if (line->in_comment ? !span_ends(scanned->text, " */") : is_free_text)
		scanner->open_class = class;
	scanner->in_comment = line->in_comment;
	return NULL;
}

static void correct_time(const struct scanner *scanner, struct line *line)
{
	const struct time_options *options = &scanner->file->time;

	if (line->time_form == TIME_ABSENT)
		line->time = (int64_t)scanner->line_number - 1;
	else if (line->time_form == TIME_COUNT && options->frequency)
		line->time = (int64_t)MIN(
			multiply_divide((uint64_t)line->time, NS_PER_SECOND, options->frequency),
			INT64_MAX);
	line->time = add_saturating(line->time, options->offset);
}

struct tl_error *scanner_resolve(struct scanner *scanner, struct span *rest,
				 struct scanned *scanned)
{
	struct line *line = &scanned->line;

	if (line->kind == LINE_CONTINUATION)
		return NULL;
	scanner->open_class = NULL;
	if (line->kind == LINE_BANNER)
		return follow_task(scanner, line);
	if (line->kind > LINE_EVENT)
		return NULL;
	correct_time(scanner, line);
	if (line->tid == UNKNOWN_ID)
		TRY(follow_task(scanner, line));
	return line_is_call(line) ? follow_call(scanner, scanned) :
				    resolve_event(scanner, rest, scanned);
}

struct span scanner_trim(const struct text_file *file, struct span text)
{
	while (text.size && text.data[text.size - 1] == '\r')
		text.size--;
	if (unlikely(file->is_escaped) && !drop_suffix(&text, "\\n\\") &&
	    !drop_suffix(&text, "\\n\";"))
		drop_suffix(&text, "\";");
	return text;
}

static bool continues(const struct scanner *scanner, const struct scanned *scanned)
{
	struct span text = scanned->text;

	if (!scanner->open_class ||
	    (scanned->line.kind != LINE_UNREADABLE && scanned->line.kind != LINE_BLANK))
		return false;
	if (scanner->open_class->class.role != ROLE_STACK)
		return true;
	take_blanks(&text);
	return !text.size || span_starts(text, "=>") || span_starts(text, "*/");
}

void scanner_split(struct scanner *scanner, struct span *rest, struct scanned *scanned)
{
	scanned->text = scanner_trim(scanner->file, span_split(rest, '\n'));
	scanner->line_number++;
	line_parse(&scanned->line, scanned->text, scanner->file->is_graph);
	/* No tracer prints one. A zeroed block joins the start of one line to the end of another.
	 */
	if (unlikely(scanner->file->has_nuls) &&
	    memchr(scanned->text.data, '\0', scanned->text.size)) {
		scanned->line.kind = LINE_UNREADABLE;
		return;
	}
	if (!continues(scanner, scanned))
		return;
	scanned->line.kind = LINE_CONTINUATION;
	scanned->line.message = scanned->text;
	scanned->class = scanner->open_class;
	if (scanner->in_comment && drop_suffix(&scanned->line.message, " */"))
		scanner->open_class = NULL;
}
