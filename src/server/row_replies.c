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

void json_row(struct text *out, const char *key, const struct row_cells *cells)
{
	json_open(out, key, '{');
	json_integer(out, "index", (int64_t)cells->index);
	json_integer(out, "source", cells->class->trace->index);
	json_string(out, "instance", cells->instance->name);
	json_id(out, "cpu", cells->cpu);
	json_wide(out, "time", cells->time);
	json_string(out, "task", cells->task);
	json_id(out, "tid", cells->tid);
	json_id(out, "pid", cells->pid);
	json_span(out, "flags", cells->flags);
	json_string(out, "system", cells->class->system);
	json_string(out, "event", cells->class->name);
	json_span(out, "info", cells->info);
	if (cells->class->role == ROLE_LOSS)
		json_integer(out, "lost", (int64_t)cells->lost);
	json_close(out, '}');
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
