/* Paths and folders. */
#pragma once

#include "base/macros.h"

/* Links are followed. */
bool is_folder(const char *path);
/* NULL if there is no memory. */
char *path_join(const char *folder, const char *name);
/* Those that follow the first `known` bytes of the path. Whoever uses it hears of a failure. */
void make_parent_folders(char *path, size_t known);
