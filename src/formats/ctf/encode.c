#include "formats/ctf/encode.h"

static void encode(struct ctf_encoder *encoder, const struct ctf_node *node, const char *at);

/* Whether its part of the record is its encoding. */
static bool is_its_own_encoding(const struct ctf_node *node)
{
	return node->is_copied && node->alignment <= 8;
}

static void encode_number(struct ctf_encoder *encoder, const struct ctf_node *node, const char *at)
{
	unsigned bits = ctf_written_bits(node);
	char *room = text_room(encoder->out);

	if (node->is_plain)
		memcpy(room, at, node->size);
	else
		store_little_u64(room, ctf_node_number(node, at) & UINT64_MAX >> (64 - bits));
	text_commit(encoder->out, room + (bits + 7) / 8);
	encoder->spare_bits = -bits % 8;
}

static void encode_run(struct ctf_encoder *encoder, const struct ctf_node *node, const char *at)
{
	struct span content = ctf_node_content(node, encoder->record, at);
	const struct ctf_node *element = node->children;

	if (node->kind == CTF_STRING) {
		text_span(encoder->out, span_to_nul(content));
		text_char(encoder->out, '\0');
	} else if (!element) {
		text_span(encoder->out, content);
	} else if (is_its_own_encoding(element)) {
		text_span(encoder->out,
			  (struct span){ content.data, content.size * element->size });
	} else {
		for (size_t i = 0; i < content.size; i++)
			encode(encoder, element, content.data + i * node->stride);
	}
}

static void encode_struct(struct ctf_encoder *encoder, const struct ctf_node *node, const char *at)
{
	for (uint32_t i = 0; i < node->child_count;) {
		const struct ctf_node *child = &node->children[i];

		if (child->run_length) {
			text_span(encoder->out,
				  (struct span){ at + child->offset, child->run_size });
			encoder->spare_bits = 0;
		} else {
			encode(encoder, child, at);
		}
		i += MAX(child->run_length, 1);
	}
}

static void encode_option(struct ctf_encoder *encoder, const struct ctf_node *node, const char *at)
{
	ctf_option option = ctf_node_option(at);

	if (option != CTF_NO_OPTION)
		encode(encoder, &node->children[option], at);
}

/* In CTF 1.8, an array is aligned as its elements are, and a variant is not aligned. */
static bool starts_on_a_byte(const struct ctf_blueprint *blueprint, const struct ctf_node *node)
{
	while (node->kind == CTF_ARRAY)
		node = node->children;
	return node->kind <= CTF_STRUCT || blueprint->is_ctf2;
}

/* `at` is the parent's part of the record. */
static void encode(struct ctf_encoder *encoder, const struct ctf_node *node, const char *at)
{
	at += node->offset;
	if (node->kind > CTF_STRUCT) {
		encode_option(encoder, node, at);
		return;
	}
	if (encoder->spare_bits && starts_on_a_byte(encoder->blueprint, node))
		encoder->spare_bits = 0;
	if (ctf_is_number(node->kind))
		encode_number(encoder, node, at);
	else if (node->kind == CTF_STRUCT)
		encode_struct(encoder, node, at);
	else
		encode_run(encoder, node, at);
}

void ctf_encode(struct ctf_encoder *encoder, const struct ctf_node *root)
{
	if (root)
		encode(encoder, root, encoder->record);
}
