/* TSDL, the metadata language of CTF 1.8. */
#pragma once

#include "formats/ctf/schema.h"

/* `text` is the schema's source, in which the comments are blanked. */
struct tl_error *tsdl_parse(struct ctf_schema *schema, char *text);
