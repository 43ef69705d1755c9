#include "server/row_replies.h"

struct tl_error *reply_open_list(struct exchange *exchange, struct row_list **list, uint64_t *total)
{
	CLEANUP(row_test_spec_free) struct row_test_spec spec = { 0 };
	struct text *out = &exchange->body;

	for (size_t i = 0; i < TEST_LISTS; i++)
		TRY(parameter_list(exchange, row_test_names[i], &spec.lists[i]));
	struct tl_error *error = row_list_take(exchange->viewer->row_lists, &spec, list);

	if (error) {
		exchange->status = HTTP_BAD_REQUEST;
		return error;
	}
	struct row_list_state state = row_list_state(*list);

	json_open(out, NULL, '{');
	json_bool(out, "complete", state.is_complete);
	json_real(out, "progress", state.progress);
	json_integer(out, "total", (int64_t)state.total);
	if (state.error)
		json_string(out, "stopped", state.error);
	*total = state.total;
	return NULL;
}

void reply_close_at(struct exchange *exchange, struct row_list *list, uint64_t position)
{
	struct text *out = &exchange->body;

	if (position == NO_POSITION) {
		json_string(out, "position", NULL);
		json_string(out, "index", NULL);
	} else {
		json_integer(out, "position", (int64_t)position);
		json_integer(out, "index", (int64_t)row_list_row(list, position));
	}
	json_close(out, '}');
}

void json_id(struct text *out, const char *key, int32_t id)
{
	if (id == UNKNOWN_ID)
		json_string(out, key, NULL);
	else
		json_integer(out, key, id);
}

struct tl_error *json_row(struct exchange *exchange, const char *key, struct memo *memo,
			  struct row row, size_t longest_info)
{
	const struct row_printer *printer = exchange->viewer->row_printer;
	const struct event *event = row.event;
	bool is_loss = event->class->role == ROLE_LOSS;
	CLEANUP(text_free) struct text texts = { 0 };
	struct text *out = &exchange->body;

	json_open(out, key, '{');
	json_integer(out, "index", (int64_t)row.index);
	json_integer(out, "source", event->class->trace->index);
	json_string(out, "instance", event->stream->instance->name);
	json_id(out, "cpu", event->cpu);
	json_wide(out, "time", event->time);
	json_string(out, "task", is_loss ? NULL : row.note->name);
	json_id(out, "tid", is_loss ? UNKNOWN_ID : event->tid);
	json_id(out, "pid", is_loss ? UNKNOWN_ID : event->pid);
	row_print(printer, memo, row, ROW_FLAGS, &texts);
	json_span(out, "flags", text_since(&texts, 0));
	json_string(out, "system", event->class->system);
	json_string(out, "event", event->class->name);
	texts.size = 0;
	row_print(printer, memo, row, ROW_INFO, &texts);
	json_span(out, "info", span_first(text_since(&texts, 0), longest_info));
	if (is_loss)
		json_integer(out, "lost", (int64_t)event_part(event, PART_COUNT));
	json_close(out, '}');
	return text_error(&texts);
}

void json_field(struct text *out, const struct field *field)
{
	static const char *const kinds[] = { [FIELD_INTEGER] = "integer",
					     [FIELD_STRING] = "string",
					     [FIELD_ARRAY] = "array",
					     [FIELD_REAL] = "real" };

	json_string(out, "name", field->name);
	json_string(out, "type", field->type);
	json_string(out, "kind", kinds[field->kind]);
	json_bool(out, "common", field->is_common);
}

void json_findings(struct text *out, struct findings *findings)
{
	write_notices(out, "notices", findings);
	pthread_mutex_lock(&findings->lock);
	json_string(out, "damage", findings->damage);
	json_string(out, "omission", findings->omission ? findings->omission->message : NULL);
	json_string(out, "failure", findings->failure ? findings->failure->message : NULL);
	pthread_mutex_unlock(&findings->lock);
}
