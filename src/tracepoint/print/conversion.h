/* One % conversion of the kernel's printf. */
#pragma once

#include "base/text.h"

/* A width or a precision that is absent, or that an argument gives. */
#define AMOUNT_NONE (-1)
#define AMOUNT_ARGUMENT (-2)
/* Larger ones come only from damage. */
#define MAX_AMOUNT 32768

struct conversion {
	char letter; /* one of "diuxXocsp"; 'i' is stored as 'd' */
	bool left, zero, plus, space, alternate;
	uint8_t size; /* of the argument, in bytes */
	int width, precision;
	struct span suffix; /* the letters and digits after %p */
};

/*
 * Removes text up to the next conversion, or through the next "%%", and returns it. `conversion`
 * gets the conversion, or the letter 0 if none follows, or '?' if the kernel has no such
 * conversion.
 */
struct span conversion_next(struct span *format, unsigned long_size, struct conversion *conversion);

/* Settle an AMOUNT_ARGUMENT. */
void conversion_set_width(struct conversion *conversion, int32_t width);
void conversion_set_precision(struct conversion *conversion, int32_t precision);

static inline bool conversion_is_plain(const struct conversion *conversion)
{
	return conversion->width == AMOUNT_NONE && conversion->precision == AMOUNT_NONE &&
	       !conversion->plus && !conversion->space && !conversion->alternate;
}

/* Numbers and %c. The kernel and the C library disagree on zero with # and with a precision. */
void print_integer(struct text *out, const struct conversion *conversion, uint64_t value,
		   bool as_kernel);
/* Applies the precision and the width to the string that was appended since `mark`. */
void fit_string(struct text *out, size_t mark, const struct conversion *conversion);
