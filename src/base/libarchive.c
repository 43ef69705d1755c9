#include "base/libarchive.h"

#include <dlfcn.h>

/* That of all releases since 3.1. */
#define SONAME "libarchive.so.13"

struct tl_error *libarchive_load(struct libarchive *library)
{
	void *handle = dlopen(SONAME, RTLD_LAZY);
	bool complete = handle != NULL;

#define X(name) complete = complete && (library->name = dlsym(handle, "archive_" #name));
	LIBARCHIVE_FUNCTIONS(X)
#undef X
	return complete ? NULL : error_failed("unpacking it needs libarchive: %s", dlerror());
}
