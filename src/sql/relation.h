/* A table that SQL can read. Its rows are made from the traces each time that it is scanned. */
#pragma once

#include "engine/pipeline.h"
#include "sql/rows.h"

/* What a condition on a column tells the readers. */
enum meaning {
	MEANS_NOTHING,
	MEANS_TIME,
	MEANS_CPU,
	MEANS_EVENT,
};

struct sql_column {
	const char *name;
	enum sql_type type; /* SQL_NULL for any */
	enum meaning meaning;
	const char *field; /* the name of the field that it holds; or NULL */
};

/* Rows outside it may be left out. SQLite tests each row again. */
struct scope {
	struct time_span window;
	bool has_cpu;
	int64_t cpu;
	const char *event; /* or NULL */
};

#define WHOLE_SCOPE ((struct scope){ .window = { INT64_MIN, INT64_MAX } })

/* One scan. */
struct fetch {
	const struct selection *selection; /* the user's */
	struct resources resources;
	struct scope scope;
	const unsigned *columns; /* those that a row must hold, in rising order */
	size_t column_count;
	struct sink sink;
};

struct relation {
	const char *name;
	VECTOR(struct sql_column) columns;
	/* Fills in the columns. A trace has thousands of tables, and a query uses few. */
	struct tl_error *(*describe)(struct relation *relation, const struct session *session,
				     struct arena *arena);
	/* Writes the rows to the scan's sink, in the same order each time. */
	struct tl_error *(*produce)(const struct relation *relation, struct fetch *fetch);
	const void *detail; /* for those two */
	bool holds_events;
	bool is_alias; /* "system:name" */
};

typedef VECTOR(struct relation) relation_vector;

/* `events`, and a table for each name of an event. */
struct tl_error *add_event_relations(relation_vector *relations, const struct session *session,
				     struct arena *arena);
/* For one of those. */
bool relation_holds(const struct relation *relation, const struct event_class *class);
/* The analyses' spans. */
struct tl_error *add_span_relations(relation_vector *relations);
