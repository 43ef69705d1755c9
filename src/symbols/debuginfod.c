#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);

struct debuginfod {
	pthread_mutex_t lock;
	void *client;
	void (*end)(void *client);
	find_function *find_debuginfo, *find_executable;
};

struct tl_error *debuginfod_load(struct debuginfod **library)
{
	/* It is never closed: libcurl does not bear being unloaded. */
	void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);

	if (!handle)
		return error_failed("cannot use debuginfod: %s", dlerror());
	void *(*begin)(void) = dlsym(handle, "debuginfod_begin");
	struct debuginfod found = {
		.end = dlsym(handle, "debuginfod_end"),
		.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo"),
		.find_executable = dlsym(handle, "debuginfod_find_executable"),
	};

	if (begin && found.end && found.find_debuginfo && found.find_executable)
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
