/* SQLite, loaded at its first use, so that other commands do not pay for it when they start. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/* clang-format off */
#define SQLITE_FUNCTIONS(X) \
	X(open_v2) X(close) X(limit) X(errmsg) X(mprintf) X(free) \
	X(prepare_v2) X(stmt_readonly) X(step) X(finalize) \
	X(column_count) X(column_decltype) X(column_name) X(column_value) \
	X(value_type) X(value_numeric_type) X(value_int64) X(value_double) X(value_text) \
	X(value_bytes) \
	X(result_int64) X(result_double) X(result_text) X(result_value) \
	X(create_function) X(user_data) X(progress_handler) X(set_authorizer) \
	X(hard_heap_limit64) \
	X(create_module) X(declare_vtab) X(vtab_rhs_value) X(vtab_in) X(vtab_collation)
/* clang-format on */

struct sqlite {
#define X(name) __typeof__(sqlite3_##name) *(name);
	SQLITE_FUNCTIONS(X)
#undef X
};

/* The library stays loaded. */
struct tl_error *sqlite_load(struct sqlite *library);
