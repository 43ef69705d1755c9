#include "base/path.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

char *path_join(const char *folder, const char *name)
{
	char *path;

	return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

void make_parent_folders(char *path, size_t known)
{
	for (char *slash = path + known; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
}
