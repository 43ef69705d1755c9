/*
 * Usage: markers TRACE_MARKER COUNT [PER_SECOND]
 *
 * A thread on each CPU writes "mark CPU NUMBER" COUNT times, with a tail of varying length. At the
 * end it prints its process id, its CPU seconds and the time of day.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BURST 100
#define LONGEST_TAIL 97

static int marker;
static long count, rate;

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *write_markers(void *unused)
{
	double start = seconds(CLOCK_MONOTONIC);
	int cpu = sched_getcpu();
	char line[64 + LONGEST_TAIL];

	for (long number = 0; number < count; number++) {
		int size = sprintf(line, "mark %d %ld %0*d\n", cpu, number,
				   (int)(number % LONGEST_TAIL), 0);

		if (write(marker, line, (size_t)size) != size)
			err(1, "trace_marker");
		if (!rate || number % BURST)
			continue;
		double early = start + (double)number / (double)rate - seconds(CLOCK_MONOTONIC);

		if (early > 0)
			usleep((useconds_t)(early * 1e6));
	}
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t threads[CPU_SETSIZE];
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (argc < 3 || (marker = open(argv[1], O_WRONLY)) < 0)
		errx(2, "usage: markers TRACE_MARKER COUNT [PER_SECOND]");
	count = atol(argv[2]);
	rate = argc > 3 ? atol(argv[3]) : 0;
	for (long cpu = 0; cpu < cpus; cpu++) {
		pthread_attr_t attributes;
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		pthread_attr_init(&attributes);
		pthread_attr_setaffinity_np(&attributes, sizeof(set), &set);
		if (pthread_create(&threads[cpu], &attributes, write_markers, NULL))
			errx(1, "cannot start a thread");
	}
	for (long cpu = 0; cpu < cpus; cpu++)
		pthread_join(threads[cpu], NULL);
	printf("%d %.6f %.6f\n", getpid(), seconds(CLOCK_PROCESS_CPUTIME_ID),
	       seconds(CLOCK_REALTIME));
	return 0;
}
