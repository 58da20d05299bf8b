#include "src/python/functions.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/store/store.h"

enum {
	MAPS = 256 /* one deep map would cost a cache miss for each level */
};

/* Saves going through a table of lines again. */
struct instruction {
	struct trie node; /* by the hash of its code, and its offset */
	struct function *function;
};

struct maps {
	struct trie *instructions[MAPS];
	struct trie *lines; /* by the hash of their function, and their number */
};

static struct object python_object = { .name = SP_PYTHON_LIBRARY,
	                               .path = "",
	                               .flags = SP_LIBRARY_ANONYMOUS | SP_LIBRARY_PYTHON };

static struct maps *known_maps(void)
{
	static struct maps *maps;
	struct maps *found = LOAD(maps), *fresh = found ? NULL : memory_per_process(sizeof *fresh);

	return fresh && SWAP_IF(maps, found, fresh) ? fresh : found;
}

static struct function *add_line(struct maps *maps, uint64_t hash, uint32_t line, uint32_t first_line,
                                 const char *names, size_t size)
{
	struct function *function = memory_per_process(sizeof *function);
	sp_ref library = library_record(&python_object);
	struct sp_function *record = function && library
	                                     ? store_add(offsetof(struct sp_function, names) + size + 2,
	                                                 SP_LOST_RECORDS, &function->ref)
	                                     : NULL;

	if (!record)
		return NULL;
	record->address = line;
	record->size = first_line;
	record->library = library;
	record->reason = SP_LIBRARY_NOT_CHOSEN;
	memcpy(record->names, names, size);
	store_finish(record, SP_FUNCTION, 0);
	function->object = &python_object;
	function->record = record;
	return trie_add(&maps->lines, &function->node, hash, line);
}

static struct function *function_of_line(struct maps *maps, const struct python_code *code, uint32_t line,
                                         char *scratch)
{
	struct function *function = trie_find(&maps->lines, code->function_hash, line);
	struct text names = { .bytes = scratch, .capacity = PYTHON_NAMES_MAX };

	if (function)
		return function;
	text_add_python(&names, code->name);
	text_add_bytes(&names, "?", !names.length);
	text_add_bytes(&names, "", 1);
	text_add_python(&names, code->file);
	return add_line(maps, code->function_hash, line, code->lines.first_line, scratch, names.length);
}

struct function *python_function_at(const struct python_layout *layout, const struct python_code *code,
                                    size_t offset, char *scratch)
{
	struct maps *maps = known_maps();

	if (!maps)
		return NULL;

	struct trie **map = &maps->instructions[code->hash % MAPS];
	struct instruction *instruction = trie_find(map, code->hash, offset);

	if (instruction)
		return instruction->function;

	struct function *function = function_of_line(
	        maps, code, python_line_at(layout->line_format, code->lines, offset), scratch);

	if (function && (instruction = memory_per_process(sizeof *instruction))) {
		instruction->function = function;
		trie_add(map, &instruction->node, code->hash, offset);
	}
	return function;
}

struct function *python_gil_function(void)
{
	struct maps *maps = known_maps();
	struct function *function = maps ? trie_find(&maps->lines, 0, 0) : NULL;

	return function || !maps ? function
	                         : add_line(maps, 0, 0, 0, SP_GIL_FUNCTION, strlen(SP_GIL_FUNCTION));
}
