#include "symbols/demangler.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* A name can refer to its own parts, and so double in length with every few bytes. */
#define LONGEST_NAME (256 * KIB)

void demangler_init(struct demangler *demangler)
{
	*demangler = (struct demangler){ 0 };
	pthread_mutex_init(&demangler->lock, NULL);
}

void demangler_free(struct demangler *demangler)
{
	shared_map_free(&demangler->known);
	arena_free(&demangler->arena);
	pthread_mutex_destroy(&demangler->lock);
}

static bool is_ocaml(const char *name)
{
	return !strncmp(name, "caml", 4) && name[4] >= 'A' && name[4] <= 'Z';
}

/* "__" joins modules, and "$2b" is a character. */
static char *demangle_ocaml(const char *name)
{
	char *plain = calloc(strlen(name), 1), *out = plain;

	for (const char *at = name + strlen("caml"); plain && *at;) {
		if (at[0] == '_' && at[1] == '_') {
			*out++ = '.';
			at += 2;
		} else if (at[0] == '$' && digit_value(at[1]) < 16 && digit_value(at[2]) < 16) {
			*out++ = (char)(digit_value(at[1]) << 4 | digit_value(at[2]));
			at += 3;
		} else {
			*out++ = *at++;
		}
	}
	return plain;
}

struct pieces {
	char text[LONGEST_NAME];
	size_t size;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size, void *context)
{
	struct pieces *pieces = context;

	/* libiberty has no other way to be stopped. */
	if (size > sizeof(pieces->text) - pieces->size)
		longjmp(pieces->too_long, 1);
	memcpy(pieces->text + pieces->size, piece, size);
	pieces->size += size;
}

/* Rust goes first, as its older scheme is also valid C++. */
static char *demangle_any(const char *name)
{
	struct pieces pieces;

	if (is_ocaml(name))
		return demangle_ocaml(name);
	if (setjmp(pieces.too_long))
		return NULL;
	pieces.size = 0;
	if (!rust_demangle_callback(name, 0, add_piece, &pieces)) {
		pieces.size = 0;
		if (!cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, add_piece, &pieces))
			return NULL;
	}
	return strndup(pieces.text, pieces.size);
}

static const char *demangle_and_keep(struct demangler *demangler, const char *name)
{
	AUTO_FREE char *plain = demangle_any(name);

	pthread_mutex_lock(&demangler->lock);
	const char *kept = shared_map_get(&demangler->known, (uintptr_t)name);

	if (!kept) {
		kept = (plain ? arena_string(&demangler->arena, span_of(plain)) : NULL) ?: name;
		/* Without memory, it is worked out again. */
		shared_map_add(&demangler->known, (uintptr_t)name, kept);
	}
	pthread_mutex_unlock(&demangler->lock);
	return kept;
}

const char *demangle(struct demangler *demangler, const char *name)
{
	bool may_be_mangled = name[0] == '_' ? name[1] == 'Z' || name[1] == 'R' || name[1] == 'G' :
					       is_ocaml(name);

	if (!demangler || !may_be_mangled)
		return name;
	return shared_map_get(&demangler->known, (uintptr_t)name) ?:
		       demangle_and_keep(demangler, name);
}
