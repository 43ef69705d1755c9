/* Every schema owns its name, its children and its dictionary. Formats are constants. */
#include "api/arrow.h"

static void release_part(struct ArrowSchema *part)
{
	/* A consumer may have moved it out. */
	if (part && part->release)
		part->release(part);
	free(part);
}

static void release(struct ArrowSchema *schema)
{
	for (int64_t i = 0; i < schema->n_children; i++)
		release_part(schema->children[i]);
	release_part(schema->dictionary);
	free((void *)schema->children);
	free((void *)schema->name);
	schema->release = NULL;
}

/* These functions return false or NULL if there is no memory, and leave what can be released. */
static bool start(struct ArrowSchema *schema, const char *format, struct span name, int64_t flags)
{
	CLEANUP(text_free) struct text valid = { 0 };

	if (!schema)
		return false;
	text_utf8(&valid, name);
	text_char(&valid, '\0');
	*schema = (struct ArrowSchema){ format, strdup(valid.data), .flags = flags,
					.release = release };
	return schema->name && !valid.failed;
}

static struct ArrowSchema *add_child(struct ArrowSchema *parent)
{
	size_t count = (size_t)parent->n_children;
	struct ArrowSchema **children = (struct ArrowSchema **)reallocarray(
		(void *)parent->children, count + 1, sizeof(struct ArrowSchema *));

	if (!children)
		return NULL;
	parent->children = children;
	parent->n_children++;
	return children[count] = calloc(1, sizeof(**children));
}

static struct ArrowSchema *add_dictionary(struct ArrowSchema *parent)
{
	return parent->dictionary = calloc(1, sizeof(*parent->dictionary));
}

static const char *format_of(const struct row_column *column)
{
	static const char *const integers[2][4] = { { "C", "S", "I", "L" },
						    { "c", "s", "i", "l" } };
	static const char *const others[] = {
		[ROW_REAL] = "g",  [ROW_BOOLEAN] = "b", [ROW_STRING] = "u",
		[ROW_LIST] = "+l", [ROW_STRUCT] = "+s",
	};

	return column->type == ROW_INTEGER ?
		       integers[column->is_signed][__builtin_ctz(column->size)] :
		       others[column->type];
}

/* `path` holds the names of the structures that were flattened on the way to `outer`. */
static bool add_columns(struct ArrowSchema *parent, const struct row_column *outer,
			struct arrow_options options, struct text *path)
{
	size_t mark = path->size;

	each_child(column, outer)
	{
		CLEANUP(text_free) struct text inner_path = { 0 };

		text_truncate(path, mark);
		text_string(path, column->name);
		if (arrow_flattens(column, options)) {
			text_char(path, '.');
			if (!add_columns(parent, column, options, path))
				return false;
			continue;
		}
		struct ArrowSchema *child = add_child(parent);
		bool encodes = arrow_encodes(column, options);

		if (!start(child, encodes ? "i" : format_of(column), text_since(path, 0),
			   column->is_optional ? ARROW_FLAG_NULLABLE : 0) ||
		    (encodes && !start(add_dictionary(child), format_of(column), SPAN(""), 0)) ||
		    !add_columns(child, column, (struct arrow_options){ 0 }, &inner_path))
			return false;
	}
	return !path->failed;
}

static struct tl_error *finish(struct ArrowSchema *schema, bool is_whole)
{
	if (is_whole)
		return NULL;
	release(schema);
	return error_no_memory();
}

struct tl_error *arrow_schema_make(struct ArrowSchema *schema, const struct row_column *rows,
				   struct arrow_options options)
{
	CLEANUP(text_free) struct text path = { 0 };

	return finish(schema, start(schema, "+s", SPAN(""), 0) &&
				      add_columns(schema, rows, options, &path));
}

static bool copy_into(struct ArrowSchema *copy, const struct ArrowSchema *schema)
{
	bool is_whole = start(copy, schema->format, span_of(schema->name), schema->flags);

	for (int64_t i = 0; is_whole && i < schema->n_children; i++)
		is_whole = copy_into(add_child(copy), schema->children[i]);
	return is_whole &&
	       (!schema->dictionary || copy_into(add_dictionary(copy), schema->dictionary));
}

struct tl_error *arrow_schema_copy(struct ArrowSchema *copy, const struct ArrowSchema *schema)
{
	return finish(copy, copy_into(copy, schema));
}
