#include "record/libtracefs.h"

#ifdef HAVE_LIBTRACEFS

#include <dlfcn.h>
#include <tracefs.h>

#define SONAME "libtracefs.so.1"
/* The cast lets the compiler check our declaration against the library's. */
#define LOAD(name) (library->name = (__typeof__(tracefs_##name) *)dlsym(handle, "tracefs_" #name))

struct tl_error *libtracefs_load(struct libtracefs *library)
{
	void *handle = dlopen(SONAME, RTLD_LAZY);

	if (handle && LOAD(tracing_dir) && LOAD(instances) && LOAD(filter_functions) &&
	    LOAD(list_free))
		return NULL;
	return error_failed("this command needs libtracefs 1.3 or later: %s", dlerror());
}

#else

struct tl_error *libtracefs_load(struct libtracefs *library)
{
	(void)library;
	return error_failed("this tracelathe was built without recording; install libtracefs and "
			    "build it with -Drecord=enabled");
}

#endif
