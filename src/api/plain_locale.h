/* The host program's locale must not change a decimal point. */
#pragma once

#include <locale.h>

/* For this thread. Returns the locale that it had, for CLEANUP(locale_restore). */
static inline locale_t locale_make_plain(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void locale_restore(const locale_t *before)
{
	locale_t plain = uselocale(*before);

	/* Without memory for it, nothing had changed. */
	if (plain != *before)
		freelocale(plain);
}
