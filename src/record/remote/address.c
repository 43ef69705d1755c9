#include "record/remote/address.h"

#include "record/remote/message.h"

static bool parse_number(struct span digits, uint32_t *number)
{
	uint64_t value;

	if (!span_take_u64(&digits, 10, &value) || digits.size || !value || value >= UINT32_MAX)
		return false;
	*number = (uint32_t)value;
	return true;
}

/* Leaves ":PORT" or nothing in `rest`. An IPv6 address needs brackets to have a port. */
static struct span split_machine(struct span *rest)
{
	const char *colon = memchr(rest->data, ':', rest->size);

	if (span_skip(rest, "["))
		return span_split(rest, ']');
	bool has_port = colon && colon == memrchr(rest->data, ':', rest->size);
	struct span machine = has_port ? span_between(rest->data, colon) : *rest;

	*rest = span_from(*rest, machine.size);
	return machine;
}

struct tl_error *agent_address_parse(const char *text, struct agent_address *address)
{
	struct span rest = span_of(text), machine = split_machine(&rest), cid = machine;

	*address = (struct agent_address){ machine, .port = AGENT_PORT };
	if (rest.size && !(span_skip(&rest, ":") && parse_number(rest, &address->port)))
		return error_usage("'%s' does not end in a port", text);
	bool needs_cid = span_contains(machine, "@");

	if (needs_cid)
		address->name = span_split(&cid, '@');
	address->has_cid = parse_number(cid, &address->cid);
	if (!machine.size || (needs_cid && !address->has_cid))
		return error_usage("'%s' is not a guest such as @3, name@3:823 or 10.0.0.2:823",
				   text);
	return NULL;
}
