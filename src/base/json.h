/*
 * Writes JSON into a text, commas included. `key` names a member of an object, and needs no
 * escapes; it is NULL for an item of an array and for the outermost value.
 */
#pragma once

#include "base/text.h"

/* The brackets are '{' and '}', or '[' and ']'. */
void json_open(struct text *out, const char *key, char bracket);
void json_close(struct text *out, char bracket);

/* Bytes that are not UTF-8 become U+FFFD. */
void json_span(struct text *out, const char *key, struct span value);
/* null for NULL. */
void json_string(struct text *out, const char *key, const char *value);
void json_bool(struct text *out, const char *key, bool value);
/* For what stays below 2^53, where JavaScript starts to round. */
void json_integer(struct text *out, const char *key, int64_t value);
/* A decimal string, for times and whatever else may not. */
void json_wide(struct text *out, const char *key, int64_t value);
/* null unless it is finite. */
void json_real(struct text *out, const char *key, double value);
