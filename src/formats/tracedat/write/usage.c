#include "formats/tracedat/write/usage.h"

#define WORD 4

static const char *saved_name(const struct trace *trace, uint32_t tid)
{
	const char *name = map_get(&trace->saved_names, tid);

	return name ? name : "";
}

struct tl_error *usage_add_task(struct usage *usage, struct usage_cache *cache,
				const struct event *event, const char *name)
{
	const struct trace *trace = event->class->trace;
	uint32_t tid = load_u32(event->payload + RECORD_TID_OFFSET, trace->tracing->swap);
	const char *known = map_get(&usage->names, tid);

	/* The file has one name for a task. Like the tracer, keep the last of those that change. */
	if (known && (!trace->has_side_records || !name || !strcmp(known, name)))
		return NULL;
	known = saved_name(trace, tid);
	if (!*known && name && !(known = intern(&cache->names, span_of(name))))
		return error_no_memory();
	return map_put(&usage->names, tid, known) ? NULL : error_no_memory();
}

static bool add_symbol(struct usage *usage, const struct tracing_data *tracing, uint64_t address)
{
	const struct kallsyms *table = tracing_kallsyms(tracing);
	struct kernel_symbol symbol;

	/* Which of its aliases trace-cmd shows depends on the whole table, so keep that one. */
	if (!kallsyms_find(table, address, ALIAS_TRACE_CMD, &symbol))
		return true;
	if (!map_put(&usage->symbols, symbol.address, symbol.name.data))
		return false;
	/* A symbol ends where the next begins. */
	address = symbol.address + symbol.size;
	return map_get(&usage->symbols, address) ||
	       !kallsyms_find(table, address, ALIAS_FIRST, &symbol) ||
	       map_put(&usage->symbols, address, symbol.name.data);
}

static bool add_address(struct usage *usage, struct usage_cache *cache,
			const struct tracing_data *tracing, uint64_t address)
{
	struct recent_address *recent =
		&cache->recent[hash_integer(address) >> (64 - RECENT_ADDRESS_BITS)];

	if (recent->usage == usage && recent->address == address)
		return true;
	*recent = (struct recent_address){ usage, address };
	const struct printk_entry *string = printk_table_entry(tracing_printk(tracing), address);

	return (!string || map_put(&usage->strings, address, string)) &&
	       add_symbol(usage, tracing, address);
}

/* Any kernel long may be printed as a symbol or a string, by a format, a plugin or a filter. */
static bool add_addresses(struct usage *usage, struct usage_cache *cache,
			  const struct tracing_data *tracing, struct span bytes, size_t step)
{
	for (; bytes.size >= tracing->long_size; bytes = span_from(bytes, step)) {
		if (!add_address(usage, cache, tracing,
				 load_unsigned(bytes.data, tracing->long_size, tracing->swap)))
			return false;
	}
	return true;
}

static bool is_type_name(struct span word)
{
	static const char *const keywords[] = { "unsigned", "signed", "long", "int",
						"short",    "char",   "void", "const",
						"bool",     "struct", "enum" };

	array_each(keyword, keywords) {
		if (span_is(word, *keyword))
			return true;
	}
	return span_ends(word, "_t") || is_digit(word.data[word.size - 1]);
}

/* Removes the next word outside quotes. Empty at the end. */
static struct span take_word(struct span *text)
{
	bool quoted = false;
	size_t size = 0;

	while (text->size && (quoted || !is_word(text->data[0]))) {
		quoted ^= text->data[0] == '"';
		*text = span_from(*text, text->data[0] == '\\' ? 2 : 1);
	}
	while (size < text->size && is_word(text->data[size]))
		size++;
	struct span word = span_first(*text, size);

	*text = span_from(*text, size);
	return word;
}

static bool add_variable(struct usage *usage, const struct kallsyms *table, struct span name)
{
	struct span text = bytes_span(&table->text);

	/* A search takes long, and many formats name the same variable. */
	if (intern_find(&usage->words, name))
		return true;
	if (!intern(&usage->words, name))
		return false;
	for (const char *at = text.data;
	     (at = memmem(at, (size_t)(span_end(text) - at), name.data, name.size));
	     at += name.size) {
		if (at > text.data && at[-1] == ' ' && at + name.size < span_end(text) &&
		    is_space(at[name.size]))
			return map_put(&usage->variables, (uint64_t)(at - text.data), at);
	}
	return true;
}

struct span usage_next_variable(const struct event_class *class, struct span *format)
{
	for (struct span word; (word = take_word(format)).size;) {
		if (span_is(word, "struct") || span_is(word, "enum"))
			take_word(format);
		if (span_is(word, TEXT_START))
			return word;
		if (word.data[0] >= 'a' && !span_starts(*format, "(") && !is_type_name(word) &&
		    !class_field(class, word))
			return word;
	}
	return SPAN("");
}

static bool add_variables(struct usage *usage, const struct event_class *class)
{
	struct span text = tracepoint_of(class)->print_format;
	const struct kallsyms *table = tracing_kallsyms(class->trace->tracing);

	for (struct span name; (name = usage_next_variable(class, &text)).size;) {
		if (!add_variable(usage, table, name))
			return false;
		if (!span_is(name, TEXT_START))
			continue;
		usage->text_start = kallsyms_address_of(table, name);
		if (!map_put(&usage->relative, class->index, class))
			return false;
	}
	return true;
}

static bool add_class(struct usage *usage, const struct event_class *class)
{
	if (map_get(&usage->classes, class->index))
		return true;
	usage->has_calls |= class->role == ROLE_CALL || class->role == ROLE_CALL_ENTRY ||
			    class->role == ROLE_CALL_EXIT;
	return map_put(&usage->classes, class->index, class) && add_variables(usage, class);
}

static bool add_field(struct usage *usage, struct usage_cache *cache, const struct field *field,
		      const struct event *event)
{
	const struct trace *trace = event->class->trace;
	const struct tracing_data *tracing = trace->tracing;

	if (field->is_common || field->kind == FIELD_STRING)
		return true;
	if (field->kind == FIELD_INTEGER && field->size == sizeof(uint32_t) &&
	    span_ends(span_of(field->name), "id")) {
		uint32_t tid = (uint32_t)field_integer(field, event);
		const char *name = saved_name(trace, tid);

		if (*name && !map_put(&usage->names, tid, name))
			return false;
	}
	if (usage->text_start && field->kind == FIELD_INTEGER &&
	    map_get(&usage->relative, event->class->index))
		return add_address(usage, cache, tracing,
				   usage->text_start + field_integer(field, event));
	return field->element_size < tracing->long_size ||
	       add_addresses(usage, cache, tracing, field_bytes(field, event), tracing->long_size);
}

struct tl_error *usage_add_event(struct usage *usage, struct usage_cache *cache,
				 const struct event *event)
{
	const struct event_class *class = event->class;
	bool has_memory = add_class(usage, class);

	/* A stack is longer than its format says, and bprint's arguments have no format at all. */
	if (class->role == ROLE_STACK || !strcmp(class->name, "bprint"))
		has_memory &= add_addresses(usage, cache, class->trace->tracing,
					    event_payload(event), WORD);
	for (size_t i = 0; has_memory && i < class->field_count; i++)
		has_memory = add_field(usage, cache, &class->fields[i], event);
	return has_memory ? NULL : error_no_memory();
}

void usage_free(struct usage *usage)
{
	map_free(&usage->classes);
	map_free(&usage->relative);
	map_free(&usage->names);
	map_free(&usage->symbols);
	map_free(&usage->variables);
	map_free(&usage->strings);
	intern_free(&usage->words);
}
