/* src/glibc/early-malloc.c: under an auditor that watches bindings, glibc 2.33 to 2.40 call calloc before
 * they tell libc that it is the program's own. malloc then never uses brk: its heap is slower and scattered,
 * and never shrinks. Another malloc fares worse, since libc's constructors have not run either: it finds no
 * environment to read its settings from, and on RHEL 8 it crashes in clock_gettime. */
#include "src/glibc/workarounds.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/glibc/relocations.h"
#include "src/objects/objects.h"

typedef void constructor(int argc, char **argv, char **envp);

static void run_constructors(void)
{
	const struct object *libc = objects_place_at(libc_function("calloc")).object;
	constructor **array = libc ? object_pointer(libc, DT_INIT_ARRAY) : NULL;

	if (libc && libc->init)
		((constructor *)(libc->bias + libc->init))(startup.argc, startup.argv, startup.envp);
	for (size_t i = 0; array && i < object_value(libc, DT_INIT_ARRAYSZ) / sizeof *array; i++)
		array[i](startup.argc, startup.argv, startup.envp);
}

/* The loader's own calls, a moment later, set the same values again. */
void early_malloc_prepare(uintptr_t calloc)
{
	void (*early_init)(bool initial) = (void *)libc_function("__libc_early_init");

	if (early_init)
		early_init(true);
	if (calloc != libc_function("calloc"))
		run_constructors();
}

/* An old loader announces no look-up. It calls calloc right after relocating itself, which comes last. */
void early_malloc_object_opened(struct object *object, const struct object *loader)
{
	if (old_loader && strcmp(object->name, "libc.so.6") != 0 && symbol_find(object, "calloc"))
		relocation_lend(loader, ARCH_RELOC_INDIRECT, (uintptr_t)run_constructors - loader->bias);
}
