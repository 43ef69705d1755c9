#include "base/pool.h"

#include <pthread.h>
#include <sched.h>

/* As the main thread usually has: libdw and the demanglers keep large tables on the stack. */
#define STACK_SIZE (8 * MIB)

struct worker {
	pthread_t thread;
	void (*work)(void *context, unsigned worker);
	void *context;
	unsigned index;
};

unsigned pool_cores(void)
{
	cpu_set_t cores[8];

	if (sched_getaffinity(0, sizeof(cores), cores))
		return 1;
	return (unsigned)CPU_COUNT_S(sizeof(cores), cores);
}

static void *start(void *argument)
{
	const struct worker *worker = argument;

	worker->work(worker->context, worker->index);
	return NULL;
}

void pool_run(unsigned count, void (*work)(void *context, unsigned worker), void *context)
{
	struct worker *workers = calloc(count, sizeof(*workers));
	pthread_attr_t attributes;
	unsigned started = 1;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (; workers && started < count; started++) {
		struct worker *worker = &workers[started];

		*worker = (struct worker){ .work = work, .context = context, .index = started };
		if (pthread_create(&worker->thread, &attributes, start, worker))
			break;
	}
	pthread_attr_destroy(&attributes);
	work(context, 0);
	while (--started)
		pthread_join(workers[started].thread, NULL);
	free(workers);
}
