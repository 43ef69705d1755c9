/*
 * Workloads whose delays have a known cause. Needs root and two CPUs.
 *
 *	planted hog	"audio" wakes every 5 ms; the real-time "hog" takes its CPU for 80 ms
 *	planted pipes	a timer wakes "source", whose byte goes through "parse" and "pack" to "sink"
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void spin(long long duration)
{
	for (long long end = now() + duration; now() < end;)
		continue;
}

static void rest(long long duration)
{
	nanosleep(&(struct timespec){ 0, duration }, NULL);
}

/* True in the child. */
static int start(const char *name, int cpu)
{
	cpu_set_t cpus;

	if (fork())
		return 0;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (prctl(PR_SET_NAME, name) || sched_setaffinity(0, sizeof(cpus), &cpus))
		exit(1);
	return 1;
}

static void hog(void)
{
	if (start("audio", 1)) {
		for (int i = 0; i < 30; i++)
			rest(5 * MS);
		exit(0);
	}
	if (start("hog", 1)) {
		if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
			exit(1);
		rest(102 * MS);
		spin(80 * MS);
		exit(0);
	}
}

static void pipes(void)
{
	static const char *const names[] = { "source", "parse", "pack", "sink" };
	int in = -1, ends[2];
	char byte = 0;

	for (int i = 0; i < 4 && !pipe(ends); in = ends[0], i++) {
		if (!start(names[i], i % 2))
			continue;
		if (!i)
			rest(150 * MS);
		else if (read(in, &byte, 1) != 1)
			exit(1);
		spin(3 * MS);
		if (write(ends[1], &byte, 1) != 1)
			exit(1);
		rest(40 * MS);
		exit(0);
	}
}

int main(int argc, char **argv)
{
	int failed = 0;

	(argc > 1 && !strcmp(argv[1], "hog") ? hog : pipes)();
	for (int status; wait(&status) > 0;)
		failed |= status;
	return failed != 0;
}
