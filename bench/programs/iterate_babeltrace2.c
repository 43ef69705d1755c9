/* What iterate_tracelathe.c does, with libbabeltrace2: a source, a muxer and a sink. */
#include <inttypes.h>
#include <stdio.h>

#include <babeltrace2/babeltrace.h>

#define QUIET BT_LOGGING_LEVEL_NONE

struct totals {
	uint64_t count, sum;
};

static bt_graph_simple_sink_component_consume_func_status visit(bt_message_iterator *iterator,
								void *context)
{
	struct totals *totals = context;
	bt_message_array_const messages;
	uint64_t count;
	bt_message_iterator_next_status status =
		bt_message_iterator_next(iterator, &messages, &count);

	for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
		int64_t time;

		if (bt_message_get_type(messages[i]) == BT_MESSAGE_TYPE_EVENT) {
			bt_clock_snapshot_get_ns_from_origin(
				bt_message_event_borrow_default_clock_snapshot_const(messages[i]),
				&time);
			totals->count++;
			totals->sum += (uint64_t)time;
		}
		bt_message_put_ref(messages[i]);
	}
	/* The two kinds of status have the same values. */
	return (bt_graph_simple_sink_component_consume_func_status)status;
}

static const bt_plugin *plugin(const char *name)
{
	const bt_plugin *found = NULL;

	bt_plugin_find(name, BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &found);
	return found;
}

/* The argument is the folder that holds the metadata. */
int main(int argc, char **argv)
{
	const bt_plugin *ctf = plugin("ctf"), *utilities = plugin("utils");
	bt_graph *graph = bt_graph_create(0);
	bt_value *parameters = bt_value_map_create(), *inputs;
	const bt_component_source *source;
	const bt_component_filter *muxer;
	const bt_component_sink *sink;
	struct totals totals = { 0 };

	if (argc != 2 || !ctf || !utilities ||
	    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, argv[1]) ||
	    bt_graph_add_source_component(
		    graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"),
		    "source", parameters, QUIET, &source) ||
	    bt_graph_add_filter_component(
		    graph,
		    bt_plugin_borrow_filter_component_class_by_name_const(utilities, "muxer"),
		    "muxer", NULL, QUIET, &muxer) ||
	    bt_graph_add_simple_sink_component(graph, "sink", NULL, visit, NULL, &totals, &sink))
		return 1;
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
		bt_graph_connect_ports(
			graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL);
	if (bt_graph_connect_ports(
		    graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
		    bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) ||
	    bt_graph_run(graph))
		return 1;
	printf("%" PRIu64 " %" PRIu64 "\n", totals.count, totals.sum);
	return 0;
}
