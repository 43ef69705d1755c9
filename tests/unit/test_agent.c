/* The parts of the agent protocol that need no kernel: messages, addresses and the sync's sums. */
#include "unit.h"

#include "formats/tracedat/timing.h"
#include "record/remote/address.h"
#include "record/remote/machine.h"
#include "record/remote/message.h"

/* The bytes below are spelled out from trace-cmd 3.1.6's structures. */
#define REQUEST                                     \
	"\0\0\0\x46\0\0\0\6\0\0\0\x10"              \
	"\0\0\0\0\0\0\0\0\1\2\3\4\5\6\7\x08"        \
	"\0\0\0\0\0\0\0\x11\0\0\0\2-e\0sched:foo\0" \
	"\0\0\0\1\0\0\0\x09ptp\0kvm\0\0"
#define RESPONSE                                       \
	"\0\0\0\x3f\0\0\0\7\0\0\0\x28"                 \
	"\0\0\0\0\0\0\0\2\0\0\x10\0\1\2\3\4\5\6\7\x08" \
	"ptp\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\5\xde"      \
	"1500\0"                                       \
	"70000\0"
#define TRIP "\0\0\0\x24\0\0\0\x09\0\0\0\x14ptp\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\7"

static struct message parsed(struct span bytes)
{
	struct message message;

	assert_null(message_parse(bytes, &message));
	return message;
}

static bool failed(struct tl_error *error)
{
	error_free(error);
	return error;
}

TEST(requests_are_trace_cmds)
{
	CLEANUP(request_free) struct trace_request request = { 0 };
	CLEANUP(text_free) struct text out = { 0 };
	struct message message = parsed(SPAN(REQUEST));

	assert_null(request_parse(&message, &request));
	assert_int_equal(request.trace_id, 0x0102030405060708);
	assert_int_equal(request.arguments.count, 2);
	assert_string_equal(request.arguments.items[1], "sched:foo");
	assert_true(request.offers[SYNC_PTP] && request.offers[SYNC_KVM] &&
		    !request.wants_epilogue);
	assert_null(request_append(&request, &out));
	assert_true(span_equal(text_since(&out, 0), SPAN(REQUEST)));
	while (request.arguments.count < MAX_MESSAGE_SIZE / 2)
		assert_true(vector_push(&request.arguments, "-e"));
	assert_true(failed(request_append(&request, &out)));
}

TEST(responses_are_trace_cmds)
{
	CLEANUP(text_free) struct text out = { 0 };
	struct message message = parsed(SPAN(RESPONSE));
	struct trace_response response;

	assert_null(response_parse(&message, &response));
	assert_int_equal(response.cpu_count, 2);
	assert_int_equal(response.page_size, 4096);
	assert_int_equal(response.method, SYNC_PTP);
	assert_int_equal(response.sync_port, 1502);
	assert_int_equal(response.ports[1], 70000);
	response_append(&response, &out);
	assert_true(span_equal(text_since(&out, 0), SPAN(RESPONSE)));

	response.cpu_count = MAX_GUEST_CPUS;
	array_each(port, response.ports)
		*port = UINT32_MAX;
	out.size = 0;
	response_append(&response, &out);
	assert_in_range(out.size, 1, MAX_MESSAGE_SIZE);
}

TEST(sync_steps_are_trace_cmds)
{
	CLEANUP(text_free) struct text out = { 0 };
	struct message message = parsed(SPAN(TRIP));
	struct sync_message sync;
	uint64_t times[3] = { 5, 6 };

	assert_null(sync_parse(&message, &sync));
	assert_true(sync.method == SYNC_PTP && sync.step == PTP_TRIP);
	sync_append(&sync, &out);
	assert_true(span_equal(text_since(&out, 0), SPAN(TRIP)));

	out.size = 0;
	trip_times_append(9, times, 2, &out);
	assert_int_equal(out.size, 8 + 2 * 339 * 12);
	assert_memory_equal(out.data, "\0\0\0\x09\0\0\0\2\0\0\0\0\0\0\0\5\0\0\0\1", 20);
	memset(times, 1, sizeof(times));
	assert_null(trip_times_parse(text_since(&out, 0), times, 3));
	assert_true(times[0] == 5 && times[1] == 6 && times[2] == 0);
}

/* On the heap and no larger than need be, so that a sanitizer sees a read past the end. */
static void parse_as_everything(struct span bytes)
{
	CLEANUP(request_free) struct trace_request request = { 0 };
	AUTO_FREE char *copy = malloc(bytes.size + !bytes.size);
	struct trace_response response;
	struct sync_message sync;
	struct message message;
	uint64_t times[4];

	memcpy(copy, bytes.data, bytes.size);
	if (failed(message_parse((struct span){ copy, bytes.size }, &message)))
		return;
	if (!failed(request_parse(&message, &request))) {
		vector_each(argument, &request.arguments)
			assert_true(*argument + strlen(*argument) < copy + bytes.size);
	}
	if (!failed(response_parse(&message, &response)))
		assert_in_range(response.cpu_count, 1, message.payload.size / 2 + 1);
	if (!failed(sync_parse(&message, &sync)))
		assert_in_range(sync.method, SYNC_NONE, SYNC_KVM);
	error_free(trip_times_parse(message.payload, times, ARRAY_SIZE(times)));
}

TEST(damaged_messages_are_read_within_their_bytes)
{
	const struct span wholes[] = { SPAN(REQUEST), SPAN(RESPONSE), SPAN(TRIP) };
	struct random random = { 1 };
	char bytes[128];

	for (int round = 0; round < 50000; round++) {
		struct span whole = random_item(&random, wholes);
		size_t size = round % 2 ? whole.size : random_below(&random, whole.size);

		memcpy(bytes, whole.data, whole.size);
		bytes[3] = (char)size;
		for (size_t flips = random_below(&random, 4); flips; flips--)
			bytes[random_below(&random, whole.size)] = (char)random_number(&random);
		parse_as_everything((struct span){ bytes, size });
	}
}

TEST(addresses)
{
	static const struct {
		const char *text, *name;
		uint32_t cid, port;
	} cases[] = {
		{ "@3", "", 3, 823 },         { "web@7:900", "web", 7, 900 },
		{ "12", "12", 12, 823 },      { "web", "web", 0, 823 },
		{ "::1", "::1", 0, 823 },     { "10.0.0.2:80", "10.0.0.2", 0, 80 },
		{ "[::1]:80", "::1", 0, 80 },
	};
	static const char *const wrong[] = { "",     "@",   "@x",  "@3:",
					     "@3:0", "a:b", ":80", "@4294967296" };
	struct agent_address address;

	array_each(known, cases) {
		assert_null(agent_address_parse(known->text, &address));
		assert_span(address.name, known->name);
		assert_int_equal(address.has_cid, known->cid != 0);
		assert_int_equal(address.cid, known->cid);
		assert_int_equal(address.port, known->port);
	}
	array_each(text, wrong)
		assert_true(failed(agent_address_parse(*text, &address)));
}

TEST(qemus_arguments)
{
	struct span name;
	uint32_t cid;

	qemu_identity(SPAN("qemu\0-name\0web\0-device\0vhost-vsock-pci,guest-cid=5,id=v\0"), &cid,
		      &name);
	assert_int_equal(cid, 5);
	assert_span(name, "web");
	qemu_identity(SPAN("qemu\0-name\0guest=db,debug-threads=on\0-device\0"
			   "{\"driver\":\"vhost-vsock-pci\",\"guest-cid\":42}\0"),
		      &cid, &name);
	assert_int_equal(cid, 42);
	assert_span(name, "db");
	qemu_identity(SPAN("qemu\0-name\0debug-threads=on\0"), &cid, &name);
	assert_int_equal(cid + name.size, 0);
}

/* Each way takes 20 us and up to 40 more. The host's clock reads 5e15 + speed * the guest's. */
static void check_trips(double speed, int64_t tolerance)
{
	struct random random = { 2 };
	struct round_trip trips[96];
	struct clock_offset sample;

	for (int series = 0; series < 100; series++) {
		uint64_t now = 1000000000;

		array_each(trip, trips) {
			trip->sent = now;
			now += 20000 + random_below(&random, 40000);
			trip->seen = 5000000000000000 + (uint64_t)(speed * (double)now);
			trip->returned = now += 20000 + random_below(&random, 40000);
		}
		trips[series % 96].seen = 0;
		assert_true(offset_from_trips(trips, ARRAY_SIZE(trips), &sample));
		int64_t truth = 5000000000000000 + (int64_t)((speed - 1) * (double)sample.time);

		assert_in_range(llabs(sample.offset - truth), 0, tolerance);
	}
}

TEST(round_trips_find_the_offset)
{
	struct clock_offset sample;

	check_trips(1, 6000);
	check_trips(1.0005, 6000);
	check_trips(0.4, 2400);
	assert_false(offset_from_trips(&(struct round_trip){ 5, 0, 9 }, 1, &sample));
	assert_true(offset_from_trips(&(struct round_trip){ 100, 20, 140 }, 1, &sample));
	assert_true(sample.time == 120 && sample.offset == -100);
}

TEST(a_series_goes_on_until_a_trip_is_undisturbed)
{
	int64_t usual = 0;

	assert_false(series_ends(&usual, MAX_TRIPS - 1, 100));
	assert_true(series_ends(&usual, MAX_TRIPS, 100));
	assert_false(series_ends(&usual, 10, 100));
	assert_true(series_ends(&usual, 96, 100));
	assert_false(series_ends(&usual, 96, 150));
	assert_true(series_ends(&usual, MAX_TRIPS, 150));
	assert_false(series_ends(&usual, 96, 150));
}

TEST(a_scaled_tsc_is_inverted)
{
	struct tsc_relation relation = { -7000000000000, UINT64_C(3) << 47, 48 };
	uint64_t host = 8000000000000000, guest = host / 2 * 3 - 7000000000000;

	assert_int_equal(guest + (uint64_t)offset_from_tsc(&relation, guest).offset, host);
}

TEST(a_long_history_stays_even_and_bounded)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(text_free) struct text out = { 0 };
	struct offset_history cpus[2] = { 0 };
	struct time_shift shift;
	const uint64_t last = 100003;

	for (uint64_t time = 1; time <= last; time++)
		assert_null(history_add(&cpus[1], (struct clock_offset){ time, -(int64_t)time }));
	assert_null(history_add(&cpus[1], (struct clock_offset){ 5, 5 }));
	assert_true(time_shift_append(77, true, cpus, 2, true, &out));
	struct cursor in = cursor_over(text_since(&out, 0), true);

	assert_null(time_shift_read(&shift, &arena, &in));
	assert_true(shift.host_id == 77 && shift.cpu_count == 2 && !cursor_left(&in));
	const struct cpu_samples *cpu = &shift.cpus[0];

	assert_in_range(cpu->count, MAX_OFFSETS / 2, MAX_OFFSETS);
	assert_true(cpu->samples[0].time == 1 && cpu->samples[cpu->count - 1].time == last);
	for (size_t i = 1; i < cpu->count; i++) {
		assert_in_range(cpu->samples[i].time - cpu->samples[i - 1].time, 1,
				4 * last / MAX_OFFSETS);
		assert_int_equal(cpu->samples[i].offset, -(int64_t)cpu->samples[i].time);
	}
	vector_free(&cpus[1].samples);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_are_trace_cmds),
		cmocka_unit_test(responses_are_trace_cmds),
		cmocka_unit_test(sync_steps_are_trace_cmds),
		cmocka_unit_test(damaged_messages_are_read_within_their_bytes),
		cmocka_unit_test(addresses),
		cmocka_unit_test(qemus_arguments),
		cmocka_unit_test(round_trips_find_the_offset),
		cmocka_unit_test(a_series_goes_on_until_a_trip_is_undisturbed),
		cmocka_unit_test(a_scaled_tsc_is_inverted),
		cmocka_unit_test(a_long_history_stays_even_and_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
