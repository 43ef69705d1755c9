#include "symbols/symbolizer.h"

struct tl_error *symbolizer_new(struct trace *trace, const struct symbol_options *options,
				struct symbolizer **symbolizer)
{
	(void)trace;
	(void)options;
	*symbolizer = NULL;
	return NULL;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	(void)symbolizer;
}

bool symbolizer_find(struct symbolizer *symbolizer, const struct mapping *mapping, uint64_t address,
		     struct symbol *symbol)
{
	(void)symbolizer, (void)mapping, (void)address, (void)symbol;
	return false;
}

size_t symbolizer_source(struct symbolizer *symbolizer, const struct mapping *mapping,
			 uint64_t address, struct source_frame *frames, size_t capacity)
{
	(void)symbolizer, (void)mapping, (void)address, (void)frames, (void)capacity;
	return 0;
}

size_t symbolizer_unwind(struct symbolizer *symbolizer, const struct address_space *space,
			 const struct user_state *state, uint64_t *addresses, size_t capacity)
{
	(void)symbolizer, (void)space, (void)state, (void)addresses, (void)capacity;
	return 0;
}
