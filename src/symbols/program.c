#include "symbols/program.h"

#include "base/once.h"
#include "symbols/plt.h"
#include "symbols/text_symbols.h"

struct program *program_new(const struct program_context *context, const struct binary *binary)
{
	struct program *program = calloc(1, sizeof(*program));

	if (!program)
		return NULL;
	program->context = context;
	program->identity = (struct identity){ binary, binary->build_id };
	if (binary->kind == BINARY_FILE)
		program->demangler = context->user_demangler;
	else if (binary->kind != BINARY_JIT)
		program->demangler = context->kernel_demangler;
	program->frame_tables =
		(struct frame_tables){ &context->places, &program->identity, &program->file };
	pthread_mutex_init(&program->lock, NULL);
	pthread_mutex_init(&program->source_lock, NULL);
	return program;
}

void program_free(struct program *program)
{
	shared_map_free(&program->source_frames);
	sources_close(program->sources);
	shared_map_free(&program->frame_rules);
	frame_tables_free(&program->frame_tables);
	arena_free(&program->arena);
	vector_free(&program->jit_map);
	vector_free(&program->symbols);
	layout_free(&program->layout);
	elf_file_close(&program->symbol_file);
	elf_file_close(&program->file);
	pthread_mutex_destroy(&program->source_lock);
	pthread_mutex_destroy(&program->lock);
	free(program);
}

static bool check_memory(const struct program *program, bool enough)
{
	if (!enough)
		findings_fail(program->context->findings, error_no_memory());
	return enough;
}

/* Without its anchor, nothing says where a kernel that was moved at boot has gone. */
static bool place_kernel(struct program *program)
{
	const struct binary *binary = program->identity.binary;

	if (!binary->anchor || !binary->anchor_address)
		return program->symbol_file.elf != NULL;
	uint64_t linked = elf_symbols_address_of(&program->symbol_file, binary->anchor);

	program->kernel_shift = binary->anchor_address - linked;
	return linked != 0;
}

static bool locate_elf(struct program *program)
{
	static const char *const for_code[] = { ".dynsym",   ".rela.plt",     ".rel.plt",
						".rela.dyn", ".plt.got",      ".gnu_debugdata",
						".eh_frame", ".eh_frame_hdr", NULL };
	static const char *const for_symbols[] = { ".symtab", NULL };
	const struct places *places = &program->context->places;
	struct found_file found;

	if (search_program(places, &program->identity, &found)) {
		program->file = found.file;
		elf_file_detach(&program->file, for_code);
	}
	program->saw_other_build = found.saw_other_build;
	if (search_section(places, &program->identity, ".symtab", &found)) {
		program->symbol_file = found.file;
		elf_file_detach(&program->symbol_file, for_symbols);
	} else if (program->file.elf) {
		elf_file_copy(&program->symbol_file,
			      elf_file_bytes(&program->file, ".gnu_debugdata"));
	}
	if (program->identity.binary->kind == BINARY_KERNEL)
		return place_kernel(program);
	const struct elf_file *file = program->file.elf ? &program->file : &program->symbol_file;

	return file->elf && check_memory(program, layout_read(&program->layout, file));
}

bool program_locate(struct program *program)
{
	const struct binary *binary = program->identity.binary;

	if (once_begin(&program->is_located, &program->lock)) {
		program->is_found = binary->kind == BINARY_JIT ?
					    search_jit_map(&program->context->places, binary->path,
							   &program->jit_map) :
					    locate_elf(program);
		once_end(&program->is_located, &program->lock);
	}
	return program->is_found;
}

bool program_link_address(struct program *program, const struct mapping *mapping, uint64_t address,
			  uint64_t *linked)
{
	if (!program_locate(program))
		return false;
	if (likely(mapping->binary->kind == BINARY_FILE))
		return layout_link_address(&program->layout, mapping, address, linked);
	*linked = address -
		  (mapping->binary->kind == BINARY_MODULE ? mapping->start : program->kernel_shift);
	return true;
}

static bool load_symbols(struct program *program)
{
	enum binary_kind kind = program->identity.binary->kind;
	range_vector *symbols = &program->symbols;

	if (kind == BINARY_JIT)
		return jit_symbols_parse(symbols, &program->jit_map);
	bool enough =
		elf_symbols_add(symbols, &program->symbol_file, ".symtab", program->demangler) &&
		elf_symbols_add(symbols, &program->file, ".dynsym", program->demangler);

	ranges_index(symbols);
	return enough && (kind != BINARY_FILE ||
			  plt_add(symbols, &program->file, program->demangler, &program->arena));
}

const struct range *program_symbol(struct program *program, uint64_t linked)
{
	if (once_begin(&program->has_symbols, &program->lock)) {
		check_memory(program, load_symbols(program));
		once_end(&program->has_symbols, &program->lock);
	}
	return ranges_find(&program->symbols, linked);
}

typedef const void *work_out_function(struct program *program, uint64_t linked);

static NO_INLINE const void *work_out_once(struct program *program, struct shared_map *known,
					   pthread_mutex_t *lock, work_out_function *work_out,
					   uint64_t linked)
{
	pthread_mutex_lock(lock);
	const void *answer = shared_map_get(known, linked);

	if (!answer) {
		answer = work_out(program, linked);
		check_memory(program, answer && shared_map_add(known, linked, answer));
	}
	pthread_mutex_unlock(lock);
	return answer;
}

static const void *work_out_source(struct program *program, uint64_t linked)
{
	return sources_find(program->sources, linked);
}

const struct source_frames *program_source(struct program *program, uint64_t linked)
{
	enum binary_kind kind = program->identity.binary->kind;

	if (once_begin(&program->tried_sources, &program->source_lock)) {
		/* A module's DWARF would have to be relocated first. */
		if (kind == BINARY_FILE || kind == BINARY_KERNEL)
			check_memory(program,
				     sources_open(&program->sources, &program->context->places,
						  &program->identity, program->demangler));
		once_end(&program->tried_sources, &program->source_lock);
	}
	if (!program->sources)
		return NULL;
	return shared_map_get(&program->source_frames, linked) ?:
		       work_out_once(program, &program->source_frames, &program->source_lock,
				     work_out_source, linked);
}

static const void *work_out_rule(struct program *program, uint64_t linked)
{
	return frame_tables_find(&program->frame_tables, linked);
}

const struct frame_rule *program_frame_rule(struct program *program, uint64_t linked)
{
	if (program->identity.binary->kind != BINARY_FILE)
		return NULL;
	return shared_map_get(&program->frame_rules, linked) ?:
		       work_out_once(program, &program->frame_rules, &program->lock, work_out_rule,
				     linked);
}
