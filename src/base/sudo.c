#include "base/sudo.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/span.h"

static bool id_in(const char *variable, uint64_t *id)
{
	struct span text = span_of(getenv(variable) ?: "");

	return span_take_u64(&text, 10, id) && !text.size && *id < UINT32_MAX;
}

bool is_sudo_user(uid_t id)
{
	uint64_t user;

	return id_in("SUDO_UID", &user) && id == user;
}

bool give_to_sudo_user(int fd)
{
	uint64_t user, group;

	return !geteuid() && id_in("SUDO_UID", &user) &&
	       !fchown(fd, (uid_t)user, id_in("SUDO_GID", &group) ? (gid_t)group : (gid_t)-1);
}
