/* tracelathe agent */
#include "record/remote/agent.h"

#include <unistd.h>

#include "cli/guest_options.h"
#include "cli/plan_options.h"

struct settings {
	struct agent agent;
	bool detaches;
};

static struct tl_error *take_u32(uint32_t *number, const char *argument)
{
	struct span digits = span_of(argument);
	uint64_t value;

	if (!span_take_u64(&digits, 10, &value) || digits.size || value >= UINT32_MAX)
		return error_usage("'%s' is not a whole number of 32 bits", argument);
	*number = (uint32_t)value;
	return NULL;
}

static struct tl_error *take_port(void *port, const char *argument)
{
	return take_u32(port, argument);
}

static struct tl_error *add_peer(endpoint_vector *peers, const char *host, uint32_t cid)
{
	if (peers->count && (peers->items[0].any.sa_family == AF_VSOCK) != !host)
		return error_usage("an agent listens on vsock or on TCP, not on both");
	if (host)
		return endpoint_resolve(host, peers);
	return vector_push(peers, endpoint_of_cid(cid)) ? NULL : error_no_memory();
}

static struct tl_error *take_host(void *peers, const char *argument)
{
	return add_peer(peers, argument, 0);
}

static struct tl_error *take_cid(void *peers, const char *argument)
{
	uint32_t cid = 0;

	TRY(take_u32(&cid, argument));
	return add_peer(peers, NULL, cid);
}

static struct tl_error *take_endless_patience(void *target, const char *argument)
{
	(void)argument;
	return take_patience(target, "86400");
}

#define IN_AGENT(member) offsetof(struct settings, agent.settings.member)

static const struct option_spec options[] = {
	{ 'p', "port", "PORT", "where to listen (default 823); 0 for any that is free", take_port,
	  IN_AGENT(port) },
	{ 'N', NULL, "HOST", "listen on TCP, and accept only this host; may be repeated", take_host,
	  IN_AGENT(peers) },
	{ 0, "cid", "CID", "accept this vsock address in place of the hypervisor's", take_cid,
	  IN_AGENT(peers) },
	{ 'D', NULL, NULL, "go into the background once it listens", take_flag,
	  offsetof(struct settings, detaches) },
	{ 0, "timeout", "SECONDS", "give up on a host whose message is so late (default 20)",
	  take_patience, IN_AGENT(patience) },
	{ 0, "notimeout", NULL, NULL, take_endless_patience, IN_AGENT(patience) },
	{ 0, "verbose", "[=LEVEL]", NULL, take_nothing },
	{ 0, "debug", NULL, NULL, take_refused },
	{ 'P', NULL, "CID", NULL, take_refused },
	{ 0 },
};

static struct tl_error *announce(const struct agent_settings *settings, const struct sink *sink)
{
	CLEANUP(text_free) struct text line = { 0 };

	text_printf(&line, "listening on %s port %u for",
		    settings->peers.items[0].any.sa_family == AF_VSOCK ? "vsock" : "TCP",
		    settings->port);
	vector_each(peer, &settings->peers)
		text_printf(&line, " %s", endpoint_name(peer).text);
	text_char(&line, '\n');
	return sink_flush(sink, &line);
}

static struct tl_error *serve(struct settings *settings, const struct sink *sink)
{
	struct agent *agent = &settings->agent;
	CLEANUP(close_if_open) int stop = -1;
	struct tracing_dir top;

	TRY(tracing_find_top(&top));
	TRY(tracing_check_rights(&top));
	if (!agent->settings.peers.count)
		TRY(add_peer(&agent->settings.peers, NULL, VMADDR_CID_HOST));
	TRY(agent_listen(agent));
	if ((stop = watch_for_endings()) < 0)
		return error_system("cannot watch for signals");
	TRY(announce(&agent->settings, sink));
	if (settings->detaches && daemon(0, 0))
		return error_system("cannot go into the background");
	return agent_serve(agent, stop);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { .agent.settings = { .port = AGENT_PORT,
							 .patience = USUAL_TIMEOUT_SECONDS * 1000,
							 .parse = plan_parse_words,
							 .say = say } };
	const struct option_group groups[] = { { "Options", options, &settings } };
	struct command_line line = { groups, ARRAY_SIZE(groups), take_no_operand };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = serve(&settings, &invocation->out);
	agent_close(&settings.agent);
	return conclude(error);
}

const struct command agent_command = {
	.name = "agent",
	.summary = "Wait in a guest, and record it for 'record -A' on its host",
	.description =
		"Speaks trace-cmd's agent protocol, so a host's tracelathe or trace-cmd can\n"
		"record this machine and match the two clocks. It listens on vsock for the\n"
		"hypervisor, or with -N on TCP for the hosts named. The traffic is not\n"
		"encrypted, and an accepted host controls this kernel's tracing.\n",
	.see_also = "record record.md",
	.operands = "",
	.examples = "  tracelathe agent -D\n"
		    "  tracelathe agent -N 10.0.2.2 -p 8230\n",
	.run = run,
};
