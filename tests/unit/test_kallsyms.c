/* The kernel's symbols, against a linear search of what was written. */
#include "tracepoint/kallsyms.h"
#include "unit.h"

#define MOST_SYMBOLS 60
#define SPREAD 200

/* Symbol i is called "s" and i. */
struct listing {
	uint64_t addresses[MOST_SYMBOLS];
	size_t count, first_module;
};

static struct tl_error *parse(struct kallsyms *table, struct span text)
{
	for (size_t i = 0; i < text.size; i++)
		assert_true(vector_push(&table->text, text.data[i]));
	return kallsyms_parse(table);
}

/* As a kernel does: its own symbols in order, then the modules' in any. */
static struct listing write_listing(struct random *random, uint64_t base, struct text *out)
{
	static const char *const formats[] = { "%016" PRIx64, "%016" PRIX64, "%08" PRIx64 };
	struct listing listing = { .count = random_below(random, MOST_SYMBOLS + 1) };
	uint64_t address = base;

	listing.first_module = random_below(random, listing.count + 1);
	for (size_t i = 0; i < listing.count; i++) {
		bool in_module = i >= listing.first_module;

		address = in_module ? base + random_below(random, SPREAD) :
				      address + random_below(random, 4);
		listing.addresses[i] = address;
		if (!random_below(random, 8))
			text_printf(out, "%016" PRIx64 " %s\n", address,
				    i % 2 ? "A absolute" : "t $x");
		text_printf(out, random_item(random, formats), address);
		text_printf(out, " T s%zu%s\n", i, in_module ? "\t[ext4]" : "");
	}
	return listing;
}

static void check_lookup(const struct kallsyms *table, const struct listing *listing,
			 uint64_t address)
{
	const uint64_t *best = NULL, *above = NULL;
	struct kernel_symbol symbol;
	char name[32];

	for (const uint64_t *at = listing->addresses; at < listing->addresses + listing->count;
	     at++) {
		if (*at <= address && (!best || *at > *best))
			best = at;
		if (*at > address && (!above || *at < *above))
			above = at;
	}
	bool inside = best && (above || *best == address);

	assert_int_equal(kallsyms_find(table, address, ALIAS_FIRST, &symbol), inside);
	if (!inside)
		return;
	size_t index = (size_t)(best - listing->addresses);

	snprintf(name, sizeof(name), "s%zu", index);
	assert_span(symbol.name, name);
	assert_span(symbol.module, index >= listing->first_module ? "ext4" : "");
	assert_int_equal(symbol.size, above ? *above - *best : 0);
	assert_int_equal(kallsyms_address_of(table, symbol.name), *best);
	assert_true(kallsyms_find(table, address, ALIAS_TRACE_CMD, &symbol));
	assert_int_equal(symbol.address, *best);
}

TEST(lookups_are_as_a_linear_search)
{
	struct random random = { 1 };

	for (int round = 0; round < 500; round++) {
		CLEANUP(kallsyms_free) struct kallsyms table = { 0 };
		CLEANUP(text_free) struct text text = { 0 };
		uint64_t base = 2 + random_number(&random) % (UINT64_MAX - 2 * SPREAD);
		struct listing listing = write_listing(&random, base, &text);

		assert_null(parse(&table, text_since(&text, 0)));
		assert_int_equal(table.entries.count, listing.count);
		for (uint64_t address = base - 1; address <= base + SPREAD; address++)
			check_lookup(&table, &listing, address);
	}
}

TEST(hidden_addresses_name_nothing)
{
	CLEANUP(kallsyms_free) struct kallsyms table = { 0 };
	struct kernel_symbol symbol;

	assert_null(parse(&table, SPAN("0000000000000000 T a\n0000000000000000 T b\n")));
	assert_false(kallsyms_find(&table, 0, ALIAS_FIRST, &symbol));
	assert_false(kallsyms_find(&table, 0x1000, ALIAS_FIRST, &symbol));
}

TEST(bad_lines_are_damage_and_spare_the_others)
{
	CLEANUP(kallsyms_free) struct kallsyms table = { 0 };
	struct tl_error *error =
		parse(&table, SPAN("1000 T first\nffffffff8100000g T bad\n1800 T\n2000 t last\n"));

	assert_non_null(error);
	assert_int_equal(error->kind, ERROR_DAMAGED);
	error_free(error);
	assert_int_equal(table.entries.count, 2);
	assert_int_equal(kallsyms_address_of(&table, SPAN("last")), 0x2000);
	assert_int_equal(kallsyms_address_of(&table, SPAN("firs")), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lookups_are_as_a_linear_search),
		cmocka_unit_test(hidden_addresses_name_nothing),
		cmocka_unit_test(bad_lines_are_damage_and_spare_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
