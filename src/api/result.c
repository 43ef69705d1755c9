#include "api/result.h"

#include "api/plain_locale.h"
#include "output/tables.h"

void tl_result_free(tl_result *result)
{
	if (!result || !reference_drop(&result->references))
		return;
	vector_each(entry, &result->tables) {
		tl_table *table = *entry;

		if (table->schema.release)
			table->schema.release(&table->schema);
		vector_each(batch, &table->batches)
			arrow_batch_release(*batch);
		vector_free(&table->batches);
		vector_free(&table->options);
		tl_trace_free(table->source);
	}
	vector_free(&result->tables);
	result_free(&result->result);
	tl_trace_free(result->trace);
	tl_result_free(result->basis);
	arena_free(&result->option_texts);
	free(result);
}

struct tl_error *result_call_finish(struct result_call *own, struct tl_error *error,
				    struct tl_error *(*work)(struct call *call), tl_result **result)
{
	if (!error && (own->result = calloc(1, sizeof(*own->result)))) {
		own->result->references = 1;
		error = call_run(&own->call, work);
	} else if (!error) {
		error = error_no_memory();
	}
	if (error)
		tl_result_free(own->result);
	*result = error ? NULL : own->result;
	call_free(&own->call);
	return error;
}

tl_table *result_add(tl_result *result, const char *name)
{
	tl_table *table = arena_new(&result->result.arena, tl_table);

	if (!table || !(table->name = arena_string(&result->result.arena, span_of(name))))
		return NULL;
	table->owner = result;
	return vector_push(&result->tables, table) ? table : NULL;
}

size_t tl_result_count(const tl_result *result)
{
	return result->tables.count;
}

tl_table *tl_result_table(tl_result *result, size_t index)
{
	if (index >= result->tables.count)
		return NULL;
	reference_add(&result->references);
	return result->tables.items[index];
}

tl_table *tl_result_find(tl_result *result, const char *name)
{
	size_t index = 0;

	while (index < result->tables.count && strcmp(result->tables.items[index]->name, name) != 0)
		index++;
	return tl_result_table(result, index);
}

static struct tl_error *print(tl_result *result, const char *const *options, struct text *out)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct table_options chosen = { 0 };
	const struct option_group groups[] = { { NULL, table_options, &chosen }, { 0 } };

	TRY(options_apply(groups, options, &arena));
	if (chosen.sort)
		return error_usage(
			"a result does not change; give 'sort' to the call that makes it");
	if (!result->result.tables.count)
		return error_usage("tables of events have no text; read them through Arrow");
	if (result->json && chosen.format == TABLES_JSON && !chosen.table)
		text_string(out, result->json);
	else
		TRY(tables_print(&result->result, &chosen, out));
	return NULL;
}

tl_error *tl_result_format(tl_result *result, const char *const *options, char **text)
{
	USE_PLAIN_LOCALE;
	struct text out = { 0 };
	struct tl_error *error = print(result, options, &out);

	text_char(&out, '\0');
	if ((error = error ?: text_error(&out)))
		text_free(&out);
	*text = out.data;
	return error;
}

void tl_table_free(tl_table *table)
{
	if (table)
		tl_result_free(table->owner);
}

const char *tl_table_name(const tl_table *table)
{
	return table->name;
}

int64_t tl_table_rows(const tl_table *table)
{
	return table->rows;
}

size_t tl_table_columns(const tl_table *table)
{
	return (size_t)table->schema.n_children;
}

const char *tl_table_column_name(const tl_table *table, size_t column)
{
	return column < tl_table_columns(table) ? table->schema.children[column]->name : NULL;
}

tl_error *tl_table_schema(const tl_table *table, struct ArrowSchema *schema)
{
	return arrow_schema_copy(schema, &table->schema);
}
