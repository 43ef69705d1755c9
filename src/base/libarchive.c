#include "base/libarchive.h"

#include "base/loader.h"

/* That of all releases since 3.1. */
#define SONAME "libarchive.so.13"
#define IMPORT(name) { "archive_" #name, &library->name },

struct tl_error *libarchive_load(struct libarchive *library)
{
	const struct import imports[] = { LIBARCHIVE_FUNCTIONS(IMPORT) };

	return library_import(SONAME, "archives need libarchive", imports, ARRAY_SIZE(imports));
}
