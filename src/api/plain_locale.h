/* The host program's locale must not change a decimal point. */
#pragma once

#include <locale.h>

#include "base/macros.h"

static inline void locale_restore(const locale_t *before)
{
	locale_t plain = uselocale(*before);

	/* Without memory for it, nothing had changed. */
	if (plain != *before)
		freelocale(plain);
}

/* Gives this thread the C locale until the end of the scope. */
#define USE_PLAIN_LOCALE                                \
	CLEANUP(locale_restore)                         \
	__attribute__((unused)) locale_t hosts_locale = \
		uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))
