/*
 * A libFuzzer target that puts its input into files and runs one of the program's commands on them.
 * targets.py describes each target in two variables:
 *
 *	FUZZ_SLOTS     a line for each file that is replaced, or "FILE OFFSET SIZE" for a part of
 *one FUZZ_COMMANDS  a line for each command, with tabs between its words
 *
 * An input's first byte picks the command. The rest is cut at each SEPARATOR: a piece for each
 * slot, and then one for each word "{}".
 */
#include <fcntl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/vector.h"
#include "fuzzer.h"

#define MAX_WORDS 24

struct slot {
	int fd;
	off_t offset;
	size_t size;    /* 0 for the whole file */
	char *template; /* what fills the part after a short piece */
};

static VECTOR(struct slot) slots;
static string_vector commands;

/* The program's main(), which this build renames. */
int program_main(int argc, char **argv);

static void add_slot(char *line)
{
	const char *path = strsep(&line, " ");
	struct slot slot = { .fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) };

	require(slot.fd >= 0, path);
	if (line) {
		slot.offset = strtol(line, &line, 10);
		slot.size = strtoul(line, NULL, 10);
		slot.template = malloc(slot.size);
		require(pread(slot.fd, slot.template, slot.size, slot.offset) > 0, path);
	}
	require(vector_push(&slots, slot), "slots");
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	char *slot_lines = getenv("FUZZ_SLOTS");
	char *command_lines = getenv("FUZZ_COMMANDS");

	(void)argc;
	(void)argv;
	require(command_lines, "run this through 'make fuzz'");
	while (slot_lines && *slot_lines)
		add_slot(strsep(&slot_lines, "\n"));
	while (command_lines)
		require(vector_push(&commands, strsep(&command_lines, "\n")), "commands");
	return 0;
}

static struct span take_piece(struct span *rest)
{
	struct span all = *rest;

	if (span_seek(rest, SEPARATOR))
		return span_between(all.data, rest->data - strlen(SEPARATOR));
	*rest = SPAN("");
	return all;
}

static void fill(const struct slot *slot, struct span piece)
{
	if (slot->size) {
		piece = span_first(piece, slot->size);
		require(pwrite(slot->fd, slot->template, slot->size, slot->offset) >= 0, "pwrite");
	} else {
		require(!ftruncate(slot->fd, (off_t)piece.size), "ftruncate");
	}
	require(pwrite(slot->fd, piece.data, piece.size, slot->offset) >= 0, "pwrite");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return -1;
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct span rest = { (const char *)data + 1, size - 1 };
	char *line = arena_printf(&arena, "%s", commands.items[data[0] % commands.count]);
	char *words[MAX_WORDS + 1] = { arena_printf(&arena, "tracelathe") };
	int count = 1;

	vector_each(slot, &slots)
		fill(slot, take_piece(&rest));
	for (; line && count < MAX_WORDS; count++) {
		words[count] = strsep(&line, "\t");
		if (!strcmp(words[count], "{}"))
			words[count] = arena_string(&arena, take_piece(&rest));
	}
	program_main(count, words);
	return 0;
}
