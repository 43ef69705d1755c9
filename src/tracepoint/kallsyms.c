#include "tracepoint/kallsyms.h"

#include "base/digits.h"
#include "base/input.h"

#define USUAL_LINE 32

/* The value of eight hexadecimal characters; something else if they are not that. */
static uint32_t eight_hex_digits(const char *at)
{
	uint64_t characters = load_u64(at, !HOST_IS_BIG_ENDIAN);
	uint64_t nibbles = (characters + 9 * (characters >> 6 & EACH_BYTE(1))) & EACH_BYTE(0x0f);

	nibbles = (nibbles | nibbles >> 4) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles | nibbles >> 8) & 0x0000ffff0000ffff;
	return (uint32_t)(nibbles | nibbles >> 16);
}

/* There are over 100,000 of these to read before the first line can be printed. */
static bool take_address(struct span *line, uint64_t *address)
{
	if (line->size <= sizeof(hex_characters) || line->data[sizeof(hex_characters)] != ' ')
		return span_take_u64(line, 16, address);
	*address = (uint64_t)eight_hex_digits(line->data) << 32 | eight_hex_digits(line->data + 8);
	hex_characters expected = to_hex_characters(*address);

	if (memcmp((const char *)&expected, line->data, sizeof(expected)) != 0)
		return span_take_u64(line, 16, address);
	*line = span_from(*line, sizeof(expected));
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	const struct kallsyms_entry *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address) :
					  COMPARE(a->name, b->name);
}

/* The kernel's own symbols come sorted; only the modules' after them need the work. */
static bool sort_entries(struct kallsyms *table)
{
	struct kallsyms_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	size_t head = 1;

	while (head < count && entries[head - 1].address <= entries[head].address)
		head++;
	if (head >= count)
		return true;
	size_t tail = count - head;
	AUTO_FREE struct kallsyms_entry *rest = calloc(tail, sizeof(*rest));

	if (!rest)
		return false;
	memcpy(rest, entries + head, tail * sizeof(*rest));
	qsort(rest, tail, sizeof(*rest), compare_entries);
	while (tail) {
		if (head && entries[head - 1].address > rest[tail - 1].address)
			entries[--count] = entries[--head];
		else
			entries[--count] = rest[--tail];
	}
	return true;
}

struct tl_error *kallsyms_parse(struct kallsyms *table)
{
	struct span text = span_first(bytes_span(&table->text), UINT32_MAX);
	const char *start = text.data;
	size_t unreadable = memchr(text.data, 0, text.size) != NULL;

	if (!vector_reserve(&table->entries, text.size / USUAL_LINE))
		return error_no_memory();
	while (text.size) {
		struct span line = span_split(&text, '\n');
		struct kallsyms_entry entry;

		if (!take_address(&line, &entry.address) || line.size < 4 ||
		    !is_space(line.data[0]) || !is_space(line.data[2])) {
			unreadable += span_trim(line).size != 0;
			continue;
		}
		/* Absolute symbols are not addresses, and ARM marks its code with "$a" and the
		 * like. */
		if ((line.data[1] | 0x20) == 'a' || line.data[3] == '$')
			continue;
		entry.name = (uint32_t)(line.data + 3 - start);
		if (!vector_push(&table->entries, entry))
			return error_no_memory();
	}
	if (!sort_entries(table))
		return error_no_memory();
	return unreadable ? error_damaged("some lines of the kernel's symbols are unreadable") :
			    NULL;
}

void kallsyms_free(struct kallsyms *table)
{
	vector_free(&table->text);
	vector_free(&table->entries);
}

struct kernel_symbol kallsyms_at(const struct kallsyms *table, size_t index)
{
	const struct kallsyms_entry *entries = table->entries.items;
	struct kernel_symbol symbol = { .address = entries[index].address };
	struct span rest = span_from(bytes_span(&table->text), entries[index].name);
	struct span line = span_to_nul(span_split(&rest, '\n'));

	for (symbol.name.data = line.data; symbol.name.size < line.size; symbol.name.size++) {
		if (is_space(line.data[symbol.name.size]))
			break;
	}
	line = span_trim(span_from(line, symbol.name.size));
	symbol.module = span_skip(&line, "[") ? span_split(&line, ']') : SPAN("");
	while (++index < table->entries.count && !symbol.size)
		symbol.size = entries[index].address - symbol.address;
	return symbol;
}

bool kallsyms_find(const struct kallsyms *table, uint64_t address, enum alias_rule rule,
		   struct kernel_symbol *symbol)
{
	const struct kallsyms_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	size_t low = 0, high = count, met = 0;

	/* Under kptr_restrict every address reads 0. Nothing says where the last symbol ends. */
	if (!count || !address || address < entries[0].address ||
	    address > entries[count - 1].address)
		return false;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (entries[middle].address > address) {
			high = middle;
			continue;
		}
		met = middle;
		low = entries[middle].address == address ? high : middle + 1;
	}
	size_t first = met, last = met;

	if (!entries[met].address)
		return false;
	while (first && entries[first - 1].address == entries[met].address)
		first--;
	while (last + 1 < count && entries[last + 1].address == entries[met].address)
		last++;
	/* libtraceevent holds equal addresses in reverse order. */
	*symbol = kallsyms_at(table, rule == ALIAS_TRACE_CMD ? first + last - met : first);
	return true;
}

uint64_t kallsyms_address_of(const struct kallsyms *table, struct span name)
{
	struct span text = bytes_span(&table->text);

	vector_each(entry, &table->entries) {
		struct span found = span_from(text, entry->name);

		if (found.size > name.size && is_space(found.data[name.size]) &&
		    span_equal(span_first(found, name.size), name))
			return entry->address;
	}
	return 0;
}
