/* A quick test that spares most text a check for UTF-8. */
#pragma once

#include "base/bytes.h"
#include "base/digits.h"
#include "base/span.h"

static inline bool is_ascii(struct span raw)
{
	uint64_t bits = raw.size >= 8 ? load_u64(span_end(raw) - 8, false) : 0;

	for (size_t i = 0; i + 8 < raw.size; i += 8)
		bits |= load_u64(raw.data + i, false);
	for (size_t i = 0; raw.size < 8 && i < raw.size; i++)
		bits |= load_u8(raw.data + i);
	return !(bits & EACH_BYTE(0x80));
}
