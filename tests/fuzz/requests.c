/* A libFuzzer target for the viewer of ./trace. An input is an address's end, a Host and an Origin,
 * each on a line. */
#define json_bool json_c_bool /* base/json.h has a function of that name */
#include <json-c/json.h>
#undef json_bool

#include "engine/reading.h"
#include "fuzzer.h"
#include "index/row_list.h"
#include "server/router.h"

/* An endless query is no fault: a user would cancel it. */
#define PATIENCE 200

static struct reading reading = { .resources.threads = 1 };
static struct viewer viewer;
static struct gate gate;
static unsigned polls;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	require_success(take_operand_input(&reading, "trace"));
	require_success(reading_open(&reading));
	require_success(reading_select(&reading));
	viewer = (struct viewer){ &reading.selection, &reading.selection_options, &reading.symbols,
				  reading.resources, "trace" };
	require_success(viewer_open(&viewer));
	require_success(gate_init(&gate, "127.0.0.1", false));
	index_await(viewer.index, UINT64_MAX);
	return 0;
}

static bool is_out_of_patience(struct cancel *cancel)
{
	(void)cancel;
	return __atomic_add_fetch(&polls, 1, __ATOMIC_RELAXED) > PATIENCE;
}

static void require_json(struct span body)
{
	struct json_tokener *tokener = json_tokener_new();

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	struct json_object *parsed = json_tokener_parse_ex(tokener, body.data, (int)body.size);

	require(parsed, "the reply is not JSON");
	json_object_put(parsed);
	json_tokener_free(tokener);
}

static void answer(struct span rest)
{
	CLEANUP(exchange_free) struct exchange exchange;
	struct request_head head = { "GET" };

	exchange_init(&exchange, &viewer, -1);
	exchange.cancel.is_due = is_out_of_patience;
	polls = 0;
	struct span path = span_split(&rest, '\n');

	head.target = arena_printf(&exchange.arena, "/%s/%.*s", gate.token, SPAN_ARGS(path));
	head.host =
		rest.size ? arena_string(&exchange.arena, span_split(&rest, '\n')) : "localhost";
	head.origin = rest.size ? arena_string(&exchange.arena, rest) : NULL;
	router_answer(&gate, &head, &exchange);
	if (exchange.file < 0 && exchange.body.size && !strcmp(exchange.type, "application/json"))
		require_json(text_since(&exchange.body, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	answer((struct span){ (const char *)data, size });
	/* A filter's thread would run on into the check for leaks, and into later inputs. */
	row_lists_free(viewer.row_lists);
	require_success(row_lists_new(viewer.index, viewer.row_printer, &viewer.row_lists));
	return 0;
}
