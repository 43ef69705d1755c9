#include "sql/sqlite.h"

#include "base/loader.h"

#define SONAME "libsqlite3.so.0"
#define IMPORT(name) { "sqlite3_" #name, &library->name },

struct tl_error *sqlite_load(struct sqlite *library)
{
	const struct import imports[] = { SQLITE_FUNCTIONS(IMPORT) };

	return library_import(SONAME, "sql needs SQLite 3.38 or later", imports,
			      ARRAY_SIZE(imports));
}
