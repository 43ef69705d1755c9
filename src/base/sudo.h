/* The user who ran this program through sudo. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool is_sudo_user(uid_t id);
/* Makes a private file of root's theirs. False if there is nobody, or the file system refuses. */
bool give_to_sudo_user(int fd);
