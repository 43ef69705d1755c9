#include "api/relay.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "api/plain_locale.h"
#include "base/pool.h"
#include "base/times.h"

#define POLL_INTERVAL (50 * (int64_t)NS_PER_MS)

static struct tl_error *cancelled(void)
{
	return error_new(ERROR_CANCELLED, "cancelled");
}

static void *run(void *context)
{
	struct relay *relay = context;
	USE_PLAIN_LOCALE;
	struct tl_error *error = relay->work(relay->context);

	pthread_mutex_lock(&relay->lock);
	relay->error = error;
	relay->is_done = true;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_broadcast(&relay->changed);
	return NULL;
}

/* SIGPIPE and SIGXFSZ go to the thread that writes, so blocked there they become plain errors. */
static int start_deaf(struct relay *relay)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
	sigset_t blocked, before;

	sigfillset(&blocked);
	array_each(fault, faults)
		sigdelset(&blocked, *fault);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	int failure = pool_start_thread(&relay->thread, run, relay);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure;
}

/* The host's function is for the host's own thread. */
static bool is_due(struct cancel *stop)
{
	struct relay *relay = container_of(stop, struct relay, stop);
	const tl_trace *trace = relay->trace;

	if (trace && trace->is_cancelled)
		return true;
	if (!pthread_equal(relay->caller, pthread_self()) ||
	    now_ns(CLOCK_MONOTONIC) < relay->next_poll)
		return false;
	relay->next_poll = now_ns(CLOCK_MONOTONIC) + POLL_INTERVAL;
	return trace && trace->poll && trace->poll(trace->poll_context);
}

struct tl_error *relay_start(struct relay *relay, const tl_trace *trace,
			     struct tl_error *(*work)(void *context), void *context)
{
	pthread_condattr_t attributes;

	*relay = (struct relay){ work,
				 context,
				 trace,
				 .caller = pthread_self(),
				 .stop.is_due = is_due,
				 .lock = PTHREAD_MUTEX_INITIALIZER };
	if (trace && trace->is_cancelled)
		return cancelled();
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&relay->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	if ((errno = start_deaf(relay)))
		return error_system("cannot start a thread");
	relay->process = getpid();
	return NULL;
}

struct tl_error *relay_offer(struct relay *relay, void *item)
{
	pthread_mutex_lock(&relay->lock);
	relay->item = item;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_broadcast(&relay->changed);
	pthread_mutex_lock(&relay->lock);
	while (relay->item && !relay->stop.requested)
		pthread_cond_wait(&relay->changed, &relay->lock);
	pthread_mutex_unlock(&relay->lock);
	return cancel_check(&relay->stop);
}

void relay_let_go(struct relay *relay)
{
	if (!relay->is_taken)
		return;
	relay->is_taken = false;
	pthread_mutex_lock(&relay->lock);
	relay->item = NULL;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_broadcast(&relay->changed);
}

/* Until the next poll at most. True if there is an item, or the work is done. */
static bool await(struct relay *relay, void **item)
{
	struct timespec limit = { (time_t)(relay->next_poll / NS_PER_SECOND),
				  (long)(relay->next_poll % NS_PER_SECOND) };

	pthread_mutex_lock(&relay->lock);
	if (!relay->item && !relay->is_done)
		pthread_cond_timedwait(&relay->changed, &relay->lock, &limit);
	bool has_news = (*item = relay->item) || relay->is_done;

	pthread_mutex_unlock(&relay->lock);
	return has_news;
}

struct tl_error *relay_refuse_child(void)
{
	return error_usage("a cursor or stream cannot go on in a forked child; open another");
}

struct tl_error *relay_enter(struct relay *relay)
{
	relay->caller = pthread_self();
	return relay->process == getpid() ? NULL : relay_refuse_child();
}

struct tl_error *relay_take(struct relay *relay, void **item)
{
	*item = NULL;
	if (!relay->process)
		return NULL;
	TRY(relay_enter(relay));
	relay_let_go(relay);
	do {
		if (is_cancelled(&relay->stop)) {
			relay_stop(relay);
			return cancelled();
		}
	} while (!await(relay, item));
	/* It may exit, and a thread of the work then get its id. */
	relay->caller = (pthread_t)0;
	if ((relay->is_taken = *item))
		return NULL;
	struct tl_error *error = relay->error;

	relay->error = NULL;
	relay_stop(relay);
	return error;
}

bool relay_stop(struct relay *relay)
{
	if (!relay->process)
		return true;
	if (relay->process != getpid())
		return false;
	pthread_mutex_lock(&relay->lock);
	relay->stop.requested = true;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_broadcast(&relay->changed);
	pthread_join(relay->thread, NULL);
	pthread_cond_destroy(&relay->changed);
	pthread_mutex_destroy(&relay->lock);
	error_free(relay->error);
	*relay = (struct relay){ 0 };
	return true;
}

struct tl_error *relay_run(struct relay *relay, const tl_trace *trace,
			   struct tl_error *(*work)(void *context), void *context)
{
	void *nothing;

	TRY(relay_start(relay, trace, work, context));
	return relay_take(relay, &nothing);
}
