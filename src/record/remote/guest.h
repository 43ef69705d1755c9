/* One guest, as its host records it. Nothing that it sends is trusted. */
#pragma once

#include "record/companion.h"
#include "record/plan.h"
#include "record/remote/receiver.h"
#include "record/remote/sampler.h"
#include "record/spool.h"

/* What all guests of a recording share. */
struct host_side {
	const struct host_recording *recording;
	struct tracing_dir top;
	const char *clock; /* the kernel's name for that of the host's events */
	uint64_t trace_id;
	const char *temporary_folder; /* or NULL */
	int interruption;             /* can be read once the user gives up on starting */
	int patience;
	int sync_interval; /* in ms; 0 for only the start and the end, and below that for no sync */
};

struct guest {
	/* The owner sets these. */
	const char *name, *output;
	struct instance_plan *wishes; /* with a clock */
	endpoint_vector addresses;    /* to try in turn */
	uint32_t port;
	string_vector words;
	struct machine machine;

	const struct endpoint *address;
	struct link control;
	struct trace_response response;
	struct sampler sampler;
	struct receiver receiver;
	struct dat_assembly assembly;
	struct spool *spool;
	uint64_t file_size; /* 0 until it is written */
};

/* NULL if there is no memory. */
struct guest *guest_new(void);
/* Sends the request, so that all guests can set themselves up side by side. */
struct tl_error *guest_ask(struct guest *guest, const struct host_side *host);
/* Once this returns, the guest is tracing, and the host's file tells of it. */
struct tl_error *guest_start(struct guest *guest, const struct host_side *host);
void guest_stop(struct guest *guest);
/* Takes the last of its events, samples and metadata. An error means that something is missing. */
struct tl_error *guest_collect(struct guest *guest, const struct host_side *host);
struct tl_error *guest_save(struct guest *guest, const struct host_side *host);
void guest_free(struct guest *guest);
