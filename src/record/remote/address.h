/* The argument of -A: [NAME]@CID, CID, a virtual machine's name or a host, and then perhaps :PORT.
 */
#pragma once

#include "base/error.h"
#include "base/span.h"

struct agent_address {
	struct span name; /* may be empty before an @ */
	bool has_cid;
	uint32_t cid, port;
};

struct tl_error *agent_address_parse(const char *text, struct agent_address *address);
