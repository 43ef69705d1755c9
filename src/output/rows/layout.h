/* An event as a row: typed columns, perhaps nested, that are the same for every table format. */
#pragma once

#include "engine/stacks.h"
#include "formats/ctf/node.h"
#include "output/export.h"
#include "tracepoint/print/program.h"

enum row_type {
	ROW_INTEGER,
	ROW_REAL, /* a double */
	ROW_BOOLEAN,
	ROW_STRING,
	ROW_LIST, /* of its one child */
	ROW_STRUCT,
};

/* Where a column's value comes from. */
enum row_source {
	FROM_FIELD_NUMBER,
	FROM_FIELD_STRING,
	FROM_FIELD_ARRAY,
	FROM_ELEMENT, /* of such an array */
	FROM_TIME,
	FROM_CPU,
	FROM_PID,
	FROM_TID,
	FROM_COMM,
	FROM_CHILDREN, /* a structure that only groups them */
	FROM_PRINT_FORMAT,
	FROM_INSTANCE,
	FROM_TRACE,
	FROM_STACK,
	FROM_FRAME,
	FROM_NODE, /* of CTF */
	FROM_NODE_LABELS,
	FROM_ORIGIN, /* another column, whose type may be narrower; null if there is none */
};

/* Keys up to this size are copied with a fixed size. */
#define SHORT_KEY 32

struct row_column {
	const char *name;
	enum row_type type;
	enum row_source source;
	uint8_t size; /* of a number, in bytes */
	bool is_signed;
	bool is_optional; /* some rows have no value */
	bool in_packet;   /* for a node at the top */
	const struct field *field;
	const struct ctf_node *node;
	const struct print_op *program;
	const struct span *trace_names; /* by trace index */
	const struct row_column *children;
	size_t child_count;
	struct span key; /* ,"name": with SHORT_KEY readable bytes */
	const struct row_column *origin;
};

#define each_child(child, column)                                 \
	for (const struct row_column *child = (column)->children; \
	     child && child != (column)->children + (column)->child_count; child++)

/* The classes of one short name. */
struct namesakes {
	const char *system; /* of the first that has one; or NULL */
	bool is_ambiguous;
	const struct event_class *first, *last;
};

/* All are structures, perhaps without children. */
struct row_layout {
	atomic_bool done;
	struct row_column head;    /* ts_ns, cpu, pid, tid and comm */
	struct row_column fields;  /* the event's own */
	struct row_column symbols; /* the names for their values, each called as its field */
	struct row_column tail;    /* context, stack, instance and trace, where they apply */
	struct row_column flat;    /* all of these side by side, with distinct names */
	const char *name;          /* "system:name" */
	struct span event;         /* the same as a JSON string */

	/* After row_layouts_group(). */
	const struct namesakes *namesakes;
	const struct event_class *next_namesake;
	atomic_bool is_united;
	const struct event_class *leader; /* the first class of its kind */
	struct row_column united;
};

/* The layouts of all classes. Threads share it. */
struct row_layouts {
	const struct session *session;
	struct namer *namer;
	struct row_layout *by_class;
	struct span *trace_names; /* by trace index; NULL if rows have no such column */
	pthread_mutex_t lock;
	struct arena arena;
	bool failed;
	bool unites; /* classes of one name share a table, whatever their columns */
};

/* Also sets up what rows need of the job. Call row_layouts_free() whatever this returns. */
struct tl_error *row_layouts_init(struct row_layouts *layouts, const struct export *export,
				  struct job *job);
void row_layouts_free(struct row_layouts *layouts);

void row_layout_make(struct row_layouts *layouts, const struct event_class *class);

/* If memory runs out it is empty, and the trace's findings say so. */
static inline const struct row_layout *row_layout_of(struct row_layouts *layouts,
						     const struct event_class *class)
{
	if (!once_done(&layouts->by_class[class->number].done))
		row_layout_make(layouts, class);
	return &layouts->by_class[class->number];
}

/* Finds the namesakes of every class. Call it before threads share the layouts. */
struct tl_error *row_layouts_group(struct row_layouts *layouts, bool unites);

static inline const struct namesakes *row_namesakes(const struct row_layouts *layouts,
						    const struct event_class *class)
{
	return layouts->by_class[class->number].namesakes;
}

/* Its `flat`; or if the layouts unite, the columns of all classes of its name. */
const struct row_column *row_table_columns(struct row_layouts *layouts,
					   const struct event_class *class);
bool row_columns_match(const struct row_column *a, const struct row_column *b);
/* perf has a second class for the samples of a tracepoint that lack its record. */
bool row_class_is_spare(const struct event_class *class);

/* Whether the two have the same name and columns, and so can share a table. */
bool row_classes_match(struct row_layouts *layouts, const struct event_class *a,
		       const struct event_class *b);
/* If all the events that may be selected have one name and layout, one of their classes. */
const struct event_class *row_only_class(struct row_layouts *layouts,
					 const struct selection *selection);
/* Whether events of `class` go into the table of that one. If not, a notice says so. */
bool row_fits_only(struct row_layouts *layouts, const struct event_class *only,
		   const struct event_class *class);
