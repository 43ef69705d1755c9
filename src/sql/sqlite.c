#include "sql/sqlite.h"

#include <dlfcn.h>

#define SONAME "libsqlite3.so.0"

struct tl_error *sqlite_load(struct sqlite *library)
{
	void *handle = dlopen(SONAME, RTLD_LAZY);
	bool complete = handle != NULL;

#define X(name) complete = complete && (library->name = dlsym(handle, "sqlite3_" #name));
	SQLITE_FUNCTIONS(X)
#undef X
	return complete ? NULL : error_failed("sql needs SQLite 3.38 or later: %s", dlerror());
}
