#include "base/json.h"

#include <math.h>

/* What precedes a value. */
static void json_key(struct text *out, const char *key)
{
	if (out->size && !strchr("{[:", out->data[out->size - 1]))
		text_char(out, ',');
	if (key) {
		text_char(out, '"');
		text_string(out, key);
		text_string(out, "\":");
	}
}

void json_open(struct text *out, const char *key, char bracket)
{
	json_key(out, key);
	text_char(out, bracket);
}

void json_close(struct text *out, char bracket)
{
	text_char(out, bracket);
}

void json_span(struct text *out, const char *key, struct span value)
{
	json_key(out, key);
	text_json_string(out, value);
}

void json_string(struct text *out, const char *key, const char *value)
{
	json_key(out, key);
	if (value)
		text_json_string(out, span_of(value));
	else
		text_string(out, "null");
}

void json_bool(struct text *out, const char *key, bool value)
{
	json_key(out, key);
	text_string(out, value ? "true" : "false");
}

void json_integer(struct text *out, const char *key, int64_t value)
{
	json_key(out, key);
	text_signed(out, value);
}

void json_wide(struct text *out, const char *key, int64_t value)
{
	json_open(out, key, '"');
	text_signed(out, value);
	text_char(out, '"');
}

void json_real(struct text *out, const char *key, double value)
{
	json_key(out, key);
	if (fabs(value) < 0x1p53 && value == (double)(int64_t)value)
		text_signed(out, (int64_t)value);
	else if (isfinite(value))
		text_printf(out, "%.15g", value);
	else
		text_string(out, "null");
}
