/* src/glibc/tls-alignment.c: under an auditor the loader fixes the alignment of static TLS before it knows
 * the program's libraries, and then refuses one that needs more: "cannot allocate memory in static TLS
 * block". On aarch64 that is any which aligns to a cache line, as tcmalloc does. The cure is to raise the
 * loader's figure.
 *
 * The first thread's block stays where it is, and on x86-64 each block keeps its distance from the area's
 * end. So a block may get only the former alignment, which is enough for any instruction. */
#include "src/glibc/workarounds.h"

#include "src/glibc/old-loader.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"

/* The alignment follows the size, in glibc 2.31 after one more word. NULL unless there is one such place. */
static uint64_t *find_field(struct object *loader, const char *name, uint64_t size, uint64_t alignment)
{
	const Elf64_Sym *state = symbol_find(loader, name);
	uint64_t *words = state ? (uint64_t *)(loader->bias + state->st_value) : NULL, *field = NULL;

	for (size_t i = 0; state && i + 2 < state->st_size / sizeof *words; i++) {
		if (words[i] != size || (words[i + 1] != alignment && words[i + 2] != alignment))
			continue;
		if (field)
			return NULL;
		field = &words[words[i + 1] == alignment ? i + 1 : i + 2];
	}
	return field;
}

void tls_alignment_raise(uint64_t needed)
{
	struct object *loader = objects;
	const Elf64_Sym *query = NULL;
	size_t size, alignment;

	while (loader && !(query = symbol_find(loader, "_dl_get_tls_static_info")))
		loader = loader->next;
	if (!loader)
		return;
	((void (*)(size_t *, size_t *))(loader->bias + query->st_value))(&size, &alignment);
	if (needed <= alignment)
		return;
	uint64_t *field = find_field(loader, "_rtld_global_ro", size, alignment);

	if (field || (field = find_field(loader, "_rtld_global", size, alignment)))
		old_loader_store(loader, field, needed);
}
