/* A download that is ready. The page links to it, so the browser writes it straight to its disk. */
#include "server/exchange.h"

static struct tl_error *answer(struct exchange *exchange)
{
	struct held_file file;
	uint64_t ticket = 0;

	TRY(parameter_unsigned(exchange, "ticket", 1, INT64_MAX, &ticket));
	if (!ticket || !held_files_take(&exchange->viewer->downloads, ticket, &file)) {
		exchange->status = HTTP_NOT_FOUND;
		return error_failed("no download waits under this ticket; ask for it again");
	}
	exchange->file = file.fd;
	exchange->type = "application/octet-stream";
	exchange->file_name = arena_string(&exchange->arena, span_of(file.name));
	return exchange->file_name ? NULL : error_no_memory();
}

const struct route file_route = { "api/file", answer };
