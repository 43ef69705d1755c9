/* Writes the selection as a file, for routes/file.c to send. So a failure is an error. */
#include "base/input.h"
#include "base/pack.h"
#include "engine/context.h"
#include "server/exchange.h"
#include "server/offers.h"

static struct tl_error *choose(const struct exchange *exchange, struct offer *chosen)
{
	struct offer offers[MOST_OFFERS];
	size_t count = offers_list(exchange->viewer->selection->session, offers);
	const char *name = parameter(exchange, "to");

	*chosen = offers[0];
	if (!name)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		*chosen = offers[i];
		if (!strcmp(name, chosen->name))
			return NULL;
	}
	return error_usage("these traces cannot be downloaded as '%s'", name);
}

static struct tl_error *select_events(struct exchange *exchange, const struct offer *offer)
{
	struct selection_options *options = &exchange->selection_options;

	TRY(exchange_selection_options(exchange));
	for (const char *const *name = offer->side_records; name && *name && !options->events.count;
	     name++) {
		if (!vector_push(&options->side_records, *name))
			return error_no_memory();
	}
	TRY(exchange_compile(exchange));
	TRY(selection_check_window(&exchange->selection));
	if (parameter_flag(exchange, "context"))
		return selection_add_context(&exchange->selection, exchange->resources);
	return NULL;
}

/* Work that was done on demand may have failed, and left something out. */
static struct tl_error *failure_of(struct findings *findings)
{
	pthread_mutex_lock(&findings->lock);
	const struct tl_error *failure = findings->failure;

	pthread_mutex_unlock(&findings->lock);
	return failure ? error_failed("%s", failure->message) : NULL;
}

static struct tl_error *write_to(struct exchange *exchange, const struct export_target *target,
				 const struct destination *destination)
{
	static const struct export_options usual;
	struct export export = { &exchange->selection, &usual, exchange->resources, destination,
				 exchange->viewer->symbols };

	TRY(target->write(&export));
	vector_each(trace, &exchange->selection.session->traces)
		TRY(failure_of(&(*trace)->findings));
	return NULL;
}

static struct tl_error *write_archive(struct exchange *exchange, const struct offer *offer,
				      const struct sink *file)
{
	CLEANUP(scratch_folder_remove) struct scratch_folder folder = { 0 };
	struct destination_request request = { "a temporary folder (set TMPDIR)" };
	struct span name = span_of(offer->file);

	TRY(scratch_folder_make(&folder));
	TRY(write_to(exchange, offer->target,
		     &(struct destination){ .staged = folder.path, .request = &request }));
	return pack_folder(folder.path, span_first(name, name.size - strlen(".tar")), file,
			   &exchange->cancel);
}

static struct tl_error *answer(struct exchange *exchange)
{
	struct offer offer;
	struct input spool;

	TRY(choose(exchange, &offer));
	TRY(select_events(exchange, &offer));
	struct tl_error *error = input_create(&spool, "the download");
	struct destination file = { { spool.fd, "a temporary file (set TMPDIR)" } };

	exchange->file = spool.fd;
	TRY(error);
	TRY(offer.target->owns ? write_archive(exchange, &offer, &file.sink) :
				 write_to(exchange, offer.target, &file));
	uint64_t ticket = held_files_add(&exchange->viewer->downloads, spool.fd, offer.file);

	exchange->file = -1;
	json_open(&exchange->body, NULL, '{');
	json_integer(&exchange->body, "ticket", (int64_t)ticket);
	write_notices(&exchange->body, "notices", &exchange->findings);
	json_close(&exchange->body, '}');
	return NULL;
}

const struct route download_route = { "api/download", answer, .is_slow = true };
