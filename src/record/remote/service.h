/* One recording that an agent makes for a host, from the request to the restored kernel. */
#pragma once

#include "record/remote/agent.h"

/* Takes over `fd`, the host's connection. It ends early once `stop` can be read. */
struct tl_error *service_run(const struct agent_settings *settings, const struct endpoint *host,
			     int fd, int stop);
