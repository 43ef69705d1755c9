#include "base/pool.h"

#include <locale.h>
#include <sched.h>

/* As the main thread usually has: libdw and the demanglers keep large tables on the stack. */
#define STACK_SIZE (8 * MIB)

struct worker {
	pthread_t thread;
	void (*work)(void *context, unsigned worker);
	void *context;
	unsigned index;
	locale_t locale; /* of the thread that started it */
};

unsigned pool_cores(void)
{
	cpu_set_t cores[8];

	if (sched_getaffinity(0, sizeof(cores), cores))
		return 1;
	return (unsigned)CPU_COUNT_S(sizeof(cores), cores);
}

int pool_start_thread(pthread_t *thread, void *(*start)(void *argument), void *argument)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	int failure = pthread_create(thread, &attributes, start, argument);

	pthread_attr_destroy(&attributes);
	return failure;
}

static void *start_worker(void *argument)
{
	const struct worker *worker = argument;

	uselocale(worker->locale);
	worker->work(worker->context, worker->index);
	return NULL;
}

void pool_run(unsigned count, void (*work)(void *context, unsigned worker), void *context)
{
	struct worker *workers = calloc(count, sizeof(*workers));
	unsigned started = 1;

	for (; workers && started < count; started++) {
		struct worker *worker = &workers[started];

		*worker = (struct worker){ .work = work,
					   .context = context,
					   .index = started,
					   .locale = uselocale((locale_t)0) };
		if (pool_start_thread(&worker->thread, start_worker, worker))
			break;
	}
	work(context, 0);
	while (--started)
		pthread_join(workers[started].thread, NULL);
	free(workers);
}
