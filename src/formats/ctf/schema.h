/* What a trace's metadata declares, in the same terms for CTF 1.8 and CTF 2. */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "base/vector.h"
#include "base/wide.h"

/* Limits on what metadata may claim. They sit well above real traces. */
#define CTF_MAX_METADATA (64 * MIB)
#define CTF_MAX_NESTING 64
#define CTF_MAX_FIELDS 500000
#define CTF_MAX_ALIGNMENT ((uint64_t)1 << 20)
#define CTF_MAX_EVENT (16 * MIB)

#define CTF_UUID_SIZE 16
#define CTF_NO_LOG_LEVEL (-1)
#define CTF_LOG_LEVELS 15

enum ctf_kind {
	/* Numbers. */
	CTF_INTEGER, /* an enumeration, if it has ranges */
	CTF_BITS,    /* a bit map, if it has ranges */
	CTF_BOOLEAN,
	CTF_REAL,

	CTF_STRING, /* ends at a NUL */
	CTF_TEXT,   /* has a length in bytes, and ends at a NUL if it holds one */
	CTF_ARRAY,  /* also a BLOB */
	CTF_STRUCT,
	CTF_VARIANT,
	CTF_OPTIONAL,
};

enum ctf_order {
	CTF_TRACE_ORDER,
	CTF_LITTLE_ENDIAN,
	CTF_BIG_ENDIAN
};

/* In the order in which they are decoded. */
enum ctf_scope {
	CTF_PACKET_HEADER,
	CTF_PACKET_CONTEXT,
	CTF_EVENT_HEADER,
	CTF_COMMON_CONTEXT,
	CTF_SPECIFIC_CONTEXT,
	CTF_PAYLOAD,
	CTF_SCOPES,
};

/* What a field tells the reader. CTF 2 calls these roles; CTF 1.8 goes by the field's name. */
enum ctf_meaning {
	CTF_MAGIC,
	CTF_UUID,
	CTF_STREAM_CLASS_ID,
	CTF_STREAM_ID,
	CTF_PACKET_SIZE,
	CTF_CONTENT_SIZE,
	CTF_BEGIN_TIME,
	CTF_END_TIME,
	CTF_DISCARDED,
	CTF_SEQUENCE,
	CTF_EVENT_ID,
	CTF_EVENT_TIME,
	CTF_CPU, /* only a convention, so it stays an ordinary field too */
	CTF_MEANINGS,
};

#define CTF_MEANS(meaning) (1U << (meaning))

struct ctf_meaning_name {
	enum ctf_scope scope;
	const char *field; /* in CTF 1.8 */
	const char *role;  /* in CTF 2; or NULL */
};

extern const struct ctf_meaning_name ctf_meaning_names[CTF_MEANINGS];
extern const char *const ctf_log_level_names[CTF_LOG_LEVELS]; /* in CTF 2 */

/* Values that have a label, or that choose an option. Both ends are included. */
struct ctf_range {
	uint64_t low, high;
	const char *label;
	uint32_t option;
};

struct ctf_ranges {
	struct ctf_range *items;
	size_t count;
};

typedef VECTOR(struct ctf_range) ctf_range_vector;

/* Where to find the field that gives a length or chooses an option. */
struct ctf_location {
	enum ctf_scope origin; /* CTF_SCOPES for a path that starts beside the field */
	const char **path;     /* NULL stands for the enclosing structure */
	size_t length;
	/* CTF 1.8: the type that the first name had where the path was written; or NULL. */
	const struct ctf_type *seen;
	size_t position; /* in the metadata */
};

struct ctf_member {
	const char *name; /* NULL for an option that has none */
	const struct ctf_type *type;
};

typedef VECTOR(struct ctf_member) ctf_member_vector;

/* Names are interned throughout, so equal names are equal pointers. */
struct ctf_type {
	enum ctf_kind kind;
	enum ctf_order order;
	uint32_t alignment;     /* in bits; for a compound, the least that it asks for itself */
	uint8_t bits;           /* of a number; 0 for an integer of variable length */
	uint8_t container_bits; /* C's bit fields do not cross a multiple of it; else 0 */
	uint8_t base;
	uint8_t unit; /* bytes in a code unit of text; 0 for an integer that is no character */
	bool is_signed;
	bool is_reversed; /* its bits run against its byte order */
	bool is_blob;
	uint32_t meanings;
	const char *clock;        /* CTF 1.8: the one that an integer is mapped to */
	struct ctf_ranges ranges; /* labels are sorted */
	uint64_t length;          /* of a text or an array that has no location */
	const struct ctf_location *location;
	/* One for an array or an optional. */
	const struct ctf_member *members;
	size_t member_count;
};

struct ctf_clock {
	const char *id, *name;
	const char *identity; /* or NULL */
	const char *origin;   /* CTF_EPOCH, another identity, or NULL if it is unknown */
	uint64_t frequency;
	int64_t offset_seconds;
	struct wide offset_cycles;
};

#define CTF_EPOCH "unix-epoch"

struct ctf_stream_type {
	uint64_t id;
	bool has_id;
	const char *clock; /* its id; or NULL */
	const struct ctf_type *packet_context, *event_header, *common_context;
	size_t position;
};

struct ctf_event_type {
	const char *name; /* or NULL */
	uint64_t id, stream_id;
	bool has_stream_id;
	int log_level;
	const char *emf_uri; /* or NULL */
	const struct ctf_type *context, *payload;
	size_t position;
};

struct ctf_setting {
	const char *text; /* NULL for a number */
	int64_t number;
	const char *name; /* set by ctf_add_setting() */
};

/* Starts zeroed. */
struct ctf_schema {
	struct arena arena;
	struct intern_table names;
	struct span source;      /* only while it is parsed and compiled */
	string_vector slips;     /* mistakes whose meaning is clear */
	struct tl_error *damage; /* the first in the declarations that were left out; or NULL */
	unsigned damage_count;

	bool is_ctf2;
	enum ctf_order order; /* CTF 1.8 */
	bool has_uuid;
	uint8_t uuid[CTF_UUID_SIZE];
	const char *uid;        /* or NULL */
	const char *identity;   /* folders with the same one hold parts of one trace; or NULL */
	struct map environment; /* name to struct ctf_setting */
	const struct ctf_type *packet_header;
	struct map clocks; /* id to struct ctf_clock */
	const struct ctf_clock *first_clock;
	VECTOR(struct ctf_stream_type) streams;
	VECTOR(struct ctf_event_type) events;
};

void ctf_schema_free(struct ctf_schema *schema);

/* An error that starts with the line and the column of `position`. */
NEW_ERROR PRINTF_LIKE(3, 4) struct tl_error *ctf_error_at(const struct ctf_schema *schema,
							  size_t position, const char *format, ...);
/* Takes over `slip`. */
struct tl_error *ctf_note_slip(struct ctf_schema *schema, struct tl_error *slip);
/*
 * Takes over an error in a declaration that follows a sound event's. A few such cost only their own
 * events, as when a tracer died while it wrote one. Any other error is returned.
 */
struct tl_error *ctf_tolerate(struct ctf_schema *schema, struct tl_error *error);

struct tl_error *ctf_intern(struct ctf_schema *schema, struct span text, const char **name);
/* These copy their argument into the schema. */
struct tl_error *ctf_keep_type(struct ctf_schema *schema, struct ctf_type model,
			       const struct ctf_type **type);
struct tl_error *ctf_keep_members(struct ctf_schema *schema, const struct ctf_member *members,
				  size_t count, struct ctf_type *type);
struct tl_error *ctf_keep_ranges(struct ctf_schema *schema, const ctf_range_vector *ranges,
				 struct ctf_ranges *kept);
struct tl_error *ctf_keep_location(struct ctf_schema *schema, struct ctf_location model,
				   const string_vector *path, const struct ctf_location **location);
struct tl_error *ctf_add_clock(struct ctf_schema *schema, struct ctf_clock clock, size_t position);
struct tl_error *ctf_add_setting(struct ctf_schema *schema, const char *name,
				 struct ctf_setting setting);
/* Makes `type`, which has its length, a run of bytes. */
struct tl_error *ctf_make_blob(struct ctf_schema *schema, struct ctf_type *type);
/* Sets `uuid`, `uid` and `identity`. */
struct tl_error *ctf_set_uuid(struct ctf_schema *schema, const uint8_t *uuid);

/* NULL if the environment lacks it. */
const struct ctf_setting *ctf_setting(const struct ctf_schema *schema, const char *name);
/* "" and 0 if the environment lacks it, or holds the other sort. */
const char *ctf_setting_text(const struct ctf_schema *schema, const char *name);
int64_t ctf_setting_number(const struct ctf_schema *schema, const char *name);

/* Serves signed values too, as the subtraction wraps. */
static inline bool ctf_range_holds(const struct ctf_range *range, uint64_t value)
{
	return value - range->low <= range->high - range->low;
}

static inline bool ctf_uuid_has_dash_before(unsigned byte)
{
	return byte >= 4 && byte <= 10 && byte % 2 == 0;
}

static inline bool ctf_is_number(enum ctf_kind kind)
{
	return kind <= CTF_REAL;
}

static inline void ctf_ranges_free(ctf_range_vector *ranges)
{
	vector_free(ranges);
}

static inline void ctf_members_free(ctf_member_vector *members)
{
	vector_free(members);
}

static inline void ctf_path_free(string_vector *path)
{
	vector_free(path);
}

/* CTF 1.8: whether a label chooses an option. Writers differ on which gets an underscore. */
static inline bool ctf_label_names(const char *label, const char *option)
{
	return label == option || (option[0] == '_' && !strcmp(label, option + 1));
}
