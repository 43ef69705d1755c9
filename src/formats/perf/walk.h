/* Steps through records, a window of the file at a time. */
#pragma once

#include "formats/perf/file.h"

#define WALK_WINDOW (64 * KIB)
#define AUX_NOTICE "its hardware trace (AUX data) is skipped; perf can decode it"

struct record {
	uint32_t type;
	uint16_t misc;
	struct span bytes; /* with the header; valid until the next step */
	uint64_t offset;
};

struct walk {
	struct perf_file *file;
	const struct record_source *source;
	uint64_t next, end;
	size_t window_size;
	bool is_checked; /* an earlier walk has been over these records */
	byte_vector window;
	uint64_t window_start;
	struct span unread; /* the part of the window from `next` on */
	bool *met_damage;   /* unless NULL, is set then */
};

static inline struct walk walk_over(const struct perf_file *file,
				    const struct record_source *source)
{
	return (struct walk){ (struct perf_file *)file, source, source->start, source->end,
			      WALK_WINDOW };
}

void walk_free(struct walk *walk);
/* Spares a new walk the reading, if `other` has all of its bytes at hand. */
void walk_borrow(struct walk *walk, const struct walk *other);
bool walk_next_slowly(struct walk *walk, struct record *record);

/*
 * False at the end. Damage goes to the findings, and the walk resumes where records make sense
 * again. So does a failure to read, which ends it.
 */
static ALWAYS_INLINE bool walk_next(struct walk *walk, struct record *record)
{
	struct span unread = walk->unread;
	bool swap = walk->file->swap;

	if (unlikely(unread.size < RECORD_HEADER_SIZE))
		return walk_next_slowly(walk, record);
	uint32_t type = load_u32(unread.data, swap);
	size_t size = load_u16(unread.data + 6, swap);

	if (unlikely(type - 1 >= KERNEL_RECORD_TYPES - 1 || size < RECORD_HEADER_SIZE ||
		     size > unread.size || size % 4))
		return walk_next_slowly(walk, record);
	*record = (struct record){
		type, load_u16(unread.data + 4, swap), { unread.data, size }, walk->next
	};
	walk->unread = (struct span){ unread.data + size, unread.size - size };
	walk->next += size;
	return true;
}

PRINTF_LIKE(3, 4)
void walk_damage(const struct walk *walk, uint64_t offset, const char *format, ...);

/* What follows the header. */
static inline struct cursor record_cursor(const struct perf_file *file, const struct record *record)
{
	return cursor_over(span_from(record->bytes, RECORD_HEADER_SIZE), file->swap);
}

/* A member of a sample, or of another record's trailer. */
static ALWAYS_INLINE const char *record_member(const struct record *record, unsigned offset)
{
	return record->type == PERF_SAMPLE ? record->bytes.data + offset :
					     span_end(record->bytes) - offset;
}

static ALWAYS_INLINE const struct fixed_layout *record_layout(const struct record *record,
							      const struct perf_attr *attr)
{
	return record->type == PERF_SAMPLE ? &attr->sample : &attr->trailer;
}

/* The attr of one of the kernel's records. NULL if its id is unknown, or it is too short for that
 * attr. */
static ALWAYS_INLINE const struct perf_attr *record_attr(const struct perf_file *file,
							 const struct record *record)
{
	const struct perf_attr *attr = file->attrs.items[0];
	size_t header = record->type == PERF_SAMPLE ? 0 : RECORD_HEADER_SIZE;
	unsigned place = record_layout(record, attr)->id;

	if (file->attrs.count > 1 && place && record->bytes.size >= place + sizeof(uint64_t)) {
		uint64_t id = load_u64(record_member(record, place), file->swap);
		const struct perf_attr *named = map_get(&file->attr_by_id, id);

		/* Records that perf made up have the id 0, and some of the kernel's one that it did
		 * not save. */
		attr = named || (id && record->type == PERF_SAMPLE) ? named : attr;
	}
	return attr && record->bytes.size >= header + record_layout(record, attr)->size ? attr :
											  NULL;
}

/* 0 for a record that has none. */
static ALWAYS_INLINE uint64_t record_time(const struct record *record, const struct perf_attr *attr)
{
	unsigned place = record_layout(record, attr)->time;
	uint64_t time = place ? load_u64(record_member(record, place), attr->swap) : 0;

	return time > INT64_MAX ? 0 : time;
}

static inline int32_t record_thread(const struct record *record, const struct perf_attr *attr)
{
	unsigned place = record_layout(record, attr)->tid;

	return place ? (int32_t)load_u32(record_member(record, place) + sizeof(uint32_t),
					 attr->swap) :
		       UNKNOWN_ID;
}

static inline bool is_compressed_type(uint32_t type)
{
	return type == PERF_COMPRESSED || type == PERF_COMPRESSED2;
}

/* Tells at a glance that most samples end where their members do. */
static ALWAYS_INLINE bool is_plainly_whole(const struct record *record,
					   const struct perf_attr *attr)
{
	struct cursor in = cursor_over(span_from(record->bytes, attr->sample.size), attr->swap);

	if (record->type != PERF_SAMPLE || attr->sample_type & SAMPLE_READ)
		return false;
	if (attr->sample_type & SAMPLE_CALLCHAIN)
		cursor_bytes(&in, cursor_u64(&in) * sizeof(uint64_t));
	if (attr->sample_type & SAMPLE_RAW)
		cursor_bytes(&in, cursor_u32(&in));
	return !cursor_left(&in);
}

/* If a damaged size has the record take in those after it, goes back to the first of them. */
bool walk_overshot(struct walk *walk, const struct record *record, const struct perf_attr *attr);
/* Like walk_next(), but passes over such records. */
bool walk_next_whole(struct walk *walk, struct record *record);

/* Steps to the next of the kernel's records that has an attr, or to the end of a round. */
static ALWAYS_INLINE bool walk_next_event(struct walk *walk, struct record *record,
					  const struct perf_attr **attr)
{
	while (walk_next(walk, record)) {
		*attr = NULL;
		if (unlikely(record->type >= KERNEL_RECORD_TYPES)) {
			if (record->type == PERF_FINISHED_ROUND)
				return true;
		} else if (unlikely(!(*attr = record_attr(walk->file, record)))) {
			walk_damage(walk, record->offset,
				    "a record fits none of the recorded events");
		} else if (likely(walk->is_checked || is_plainly_whole(record, *attr) ||
				  !walk_overshot(walk, record, *attr))) {
			return true;
		}
	}
	return false;
}
