/* The metadata file: its packets, and the two languages in it. */
#pragma once

#include "formats/ctf/schema.h"

#define CTF_METADATA_FILE "metadata"
#define CTF_METADATA_MAGIC 0x75d11d57
/* Leads each fragment of CTF 2. */
#define CTF_RECORD_SEPARATOR '\x1e'

struct ctf_metadata {
	byte_vector text;
	enum ctf_order packet_order; /* CTF_TRACE_ORDER if it is not in packets */
	struct tl_error *damage;     /* at which the text stops; or NULL */
};

/* Reads the file and joins the texts of its packets. */
struct tl_error *ctf_metadata_load(struct ctf_metadata *metadata, const char *path);
void ctf_metadata_free(struct ctf_metadata *metadata);
/* Changes the text, which must stay until the schema is compiled. */
struct tl_error *ctf_metadata_parse(struct ctf_metadata *metadata, struct ctf_schema *schema);
