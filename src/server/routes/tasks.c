/* A page of the tasks that have events. */
#include "index/census.h"
#include "server/row_replies.h"

#define USUAL_TASKS 200
#define MOST_TASKS 10000

static void write_task(const struct census_task *task, struct text *out)
{
	json_open(out, NULL, '{');
	json_id(out, "tid", task->tid);
	json_id(out, "pid", task->pid);
	json_string(out, "name", task->name);
	json_integer(out, "source", task->trace->index);
	json_integer(out, "count", (int64_t)task->events);
	json_close(out, '}');
}

static struct tl_error *answer(struct exchange *exchange)
{
	struct index *index = exchange->viewer->index;
	bool is_complete = index_progress(index).is_complete;
	uint64_t offset = 0, limit = USUAL_TASKS;
	census_task_vector tasks = { 0 };
	struct text *out = &exchange->body;

	TRY(parameter_unsigned(exchange, "offset", 0, INT64_MAX, &offset));
	TRY(parameter_unsigned(exchange, "limit", 0, MOST_TASKS, &limit));
	struct tl_error *error =
		census_tasks(index_census(index), parameter(exchange, "search") ?: "", &tasks);

	json_open(out, NULL, '{');
	json_bool(out, "complete", is_complete);
	json_integer(out, "total", (int64_t)tasks.count);
	json_open(out, "tasks", '[');
	for (uint64_t i = offset; i < MIN(offset + limit, tasks.count); i++)
		write_task(&tasks.items[i], out);
	json_close(out, ']');
	json_close(out, '}');
	vector_free(&tasks);
	return error;
}

const struct route tasks_route = { "api/tasks", answer };
