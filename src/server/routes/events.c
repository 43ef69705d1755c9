/* The classes that have events, with their fields. */
#include "index/census.h"
#include "server/row_replies.h"

static struct tl_error *write_class(struct exchange *exchange, const struct census_class *counted)
{
	const struct event_class *class = counted->class;
	const char *name = arena_printf(&exchange->arena, "%s%s%s", CLASS_NAME_ARGS(class));
	struct text *out = &exchange->body;

	json_open(out, NULL, '{');
	json_string(out, "name", name);
	json_string(out, "system", class->system);
	json_string(out, "event", class->name);
	json_integer(out, "source", class->trace->index);
	json_integer(out, "count", (int64_t)counted->events);
	json_open(out, "fields", '[');
	for (size_t i = 0; i < class->field_count; i++) {
		json_open(out, NULL, '{');
		json_field(out, &class->fields[i]);
		json_close(out, '}');
	}
	json_close(out, ']');
	json_close(out, '}');
	return name ? NULL : error_no_memory();
}

static struct tl_error *answer(struct exchange *exchange)
{
	struct index *index = exchange->viewer->index;
	bool is_complete = index_progress(index).is_complete;
	census_class_vector classes = { 0 };
	struct tl_error *error =
		census_classes(index_census(index), index_selection(index)->session, &classes);
	struct text *out = &exchange->body;

	json_open(out, NULL, '{');
	json_bool(out, "complete", is_complete);
	json_open(out, "events", '[');
	vector_each(class, &classes)
		error = error ?: write_class(exchange, class);
	json_close(out, ']');
	json_close(out, '}');
	vector_free(&classes);
	return error;
}

const struct route events_route = { "api/events", answer };
