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
	map_free(&blueprint->sources);
}

enum ctf_scope ctf_source_scope(const struct ctf_node *const roots[CTF_SCOPES],
				const struct ctf_node *node)
{
	enum ctf_scope scope = CTF_PACKET_CONTEXT;

	while (scope < CTF_PAYLOAD && !ctf_node_encloses(roots[scope], node->source))
		scope++;
	return scope;
}

bool ctf_has_child_written(const struct ctf_node *node, uint32_t index)
{
	vector_each(choice, &node->choices) {
		if (choice->option == index)
			return true;
	}
	return node->kind != CTF_VARIANT;
}

bool ctf_is_shadowed(const struct ctf_node *node, const struct ctf_node *first)
{
	for (const struct ctf_node *outer = node->parent; outer != first->parent;
	     outer = outer->parent) {
		for (uint32_t i = 0; i < outer->child_count; i++) {
			const char *name = outer->children[i].declared;

			if (name && !strcmp(name, first->declared))
				return true;
		}
	}
	return false;
}
