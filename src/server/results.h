/* What the routes that run an analysis or a query share. */
#pragma once

#include "analysis/analysis.h"
#include "output/tables.h"
#include "server/exchange.h"

#define MOST_ROWS 100000

/* From the parameters top, sort and table. */
struct tl_error *exchange_table_options(const struct exchange *exchange, uint64_t usual_top,
					struct table_options *options);
/* Runs it on the request's selection. Settings that `request` lacks come from the parameters. */
struct tl_error *exchange_analyse(struct exchange *exchange, const struct analysis *analysis,
				  struct request request, struct result *result);
/* Writes the members of a result into an open object. */
struct tl_error *write_result(struct exchange *exchange, struct result *result,
			      const struct table_options *options);
/* Both of those, for a whole reply. */
struct tl_error *answer_with_analysis(struct exchange *exchange, const struct analysis *analysis,
				      struct request request);

const char *column_type_name(enum column_type type);
