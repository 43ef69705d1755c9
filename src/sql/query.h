/* SQL over traces. It only reads. */
#pragma once

#include "analysis/analysis.h"

struct sql_limits {
	uint64_t rows, bytes; /* of the result, which ends early at either */
	uint64_t join_room;   /* for the copies of joined tables; the query uses it up */
	uint64_t memory;      /* of SQLite in the whole process, from then on; or 0 */
	bool may_spool;       /* the rows of a large result */
	bool were_reached;    /* set by the query, if it had more rows */
};

#define NO_SQL_LIMITS ((struct sql_limits){ UINT64_MAX, UINT64_MAX, UINT64_MAX })

/* Adds the table "result". */
struct tl_error *sql_query(const char *query, const struct selection *selection,
			   struct resources resources, struct result *result);
/* The same within limits, as a process needs that must outlive a careless query. */
struct tl_error *sql_query_within(struct sql_limits *limits, const char *query,
				  const struct selection *selection, struct resources resources,
				  struct result *result);
/* Adds the table "tables". Events that do not occur are left out. */
struct tl_error *sql_list_tables(const struct selection *selection, struct resources resources,
				 struct result *result);
/* Adds the table "quality". */
struct tl_error *sql_add_quality(const struct selection *selection, struct resources resources,
				 struct result *result, struct quality *quality);
