/* Escaping for terminals and for JSON, against the C library's UTF-8 decoder. */
#include <locale.h>
#include <wchar.h>

#include "unit.h"

#define ROUNDS 50000
#define LONGEST 12

/* The size of the first character, or 0 if it is ill-formed. */
static size_t decode(struct span raw, wchar_t *code)
{
	size_t size = mbrtowc(code, raw.data, raw.size, &(mbstate_t){ 0 });

	/* glibc still takes the codes that Unicode gave up. */
	return size > 4 || *code > 0x10ffff ? 0 : MAX(size, 1);
}

static bool is_control(wchar_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

static void expect_harmless(struct text *out, struct span raw)
{
	while (raw.size) {
		wchar_t code = 0;
		size_t size = decode(raw, &code);

		if (size && (!is_control(code) || code == '\n' || code == '\t')) {
			text_span(out, span_first(raw, size));
		} else {
			text_printf(out, "\\x%02x", load_u8(raw.data));
			size = 1;
		}
		raw = span_from(raw, size);
	}
}

static void expect_json(struct text *out, struct span raw)
{
	text_char(out, '"');
	while (raw.size) {
		wchar_t code = 0;
		size_t size = decode(raw, &code);

		if (!size || is_control(code))
			text_printf(out, "\\u%04x", size ? (unsigned)code : 0xfffd);
		else
			text_printf(out, "%s%.*s", code == '"' || code == '\\' ? "\\" : "",
				    (int)size, raw.data);
		raw = span_from(raw, MAX(size, 1));
	}
	text_char(out, '"');
}

/* Mostly the bytes at which UTF-8's rules change. */
static char random_byte(struct random *random)
{
	static const char edges[] = "\0\t\n\x1b\x1f \"\\a~\x7f\x80\x80\x8f\x90\x9f\xa0\xbf\xbf"
				    "\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff";

	return (char)(random_below(random, 8) ? random_item(random, edges) :
						(char)random_bits(random));
}

static void compare(void (*escape)(struct text *, struct span),
		    void (*expect)(struct text *, struct span))
{
	CLEANUP(text_free) struct text ours = { 0 }, theirs = { 0 };
	struct random random = { 1 };
	char bytes[LONGEST];

	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip();
	for (int round = 0; round < ROUNDS; round++) {
		array_each(byte, bytes)
			*byte = random_byte(&random);
		/* It ends with the array, so that a sanitizer sees a read past it. */
		struct span raw = span_from((struct span){ bytes, LONGEST },
					    random_below(&random, LONGEST + 1));

		escape(&ours, raw);
		expect(&theirs, raw);
		assert_int_equal(ours.size, theirs.size);
		assert_string_equal(take_text(&ours), take_text(&theirs));
	}
}

TEST(harmless_text_escapes_controls_and_ill_formed_bytes)
{
	compare(text_harmless, expect_harmless);
}

static void escape_json(struct text *text, struct span raw)
{
	text_json_string(text, raw);
}

TEST(json_strings_escape_controls_and_ill_formed_bytes)
{
	compare(escape_json, expect_json);
}

TEST(printf_is_whole_on_both_sides_of_the_room)
{
	CLEANUP(text_free) struct text out = { 0 };
	char theirs[2 * TEXT_ROOM];

	for (int width = TEXT_ROOM - 4; width < TEXT_ROOM + 4; width++) {
		snprintf(theirs, sizeof(theirs), "<%*d>", width, 7);
		text_printf(&out, "<%*d", width, 7);
		text_char(&out, '>');
		assert_string_equal(take_text(&out), theirs);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(harmless_text_escapes_controls_and_ill_formed_bytes),
		cmocka_unit_test(json_strings_escape_controls_and_ill_formed_bytes),
		cmocka_unit_test(printf_is_whole_on_both_sides_of_the_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
