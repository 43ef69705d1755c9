/* The metadata of CTF 2: a sequence of JSON fragments. */
#pragma once

#include "formats/ctf/schema.h"

struct tl_error *ctf2_parse(struct ctf_schema *schema);
