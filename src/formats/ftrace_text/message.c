#include "formats/ftrace_text/message.h"

/* How many ends a message's texts may try, so that no line takes long. */
#define MATCH_ATTEMPTS 256
#define LONGEST_NAME 64

struct form_step {
	struct span before, name;
	enum notation notation;
};

struct form *form_compile(struct arena *arena, const char *template)
{
	struct form *form = arena_new(arena, struct form);
	struct span rest = span_of(template);
	size_t count = 0;

	for (const char *at = template; *at; at++)
		count += *at == '{';
	if (!form || !(form->steps = arena_array(arena, struct form_step, count)))
		return NULL;
	for (; form->step_count < count; form->step_count++) {
		struct form_step *step = &form->steps[form->step_count];

		step->before = span_split(&rest, '{');
		step->name = span_split(&rest, ':');
		step->notation = (enum notation)span_split(&rest, '}').data[0];
	}
	form->ending = rest;
	return form;
}

static ALWAYS_INLINE bool take_literal(struct span *text, struct span literal)
{
	if (text->size < literal.size || !span_equal(span_first(*text, literal.size), literal))
		return false;
	advance(text, literal.size);
	return true;
}

static ALWAYS_INLINE size_t length_of_value(struct span text, enum notation notation)
{
	size_t size = text.size && text.data[0] == '-';

	if (notation == NOTATION_DECIMAL) {
		while (size < text.size && is_digit(text.data[size]))
			size++;
		return size;
	}
	while (size < text.size &&
	       (is_word(text.data[size]) || text.data[size] == '|' || text.data[size] == '+' ||
		(notation == NOTATION_DEVICE && text.data[size] == ',')))
		size++;
	return size;
}

/* Matches from the step `first` on. A text ends at the first place where all the rest fits. */
static bool match(const struct form *form, size_t first, struct span text, struct value *values,
		  int *attempts)
{
	for (size_t i = first; i < form->step_count; i++) {
		const struct form_step *step = &form->steps[i];

		if (!take_literal(&text, step->before))
			return false;
		values[i] = (struct value){ step->name, text, step->notation };
		if (step->notation != NOTATION_TEXT) {
			if (!(values[i].text.size = length_of_value(text, step->notation)))
				return false;
			advance(&text, values[i].text.size);
			continue;
		}
		if (i + 1 == form->step_count) {
			values[i].text.size -= MIN(text.size, form->ending.size);
			return span_equal(span_from(text, values[i].text.size), form->ending);
		}
		for (size_t size = 0; size < text.size; size++) {
			if (text.data[size] != step[1].before.data[0])
				continue;
			if (--*attempts < 0)
				return false;
			values[i].text.size = size;
			if (match(form, i + 1, span_from(text, size), values, attempts))
				return true;
		}
		return false;
	}
	return span_equal(text, form->ending);
}

/* The name that ends at `equals`, or an empty one if the sign is part of a value. */
static ALWAYS_INLINE struct span name_before(const char *start, const char *equals)
{
	const char *at = equals;

	while (at > start && is_word(at[-1]))
		at--;
	bool stands_alone = at == start || at[-1] == ' ' || at[-1] == ',' || at[-1] == '\t';

	if (!stands_alone || is_digit(*at) || equals - at > LONGEST_NAME)
		at = equals;
	return span_between(at, equals);
}

bool message_starts_with_value(struct span text)
{
	return take_symbol(&text).size && take_char(&text, '=');
}

/* With the option "fields" the kernel prints a number twice, and only "(-1)" shows its sign. */
static NO_INLINE struct span decimal_if_repeated(struct span text)
{
	struct span rest = text;
	uint64_t hex;
	int64_t decimal;

	if (!span_starts(rest, "0x") || !span_take_u64(&rest, 16, &hex) || !span_skip(&rest, " ("))
		return text;
	struct span inside = span_first(rest, rest.size - 1);

	return span_take_i64(&rest, 10, &decimal) && span_is(rest, ")") &&
			       (uint16_t)hex == (uint16_t)decimal ?
		       inside :
		       text;
}

static ALWAYS_INLINE void end_value(struct value *value, const char *end)
{
	while (end > value->text.data && (end[-1] == ' ' || end[-1] == ',' || end[-1] == '\t'))
		end--;
	value->text.size = (size_t)(end - value->text.data);
	if (unlikely(end[-1] == ')'))
		value->text = decimal_if_repeated(value->text);
}

/* A value runs to the next name, since it can hold blanks. */
static void split_pairs(struct message *message, struct span text)
{
	const char *end = span_end(text);
	struct value *values = message->values;
	size_t count = 0;

	for (const char *at = text.data; (at = memchr(at, '=', (size_t)(end - at))); at++) {
		struct span name = name_before(text.data, at);

		if (!name.size)
			continue;
		if (count == MAX_VALUES) {
			end = name.data;
			break;
		}
		if (count)
			end_value(&values[count - 1], name.data);
		values[count++] = (struct value){ name, { at + 1, 0 }, NOTATION_UNKNOWN };
	}
	if (count)
		end_value(&values[count - 1], end);
	message->count = count;
	message->has_prose =
		count ? values[0].name.data != text.data || end != span_end(text) : text.size != 0;
}

void message_split(struct message *message, struct span text, const struct form *forms)
{
	int attempts = MATCH_ATTEMPTS;

	while (text.size && is_space(text.data[text.size - 1]))
		text.size--;
	for (message->form = forms; message->form; message->form = message->form->next) {
		if (match(message->form, 0, text, message->values, &attempts)) {
			message->count = message->form->step_count;
			message->has_prose = false;
			return;
		}
	}
	split_pairs(message, text);
}

void message_split_arguments(struct message *message, struct span text)
{
	/* trace-cmd -R prints them like the fields of any event. */
	if (message_starts_with_value(text)) {
		message_split(message, text, NULL);
		return;
	}
	message->count = 0;
	message->form = NULL;
	while (text.size && message->count < MAX_VALUES) {
		struct span name = take_symbol(&text);

		if (!name.size || name.size > LONGEST_NAME || !span_skip(&text, ": "))
			break;
		message->values[message->count++] =
			(struct value){ name, span_split(&text, ','), NOTATION_HEX };
		take_blanks(&text);
	}
	message->has_prose = text.size != 0;
}
