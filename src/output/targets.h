/* Every target of `convert`. */
#pragma once

#include "output/export.h"

/* Each is a `const struct export_target NAME_target`. */
/* clang-format off */
#define EACH_TARGET(X) \
	X(parquet) \
	X(arrow) \
	X(json) \
	X(csv) \
	X(perf_json) \
	X(dat) \
	X(dat6) \
	X(ctf) \
	X(ctf2) \
	X(perfetto) \
	/* end */
/* clang-format on */

#define DECLARE_TARGET(name) extern const struct export_target name##_target;

EACH_TARGET(DECLARE_TARGET)
