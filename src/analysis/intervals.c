#include "analysis/intervals.h"

const struct interval_source *const interval_sources[] = {
	&state_source, &irq_source, &syscall_source, &block_source, &call_source, NULL,
};

void interval_follower_free(struct interval_follower *follower)
{
	if (follower->free)
		follower->free(follower->pass.state);
	free(follower->pass.state);
}
