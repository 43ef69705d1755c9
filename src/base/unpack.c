#include "base/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/libarchive.h"
#include "base/sink.h"
#include "base/sort.h"

/* Traces shrink 5 to 30 times; small ones that are mostly padding shrink more. */
#define FREE_MIB 256
#define MAX_RATIO 200
#define MAX_ENTRIES 100000
/* Each packed file has a folder and a process of its own. */
#define ENTRIES_PER_ARCHIVE 500
#define GZIP_MAGIC "\x1f\x8b"
#define MAX_NESTED_FOLDERS 64
#define BLOCK (64 * KIB)
#define TAR_MAGIC_OFFSET 257

struct unpacker {
	struct libarchive library;
	struct archive *archive;
	struct unpack_budget *budget;
	struct unpacked *result;
	gzFile gzip; /* or NULL */
	char inflated[BLOCK];
};

/* These spare all other files the loading of libarchive. */
static const struct {
	size_t offset;
	const char *bytes;
} magics[] = {
	{ 0, GZIP_MAGIC },         { 0, "\xfd\x37zXZ" },
	{ 0, "\x28\xb5\x2f\xfd" }, { 0, "\x50\x2a\x4d\x18" }, /* zstd, as pzstd starts it */
	{ 4, "1AY&SY" },                                      /* bzip2 */
	{ 0, "PK\x03\x04" },
};

struct tl_error *input_is_packed(const struct input *input, bool *is_packed)
{
	char room[2 * TAR_MAGIC_OFFSET];
	struct span head = { room, 0 };

	TRY(input_read(input, 0, room, sizeof(room), &head.size));
	/* A text may have the word there by chance, but no NUL before it. */
	*is_packed = span_starts(span_from(head, TAR_MAGIC_OFFSET), "ustar") &&
		     span_to_nul(head).size < TAR_MAGIC_OFFSET;
	array_each(magic, magics)
		*is_packed |= span_starts(span_from(head, magic->offset), magic->bytes);
	return NULL;
}

struct unpack_budget unpack_budget_for(uint64_t packed_size)
{
	return (struct unpack_budget){ FREE_MIB * MIB + MAX_RATIO * packed_size, MAX_ENTRIES };
}

static struct tl_error *spend(uint64_t *left, uint64_t amount)
{
	if (amount > *left)
		return error_failed("it unpacks to more than %d MiB plus %d times its size, or to "
				    "more than %d entries; if you trust it, unpack it yourself",
				    FREE_MIB, MAX_RATIO, MAX_ENTRIES);
	*left -= amount;
	return NULL;
}

/* Why zlib has stopped, or NULL. */
static const char *gzip_trouble(const struct unpacker *unpacker)
{
	int code = Z_OK;

	if (unpacker->gzip)
		gzerror(unpacker->gzip, &code);
	return code == Z_OK ? NULL : code == Z_BUF_ERROR ? "cut short" : "corrupt gzip data";
}

static struct tl_error *note_damage(struct unpacker *unpacker)
{
	const char *reason = gzip_trouble(unpacker);
	struct unpacked *result = unpacker->result;

	if (result->damage)
		return NULL;
	reason = reason ? reason : unpacker->library.error_string(unpacker->archive);
	int64_t offset = unpacker->gzip ? gzoffset(unpacker->gzip) :
					  unpacker->library.filter_bytes(unpacker->archive, -1);

	result->damage_offset = (uint64_t)MAX(offset, 0);
	result->damage = arena_printf(&result->arena, "it cannot be unpacked further (%.*s)",
				      SPAN_ARGS(span_trim(span_of(reason ? reason : "cut short"))));
	return result->damage ? NULL : error_no_memory();
}

/* Trouble looks like the end, so that libarchive still hands over what it has. */
static la_ssize_t read_gzip(struct archive *archive, void *context, const void **bytes)
{
	struct unpacker *unpacker = context;
	int size = gzread(unpacker->gzip, unpacker->inflated, sizeof(unpacker->inflated));

	(void)archive;
	*bytes = unpacker->inflated;
	return MAX(size, 0);
}

/* The checksum comes after the end of a tar. */
static struct tl_error *finish_gzip(struct unpacker *unpacker)
{
	const void *bytes;

	for (la_ssize_t size; (size = read_gzip(NULL, unpacker, &bytes));)
		TRY(spend(&unpacker->budget->bytes, (uint64_t)size));
	if (!gzip_trouble(unpacker))
		return NULL;
	if (!unpacker->result->is_archive && unpacker->result->files.count)
		unpacker->result->cut_file = unpacker->result->files.items[0];
	return note_damage(unpacker);
}

/* libarchive's own gzip ignores the checksum, and drops the last 64 KiB before a cut. */
static struct tl_error *start_gzip(struct unpacker *unpacker, const struct input *input)
{
	char room[sizeof(GZIP_MAGIC)];
	struct span head = { room, 0 };

	TRY(input_read(input, 0, room, sizeof(room), &head.size));
	if (!span_starts(head, GZIP_MAGIC))
		return NULL;
	int fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_system("cannot read it");
	if ((unpacker->gzip = gzdopen(fd, "r")))
		return NULL;
	close(fd);
	return error_no_memory();
}

/*
 * Appends the entry's name to `path` and makes the folders on the way. Nothing but plain files and
 * folders is ever made, so a name without ".." cannot lead outside.
 */
static struct tl_error *make_way(struct unpacker *unpacker, struct span name, struct text *path,
				 bool *usable)
{
	unsigned depth = 0;

	*usable = false;
	while (name.size) {
		struct span part = span_split(&name, '/');

		if (span_is(part, "..") || depth == MAX_NESTED_FOLDERS)
			return NULL;
		if (!part.size || span_is(part, "."))
			continue;
		*text_room(path) = '\0';
		if (depth++ && !mkdir(path->data, S_IRWXU))
			TRY(spend(&unpacker->budget->entries, 1));
		text_char(path, '/');
		text_span(path, part);
	}
	text_char(path, '\0');
	*usable = depth > 0;
	return text_error(path);
}

static struct tl_error *copy_entry(struct unpacker *unpacker, int fd, const char *path)
{
	char block[BLOCK];
	la_ssize_t size;

	while ((size = unpacker->library.read_data(unpacker->archive, block, sizeof(block))) > 0) {
		TRY(spend(&unpacker->budget->bytes, (uint64_t)size));
		TRY(cancel_check(unpacker->budget->cancel));
		TRY(write_fully(fd, "a temporary file (set TMPDIR)",
				(struct span){ block, (size_t)size }));
	}
	if (!size)
		return NULL;
	unpacker->result->cut_file = path;
	return note_damage(unpacker);
}

static struct tl_error *write_entry(struct unpacker *unpacker, const char *path)
{
	struct unpacked *result = unpacker->result;
	/* Of two entries with one name, the later counts. */
	bool is_new = unlink(path) != 0;
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd < 0 && (errno == EEXIST || errno == ENOTDIR || errno == ENAMETOOLONG)) {
		result->skipped++;
		return NULL;
	}
	if (fd < 0)
		return error_system("cannot make a temporary file (set TMPDIR)");
	const char *kept = arena_string(&result->arena, span_of(path));
	struct tl_error *error = kept && (!is_new || vector_push(&result->files, kept)) ?
					 copy_entry(unpacker, fd, kept) :
					 error_no_memory();

	close(fd);
	return error;
}

static struct tl_error *take_entry(struct unpacker *unpacker, struct archive_entry *entry)
{
	const struct libarchive *library = &unpacker->library;
	const char *name = library->entry_pathname(entry);
	CLEANUP(text_free) struct text path = { 0 };
	bool usable = false;

	TRY(spend(&unpacker->budget->entries, 1));
	unpacker->result->is_archive = library->format(unpacker->archive) != ARCHIVE_FORMAT_RAW;
	if (library->entry_is_encrypted(entry))
		return error_failed("it is encrypted; unpack it yourself");
	if (library->entry_filetype(entry) == AE_IFDIR)
		return NULL;
	text_string(&path, unpacker->result->folder.path);
	if (name && library->entry_filetype(entry) == AE_IFREG && !library->entry_hardlink(entry))
		TRY(make_way(unpacker, span_of(name), &path, &usable));
	unpacker->result->skipped += !usable;
	return usable ? write_entry(unpacker, path.data) : NULL;
}

static struct tl_error *take_entries(struct unpacker *unpacker, const struct input *input)
{
	const struct libarchive *library = &unpacker->library;
	struct archive *archive = unpacker->archive;
	struct archive_entry *entry;

	library->read_support_filter_gzip(archive);
	library->read_support_filter_xz(archive);
	library->read_support_filter_zstd(archive);
	library->read_support_filter_bzip2(archive);
	library->read_support_format_tar(archive);
	library->read_support_format_zip(archive);
	library->read_support_format_raw(archive);
	library->read_support_format_empty(archive);
	if (lseek(input->fd, 0, SEEK_SET))
		return error_system("cannot read it");
	TRY(start_gzip(unpacker, input));
	int status = unpacker->gzip ? library->read_open(archive, unpacker, NULL, read_gzip, NULL) :
				      library->read_open_fd(archive, input->fd, BLOCK);

	while (status >= ARCHIVE_WARN &&
	       (status = library->read_next_header(archive, &entry)) >= ARCHIVE_WARN) {
		if (status == ARCHIVE_EOF)
			return unpacker->gzip ? finish_gzip(unpacker) : NULL;
		/* It asks for a retry after a damaged header, which may have lost an entry. */
		TRY(status == ARCHIVE_RETRY ? note_damage(unpacker) : take_entry(unpacker, entry));
	}
	return note_damage(unpacker);
}

struct tl_error *unpack(const struct input *input, struct unpack_budget *budget,
			struct unpacked *unpacked)
{
	struct unpacker unpacker = { .budget = budget, .result = unpacked };

	TRY(spend(&budget->entries, ENTRIES_PER_ARCHIVE));
	TRY(scratch_folder_make(&unpacked->folder));
	TRY(libarchive_load(&unpacker.library));
	if (!(unpacker.archive = unpacker.library.read_new()))
		return error_no_memory();
	/* libarchive gives no name that the thread's locale cannot express. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	struct tl_error *error = take_entries(&unpacker, input);

	if (unpacker.gzip)
		gzclose(unpacker.gzip);
	unpacker.library.read_free(unpacker.archive);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	vector_sort(&unpacked->files, compare_strings);
	return error;
}

void unpacked_free(struct unpacked *unpacked)
{
	scratch_folder_remove(&unpacked->folder);
	vector_free(&unpacked->files);
	arena_free(&unpacked->arena);
}
