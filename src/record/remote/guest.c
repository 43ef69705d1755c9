#include "record/remote/guest.h"

#include "base/draft.h"
#include "record/metadata.h"
#include "record/remote/head.h"

struct guest *guest_new(void)
{
	struct guest *guest = calloc(1, sizeof(*guest));

	if (guest) {
		guest->control.fd = guest->control.cancel = -1;
		guest->sampler.sync.link.fd = guest->sampler.sync.link.cancel = -1;
	}
	return guest;
}

static struct tl_error *reach(struct guest *guest)
{
	struct tl_error *error = NULL;

	vector_each(address, &guest->addresses) {
		error_free(error);
		guest->address = address;
		if (!(error = endpoint_connect(address, guest->port, &guest->control.fd)))
			return NULL;
	}
	return error_wrap(error, "is an agent running there?");
}

/* trace-cmd's agent takes KVM's method whenever it is offered, whatever the clocks. */
static bool offers(const struct guest *guest, const struct host_side *host, enum sync_method method)
{
	if (host->sync_interval < 0)
		return false;
	return method == SYNC_PTP ||
	       (machine_shows_tsc(&guest->machine) && !strcmp(host->clock, CYCLE_CLOCK) &&
		!strcmp(guest->wishes->clock, CYCLE_CLOCK));
}

struct tl_error *guest_ask(struct guest *guest, const struct host_side *host)
{
	struct trace_request request = { host->trace_id, guest->words, .wants_epilogue = true };

	for (enum sync_method method = SYNC_PTP; method < SYNC_METHODS; method++)
		request.offers[method] = offers(guest, host, method);
	guest->control.patience = guest->sampler.sync.link.patience = host->patience;
	guest->control.cancel = guest->sampler.sync.link.cancel = host->interruption;
	TRY(spool_open_in(guest->output, host->temporary_folder, &guest->spool));
	TRY(request_append(&request, &guest->control.out));
	TRY(reach(guest));
	return link_flush(&guest->control);
}

static struct tl_error *begin_sync(struct guest *guest, const struct host_side *host)
{
	struct sync *sync = &guest->sampler.sync;

	sync->method = guest->response.method;
	sync->machine = &guest->machine;
	if (!offers(guest, host, sync->method))
		return error_failed("the agent chose a method that was not offered");
	if (sync->method == SYNC_PTP)
		TRY(stopwatch_open(&sync->watch, &host->top, host->clock));
	TRY(endpoint_connect(guest->address, guest->response.sync_port, &sync->link.fd));
	return sampler_begin(&guest->sampler, guest->response.cpu_count);
}

/* KVM's offset holds until it is changed, unless the TSC is scaled. */
static bool interpolates(const struct guest *guest)
{
	return guest->response.method == SYNC_PTP || guest->sampler.sync.is_scaled;
}

/* Replaces the samples that the file has so far. */
static struct tl_error *save_samples(struct guest *guest, const struct host_side *host, bool *saved)
{
	CLEANUP(text_free) struct text payload = { 0 };

	assembly_drop_options(&guest->assembly, OPTION_TIME_SHIFT);
	*saved = guest->sampler.cpus &&
		 time_shift_append(host->trace_id, interpolates(guest), guest->sampler.cpus,
				   guest->sampler.cpu_count, guest->assembly.swap, &payload);
	TRY(text_error(&payload));
	return *saved ? assembly_add_option(&guest->assembly, OPTION_TIME_SHIFT,
					    text_since(&payload, 0)) :
			NULL;
}

/* Shifted times are the host's, so they need all that the host's file says about its clock. */
static struct tl_error *adopt_clock(struct guest *guest, const struct host_side *host,
				    const char **clock)
{
	const struct host_recording *recording = host->recording;
	bool is_shifted;

	TRY(save_samples(guest, host, &is_shifted));
	if (guest->response.method && !is_shifted)
		return error_failed("clock sync gave no sample");
	if (is_shifted)
		*clock = host->clock;
	if (recording->multiplier && !strcmp(*clock, CYCLE_CLOCK)) {
		TRY(metadata_add_cycle_scale(&guest->assembly, recording->multiplier,
					     recording->shift));
		*clock = SCALED_CYCLE_CLOCK;
	}
	vector_each(option, &recording->assembly->options) {
		if (is_shifted && (option->id == OPTION_DATE || option->id == OPTION_OFFSET))
			TRY(assembly_add_option(&guest->assembly, option->id, option->payload));
	}
	return NULL;
}

static struct tl_error *take_head(struct guest *guest, const struct host_side *host)
{
	CLEANUP(text_free) struct text head = { 0 };
	struct dat_buffer *buffer;
	const char *clock = guest->wishes->clock;

	TRY(link_receive_data(&guest->control, MESSAGE_DATA_END, MAX_HEAD_SIZE, &head));
	TRY(head_load(&guest->assembly, text_since(&head, 0), guest->output));
	guest->assembly.cpu_count = guest->response.cpu_count;
	guest->assembly.page_size = guest->response.page_size;
	TRY(assembly_add_id(&guest->assembly, guest->response.trace_id));
	TRY(adopt_clock(guest, host, &clock));
	return assembly_add_buffer(&guest->assembly, "", clock, guest->response.page_size, &buffer);
}

static struct tl_error *connect_cpus(struct guest *guest)
{
	for (uint32_t cpu = 0; cpu < guest->response.cpu_count; cpu++) {
		int file, socket;

		TRY(spool_add(guest->spool, 0, cpu, &file));
		TRY(endpoint_connect(guest->address, guest->response.ports[cpu], &socket));
		TRY(receiver_add(&guest->receiver, socket, file));
	}
	return receiver_start(&guest->receiver);
}

static struct tl_error *introduce(const struct guest *guest, struct dat_assembly *host)
{
	CLEANUP(text_free) struct text payload = { 0 };
	const struct machine *machine = &guest->machine;

	text_printf(&payload, "%s%c", guest->name, 0);
	append_integer(&payload, guest->response.trace_id, 8, host->swap);
	append_integer(&payload, guest->response.cpu_count, 4, host->swap);
	for (uint32_t cpu = 0; cpu < guest->response.cpu_count; cpu++) {
		int32_t tid = cpu < machine->cpus.count ? machine->cpus.items[cpu].tid : -1;

		append_integer(&payload, cpu, 4, host->swap);
		append_integer(&payload, (uint32_t)tid, 4, host->swap);
	}
	TRY(text_error(&payload));
	return assembly_add_option(host, OPTION_GUEST, text_since(&payload, 0));
}

struct tl_error *guest_start(struct guest *guest, const struct host_side *host)
{
	struct tl_error *error;
	struct message message;

	if ((error = link_receive(&guest->control, WORK_FACTOR * host->patience, &message)))
		return error_wrap(error,
				  "no response, for a reason that the agent may have logged");
	TRY(response_parse(&message, &guest->response));
	if (guest->response.method && (error = begin_sync(guest, host)))
		return error_wrap(error, "clock sync");
	TRY(take_head(guest, host));
	TRY(introduce(guest, host->recording->assembly));
	TRY(connect_cpus(guest));
	TRY(spool_save_head(guest->spool, &guest->assembly));
	guest->control.cancel = guest->sampler.sync.link.cancel = -1;
	return guest->response.method ? sampler_start(&guest->sampler, host->sync_interval) : NULL;
}

void guest_stop(struct guest *guest)
{
	/* A guest that has gone is found out when it should confirm. */
	error_free(link_send(&guest->control, MESSAGE_CLOSE, SPAN("")));
}

static struct tl_error *take_epilogue(struct guest *guest)
{
	CLEANUP(text_free) struct text epilogue = { 0 };

	TRY(link_receive_data(&guest->control, MESSAGE_CLOSED, MAX_HEAD_SIZE, &epilogue));
	return epilogue_load(&guest->assembly, text_since(&epilogue, 0));
}

struct tl_error *guest_collect(struct guest *guest, const struct host_side *host)
{
	struct tl_error *error = receiver_finish(&guest->receiver, host->patience);
	struct tl_error *drift = sampler_finish(&guest->sampler, !error && guest->response.method);

	if (!error)
		error = take_epilogue(guest);
	link_close(&guest->control);
	if (!error)
		return drift ? error_wrap(drift, "clock sync ended early") : NULL;
	error_free(drift);
	return error_wrap(error, "its recording ended early");
}

struct tl_error *guest_save(struct guest *guest, const struct host_side *host)
{
	bool is_shifted;

	TRY(save_samples(guest, host, &is_shifted));
	return spool_finish(guest->spool, &guest->assembly, host->recording->settings,
			    &guest->file_size);
}

void guest_free(struct guest *guest)
{
	link_close(&guest->control);
	receiver_free(&guest->receiver);
	sampler_free(&guest->sampler);
	spool_close(&guest->spool);
	assembly_free(&guest->assembly);
	machine_free(&guest->machine);
	vector_free(&guest->addresses);
	vector_free(&guest->words);
	free(guest);
}
