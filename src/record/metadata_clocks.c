/* How the tracer's clock relates to nanoseconds and to the time of day. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/times.h"
#include "base/wide.h"
#include "record/metadata.h"

#define DATE_TRIES 8

/* The page of any event tells, as long as the kernel's own clock runs on these cycles. */
struct tl_error *metadata_cycle_scale(uint32_t *multiplier, uint32_t *shift)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true };
	CLEANUP(close_if_open)
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t size = (size_t)getpagesize();
	struct perf_event_mmap_page *page =
		fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return error_system("cannot ask the kernel's perf interface about cycles");
	*multiplier = page->cap_user_time ? page->time_mult : 0;
	*shift = page->time_shift;
	munmap(page, size);
	/* trace-cmd's 64-bit arithmetic needs a shift below 32, and takes the multiplier as signed.
	 */
	for (; *shift >= 32 || (*shift && *multiplier > INT32_MAX); --*shift)
		*multiplier >>= 1;
	return *multiplier ? NULL :
			     error_failed("the kernel does not trust this machine's cycle counter "
					  "to tell the time; choose a clock such as -C mono_raw");
}

struct tl_error *metadata_add_cycle_scale(struct dat_assembly *assembly, uint32_t multiplier,
					  uint32_t shift)
{
	char payload[16] = { 0 };

	/* By this name trace-cmd knows that it may print seconds. */
	vector_each(buffer, &assembly->buffers) {
		if (!strcmp((*buffer)->clock, CYCLE_CLOCK))
			(*buffer)->clock = SCALED_CYCLE_CLOCK;
	}
	store_unsigned(payload, multiplier, 4, assembly->swap);
	store_unsigned(payload + 4, shift, 4, assembly->swap);
	return assembly_add_option(assembly, OPTION_TSC2NSEC,
				   (struct span){ payload, sizeof(payload) });
}

/* The statistics show the clock without a marker in the trace: seconds, or else a count. */
static bool parse_clock(struct span text, uint32_t multiplier, uint32_t shift,
			uint64_t *microseconds)
{
	uint64_t whole, fraction;

	if (!span_seek(&text, "\nnow ts:"))
		return false;
	text = span_trim(text);
	if (!span_take_u64(&text, 10, &whole))
		return false;
	if (span_skip(&text, ".") && span_take_u64(&text, 10, &fraction)) {
		*microseconds = whole * 1000000 + fraction;
		return true;
	}
	*microseconds = multiply_shift(whole, multiplier, shift) / 1000;
	return multiplier != 0;
}

struct tl_error *metadata_add_date(struct dat_assembly *assembly, const struct tracing_dir *dir,
				   uint32_t multiplier, uint32_t shift)
{
	CLEANUP(text_free) struct text text = { 0 };
	int64_t shortest = INT64_MAX, offset = 0;

	for (int try = 0; try < DATE_TRIES; try++, text.size = 0) {
		int64_t before = now_us(CLOCK_REALTIME);
		uint64_t clock;

		TRY(metadata_read_statistics(dir, (uint32_t)MAX(sched_getcpu(), 0), &text));
		int64_t took = now_us(CLOCK_REALTIME) - before;

		if (!parse_clock(text_since(&text, 0), multiplier, shift, &clock))
			return error_usage("--date needs a clock that counts nanoseconds, or "
					   "--tsc2nsec");
		if (took < shortest)
			offset = before + took / 2 - (int64_t)clock;
		shortest = MIN(shortest, took);
	}
	text_printf(&text, "%" PRId64, offset);
	return metadata_add_text(assembly, OPTION_DATE, &text);
}
