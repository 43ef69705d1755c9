/* One named value of an event. Fields are read from the payload only when somebody asks. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"
#include "model/event.h"

enum field_kind {
	FIELD_INTEGER,
	FIELD_STRING, /* text up to the first NUL, if there is one */
	FIELD_ARRAY,  /* of integers */
	FIELD_REAL,   /* field_integer() gives the bits of a double */
};

enum field_place {
	PLACE_FIXED,    /* `size` bytes at `offset` */
	PLACE_TAIL,     /* from `offset` to the end of the payload */
	PLACE_DYNAMIC,  /* a word at `offset` gives the size and the place in the payload */
	PLACE_RELATIVE, /* the same, with the place counted from the end of that word */
	PLACE_COMPUTED, /* only the format knows: see `read` and `locate` */
};

struct field {
	const char *name; /* "outer.inner" for a member of a structure */
	const char *type; /* as the trace declares it */
	enum field_kind kind;
	enum field_place place;
	uint32_t offset, size;
	uint8_t element_size; /* 1, 2, 4 or 8 */
	bool is_signed;
	bool is_hex; /* an address, or the like */
	bool swap;
	bool is_common; /* every event of the tracer has it */
	/* Set by field_make_integer(). */
	bool is_plain; /* little-endian, on a machine that is too */
	struct extension extension;
	/* For PLACE_COMPUTED: the first for a number, the second for a string or an array. */
	uint64_t (*read)(const struct field *field, const struct event *event);
	struct span (*locate)(const struct field *field, const struct event *event);
	/* Unless NULL, some events lack the field. It then reads as 0, or as empty. */
	bool (*is_present)(const struct field *field, const struct event *event);
	const void *detail; /* for those three */
};

/* Needs `size`, which is 1, 2, 4 or 8, `is_signed` and `swap`. */
static inline void field_make_integer(struct field *field)
{
	field->kind = FIELD_INTEGER;
	field->element_size = (uint8_t)field->size;
	field->is_plain = field->place == PLACE_FIXED && !field->swap && !HOST_IS_BIG_ENDIAN;
	field->extension = extension_of(field->size, field->is_signed);
}

static inline bool field_is_present(const struct field *field, const struct event *event)
{
	return !field->is_present || field->is_present(field, event);
}

uint64_t field_integer_slowly(const struct field *field, const struct event *event);

/*
 * Readers deliver no event that is too short for its fixed integers, and leave CHUNK_SLACK after
 * it. So one load of eight bytes serves every size, with no check and no branch to mispredict.
 */
static ALWAYS_INLINE uint64_t field_integer(const struct field *field, const struct event *event)
{
	if (likely(field->is_plain))
		return extend_by(load_u64(event->payload + field->offset, false), field->extension);
	return field_integer_slowly(field, event);
}

static ALWAYS_INLINE uint64_t field_integer_or(const struct field *field, const struct event *event,
					       uint64_t absent)
{
	return field ? field_integer(field, event) : absent;
}

/* The part of the field that lies inside the payload. */
static inline struct span field_bytes(const struct field *field, const struct event *event)
{
	struct span payload = event_payload(event);
	struct span bytes = span_from(payload, field->offset);

	if (field->place == PLACE_FIXED)
		return span_first(bytes, field->size);
	if (field->place == PLACE_COMPUTED)
		return field->locate ? field->locate(field, event) : SPAN("");
	if (field->place == PLACE_TAIL || bytes.size < field->size)
		return field->place == PLACE_TAIL ? bytes : SPAN("");
	uint64_t word = load_unsigned(bytes.data, field->size, field->swap);
	size_t base = field->place == PLACE_RELATIVE ? field->offset + field->size : 0;

	bytes = span_from(payload, base + (word & 0xffff));
	/* The oldest kernels had no room for a size. */
	return field->size == 2 ? bytes : span_first(bytes, word >> 16 & 0xffff);
}

static inline struct span field_string(const struct field *field, const struct event *event)
{
	return span_to_nul(field_bytes(field, event));
}

/* In decimal, as the text itself, or as "[1,2,3]". */
void field_print(const struct field *field, const struct event *event, struct text *out);
/* One element of an array, whose field_bytes() are `bytes`. */
void field_print_element(const struct field *field, struct span bytes, size_t index,
			 struct text *out);
