#include "record/remote/guests.h"

#include <inttypes.h>

#include "formats/tracedat/tracedat.h"
#include "record/metadata.h"
#include "record/remote/address.h"
#include "record/remote/head.h"

static struct tl_error *locate(struct guest *guest, const struct agent_address *address,
			       const char *name)
{
	guest->port = address->port;
	guest->machine.cid = address->cid;
	TRY(machine_find(&guest->machine, address->has_cid ? NULL : name));
	if (!guest->machine.cid)
		return endpoint_resolve(name, &guest->addresses);
	return vector_push(&guest->addresses, endpoint_of_cid(guest->machine.cid)) ?
		       NULL :
		       error_no_memory();
}

/* The name becomes part of a file's. */
static struct tl_error *check_name(const struct guests *guests, const char *name)
{
	if (!*name || strchr(name, '/'))
		return error_usage("a guest cannot be called '%s'", name);
	vector_each(other, &guests->members) {
		if (!strcmp((*other)->name, name))
			return error_usage(
				"two guests are called '%s'; tell them apart with --name", name);
	}
	return NULL;
}

static struct tl_error *add_guest(struct guests *guests, struct instance_plan *wishes,
				  unsigned *unnamed)
{
	struct agent_address address;

	TRY(agent_address_parse(wishes->agent, &address));
	const char *name = address.name.size ?
				   arena_string(&guests->arena, address.name) :
				   arena_printf(&guests->arena, "unnamed-%u", (*unnamed)++);

	if (!name || !vector_reserve(&guests->members, guests->members.count + 1))
		return error_no_memory();
	TRY(check_name(guests, wishes->alias ? wishes->alias : name));
	if (!instance_plan_traces(wishes))
		return error_usage("there is nothing to trace in %s; give -e or -p after its -A",
				   wishes->agent);
	struct guest *guest = guest_new();

	if (!guest)
		return error_no_memory();
	guests->members.items[guests->members.count++] = guest;
	guest->name = wishes->alias ? wishes->alias : name;
	guest->wishes = wishes;
	return locate(guest, &address, name);
}

static bool suits_tsc(const struct guests *guests)
{
	uint32_t multiplier, shift;

	vector_each(instance, &guests->plan->instances) {
		if ((*instance)->clock)
			return false;
	}
	vector_each(guest, &guests->members) {
		if (!machine_shows_tsc(&(*guest)->machine))
			return false;
	}
	struct tl_error *error = metadata_cycle_scale(&multiplier, &shift);

	error_free(error);
	return !error;
}

/* trace.dat has the guest "web" in trace-web.dat. */
static const char *output_of(struct arena *arena, const char *host_output, const char *name)
{
	const char *slash = strrchr(host_output, '/'), *base = slash ? slash + 1 : host_output;
	const char *dot = strrchr(base, '.');
	const char *suffix = dot && dot != base ? dot : base + strlen(base);

	return arena_printf(arena, "%.*s-%s%s", (int)(suffix - host_output), host_output, name,
			    suffix);
}

static struct tl_error *describe_host(struct guests *guests, const struct host_recording *recording)
{
	struct host_side *host = &guests->host;

	host->recording = recording;
	host->trace_id = trace_id_new();
	TRY(tracing_find_top(&host->top));
	if (recording->multiplier)
		host->clock = CYCLE_CLOCK;
	else if (recording->assembly->buffers.count)
		host->clock = recording->assembly->buffers.items[0]->clock;
	else
		TRY(tracing_clock(&host->top, &guests->arena, &host->clock));
	return assembly_add_id(recording->assembly, host->trace_id);
}

static struct tl_error *ask(struct guests *guests, struct guest *guest)
{
	if (!guest->wishes->clock)
		guest->wishes->clock = guests->host.clock;
	guest->output = output_of(&guests->arena, guests->host.recording->output, guest->name);
	if (!guest->output)
		return error_no_memory();
	TRY(plan_words(guests->plan, guest->wishes, &guest->words));
	return guest_ask(guest, &guests->host);
}

static struct tl_error *blame(const struct guest *guest, struct tl_error *error)
{
	if (!error)
		return NULL;
	/* Whatever a guest sent, it is no fault of a file that the user gave. */
	error = error_wrap(error, "guest %s", guest->name);
	if (error->kind != ERROR_FAILED && error->kind != ERROR_USAGE)
		error->kind = ERROR_FAILED;
	return error;
}

static void tell_of_leftover(const struct guests *guests, const struct guest *guest)
{
	const char *leftover = spool_leftover(guest->spool);

	if (leftover)
		guests->say("%s holds an unfinished recording; see 'tracelathe restore --help'",
			    leftover);
}

static struct tl_error *start(struct companion *companion, const struct host_recording *recording)
{
	struct guests *guests = container_of(companion, struct guests, companion);
	CLEANUP(close_if_open) int interruption = watch_for_endings();

	guests->host.interruption = interruption;
	TRY(describe_host(guests, recording));
	vector_each(guest, &guests->members) {
		TRY(blame(*guest, ask(guests, *guest)));
		tell_of_leftover(guests, *guest);
	}
	vector_each(guest, &guests->members)
		TRY(blame(*guest, guest_start(*guest, &guests->host)));
	return NULL;
}

static void stop(struct companion *companion)
{
	vector_each(guest, &container_of(companion, struct guests, companion)->members)
		guest_stop(*guest);
}

/* False if the agent sent no statistics, as trace-cmd's does not. */
static bool count_losses(const struct guest *guest, uint64_t *lost)
{
	bool is_known = false;

	vector_each(option, &guest->assembly.options) {
		is_known |= option->id == OPTION_CPUSTAT;
		*lost += option->id == OPTION_CPUSTAT ? tracedat_lost_in(option->payload) : 0;
	}
	return is_known;
}

static void report(const struct guests *guests, const struct guest *guest)
{
	CLEANUP(text_free) struct text line = { 0 };
	size_t samples = guest->sampler.cpus ? guest->sampler.cpus[0].samples.count : 0;
	uint64_t lost = 0;

	text_rough_size(&line, guest->file_size);
	if (count_losses(guest, &lost) && !lost)
		text_string(&line, ", none lost");
	if (lost)
		text_printf(&line, ", %" PRIu64 " events lost, so give it a larger -b", lost);
	else if (guests->is_quiet)
		return;
	if (samples)
		text_printf(&line, "; %zu clock sample%s by %s", samples, samples == 1 ? "" : "s",
			    sync_method_name(guest->response.method));
	else
		text_string(&line, "; its clock is not synchronised");
	guests->say("wrote %s: %.*s", guest->output, SPAN_ARGS(text_since(&line, 0)));
}

/* Tells of the earlier error, so that the last is the one to return. */
static void note(const struct guests *guests, struct tl_error **last, struct tl_error *error)
{
	if (!error)
		return;
	if (*last)
		guests->say("%s", (*last)->message);
	error_free(*last);
	*last = error;
}

static struct tl_error *finish(struct companion *companion, const struct host_recording *recording)
{
	struct guests *guests = container_of(companion, struct guests, companion);
	struct tl_error *last = NULL;

	guests->host.recording = recording;
	vector_each(guest, &guests->members)
		note(guests, &last, blame(*guest, guest_collect(*guest, &guests->host)));
	vector_each(guest, &guests->members) {
		struct tl_error *error = guest_save(*guest, &guests->host);

		if (!error)
			report(guests, *guest);
		note(guests, &last, blame(*guest, error));
	}
	return last;
}

struct tl_error *guests_join(struct guests *guests, struct recording_options *options)
{
	unsigned unnamed = 0;

	guests->companion = (struct companion){ start, stop, finish };
	vector_each(instance, &guests->plan->instances) {
		if ((*instance)->agent)
			TRY(add_guest(guests, *instance, &unnamed));
	}
	if (!guests->members.count)
		return NULL;
	if (!strcmp(options->output, "-") || span_starts(span_of(options->output), "/dev/std"))
		return error_usage(
			"each guest's file is named after the host's, so -o must name one");
	guests->host.temporary_folder = options->temporary_folder;
	options->companion = &guests->companion;
	options->scales_cycles |= guests->host.sync_interval >= 0 && suits_tsc(guests);
	return NULL;
}

void guests_free(struct guests *guests)
{
	vector_each(guest, &guests->members)
		guest_free(*guest);
	vector_free(&guests->members);
	arena_free(&guests->arena);
}
