#include "record/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/destination.h"
#include "base/pool.h"
#include "base/sudo.h"
#include "model/trace.h"
#include "record/metadata.h"

/* A trace.dat without events. Beside it, B.cpuC.N is the Nth file, for CPU C of buffer B. */
#define HEAD "head.dat"
#define MOST_FOLDERS 100
#define MOST_THREADS 16
/* For the task names and options that come after the head was saved. */
#define LATE_METADATA (1 * MIB)
/* The same with the symbols. */
#define PACKED_SYMBOLS (2 * MIB)

struct spool_file {
	const char *name;
	size_t buffer;
	struct dat_source source;
	uint64_t first_time;
};

struct spool {
	struct destination_request request;
	struct destination destination;
	const char *path, *stem, *leftover;
	int folder; /* locked while it is in use */
	VECTOR(struct spool_file) parts;
	bool is_cramped;     /* the disk has no room for plain metadata */
	bool awaits_symbols; /* which have room only when they are compressed */
	bool stays, is_handed_over;
	uint64_t size; /* of all files, by then */
	struct arena arena;
};

static bool is_strangers_pipe(const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISFIFO(status.st_mode) && status.st_uid != geteuid() &&
	       !is_sudo_user(status.st_uid);
}

static struct tl_error *open_output(const char *output, struct spool **result)
{
	struct spool *spool = *result = calloc(1, sizeof(*spool));

	if (!spool)
		return error_no_memory();
	spool->folder = -1;
	if (is_strangers_pipe(output))
		return error_failed("%s is another user's pipe; choose another name", output);
	spool->request = (struct destination_request){ output, .needs_seek = true,
						       .is_private = true, .keeps_old = true };
	return destination_open(&spool->destination, &spool->request);
}

/* -1 if it is no folder, or with EWOULDBLOCK, if a recorder is using it. */
static int claim_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		close_if_open(&fd);
		errno = EWOULDBLOCK;
	}
	return fd;
}

static bool is_abandoned(const char *path)
{
	CLEANUP(close_if_open) int folder = claim_folder(path);

	return folder >= 0 && !faccessat(folder, HEAD, F_OK, 0);
}

static const char *folder_name(struct arena *arena, const char *stem, unsigned number)
{
	return arena_printf(arena, number > 1 ? "%s.parts.%u" : "%s.parts", stem, number);
}

static struct tl_error *make_folder(struct spool *spool, const char *stem)
{
	for (unsigned number = 1; number <= MOST_FOLDERS; number++) {
		const char *path = stem ? folder_name(&spool->arena, stem, number) : NULL;

		if (!path)
			return error_no_memory();
		if (!mkdir(path, S_IRWXU)) {
			spool->path = path;
			spool->stem = stem;
			if ((spool->folder = claim_folder(path)) < 0)
				return error_system("cannot use %s", path);
			give_to_sudo_user(spool->folder);
			return NULL;
		}
		if (errno != EEXIST)
			return error_system("cannot make the folder %s", path);
		if (is_abandoned(path))
			spool->leftover = path;
	}
	return error_failed("there are too many folders named %s.parts*; remove them", stem);
}

struct tl_error *spool_open_in(const char *output, const char *folder, struct spool **result)
{
	TRY(open_output(output, result));
	struct spool *spool = *result;

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an error is never NULL */
	if (!spool->destination.place)
		folder = folder ?: temporary_folder();
	return make_folder(spool,
			   folder ? arena_printf(&spool->arena, "%s/%s", folder, basename(output)) :
				    output);
}

struct tl_error *spool_open(const char *output, struct spool **spool)
{
	return spool_open_in(output, NULL, spool);
}

const char *spool_path(const struct spool *spool)
{
	return spool->path;
}

const char *spool_stem(const struct spool *spool)
{
	return spool->stem;
}

int spool_output(const struct spool *spool)
{
	return spool->destination.sink.fd;
}

const char *spool_leftover(const struct spool *spool)
{
	return spool->leftover;
}

static struct tl_error *create(const struct spool *spool, const char *name, int *fd)
{
	*fd = openat(spool->folder, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (*fd < 0)
		return error_system("cannot write %s in %s", name, spool->path);
	give_to_sudo_user(*fd);
	return NULL;
}

/* Takes over `fd`. */
static struct tl_error *add_part(struct spool *spool, const char *name, size_t buffer, uint32_t cpu,
				 int fd)
{
	struct spool_file part = { arena_string(&spool->arena, span_of(name)),
				   buffer,
				   { cpu, { spool->path, fd } } };

	if (part.name && vector_push(&spool->parts, part))
		return NULL;
	close(fd);
	return error_no_memory();
}

struct tl_error *spool_add(struct spool *spool, size_t buffer, uint32_t cpu, int *fd)
{
	char name[64];

	snprintf(name, sizeof(name), "%zu.cpu%" PRIu32 ".%zu", buffer, cpu, spool->parts.count);
	TRY(create(spool, name, fd));
	return add_part(spool, name, buffer, cpu, *fd);
}

static uint64_t free_room(const struct spool *spool)
{
	struct statvfs disk;

	if (fstatvfs(spool->destination.sink.fd, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}

static uint64_t largest_file(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX :
										    limit.rlim_cur;
}

static uint64_t metadata_size(const struct dat_assembly *assembly)
{
	uint64_t size = LATE_METADATA;

	array_each(table, assembly->tables)
		size += table->size;
	return size;
}

struct tl_error *spool_save_head(struct spool *spool, const struct dat_assembly *assembly)
{
	CLEANUP(close_if_open) int fd = -1;

	spool->is_cramped = MIN(free_room(spool), largest_file()) < 4 * metadata_size(assembly);
	struct dat_settings settings = { 7,
					 spool->is_cramped ? COMPRESSION_ZSTD : COMPRESSION_NONE };

	unlinkat(spool->folder, HEAD, 0);
	TRY(create(spool, HEAD, &fd));
	TRY(assembly_write(assembly, settings, &(struct sink){ fd, spool->path }));
	off_t size = lseek(fd, 0, SEEK_END);

	spool->awaits_symbols = metadata_lacks_symbols(assembly);
	/* Not every file system can. */
	fallocate(spool->destination.sink.fd, FALLOC_FL_KEEP_SIZE, 0,
		  size + (spool->awaits_symbols ? (off_t)PACKED_SYMBOLS :
						  MIN(size, (off_t)LATE_METADATA)));
	return NULL;
}

static int compare_parts(const void *left, const void *right)
{
	return COMPARE(((const struct spool_file *)left)->first_time,
		       ((const struct spool_file *)right)->first_time);
}

struct tl_error *spool_hand_over(struct spool *spool, struct dat_assembly *assembly)
{
	if (spool->is_handed_over)
		return NULL;
	spool->is_handed_over = true;
	vector_each(part, &spool->parts) {
		struct input *input = &part->source.input;
		char time[PAGE_TIME_SIZE] = { 0 };
		struct stat status;
		size_t got;

		if (fstat(input->fd, &status))
			return error_system("cannot read %s", spool->path);
		spool->size += input->size = (uint64_t)status.st_size;
		TRY(input_read(input, 0, time, sizeof(time), &got));
		part->first_time = load_u64(time, assembly->swap);
	}
	vector_sort(&spool->parts, compare_parts);
	vector_each(part, &spool->parts) {
		if (part->buffer >= assembly->buffers.count)
			return error_failed("%s in %s belongs to no instance", part->name,
					    spool->path);
		if (!vector_push(&assembly->buffers.items[part->buffer]->sources, part->source))
			return error_no_memory();
	}
	return NULL;
}

/* Whether the pages must give up their room to their copy. Until then, a kill loses nothing. */
static bool must_move(const struct spool *spool, uint64_t size)
{
	struct stat output, folder;

	return free_room(spool) < size && !fstat(spool->destination.sink.fd, &output) &&
	       !fstat(spool->folder, &folder) && output.st_dev == folder.st_dev;
}

struct tl_error *spool_finish(struct spool *spool, struct dat_assembly *assembly,
			      struct dat_settings wishes, uint64_t *size)
{
	const struct sink *sink = &spool->destination.sink;
	struct dat_settings settings = { wishes.version, wishes.compression,
					 .omits_buffers = wishes.omits_buffers,
					 .frees_sources = wishes.frees_sources,
					 .threads = MIN(pool_cores(), MOST_THREADS) };

	TRY(spool_hand_over(spool, assembly));
	spool->stays |= spool->size != 0;
	uint64_t plain_size = spool->size + metadata_size(assembly);

	settings.frees_sources |= must_move(spool, plain_size);
	spool->is_cramped |=
		plain_size > largest_file() || (settings.frees_sources && spool->awaits_symbols);
	if (spool->is_cramped && settings.version > 6 && !settings.compression)
		settings.compression = COMPRESSION_ZSTD;
	struct tl_error *error = assembly_write(assembly, settings, sink);
	off_t end = lseek(sink->fd, 0, SEEK_CUR);

	/* Gives back the room that was set aside and not used. */
	if (ftruncate(sink->fd, end))
		error = error ?: error_system("cannot write to %s", sink->name);
	/* Pages that have moved are nowhere else, and a file that ends early can be read. */
	if (!error || settings.frees_sources)
		error = error_first(error, destination_commit(&spool->destination));
	if (error && spool->stays)
		return error_wrap(error, "%s stay in %s, for 'tracelathe restore -o FILE %s'",
				  settings.frees_sources ?
					  "the file is cut short, and other events" :
					  "the events",
				  spool->path, spool->path);
	spool->stays = false;
	if (size)
		*size = (uint64_t)end;
	return error;
}

const char *spool_find(struct arena *arena, const char *output)
{
	for (unsigned number = MOST_FOLDERS; number; number--) {
		const char *path = folder_name(arena, output, number);

		if (path && is_abandoned(path))
			return path;
	}
	return NULL;
}

/* The folder may be another user's, who must not make root read or change anything else. */
static struct tl_error *open_own(const struct spool *spool, const char *name, struct input *input)
{
	struct stat status, folder;

	*input =
		(struct input){ spool->path, openat(spool->folder, name,
						    O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) };
	if (input->fd < 0)
		return error_system("cannot read %s in %s", name, spool->path);
	if (!fstat(input->fd, &status) && !fstat(spool->folder, &folder) &&
	    S_ISREG(status.st_mode) && status.st_uid == folder.st_uid) {
		input->size = (uint64_t)status.st_size;
		return NULL;
	}
	input_close(input);
	return error_failed("%s in %s is not a file of the folder's owner", name, spool->path);
}

static struct tl_error *reopen_part(struct spool *spool, const char *name)
{
	struct span rest = span_of(name);
	uint64_t buffer, cpu;
	struct input input;

	if (!span_take_u64(&rest, 10, &buffer) || !span_skip(&rest, ".cpu") ||
	    !span_take_u64(&rest, 10, &cpu) || buffer >= MAX_INSTANCES || cpu >= MAX_CPUS)
		return NULL;
	TRY(open_own(spool, name, &input));
	return add_part(spool, name, (size_t)buffer, (uint32_t)cpu, input.fd);
}

struct tl_error *spool_reopen(const char *path, const char *output, struct dat_assembly *assembly,
			      struct spool **result)
{
	struct input head;

	TRY(open_output(output, result));
	struct spool *spool = *result;

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an error is never NULL */
	spool->stays = path != NULL;
	spool->path = path;
	if (!path)
		return NULL;
	if ((spool->folder = claim_folder(path)) < 0)
		return errno == EWOULDBLOCK ? error_failed("%s is still being recorded", path) :
					      error_system("cannot read %s", path);
	TRY(open_own(spool, HEAD, &head));
	struct tl_error *error = assembly_load(assembly, head);

	if (error)
		return error_wrap(error, "%s/" HEAD, path);
	DIR *listing = fdopendir(fcntl(spool->folder, F_DUPFD_CLOEXEC, 0));

	if (!listing)
		return error_system("cannot read %s", path);
	for (const struct dirent *entry; !error && (entry = readdir(listing));)
		error = reopen_part(spool, entry->d_name);
	closedir(listing);
	return error;
}

void spool_keep(struct spool *spool)
{
	spool->stays = true;
}

void spool_close(struct spool **pointer)
{
	struct spool *spool = *pointer;

	if (!spool)
		return;
	destination_close(&spool->destination);
	vector_each(part, &spool->parts) {
		input_close(&part->source.input);
		if (!spool->stays)
			unlinkat(spool->folder, part->name, 0);
	}
	if (spool->path && !spool->stays) {
		unlinkat(spool->folder, HEAD, 0);
		rmdir(spool->path);
	}
	close_if_open(&spool->folder);
	vector_free(&spool->parts);
	arena_free(&spool->arena);
	free(spool);
	*pointer = NULL;
}
