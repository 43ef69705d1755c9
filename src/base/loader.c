#include "base/loader.h"

#include <dlfcn.h>
#include <string.h>

struct tl_error *library_import(const char *soname, const char *need, const struct import *imports,
				size_t count)
{
	void *handle = dlopen(soname, RTLD_LAZY);
	void *found = handle;

	for (size_t i = 0; found && i < count; i++) {
		found = dlsym(handle, imports[i].name);
		memcpy(imports[i].pointer, (const void *)&found, sizeof(found));
	}
	return found ? NULL : error_failed("%s: %s", need, dlerror());
}
