#include "record/workload.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/input.h"

#define GRACE_MS 2000
#define CANNOT_RUN 127

enum {
	POLL_SIGNALS,
	POLL_CALLER,
	POLL_TASKS
};

static bool watch(struct workload *workload, int fd)
{
	return vector_push(&workload->polled, ((struct pollfd){ fd, POLLIN }));
}

struct tl_error *workload_open(struct workload *workload)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	array_each(number, caught)
		sigaddset(&set, *number);
	/* Under nohup. A script's & ignores SIGINT too, but scripts do end a recording with it. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	workload->is_open = true;
	workload->gate = -1;
	workload->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (workload->signals < 0)
		return error_system("cannot catch signals");
	pthread_sigmask(SIG_BLOCK, &set, &workload->old_mask);
	return watch(workload, workload->signals) && watch(workload, -1) ? NULL : error_no_memory();
}

static bool become(const struct passwd *user)
{
	return !initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid) &&
	       !setuid(user->pw_uid) && !setenv("HOME", user->pw_dir, true) &&
	       !setenv("USER", user->pw_name, true) && !setenv("LOGNAME", user->pw_name, true);
}

/* In the child, which tells the reason of a failure through the gate. */
static _Noreturn void run_command(const struct workload *workload, char *const *words,
				  const struct passwd *user, int gate)
{
	int reason = user && !become(user) ? errno : 0;
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(CANNOT_RUN);
	if (!reason) {
		signal(SIGPIPE, SIG_DFL);
		signal(SIGXFSZ, SIG_DFL);
		pthread_sigmask(SIG_SETMASK, &workload->old_mask, NULL);
		execvp(words[0], words);
		reason = errno;
	}
	send(gate, &reason, sizeof(reason), MSG_NOSIGNAL);
	_exit(CANNOT_RUN);
}

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	struct span digits = span_of(name);
	uint64_t id;

	if (!user && span_take_u64(&digits, 10, &id) && !digits.size && id < UINT32_MAX)
		return getpwuid((uid_t)id);
	return user;
}

/* A task that cannot be watched, such as a thread,
 * leaves the end to a signal. */
static struct tl_error *watch_tasks(struct workload *workload, const struct plan *plan)
{
	vector_each(instance, &plan->instances) {
		if ((*instance)->agent)
			continue;
		vector_each(pid, &(*instance)->pids) {
			workload->tasks_left++;
			if (!watch(workload, (int)syscall(SYS_pidfd_open, (pid_t)*pid, 0)))
				return error_no_memory();
		}
	}
	return NULL;
}

struct tl_error *workload_prepare(struct workload *workload, const struct plan *plan,
				  const char *user_name)
{
	const struct passwd *user = user_name ? find_user(user_name) : NULL;
	int ends[2];

	if (!plan->command.count)
		return watch_tasks(workload, plan);
	if (user_name && !user)
		return error_failed("there is no user '%s'", user_name);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system("cannot make a socket");
	pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		run_command(workload, (char *const *)plan->command.items, user, ends[1]);
	}
	struct tl_error *error = pid < 0 ? error_system("cannot start a process") : NULL;

	close(ends[1]);
	workload->gate = ends[0];
	workload->pid = MAX(pid, 0);
	workload->name = plan->command.items[0];
	return error;
}

static void take_signals(struct workload *workload)
{
	struct signalfd_siginfo info;

	while (read(workload->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		workload->signal = (int)info.ssi_signo;
		/* The terminal's keys reach the command by themselves. */
		if (workload->pid && (info.ssi_code != SI_KERNEL || workload->signal == SIGHUP))
			kill(workload->pid, workload->signal);
	}
	if (workload->pid && waitpid(workload->pid, &workload->status, WNOHANG))
		workload->pid = 0;
}

static void abandon_command(struct workload *workload)
{
	close_if_open(&workload->gate);
	if (workload->pid) {
		kill(workload->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(workload->pid, NULL, 0));
	}
	workload->pid = 0;
}

struct tl_error *workload_release(struct workload *workload)
{
	int reason = 0;

	take_signals(workload);
	if (workload->gate < 0)
		return NULL;
	if (!workload->signal && send(workload->gate, "", 1, MSG_NOSIGNAL) == 1 &&
	    TEMP_FAILURE_RETRY(read(workload->gate, &reason, sizeof(reason))) <= 0) {
		close_if_open(&workload->gate);
		return NULL;
	}
	abandon_command(workload);
	errno = reason;
	return reason ? error_system("cannot run %s", workload->name) : NULL;
}

static bool has_ended(const struct workload *workload)
{
	return workload->name ? !workload->pid :
				workload->polled.count > POLL_TASKS && !workload->tasks_left;
}

/* False if the time has passed, or the caller's descriptor is readable. */
static bool take_news(struct workload *workload, int milliseconds)
{
	struct pollfd *polled = workload->polled.items;
	int count = TEMP_FAILURE_RETRY(poll(polled, workload->polled.count, milliseconds));

	take_signals(workload);
	for (size_t i = POLL_TASKS; i < workload->polled.count; i++) {
		if (polled[i].revents) {
			close_if_open(&polled[i].fd);
			workload->tasks_left--;
		}
	}
	return count > 0 && !polled[POLL_CALLER].revents;
}

bool workload_wait(struct workload *workload, int fd, int milliseconds)
{
	workload->polled.items[POLL_CALLER].fd = fd;
	while (!workload->signal && !has_ended(workload) && take_news(workload, milliseconds))
		continue;
	workload->polled.items[POLL_CALLER].fd = -1;
	return workload->signal || has_ended(workload);
}

void workload_interrupt(struct workload *workload)
{
	workload->signal = SIGTERM;
	if (workload->pid)
		kill(workload->pid, SIGTERM);
}

void workload_reap(struct workload *workload)
{
	if (workload->is_open && workload->gate >= 0)
		abandon_command(workload);
	while (workload->pid && take_news(workload, workload->signal ? GRACE_MS : -1))
		continue;
}

void workload_close(struct workload *workload)
{
	if (!workload->is_open)
		return;
	if (workload->gate >= 0)
		abandon_command(workload);
	for (size_t i = POLL_TASKS; i < workload->polled.count; i++)
		close_if_open(&workload->polled.items[i].fd);
	close_if_open(&workload->signals);
	vector_free(&workload->polled);
	workload->is_open = false;
}
