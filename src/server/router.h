/* From a request's head to its reply. It needs no socket, so tests and fuzzers can call it. */
#pragma once

#include "server/exchange.h"
#include "server/gate.h"

#define LONGEST_TARGET (32 * KIB)

struct request_head {
	const char *method;
	const char *target;        /* as sent: /TOKEN/PATH?QUERY */
	const char *host, *origin; /* or NULL */
	bool has_body;
};

/* Always leaves a reply in the exchange. */
void router_answer(const struct gate *gate, const struct request_head *head,
		   struct exchange *exchange);
