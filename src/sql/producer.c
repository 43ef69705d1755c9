#include "sql/producer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/pool.h"

#define PIPE_SIZE (1 * MIB)
#define READ_SIZE (128 * KIB)

static void *produce(void *context)
{
	struct producer *producer = context;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	findings_divert(producer->listener);
	producer->error = producer->relation->produce(producer->relation, &producer->fetch);
	close(producer->fetch.sink.fd);
	return NULL;
}

struct tl_error *producer_start(struct producer *producer, const struct relation *relation,
				struct fetch fetch)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system("cannot scan %s", relation->name);
	fcntl(ends[1], F_SETPIPE_SZ, (int)PIPE_SIZE);
	*producer = (struct producer){ relation, fetch, findings_listener(), .fd = ends[0] };
	producer->fetch.sink = (struct sink){ ends[1], "the query" };
	errno = pool_start_thread(&producer->thread, produce, producer);
	if ((producer->is_running = !errno))
		return NULL;
	struct tl_error *error = error_system("cannot scan %s", relation->name);

	close(ends[0]);
	close(ends[1]);
	return error;
}

static struct tl_error *finish(struct producer *producer)
{
	if (!producer->is_running)
		return NULL;
	producer->is_running = false;
	close(producer->fd);
	pthread_join(producer->thread, NULL);
	return producer->error;
}

static struct tl_error *read_more(struct producer *producer)
{
	byte_vector *bytes = &producer->bytes;

	if (producer->taken) {
		bytes->count -= producer->taken;
		memmove(bytes->items, bytes->items + producer->taken, bytes->count);
		producer->taken = 0;
	}
	if (!vector_reserve(bytes, bytes->count + READ_SIZE))
		return error_no_memory();
	ssize_t count =
		TEMP_FAILURE_RETRY(read(producer->fd, bytes->items + bytes->count, READ_SIZE));

	if (count < 0)
		return error_system("cannot scan %s", producer->relation->name);
	bytes->count += (size_t)count;
	return count ? NULL : finish(producer);
}

static bool holds_row(const struct producer *producer)
{
	size_t left = producer->bytes.count - producer->taken;

	return left >= sizeof(uint32_t) &&
	       left - sizeof(uint32_t) >=
		       rows_content(producer->bytes.items + producer->taken).size;
}

struct tl_error *producer_next(struct producer *producer, const char **row)
{
	*row = NULL;
	while (!holds_row(producer)) {
		if (!producer->is_running)
			return NULL;
		TRY(read_more(producer));
	}
	*row = producer->bytes.items + producer->taken;
	producer->taken += sizeof(uint32_t) + rows_content(*row).size;
	return NULL;
}

void producer_stop(struct producer *producer)
{
	error_free(finish(producer));
	vector_free(&producer->bytes);
	producer->taken = 0;
}
