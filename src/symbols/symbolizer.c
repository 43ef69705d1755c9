#include "symbols/symbolizer.h"

#include <sys/stat.h>

#include "base/once.h"
#include "symbols/files.h"
#include "symbols/missing.h"
#include "symbols/text_symbols.h"
#include "symbols/unwind.h"

struct symbolizer {
	struct trace *trace;
	struct program_context context;
	struct demangler demangler;
	const struct architecture *architecture; /* NULL if it cannot be unwound */
	struct arena arena;
	bool is_hushed;

	pthread_mutex_t lock;
	struct shared_map by_index;
	struct program *programs;
	struct shared_map spaces_with_files;
	atomic_bool has_whole_kernel;
	struct mapping whole_kernel;

	pthread_mutex_t kallsyms_lock;
	atomic_bool tried_kallsyms;
	bool kallsyms_was_named;
	byte_vector kallsyms_text;
	struct kernel_symbols kallsyms;
	uint64_t kallsyms_shift; /* from the boot that it lists to the one that was traced */
};

/* With --symfs it is that machine's cache that counts, as in perf. */
static const char *cache_folder(struct arena *arena, const char *symfs)
{
	const char *named = secure_getenv("PERF_BUILDID_DIR");
	const char *home = symfs ?: secure_getenv("HOME");

	if (!symfs && named && *named)
		return named;
	return home ? arena_printf(arena, "%s/.debug", home) : NULL;
}

/* "Linux HOST RELEASE ARCH" */
static void read_machine(struct symbolizer *symbolizer, struct span machine)
{
	struct span release = SPAN(""), last = SPAN("");

	while (machine.size) {
		release = last;
		last = span_split(&machine, ' ');
	}
	symbolizer->architecture = architecture_named(last);
	if (release.size)
		symbolizer->context.places.release = arena_string(&symbolizer->arena, release);
}

static struct tl_error *check_named_files(const struct symbol_options *options)
{
	struct elf_file vmlinux;
	struct stat status;

	if (options->symfs && *options->symfs && stat(options->symfs, &status))
		return error_system("cannot read %s", options->symfs);
	if (!options->vmlinux)
		return NULL;
	if (stat(options->vmlinux, &status))
		return error_system("cannot read %s", options->vmlinux);
	if (!elf_file_open(&vmlinux, options->vmlinux))
		return error_failed("%s is not an ELF file that can be read", options->vmlinux);
	elf_file_close(&vmlinux);
	return NULL;
}

static struct tl_error *set_up(struct symbolizer *symbolizer, const struct symbol_options *options)
{
	const char *symfs = options->symfs && *options->symfs ? options->symfs : NULL;

	symbolizer->context = (struct program_context){
		.places.root = symfs ?: "",
		.places.cache = cache_folder(&symbolizer->arena, symfs),
		.places.vmlinux = options->vmlinux,
		.user_demangler = options->no_demangle ? NULL : &symbolizer->demangler,
		.kernel_demangler = options->demangle_kernel ? &symbolizer->demangler : NULL,
		.findings = &symbolizer->trace->findings,
	};
	read_machine(symbolizer, span_of(symbolizer->trace->machine ?: ""));
	elf_version(EV_CURRENT);
	TRY(check_named_files(options));
	symbolizer->kallsyms_was_named = options->kallsyms != NULL;
	if (options->kallsyms)
		TRY(read_named(options->kallsyms, &symbolizer->kallsyms_text));
	return options->debuginfod ? debuginfod_load(&symbolizer->context.places.debuginfod) : NULL;
}

struct tl_error *symbolizer_new(struct trace *trace, const struct symbol_options *options,
				struct symbolizer **made)
{
	struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));

	if (!symbolizer)
		return error_no_memory();
	symbolizer->trace = trace;
	demangler_init(&symbolizer->demangler);
	pthread_mutex_init(&symbolizer->lock, NULL);
	pthread_mutex_init(&symbolizer->kallsyms_lock, NULL);
	struct tl_error *error = set_up(symbolizer, options);

	if (error)
		symbolizer_free(symbolizer);
	else
		*made = symbolizer;
	return error;
}

void symbolizer_hush(struct symbolizer *symbolizer)
{
	symbolizer->is_hushed = true;
}

void symbolizer_notice_missing(struct symbolizer *symbolizer)
{
	pthread_mutex_lock(&symbolizer->lock);
	notice_missing_files(symbolizer->programs, &symbolizer->trace->findings);
	pthread_mutex_unlock(&symbolizer->lock);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	if (!symbolizer->is_hushed)
		symbolizer_notice_missing(symbolizer);
	for (struct program *program = symbolizer->programs, *next; program; program = next) {
		next = program->next;
		program_free(program);
	}
	shared_map_free(&symbolizer->by_index);
	shared_map_free(&symbolizer->spaces_with_files);
	vector_free(&symbolizer->kallsyms.kernel);
	vector_free(&symbolizer->kallsyms.modules);
	vector_free(&symbolizer->kallsyms_text);
	debuginfod_unload(symbolizer->context.places.debuginfod);
	demangler_free(&symbolizer->demangler);
	arena_free(&symbolizer->arena);
	pthread_mutex_destroy(&symbolizer->kallsyms_lock);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
}

static NO_INLINE struct program *add_program(struct symbolizer *symbolizer,
					     const struct binary *binary)
{
	pthread_mutex_lock(&symbolizer->lock);
	struct program *program = shared_map_get(&symbolizer->by_index, binary->index);

	if (!program && (program = program_new(&symbolizer->context, binary))) {
		program->next = symbolizer->programs;
		symbolizer->programs = program;
		if (!shared_map_add(&symbolizer->by_index, binary->index, program))
			program = NULL;
	}
	pthread_mutex_unlock(&symbolizer->lock);
	if (!program)
		findings_fail(&symbolizer->trace->findings, error_no_memory());
	return program;
}

static struct program *program_of(struct symbolizer *symbolizer, const struct mapping *mapping)
{
	if (!mapping || !mapping->binary || mapping->binary->kind == BINARY_SYMBOL)
		return NULL;
	return shared_map_get(&symbolizer->by_index, mapping->binary->index) ?:
		       add_program(symbolizer, mapping->binary);
}

/* It is read first, so that threads do not fight over the cache line. */
static void note_missed(struct program *program)
{
	if (!atomic_load_explicit(&program->was_missed, memory_order_relaxed))
		program->was_missed = true;
}

static void load_kallsyms(struct symbolizer *symbolizer, const struct binary *kernel)
{
	struct kernel_symbols *symbols = &symbolizer->kallsyms;
	const char *anchor = kernel && kernel->anchor_address ? kernel->anchor : NULL;

	if (!symbolizer->kallsyms_was_named &&
	    !(kernel && search_kallsyms(&symbolizer->context.places, &kernel->build_id,
					&symbolizer->kallsyms_text)))
		return;
	if (!kernel_symbols_parse(symbols, &symbolizer->kallsyms_text, anchor))
		findings_fail(&symbolizer->trace->findings, error_no_memory());
	if (!anchor)
		return;
	symbolizer->kallsyms_shift = kernel->anchor_address - symbols->anchor_address;
	if (!symbols->anchor_address)
		vector_free(&symbols->kernel);
	/* Another boot had its modules elsewhere, and not all by the same distance. */
	if (symbolizer->kallsyms_shift)
		vector_free(&symbols->modules);
}

static const struct kernel_symbols *kallsyms_of(struct symbolizer *symbolizer)
{
	if (once_begin(&symbolizer->tried_kallsyms, &symbolizer->kallsyms_lock)) {
		load_kallsyms(symbolizer, symbolizer->trace->kernel);
		once_end(&symbolizer->tried_kallsyms, &symbolizer->kallsyms_lock);
	}
	return &symbolizer->kallsyms;
}

bool symbolizer_uses_kallsyms(struct symbolizer *symbolizer, const struct mapping *mapping)
{
	struct program *program = program_of(symbolizer, mapping);

	return program && mapping->binary->kind == BINARY_KERNEL &&
	       (symbolizer->kallsyms_was_named || !program_locate(program)) &&
	       kallsyms_of(symbolizer)->kernel.count;
}

/* Moves the address to where the list has it. */
static const struct range *find_in_kallsyms(struct symbolizer *symbolizer, struct program *program,
					    uint64_t *address)
{
	const struct binary *binary = program->identity.binary;
	const struct kernel_symbols *symbols = kallsyms_of(symbolizer);

	if (binary->kind == BINARY_KERNEL) {
		if (!symbols->kernel.count)
			note_missed(program);
		*address -= symbolizer->kallsyms_shift;
		return ranges_find(&symbols->kernel, *address);
	}
	const struct range *found = ranges_find(&symbols->modules, *address);

	if (found && kernel_symbol_is_of(found, binary->path))
		return found;
	note_missed(program);
	return NULL;
}

/* Moves the address to where the symbols count it. */
static const struct range *find_symbol(struct symbolizer *symbolizer, struct program *program,
				       const struct mapping *mapping, uint64_t *address)
{
	enum binary_kind kind = mapping->binary->kind;

	if (kind == BINARY_KERNEL && symbolizer->kallsyms_was_named)
		return find_in_kallsyms(symbolizer, program, address);
	if (program_link_address(program, mapping, *address, address))
		return program_symbol(program, *address);
	if (kind == BINARY_KERNEL || kind == BINARY_MODULE)
		return find_in_kallsyms(symbolizer, program, address);
	if (!program->is_found)
		note_missed(program);
	return NULL;
}

bool symbolizer_find(struct symbolizer *symbolizer, const struct mapping *mapping, uint64_t address,
		     struct symbol *symbol)
{
	if (mapping && mapping->binary && mapping->binary->kind == BINARY_SYMBOL) {
		*symbol = (struct symbol){ mapping->binary->path, address - mapping->start };
		return true;
	}
	struct program *program = program_of(symbolizer, mapping);
	const struct range *found =
		program ? find_symbol(symbolizer, program, mapping, &address) : NULL;

	if (found)
		*symbol = (struct symbol){ demangle(program->demangler, found->value),
					   address - found->start };
	return found != NULL;
}

const struct mapping *symbolizer_kernel_mapping(struct symbolizer *symbolizer, uint64_t address)
{
	const struct binary *kernel = symbolizer->trace->kernel;
	struct symbol symbol;

	if (!kernel)
		return NULL;
	if (once_begin(&symbolizer->has_whole_kernel, &symbolizer->lock)) {
		symbolizer->whole_kernel = (struct mapping){ 0, UINT64_MAX, 0, kernel };
		once_end(&symbolizer->has_whole_kernel, &symbolizer->lock);
	}
	return symbolizer_find(symbolizer, &symbolizer->whole_kernel, address, &symbol) ?
		       &symbolizer->whole_kernel :
		       NULL;
}

const struct source_frames *symbolizer_source(struct symbolizer *symbolizer,
					      const struct mapping *mapping, uint64_t address)
{
	struct program *program = program_of(symbolizer, mapping);

	if (!program || !program_link_address(program, mapping, address, &address))
		return NULL;
	return program_source(program, address);
}

uint64_t symbolizer_link_address(struct symbolizer *symbolizer, const struct mapping *mapping,
				 uint64_t address)
{
	struct program *program = program_of(symbolizer, mapping);
	uint64_t linked;

	if (program && program_link_address(program, mapping, address, &linked))
		return linked;
	if (mapping->binary->kind == BINARY_KERNEL || mapping->binary->kind == BINARY_JIT)
		return address;
	return address - mapping->start + mapping->offset;
}

static const struct frame_rule *rule_at(struct symbolizer *symbolizer,
					const struct mapping *mapping, uint64_t address)
{
	struct program *program = program_of(symbolizer, mapping);

	if (!program)
		return NULL;
	if (program_link_address(program, mapping, address, &address))
		return program_frame_rule(program, address);
	if (!program->is_found)
		note_missed(program);
	return NULL;
}

static const bool answers[] = { false, true };

/* Answers are kept, as a process can have thousands of mappings, and each version shares its past.
 */
static bool has_any_file(struct symbolizer *symbolizer, const struct address_space *space)
{
	struct shared_map *known = &symbolizer->spaces_with_files;
	const bool *answer = NULL;

	for (const struct address_space *rest = space; rest && !answer;) {
		answer = shared_map_get(known, (uintptr_t)rest);
		const struct mapping *mapping = address_space_pop(&rest);
		struct program *program = program_of(symbolizer, mapping);

		if (program && mapping->binary->kind == BINARY_FILE && program_locate(program))
			answer = &answers[true];
	}
	answer = answer ?: &answers[false];
	if (!shared_map_get(known, (uintptr_t)space)) {
		pthread_mutex_lock(&symbolizer->lock);
		if (!shared_map_get(known, (uintptr_t)space))
			shared_map_add(known, (uintptr_t)space, answer);
		pthread_mutex_unlock(&symbolizer->lock);
	}
	return *answer;
}

size_t symbolizer_unwind(struct symbolizer *symbolizer, const struct address_space *space,
			 const struct user_state *state, uint64_t *addresses, size_t capacity)
{
	const struct architecture *architecture = symbolizer->architecture;
	const struct frame_rule *rule = NULL;
	struct frame frame;
	size_t count = 0;

	if (!architecture || !unwind_start(architecture, state, &frame))
		return 0;
	for (uint64_t address = frame.pc; count < capacity;
	     address = frame.pc - (rule->kind != FRAME_SIGNAL)) {
		addresses[count++] = address;
		rule = rule_at(symbolizer, address_space_find(space, address), address);
		if (!rule || !unwind_step(architecture, rule, &frame))
			break;
	}
	/* perf shows no frame at all of a process none of whose files it has. */
	return count == 1 && !rule && !has_any_file(symbolizer, space) ? 0 : count;
}
