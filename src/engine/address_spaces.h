/* What is mapped in the kernel and in each process of a trace, as its events go by. Starts zeroed.
 */
#pragma once

#include "base/dated_map.h"
#include "model/format.h"

struct address_spaces {
	bool forgets; /* a process's mappings, for its first thread once that has exited */
	const struct address_space *kernel;
	uint64_t mapped; /* how many mappings were learned */
	struct dated_map processes;
	struct arena arena;
};

void address_spaces_free(struct address_spaces *spaces);

bool address_spaces_learn_from(const struct event_class *class);
struct tl_error *address_spaces_learn(struct address_spaces *spaces, const struct event *event);
/* That of the process that the event ran in. Lasts as long as `spaces`. */
const struct address_space *address_space_of(struct address_spaces *spaces,
					     const struct event *event);
