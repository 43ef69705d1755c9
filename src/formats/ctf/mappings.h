/* The programs and libraries that LTTng saw in a process. */
#pragma once

#include "formats/ctf/trace.h"

struct tl_error *ctf_describe_mapping(const struct event *event, const struct address_space *space,
				      struct mapping *mapping, bool *in_kernel);
