#include "record/libtracefs.h"

#ifdef HAVE_LIBTRACEFS

#include <tracefs.h>

#include "base/loader.h"

/* A member whose type differs from the library's function does not compile. */
#define IMPORT(name)                                                                  \
	{                                                                             \
		"tracefs_" #name, _Generic(&tracefs_##name, __typeof__(library->name) \
					   : &library->name)                          \
	}

struct tl_error *libtracefs_load(struct libtracefs *library)
{
	const struct import imports[] = { IMPORT(tracing_dir), IMPORT(instances),
					  IMPORT(filter_functions), IMPORT(list_free) };

	return library_import("libtracefs.so.1", "tracing needs libtracefs", imports,
			      ARRAY_SIZE(imports));
}

#else

struct tl_error *libtracefs_load(struct libtracefs *library)
{
	(void)library;
	return error_failed("this tracelathe was built without recording; install libtracefs and "
			    "build it with -Drecord=enabled");
}

#endif
