/* src/glibc/tls-vector.c: glibc's bug 32412. Under an auditor the first thread's vector of TLS blocks is
 * made before the libraries are known. If they need a longer one, the loader forgets that this too came
 * from its own allocator, and a later dlopen passes it to realloc, which aborts. */
#include "src/glibc/workarounds.h"

#include "src/base/sys.h"
#include "src/objects/symbols.h"

static void *first_vector;

void tls_vector_remember(void)
{
	first_vector = arch_tls_vector();
}

void tls_vector_repair(struct object *loader)
{
	void *vector = arch_tls_vector();

	if (vector == first_vector || !loader)
		return;

	const Elf64_Sym *state = symbol_find(loader, "_rtld_global");

	if (!state)
		return;

	/* The field is _dl_initial_dtv, whose place differs between versions. */
	void **words = (void **)(loader->bias + state->st_value), **field = NULL;

	for (size_t i = 0; i < state->st_size / sizeof *words; i++) {
		if (words[i] != first_vector)
			continue;
		if (field)
			return;
		field = &words[i];
	}
	if (field)
		*field = vector;
}
