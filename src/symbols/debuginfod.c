#include "symbols/debuginfod.h"

#include <pthread.h>
#include <unistd.h>

#include "base/loader.h"

typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);

struct debuginfod {
	pthread_mutex_t lock;
	void *client;
	void (*end)(void *client);
	find_function *find_debuginfo, *find_executable;
};

struct tl_error *debuginfod_load(struct debuginfod **library)
{
	struct debuginfod found = { 0 };
	void *(*begin)(void);
	const struct import imports[] = {
		{ "debuginfod_begin", &begin },
		{ "debuginfod_end", &found.end },
		{ "debuginfod_find_debuginfo", &found.find_debuginfo },
		{ "debuginfod_find_executable", &found.find_executable },
	};

	TRY(library_import("libdebuginfod.so.1", "cannot use debuginfod", imports,
			   ARRAY_SIZE(imports)));
	found.client = begin();
	if (!found.client)
		return error_failed("cannot use debuginfod: its library does not start");
	*library = malloc(sizeof(**library));
	if (!*library) {
		found.end(found.client);
		return error_no_memory();
	}
	**library = found;
	pthread_mutex_init(&(*library)->lock, NULL);
	return NULL;
}

void debuginfod_unload(struct debuginfod *library)
{
	if (!library)
		return;
	library->end(library->client);
	pthread_mutex_destroy(&library->lock);
	free(library);
}

char *debuginfod_fetch(struct debuginfod *library, const struct build_id *id, bool debug_file)
{
	find_function *find = debug_file ? library->find_debuginfo : library->find_executable;
	char *path = NULL;

	pthread_mutex_lock(&library->lock);
	int fd = find(library->client, id->bytes, id->size, &path);

	pthread_mutex_unlock(&library->lock);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}
