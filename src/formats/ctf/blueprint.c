#include "formats/ctf/blueprint.h"

const struct ctf_frame_field ctf_frame[CTF_FRAME_FIELDS] = {
	{ CTF_MAGIC, 4 },
	{ CTF_STREAM_CLASS_ID, 8 },
	{ CTF_STREAM_ID, 8 },
	{ CTF_BEGIN_TIME, 8, true },
	{ CTF_END_TIME, 8, true },
	{ CTF_CONTENT_SIZE, 8 },
	{ CTF_PACKET_SIZE, 8 },
	{ CTF_SEQUENCE, 8 },
	{ CTF_DISCARDED, 8 },
	{ CTF_EVENT_ID, 4 },
	{ CTF_EVENT_TIME, 8, true },
};

void ctf_blueprint_free(struct ctf_blueprint *blueprint)
{
	vector_free(&blueprint->environment);
	vector_free(&blueprint->clocks);
	vector_free(&blueprint->streams);
	vector_free(&blueprint->events);
}

bool ctf_is_identifier(const char *name)
{
	static const char *const keywords[] = {
		"align",   "callsite", "char",      "clock",      "const",          "double",
		"enum",    "env",      "event",     "float",      "floating_point", "int",
		"integer", "long",     "short",     "signed",     "stream",         "string",
		"struct",  "trace",    "typealias", "typedef",    "unsigned",       "variant",
		"void",    "_Bool",    "_Complex",  "_Imaginary",
	};
	const char *end = name;

	array_each(keyword, keywords) {
		if (!strcmp(name, *keyword))
			return false;
	}
	while (is_word(*end))
		end++;
	return *name && !*end && !is_digit(*name);
}

const char *ctf_option_label(const struct ctf_node *variant, const struct ctf_range *choice)
{
	const char *name = variant->children[choice->option].name;

	vector_each(range, &variant->source->type->ranges) {
		if (name && range->low == choice->low && range->high == choice->high &&
		    ctf_is_identifier(range->label) &&
		    !strcmp(range->label + (range->label[0] == '_'), name))
			return range->label;
	}
	return NULL;
}

bool ctf_needs_own_tag(const struct ctf_blueprint *blueprint, const struct ctf_node *node)
{
	if (blueprint->is_ctf2 || !blueprint->is_from_ctf2)
		return false;
	if (node->kind == CTF_OPTIONAL || node->choices.count != node->source->type->ranges.count)
		return true;
	vector_each(choice, &node->choices) {
		if (!ctf_option_label(node, choice))
			return true;
	}
	return false;
}

struct tl_error *ctf_source_scope(const struct ctf_node *const roots[CTF_SCOPES],
				  const struct ctf_node *node, enum ctf_scope *scope)
{
	const struct ctf_node *root = node->source;

	while (root->parent)
		root = root->parent;
	for (*scope = 0; *scope < CTF_SCOPES; ++*scope) {
		if (roots[*scope] == root && !ctf_node_is_hidden(node->source))
			return NULL;
	}
	return error_failed("a field depends on '%s' in a header, and headers are written anew",
			    node->source->name);
}
