#include "base/span.h"

bool span_seek(struct span *span, const char *needle)
{
	size_t size = strlen(needle);
	const char *found = memmem(span->data, span->size, needle, size);

	if (found)
		*span = span_between(found + size, span_end(*span));
	return found != NULL;
}

struct span span_trim(struct span span)
{
	while (span.size && is_space(span.data[0]))
		span = span_from(span, 1);
	while (span.size && is_space(span.data[span.size - 1]))
		span.size--;
	return span;
}

bool span_take_u64(struct span *span, unsigned base, uint64_t *value)
{
	struct span rest = *span;
	uint64_t sum = 0;
	size_t count = 0;

	if ((base == 0 || base == 16) && (span_skip(&rest, "0x") || span_skip(&rest, "0X")))
		base = 16;
	else if (base == 0)
		base = span_starts(rest, "0") ? 8 : 10;
	for (; count < rest.size && digit_value(rest.data[count]) < base; count++) {
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit_value(rest.data[count]), &sum))
			return false;
	}
	if (!count)
		return false;
	*span = span_from(rest, count);
	*value = sum;
	return true;
}

bool span_take_i64(struct span *span, unsigned base, int64_t *value)
{
	struct span rest = *span;
	bool negative = span_skip(&rest, "-");
	uint64_t magnitude;

	if (!negative)
		span_skip(&rest, "+");
	if (!span_take_u64(&rest, base, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*span = rest;
	*value = (int64_t)(negative ? -magnitude : magnitude);
	return true;
}

bool span_number_after(struct span text, const char *key, uint64_t *value)
{
	if (!span_seek(&text, key))
		return false;
	text = span_trim(text);
	return span_take_u64(&text, 10, value);
}
