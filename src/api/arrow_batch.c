/* A column's buffers are nearly Arrow's already, so they are changed in place and not copied. */
#include "api/arrow.h"
#include "api/dictionary.h"

struct node {
	int64_t length, nulls, buffer_count;
	void *buffers[3]; /* validity, then values or offsets, then bytes */
	VECTOR(struct node) children;
	struct node *dictionary;
};

struct arrow_batch {
	atomic_size_t references;
	struct node root;
};

static void node_free(struct node *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(node->buffers); i++)
		free(node->buffers[i]);
	vector_each(child, &node->children)
		node_free(child);
	vector_free(&node->children);
	if (node->dictionary)
		node_free(node->dictionary);
	free(node->dictionary);
}

void arrow_batch_release(struct arrow_batch *batch)
{
	if (!batch || !reference_drop(&batch->references))
		return;
	node_free(&batch->root);
	free(batch);
}

/* Leaves the text empty. This and what follows return false if there is no memory. */
static bool take_buffer(struct node *node, size_t index, struct text *text)
{
	if (text->failed || !(node->buffers[index] = realloc(text->data, text->size + 1)))
		return false;
	text->data = NULL;
	text_free(text);
	return true;
}

static bool take_bits(struct node *node, size_t index, const struct text *flags)
{
	CLEANUP(text_free) struct text bits = { 0 };

	text_bits(&bits, text_since(flags, 0));
	return take_buffer(node, index, &bits);
}

static bool take_numbers(struct node *node, size_t index, struct text *values, unsigned size)
{
	for (size_t at = 0; HOST_IS_BIG_ENDIAN && at < values->size; at += size)
		store_unsigned(values->data + at, load_unsigned(values->data + at, size, true),
			       size, false);
	return take_buffer(node, index, values);
}

/* Offsets begin with a 0. */
static bool take_offsets(struct node *node, size_t index, struct text *ends)
{
	size_t size = ends->size;

	if (!text_extend(ends, sizeof(uint32_t)))
		return false;
	memmove(ends->data + sizeof(uint32_t), ends->data, size);
	memset(ends->data, 0, sizeof(uint32_t));
	return take_numbers(node, index, ends, sizeof(uint32_t));
}

static bool take_strings(struct node *node, struct column_data *data)
{
	node->length = (int64_t)data->count;
	node->buffer_count = 3;
	return take_offsets(node, 1, &data->values) && take_buffer(node, 2, &data->bytes);
}

static bool take_encoded(struct node *node, struct column_data *data)
{
	struct column_data distinct = { 0 };
	bool is_whole = (node->dictionary = calloc(1, sizeof(*node))) &&
			dictionary_encode(data, &distinct) &&
			take_strings(node->dictionary, &distinct) &&
			take_numbers(node, 1, &data->values, sizeof(uint32_t));

	text_free(&distinct.values);
	text_free(&distinct.bytes);
	return is_whole;
}

static bool take_column(struct node *node, struct column_data *data, struct arrow_options options)
{
	const struct row_column *column = data->column;

	*node = (struct node){ (int64_t)data->count, (int64_t)data->nulls,
			       column->type == ROW_STRUCT ? 1 : 2 };
	if (data->nulls && !take_bits(node, 0, &data->present))
		return false;
	each_child_data(child, data)
	{
		if (!vector_push(&node->children, (struct node){ 0 }) ||
		    !take_column(vector_last(&node->children), child, (struct arrow_options){ 0 }))
			return false;
	}
	switch (column->type) {
	case ROW_STRUCT:
		return true;
	case ROW_LIST:
		return take_offsets(node, 1, &data->values);
	case ROW_STRING:
		return arrow_encodes(column, options) ? take_encoded(node, data) :
							take_strings(node, data);
	case ROW_BOOLEAN:
		return take_bits(node, 1, &data->values);
	default:
		return take_numbers(node, 1, &data->values, column->size);
	}
}

static bool take_columns(struct node *root, struct column_data *outer, struct arrow_options options)
{
	each_child_data(data, outer)
	{
		if (arrow_flattens(data->column, options) ?
			    !take_columns(root, data, options) :
			    !vector_push(&root->children, (struct node){ 0 }) ||
				    !take_column(vector_last(&root->children), data, options))
			return false;
	}
	return true;
}

struct tl_error *arrow_batch_make(struct arrow_batch **batch, struct column_data *rows,
				  struct arrow_options options)
{
	if (!(*batch = calloc(1, sizeof(**batch))))
		return error_no_memory();
	**batch = (struct arrow_batch){ 1, { (int64_t)rows->count, .buffer_count = 1 } };
	if (take_columns(&(*batch)->root, rows, options))
		return NULL;
	arrow_batch_release(*batch);
	*batch = NULL;
	return error_no_memory();
}

/* What one exported array owns. A consumer may move a child out, so each has its own reference. */
struct view {
	struct arrow_batch *batch;
	struct ArrowArray dictionary;
	struct ArrowArray children[];
};

static void release(struct ArrowArray *array)
{
	struct view *view = array->private_data;

	for (int64_t i = 0; i < array->n_children; i++) {
		if (view->children[i].release)
			view->children[i].release(&view->children[i]);
	}
	if (view->dictionary.release)
		view->dictionary.release(&view->dictionary);
	free((void *)array->children);
	arrow_batch_release(view->batch);
	free(view);
	array->release = NULL;
}

static bool export_node(struct arrow_batch *batch, struct node *node, struct ArrowArray *array)
{
	size_t count = node->children.count;
	struct view *view = calloc(1, sizeof(*view) + count * sizeof(*view->children));

	*array = (struct ArrowArray){ 0 };
	if (!view)
		return false;
	view->batch = batch;
	reference_add(&batch->references);
	*array = (struct ArrowArray){
		.length = node->length,
		.null_count = node->nulls,
		.n_buffers = node->buffer_count,
		.n_children = (int64_t)count,
		.buffers = (const void **)node->buffers,
		.children = (struct ArrowArray **)calloc(count + 1, sizeof(struct ArrowArray *)),
		.dictionary = node->dictionary ? &view->dictionary : NULL,
		.release = release,
		.private_data = view,
	};
	bool is_whole =
		array->children &&
		(!node->dictionary || export_node(batch, node->dictionary, &view->dictionary));

	for (size_t i = 0; is_whole && i < count; i++) {
		array->children[i] = &view->children[i];
		is_whole = export_node(batch, &node->children.items[i], &view->children[i]);
	}
	if (!is_whole)
		release(array);
	return is_whole;
}

struct tl_error *arrow_batch_export(struct arrow_batch *batch, struct ArrowArray *array)
{
	return export_node(batch, &batch->root, array) ? NULL : error_no_memory();
}
