#include "formats/ctf/print_steps.h"

static void add_value(struct ctf_program_builder *builder, const struct ctf_node *node,
		      uint32_t offset, bool with_names);

/* Puts what has been appended to the literal in front of the step. */
static void add_step(struct ctf_program_builder *builder, struct ctf_step step)
{
	struct span literal = text_since(&builder->literal, 0);

	do {
		struct span piece = span_first(literal, CTF_STEP_LITERAL);

		literal = span_from(literal, piece.size);
		struct ctf_step next = literal.size ? (struct ctf_step){ 0 } : step;

		memcpy(next.literal, piece.data, piece.size);
		next.literal_size = (uint8_t)piece.size;
		builder->failed |= !vector_push(&builder->steps, next);
	} while (literal.size);
	text_truncate(&builder->literal, 0);
}

static enum ctf_step_kind kind_of(const struct ctf_node *node)
{
	const struct ctf_type *type = node->type;

	if (HOST_IS_BIG_ENDIAN)
		return CTF_STEP_OTHER;
	if (node->kind == CTF_TEXT && node->is_plain && node->size <= CTF_SHORT_TEXT)
		return CTF_STEP_SHORT_TEXT;
	if (node->kind != CTF_INTEGER || type->ranges.count || node->swap)
		return CTF_STEP_OTHER;
	if (type->base == 10)
		return CTF_STEP_DECIMAL;
	return type->base == 16 && (node->is_plain || !type->is_signed) ? CTF_STEP_HEX :
									  CTF_STEP_OTHER;
}

static const struct ctf_program **compile_parts(struct ctf_program_builder *builder,
						const struct ctf_node *node, bool with_names)
{
	const struct ctf_program **parts =
		arena_array(builder->arena, const struct ctf_program *, node->child_count);

	builder->failed |= !parts;
	for (uint32_t i = 0; parts && i < node->child_count; i++) {
		struct ctf_program_builder part = { builder->arena };

		add_value(&part, &node->children[i], 0, with_names);
		builder->failed |= !(parts[i] = ctf_program_finish(&part));
	}
	return parts;
}

static void add_struct(struct ctf_program_builder *builder, const struct ctf_node *node,
		       uint32_t offset, bool with_names)
{
	const char *separator = " ";

	text_char(&builder->literal, '{');
	for (uint32_t i = 0; i < node->child_count; i++) {
		if (ctf_node_is_hidden(&node->children[i]))
			continue;
		text_string(&builder->literal, separator);
		if (with_names) {
			text_string(&builder->literal, node->children[i].name);
			text_string(&builder->literal, " = ");
		}
		add_value(builder, &node->children[i], offset, with_names);
		separator = ", ";
	}
	text_string(&builder->literal, " }");
}

/* `offset` is the parent's. */
static void add_value(struct ctf_program_builder *builder, const struct ctf_node *node,
		      uint32_t offset, bool with_names)
{
	struct ctf_step step = { .kind = kind_of(node),
				 .with_names = with_names,
				 .in_packet = builder->in_packet,
				 .offset = offset + node->offset,
				 .node = node };

	if (node->kind == CTF_STRUCT) {
		add_struct(builder, node, step.offset, with_names);
		return;
	}
	if (node->kind == CTF_INTEGER)
		step.extension = extension_of(node->size, node->type->is_signed);
	if (node->child_count)
		step.parts = compile_parts(builder, node, with_names);
	add_step(builder, step);
}

void ctf_program_add(struct ctf_program_builder *builder, const struct ctf_node *root,
		     bool with_names)
{
	add_value(builder, root, 0, with_names);
}

const struct ctf_program *ctf_program_finish(struct ctf_program_builder *builder)
{
	if (builder->literal.size)
		add_step(builder, (struct ctf_step){ 0 });
	size_t count = builder->steps.count;
	struct ctf_program *program =
		builder->failed || builder->literal.failed ?
			NULL :
			arena_alloc(builder->arena, 1,
				    sizeof(*program) + count * sizeof(*program->steps));

	for (; program && program->count < count; program->count++)
		program->steps[program->count] = builder->steps.items[program->count];
	vector_free(&builder->steps);
	text_free(&builder->literal);
	return program;
}

const struct ctf_program *ctf_program_of_scope(struct arena *arena, const struct ctf_node *root)
{
	struct ctf_program_builder builder = { arena };

	if (root)
		ctf_program_add(&builder, root, true);
	return ctf_program_finish(&builder);
}
