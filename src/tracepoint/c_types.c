#include "tracepoint/c_types.h"

#define LONG 0 /* as wide as the kernel's long */

static const struct named_type {
	const char *name;
	struct integer_type type;
} named_types[] = {
	{ "void", { 1, false } },         { "bool", { 1, false } },
	{ "_Bool", { 1, false } },        { "uint", { 4, false } },
	{ "ulong", { LONG, false } },     { "size_t", { LONG, false } },
	{ "ssize_t", { LONG, true } },    { "uintptr_t", { LONG, false } },
	{ "pid_t", { 4, true } },         { "dev_t", { 4, false } },
	{ "loff_t", { 8, true } },        { "ktime_t", { 8, true } },
	{ "cpumask_t", { LONG, false } },
};

/* u8, __s16, __be32, uint64_t and their kin. */
static bool find_sized_type(struct span word, struct integer_type *type)
{
	uint64_t bits;

	span_skip(&word, "__");
	type->is_signed = span_skip(&word, "int") || span_skip(&word, "s");
	if (!type->is_signed && !span_skip(&word, "uint") && !span_skip(&word, "u") &&
	    !span_skip(&word, "le") && !span_skip(&word, "be"))
		return false;
	if (!span_take_u64(&word, 10, &bits) || (word.size && !span_is(word, "_t")))
		return false;
	type->size = (uint8_t)(bits / 8);
	return bits >= 8 && bits <= 64 && is_power_of_two(bits);
}

static bool find_named_type(struct span word, struct integer_type *type)
{
	array_each(named, named_types) {
		if (span_is(word, named->name)) {
			*type = named->type;
			return true;
		}
	}
	return find_sized_type(word, type);
}

static bool is_one_of(struct span word, const char *const *words)
{
	while (*words && !span_is(word, *words))
		words++;
	return *words != NULL;
}

static const char *const qualifiers[] = {
	"const", "volatile", "static", "__force", "__user", NULL
};
static const char *const tags[] = { "struct", "union", "enum", NULL };
static const char *const specifiers[] = {
	"unsigned", "signed", "char", "short", "int", "long", NULL
};

bool c_type_starts(struct span word)
{
	struct integer_type type;

	return is_one_of(word, qualifiers) || is_one_of(word, tags) ||
	       is_one_of(word, specifiers) || find_named_type(word, &type) || span_ends(word, "_t");
}

static void skip_qualifiers(struct lexer *lexer)
{
	while (is_one_of(lexer->token, qualifiers))
		lexer_take(lexer);
}

static struct integer_type take_specifiers(struct lexer *lexer)
{
	struct integer_type type = TYPE_INT;

	for (; is_one_of(lexer->token, specifiers); skip_qualifiers(lexer)) {
		struct span word = lexer_take(lexer);

		if (span_is(word, "unsigned"))
			type.is_signed = false;
		else if (span_is(word, "char"))
			type.size = 1;
		else if (span_is(word, "short"))
			type.size = 2;
		else if (span_is(word, "long"))
			type.size = type.size == LONG ? 8 : LONG;
	}
	return type;
}

bool c_type_parse(struct lexer *lexer, unsigned long_size, struct c_type *type)
{
	*type = (struct c_type){ 0 };
	skip_qualifiers(lexer);
	type->is_bool = lexer_at(lexer, "bool") || lexer_at(lexer, "_Bool");
	if (lexer->kind != TOKEN_NAME)
		return false;
	if (is_one_of(lexer->token, specifiers)) {
		type->integer = take_specifiers(lexer);
		type->is_known = true;
	} else if (is_one_of(lexer->token, tags)) {
		lexer_take(lexer);
		lexer_take(lexer);
	} else {
		type->is_known = find_named_type(lexer_take(lexer), &type->integer);
	}
	if (!type->is_known)
		type->integer = (struct integer_type){ 1, false };
	else if (type->integer.size == LONG)
		type->integer.size = (uint8_t)long_size;
	for (skip_qualifiers(lexer); lexer_accept(lexer, "*"); skip_qualifiers(lexer))
		type->pointers++;
	return true;
}
