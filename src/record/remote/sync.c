#include "record/remote/sync.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include "base/times.h"

/* For trace-cmd's host: the fastest trip counts, and times come from markers. */
#define PTP_FLAGS 3
#define KVM_FIELDS 4

static struct tl_error *tell(struct sync *sync, enum sync_method method, enum sync_step step,
			     struct span payload)
{
	sync_append(&(struct sync_message){ method, step, payload }, &sync->link.out);
	return link_flush(&sync->link);
}

static struct tl_error *hear(struct sync *sync, enum sync_method method, int patience,
			     struct sync_message *heard)
{
	struct message message;

	TRY(link_receive(&sync->link, patience, &message));
	TRY(sync_parse(&message, heard));
	return heard->method == method ? NULL : error_failed("the peer changed the method of sync");
}

static struct tl_error *out_of_step(const struct sync_message *heard)
{
	return error_failed("step %u of clock sync came out of turn, or with %zu bytes",
			    heard->step, heard->payload.size);
}

/* One step of the agreed method, whose payload has at least `size` bytes. */
static struct tl_error *hear_step(struct sync *sync, enum sync_step step, size_t size,
				  struct span *payload)
{
	struct sync_message heard;

	TRY(hear(sync, sync->method, sync->link.patience, &heard));
	*payload = span_first(heard.payload, size ? size : SIZE_MAX);
	return heard.step == step && heard.payload.size >= size ? NULL : out_of_step(&heard);
}

static struct tl_error *echo_trips(struct sync *sync, size_t *count)
{
	for (*count = 0;; ++*count) {
		struct sync_message heard;

		TRY(hear(sync, SYNC_PTP, sync->link.patience, &heard));
		if (heard.step == PTP_END)
			return NULL;
		if (heard.step != PTP_TRIP || *count == MAX_TRIPS || heard.payload.size != 4 ||
		    load_u32(heard.payload.data, NETWORK_SWAP) != *count + 1)
			return out_of_step(&heard);
		stopwatch_mark(&sync->watch, *count);
		TRY(tell(sync, SYNC_PTP, PTP_TRIP, heard.payload));
	}
}

static struct tl_error *ptp_as_host(struct sync *sync, struct clock_offset *sample)
{
	CLEANUP(text_free) struct text list = { 0 };
	uint64_t times[MAX_TRIPS];
	struct span payload;
	size_t count;

	TRY(hear_step(sync, PTP_START, 8, &payload));
	sync->series = load_u32(payload.data, NETWORK_SWAP);
	TRY(tell(sync, SYNC_PTP, PTP_START, payload));
	TRY(echo_trips(sync, &count));
	TRY(stopwatch_collect(&sync->watch, times, count));
	trip_times_append(sync->series, times, count, &list);
	TRY(text_error(&list));
	TRY(tell(sync, SYNC_PTP, PTP_TIMES, text_since(&list, 0)));
	TRY(hear_step(sync, PTP_RESULT, 16, &payload));
	sample->time = load_u64(payload.data, NETWORK_SWAP);
	sample->offset = (int64_t)load_u64(payload.data + 8, NETWORK_SWAP);
	return NULL;
}

static struct tl_error *make_trips(struct sync *sync, size_t *count)
{
	int64_t fastest = INT64_MAX;
	struct span echo;
	char words[8];

	store_unsigned(words, ++sync->series, 4, NETWORK_SWAP);
	store_unsigned(words + 4, PTP_FLAGS, 4, NETWORK_SWAP);
	TRY(tell(sync, SYNC_PTP, PTP_START, (struct span){ words, 8 }));
	TRY(hear_step(sync, PTP_START, 0, &echo));
	for (*count = 0; !series_ends(&sync->usual_trip, *count, fastest); ++*count) {
		int64_t start = now_ns(CLOCK_MONOTONIC);

		store_unsigned(words, *count + 1, 4, NETWORK_SWAP);
		stopwatch_mark(&sync->watch, 2 * *count);
		TRY(tell(sync, SYNC_PTP, PTP_TRIP, (struct span){ words, 4 }));
		TRY(hear_step(sync, PTP_TRIP, 4, &echo));
		stopwatch_mark(&sync->watch, 2 * *count + 1);
		int64_t took = now_ns(CLOCK_MONOTONIC) - start;

		fastest = MIN(fastest, took);
	}
	return tell(sync, SYNC_PTP, PTP_END, SPAN(""));
}

static struct tl_error *ptp_as_guest(struct sync *sync)
{
	uint64_t ours[2 * MAX_TRIPS], theirs[MAX_TRIPS];
	struct round_trip trips[MAX_TRIPS];
	struct clock_offset sample = { 0 };
	struct span payload;
	char result[16];
	size_t count;

	TRY(make_trips(sync, &count));
	TRY(stopwatch_collect(&sync->watch, ours, 2 * count));
	TRY(hear_step(sync, PTP_TIMES, 0, &payload));
	TRY(trip_times_parse(payload, theirs, count));
	for (size_t i = 0; i < count; i++)
		trips[i] = (struct round_trip){ ours[2 * i], theirs[i], ours[2 * i + 1] };
	offset_from_trips(trips, count, &sample);
	store_unsigned(result, sample.time, 8, NETWORK_SWAP);
	store_unsigned(result + 8, (uint64_t)sample.offset, 8, NETWORK_SWAP);
	return tell(sync, SYNC_PTP, PTP_RESULT, (struct span){ result, sizeof(result) });
}

static struct tl_error *tell_kvm(struct sync *sync, enum sync_step step, struct clock_offset sample)
{
	char fields[KVM_FIELDS * 8] = { 0 };

	store_little_u64(fields, sample.time);
	store_little_u64(fields + 8, (uint64_t)sample.offset);
	store_little_u64(fields + 16, 1);
	return tell(sync, SYNC_KVM, step, (struct span){ fields, sizeof(fields) });
}

static struct tl_error *kvm_as_host(struct sync *sync, uint16_t cpu, struct clock_offset *sample)
{
	struct tsc_relation relation;
	struct span payload;

	TRY(hear_step(sync, KVM_QUESTION, 8, &payload));
	TRY(machine_tsc(sync->machine, cpu, &relation));
	sync->is_scaled |= relation.ratio != UINT64_C(1) << relation.fraction_bits;
	*sample = offset_from_tsc(&relation, load_u64(payload.data, HOST_IS_BIG_ENDIAN));
	return tell_kvm(sync, KVM_ANSWER, *sample);
}

static struct tl_error *kvm_as_guest(struct sync *sync)
{
	struct clock_offset now = { 0 };
	struct span answer;

	stopwatch_mark(&sync->watch, 0);
	TRY(stopwatch_collect(&sync->watch, &now.time, 1));
	TRY(tell_kvm(sync, KVM_QUESTION, now));
	return hear_step(sync, KVM_ANSWER, 0, &answer);
}

struct tl_error *sync_measure(struct sync *sync, uint16_t cpu, struct clock_offset *sample)
{
	TRY(tell(sync, SYNC_NONE, STEP_MEASURE, (struct span){ (const char *)&cpu, sizeof(cpu) }));
	return sync->method == SYNC_KVM ? kvm_as_host(sync, cpu, sample) :
					  ptp_as_host(sync, sample);
}

struct tl_error *sync_stop(struct sync *sync)
{
	return tell(sync, SYNC_NONE, STEP_STOP, SPAN(""));
}

/* A CPU that this thread may not use is measured from wherever it runs. */
static struct tl_error *measure_on(struct sync *sync, uint16_t cpu)
{
	cpu_set_t before, only;

	CPU_ZERO(&only);
	CPU_SET(cpu % CPU_SETSIZE, &only);
	bool is_pinned = !sched_getaffinity(0, sizeof(before), &before) &&
			 !sched_setaffinity(0, sizeof(only), &only);
	struct tl_error *error = sync->method == SYNC_KVM ? kvm_as_guest(sync) : ptp_as_guest(sync);

	if (is_pinned)
		sched_setaffinity(0, sizeof(before), &before);
	return error;
}

struct tl_error *sync_follow(struct sync *sync, int patience, bool *stopped)
{
	struct sync_message heard;

	TRY(hear(sync, SYNC_NONE, patience, &heard));
	if ((*stopped = heard.step == STEP_STOP))
		return NULL;
	if (heard.step != STEP_MEASURE || heard.payload.size != sizeof(uint16_t))
		return out_of_step(&heard);
	uint16_t cpu = load_u16(heard.payload.data, false);

	/* The host may have the other byte order. */
	return measure_on(sync, cpu < get_nprocs_conf() ? cpu : __builtin_bswap16(cpu));
}
