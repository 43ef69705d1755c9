#include "record/remote/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct tl_error *measure_all(struct sampler *sampler)
{
	for (uint32_t cpu = 0; cpu < sampler->cpu_count; cpu++) {
		struct clock_offset sample;

		TRY(sync_measure(&sampler->sync, (uint16_t)cpu, &sample));
		if (sample.time)
			TRY(history_add(&sampler->cpus[cpu], sample));
	}
	return NULL;
}

struct tl_error *sampler_begin(struct sampler *sampler, uint32_t cpu_count)
{
	if (!(sampler->cpus = calloc(cpu_count, sizeof(*sampler->cpus))))
		return error_no_memory();
	sampler->cpu_count = cpu_count;
	return measure_all(sampler);
}

static void *run(void *context)
{
	struct sampler *sampler = context;
	struct pollfd bell = { sampler->bell, POLLIN };

	while (!sampler->error && !TEMP_FAILURE_RETRY(poll(&bell, 1, sampler->interval)))
		sampler->error = measure_all(sampler);
	return NULL;
}

struct tl_error *sampler_start(struct sampler *sampler, int interval)
{
	if (!(sampler->interval = interval))
		return NULL;
	if ((sampler->bell = eventfd(0, EFD_CLOEXEC)) < 0)
		return error_system("cannot start a thread");
	if ((errno = pthread_create(&sampler->thread, NULL, run, sampler))) {
		struct tl_error *error = error_system("cannot start a thread");

		close(sampler->bell);
		return error;
	}
	sampler->is_running = true;
	return NULL;
}

struct tl_error *sampler_finish(struct sampler *sampler, bool wants_last)
{
	if (sampler->is_running) {
		eventfd_write(sampler->bell, 1);
		pthread_join(sampler->thread, NULL);
		close(sampler->bell);
		sampler->is_running = false;
	}
	struct tl_error *error = sampler->error;

	sampler->error = NULL;
	if (!error && wants_last && !(error = measure_all(sampler)))
		error = sync_stop(&sampler->sync);
	link_close(&sampler->sync.link);
	return error;
}

void sampler_free(struct sampler *sampler)
{
	error_free(sampler_finish(sampler, false));
	stopwatch_close(&sampler->sync.watch);
	for (uint32_t cpu = 0; cpu < sampler->cpu_count; cpu++)
		vector_free(&sampler->cpus[cpu].samples);
	free(sampler->cpus);
}
