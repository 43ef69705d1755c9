#include "engine/window.h"

#include <time.h>

#include "base/times.h"
#include "base/wide.h"

/* Decimals beyond these are below a nanosecond in every unit. */
#define MAX_SCALE ((uint64_t)1000000000000000)

static const struct {
	const char *name;
	uint64_t nanoseconds;
} units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "µs", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_SECOND },
	{ "m", 60 * (uint64_t)NS_PER_SECOND },
	{ "min", 60 * (uint64_t)NS_PER_SECOND },
	{ "h", 3600 * (uint64_t)NS_PER_SECOND },
};

/* whole + fraction / scale, kept apart so that no digit is lost to floating point. */
struct decimal {
	uint64_t whole, fraction, scale;
};

static bool take_decimal(struct span *text, struct decimal *number)
{
	*number = (struct decimal){ .scale = 1 };
	bool has_digits = span_take_u64(text, 10, &number->whole);

	if (!span_skip(text, "."))
		return has_digits;
	for (; text->size && is_digit(text->data[0]); *text = span_from(*text, 1)) {
		has_digits = true;
		if (number->scale < MAX_SCALE) {
			number->fraction = number->fraction * 10 + digit_value(text->data[0]);
			number->scale *= 10;
		}
	}
	return has_digits;
}

static bool scaled(struct decimal number, uint64_t unit, int64_t *value)
{
	return !__builtin_mul_overflow(number.whole, unit, value) &&
	       !__builtin_add_overflow(*value, multiply_divide(number.fraction, unit, number.scale),
				       value);
}

bool parse_duration(struct span text, enum clock_unit unit, int64_t *value)
{
	struct decimal number;

	if (!take_decimal(&text, &number))
		return false;
	text = span_trim(text);
	if (!text.size && unit == UNIT_COUNTS)
		return !number.fraction && scaled(number, 1, value);
	array_each(known, units) {
		if (unit == UNIT_NANOSECONDS && span_is(text.size ? text : SPAN("s"), known->name))
			return scaled(number, known->nanoseconds, value);
	}
	return false;
}

static bool parse_percentage(struct span text, struct time_span trace, int64_t *time)
{
	uint64_t length = time_between(trace.first, trace.last);
	struct decimal number;

	if (!take_decimal(&text, &number) || !span_is(span_trim(text), "%") ||
	    number.whole + (number.fraction != 0) > 100 || number.whole > 100)
		return false;
	*time = (int64_t)((uint64_t)trace.first +
			  multiply_divide(length, number.whole * number.scale + number.fraction,
					  100 * number.scale));
	return true;
}

/* Local time, unless a zone follows. A time of day alone is on the day of `start`. */
static bool parse_date(const char *text, int64_t start, int64_t *time)
{
	struct tm parts = { 0 };
	struct decimal seconds = { .scale = 1 };
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	int64_t nanoseconds;

	if (rest && (*rest == ' ' || *rest == 'T'))
		rest = strptime(rest + 1, "%H:%M", &parts);
	else if (!rest && localtime_r(&(time_t){ start / NS_PER_SECOND }, &parts))
		rest = strptime(text, "%H:%M", &parts);
	parts.tm_sec = 0;
	parts.tm_isdst = -1;
	if (!rest)
		return false;
	struct span tail = span_of(rest);

	if (span_skip(&tail, ":") && (!take_decimal(&tail, &seconds) || seconds.whole > 60))
		return false;
	tail = span_trim(tail);
	if (tail.size &&
	    (!(rest = strptime(tail.data, "%z", &parts)) || span_trim(span_of(rest)).size))
		return false;
	int64_t zone = parts.tm_gmtoff;
	int64_t minute = tail.size ? timegm(&parts) - zone : mktime(&parts);

	return scaled(seconds, NS_PER_SECOND, &nanoseconds) &&
	       !__builtin_mul_overflow(minute, NS_PER_SECOND, time) &&
	       !__builtin_add_overflow(*time, nanoseconds, time);
}

struct tl_error *parse_time(const char *text, struct time_span trace, enum clock_unit unit,
			    int64_t *time)
{
	struct span whole = span_trim(span_of(text));
	struct span rest = whole;
	int64_t amount;

	if (trace.first > trace.last)
		trace = (struct time_span){ 0, 0 };
	if (span_skip(&rest, "+") && parse_duration(rest, unit, &amount))
		*time = add_saturating(trace.first, amount);
	else if (rest.size == whole.size && span_skip(&rest, "-") &&
		 parse_duration(rest, unit, &amount))
		*time = add_saturating(trace.last, -amount);
	else if (!parse_duration(whole, unit, time) && !parse_percentage(whole, trace, time) &&
		 (unit == UNIT_COUNTS || !parse_date(whole.data, trace.first, time)))
		return error_usage("'%s' is not a time; write it like %s", text,
				   unit == UNIT_COUNTS ?
					   "123456, +1000, -1000 or 40%, as this trace's clock has "
					   "no seconds" :
					   "25.3, +100ms, -2s, 40% or '2024-05-01 12:30:00.5'");
	return NULL;
}

void text_time_span(struct text *out, struct time_span span, enum clock_unit unit)
{
	text_time(out, span.first, unit);
	text_string(out, " to ");
	text_time(out, span.last, unit);
}
