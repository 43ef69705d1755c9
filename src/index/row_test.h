/* Decides which rows a filter keeps. */
#pragma once

#include "engine/selection.h"
#include "index/row_text.h"

enum row_test_list {
	TEST_EVENT,
	TEST_CPU,
	TEST_INSTANCE,
	TEST_TID,
	TEST_PID,
	TEST_COMM,
	TEST_TASK,
	TEST_FILTER,
	TEST_HIDE_TASK,
	TEST_HIDE_EVENT,
	TEST_SOURCE,
	TEST_LISTS,
};

/* All but the last three are options of the selection. */
extern const char *const row_test_names[TEST_LISTS];

/* As typed. */
struct row_test_spec {
	string_vector lists[TEST_LISTS];
};

bool row_test_spec_is_empty(const struct row_test_spec *spec);
bool row_test_spec_equal(const struct row_test_spec *a, const struct row_test_spec *b);
void row_test_spec_free(struct row_test_spec *spec);

struct row_test {
	struct row_test_spec spec; /* a copy */
	struct arena arena;
	struct selection kept, hidden_tasks;
	bool *hidden_classes; /* by class number */
	bool *kept_previous;  /* by stream index */
};

/* Call row_test_free() whatever this returns. */
struct tl_error *row_test_compile(struct row_test *test, const struct session *session,
				  const struct row_test_spec *spec);
void row_test_free(struct row_test *test);

/* For each row in their order, as a stack is kept with the event before it. */
bool row_test_keeps(struct row_test *test, struct row row);
