/* Lengths of time, and this machine's clocks. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Exact for any two times in order, also where their difference does not fit a signed number. */
static inline uint64_t time_between(int64_t begin, int64_t end)
{
	return (uint64_t)end - (uint64_t)begin;
}

static inline int64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t now_us(clockid_t clock)
{
	return now_ns(clock) / 1000;
}

/* Monotonic, for pauses and deadlines. */
static inline int64_t now_ms(void)
{
	return now_us(CLOCK_MONOTONIC) / 1000;
}

/* As the timed waits of pthreads take it. */
static inline struct timespec wait_limit(time_t seconds)
{
	struct timespec limit;

	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec += seconds;
	return limit;
}
