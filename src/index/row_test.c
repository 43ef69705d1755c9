#include "index/row_test.h"

#include "base/items.h"
#include "engine/names.h"

const char *const row_test_names[] = { "event",     "cpu",        "instance", "tid",
				       "pid",       "comm",       "task",     "filter",
				       "hide_task", "hide_event", "source" };

bool row_test_spec_equal(const struct row_test_spec *a, const struct row_test_spec *b)
{
	for (size_t list = 0; list < TEST_LISTS; list++) {
		if (a->lists[list].count != b->lists[list].count)
			return false;
		for (size_t i = 0; i < a->lists[list].count; i++) {
			if (strcmp(a->lists[list].items[i], b->lists[list].items[i]) != 0)
				return false;
		}
	}
	return true;
}

bool row_test_spec_is_empty(const struct row_test_spec *spec)
{
	return row_test_spec_equal(spec, &(struct row_test_spec){ 0 });
}

void row_test_spec_free(struct row_test_spec *spec)
{
	array_each(list, spec->lists)
		vector_free(list);
}

static struct tl_error *copy_spec(struct row_test *test, const struct row_test_spec *spec)
{
	for (size_t list = 0; list < TEST_LISTS; list++) {
		vector_each(item, &spec->lists[list]) {
			const char *copy = arena_string(&test->arena, span_of(*item));

			if (!copy || !vector_push(&test->spec.lists[list], copy))
				return error_no_memory();
		}
	}
	return NULL;
}

static struct tl_error *compile_kept(struct row_test *test, const struct session *session)
{
	const string_vector *lists = test->spec.lists;
	struct selection_options options = {
		.events = lists[TEST_EVENT],
		.cpus = lists[TEST_CPU],
		.instances = lists[TEST_INSTANCE],
		.tids = lists[TEST_TID],
		.pids = lists[TEST_PID],
		.comms = lists[TEST_COMM],
		.tasks = lists[TEST_TASK],
	};

	options.filters.count = lists[TEST_FILTER].count;
	options.filters.items =
		arena_array(&test->arena, struct filter_spec, options.filters.count);
	if (!options.filters.items)
		return error_no_memory();
	for (size_t i = 0; i < options.filters.count; i++)
		options.filters.items[i] =
			(struct filter_spec){ lists[TEST_FILTER].items[i], .trace = ALL_TRACES };
	return selection_compile(&test->kept, session, &options);
}

static struct tl_error *hide_other_sources(struct row_test *test, const struct session *session)
{
	const string_vector *sources = &test->spec.lists[TEST_SOURCE];
	bool *is_kept = arena_array(&test->arena, bool, session->traces.count);

	if (!is_kept)
		return error_no_memory();
	for (struct items items = items_of(sources); items_next(&items);) {
		struct span digits = items.item;
		uint64_t number;

		if (!span_take_u64(&digits, 10, &number) || digits.size ||
		    number >= session->traces.count)
			return error_usage("there is no source '%.*s'", SPAN_ARGS(items.item));
		is_kept[number] = true;
	}
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes)
			test->hidden_classes[(*class)->number] |=
				sources->count && !is_kept[(*trace)->index];
	}
	return NULL;
}

struct tl_error *row_test_compile(struct row_test *test, const struct session *session,
				  const struct row_test_spec *spec)
{
	*test = (struct row_test){ 0 };
	test->hidden_classes = arena_array(&test->arena, bool, session->class_count);
	test->kept_previous = arena_array(&test->arena, bool, session->streams.count);
	if (!test->hidden_classes || !test->kept_previous)
		return error_no_memory();
	TRY(copy_spec(test, spec));
	TRY(compile_kept(test, session));
	TRY(mark_listed_events(session, &spec->lists[TEST_HIDE_EVENT], test->hidden_classes));
	TRY(hide_other_sources(test, session));
	return selection_compile(
		&test->hidden_tasks, session,
		&(struct selection_options){ .tasks = test->spec.lists[TEST_HIDE_TASK] });
}

void row_test_free(struct row_test *test)
{
	selection_free(&test->kept);
	selection_free(&test->hidden_tasks);
	row_test_spec_free(&test->spec);
	arena_free(&test->arena);
}

bool row_test_keeps(struct row_test *test, struct row row)
{
	const struct event *event = row.event;
	uint32_t stream = event->stream->index;

	if (!test->kept.instances[stream] ||
	    !selection_keeps(&test->kept, event, row.note->name, &test->kept_previous[stream]) ||
	    test->hidden_classes[event->class->number])
		return false;
	return !test->hidden_tasks.tests_tasks || event->class->role == ROLE_LOSS ||
	       !selection_keeps_task(&test->hidden_tasks, event->tid, event->pid, row.note->name);
}
