/* SQL over traces. It only reads. */
#pragma once

#include "engine/pipeline.h"
#include "model/table.h"

/* Adds the table "result". */
struct tl_error *sql_query(const char *query, const struct selection *selection,
			   struct resources resources, struct result *result);
/* Adds the table "tables". Events that do not occur are left out. */
struct tl_error *sql_list_tables(const struct selection *selection, struct resources resources,
				 struct result *result);
