/* src/glibc/second-copy.c: dl_iterate_phdr shows only the caller's namespace, so unwinders that use it
 * cannot find the frames of an auditor. The program is lent one more DT_NEEDED, for the recorder's file. */
#include "src/glibc/workarounds.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"

static struct {
	struct link_map *program; /* NULL unless a request is open */
	Elf64_Dyn *dynamic;
	const char *path;
} request;

static bool can_be_needed(const char *path)
{
	/* The loader expands $NAME in it, and a dependency that it cannot open is fatal. */
	return path && strchr(path, '/') && !strchr(path, '$');
}

void second_copy_request(struct object *program, const struct object *recorder)
{
	const char *strings = program->dynamic_symbols.strings;
	size_t count = 0;

	/* ldd must list only what the program needs. */
	if (!strings || !can_be_needed(recorder->path) || startup_variable("LD_TRACE_LOADED_OBJECTS"))
		return;
	while (program->map->l_ld[count].d_tag != DT_NULL)
		count++;

	Elf64_Dyn *longer = memory_inherited((count + 2) * sizeof *longer);

	if (!longer)
		return;
	memcpy(longer, program->map->l_ld, count * sizeof *longer);
	longer[count].d_tag = DT_NEEDED;
	longer[count].d_un.d_val = (uintptr_t)recorder->path - (uintptr_t)strings;
	request.program = program->map;
	request.dynamic = program->map->l_ld;
	request.path = recorder->path;
	program->map->l_ld = longer;
}

bool second_copy_opened(struct link_map *map)
{
	if (!request.program || strcmp(map->l_name, request.path) != 0)
		return false;
	second_copy_finish();
	return true;
}

void second_copy_finish(void)
{
	if (request.program)
		request.program->l_ld = request.dynamic;
	request.program = NULL;
}
