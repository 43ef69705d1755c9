#include "tracepoint/printk_table.h"

#include "base/input.h"

/* The kernel escapes newlines, tabs and quotes, but not backslashes. */
static struct span unescape(char *at, struct span escaped)
{
	const char *start = at;

	while (escaped.size) {
		if (span_skip(&escaped, "\\n")) {
			*at++ = '\n';
		} else if (span_skip(&escaped, "\\t")) {
			*at++ = '\t';
		} else if (span_skip(&escaped, "\\\"")) {
			*at++ = '"';
		} else {
			*at++ = escaped.data[0];
			escaped = span_from(escaped, 1);
		}
	}
	return span_between(start, at);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct printk_entry *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

struct tl_error *printk_table_parse(struct printk_table *table)
{
	struct span text = bytes_span(&table->text);
	bool unreadable = memchr(text.data, 0, text.size) != NULL;

	while (text.size) {
		struct span line = span_split(&text, '\n');
		struct printk_entry entry;

		if (!span_take_u64(&line, 16, &entry.address) || !span_skip(&line, " : ")) {
			unreadable |= line.size != 0;
			continue;
		}
		if (span_skip(&line, "\"") && span_ends(line, "\""))
			line.size--;
		char *room = arena_array(&table->arena, char, line.size);

		if (!room)
			return error_no_memory();
		entry.escaped = line;
		entry.text = unescape(room, line);
		if (!vector_push(&table->entries, entry))
			return error_no_memory();
	}
	vector_sort(&table->entries, compare_addresses);
	return unreadable ? error_damaged("some of the trace_printk formats are unreadable") : NULL;
}

void printk_table_free(struct printk_table *table)
{
	vector_free(&table->text);
	vector_free(&table->entries);
	arena_free(&table->arena);
}

const struct printk_entry *printk_table_entry(const struct printk_table *table, uint64_t address)
{
	const struct printk_entry key = { .address = address };

	if (!table->entries.count)
		return NULL;
	return bsearch(&key, table->entries.items, table->entries.count, sizeof(key),
		       compare_addresses);
}

bool printk_table_find(const struct printk_table *table, uint64_t address, struct span *text)
{
	const struct printk_entry *entry = printk_table_entry(table, address);

	if (entry)
		*text = entry->text;
	return entry != NULL;
}
