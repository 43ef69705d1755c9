/* A libFuzzer target for what an agent and a host send each other. Every parser gets each input. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzzer.h"
#include "record/remote/head.h"
#include "record/remote/message.h"

static void parse_message(struct span bytes)
{
	CLEANUP(request_free) struct trace_request request = { 0 };
	struct sync_message sync = { .payload = SPAN("") };
	struct trace_response response;
	uint64_t times[MAX_TRIPS];
	struct message message;
	struct tl_error *error = message_parse(bytes, &message);

	if (error) {
		error_free(error);
		return;
	}
	error_free(request_parse(&message, &request));
	error_free(response_parse(&message, &response));
	error_free(sync_parse(&message, &sync) ?:
			   trip_times_parse(sync.payload, times, bytes.size % (MAX_TRIPS + 1)));
}

/* The head, and after a separator the epilogue. */
static void parse_metadata(struct span bytes)
{
	CLEANUP(assembly_free) struct dat_assembly assembly = { 0 };
	struct span epilogue = bytes;
	struct sink file = { memfd_create("guest.dat", MFD_CLOEXEC), "guest.dat" };

	if (!span_seek(&epilogue, SEPARATOR))
		epilogue = SPAN("");
	error_free(head_load(&assembly, span_first(bytes, bytes.size - epilogue.size), "guest") ?:
			   epilogue_load(&assembly, epilogue)                                   ?:
			   assembly_write(&assembly, (struct dat_settings){ 7 }, &file));
	close(file.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span bytes = { (const char *)data, size };

	parse_message(bytes);
	parse_metadata(bytes);
	return 0;
}
