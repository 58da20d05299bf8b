/* src/glibc/early-malloc.c: under an auditor that watches bindings, glibc 2.33 to 2.40 call calloc before
 * they tell libc that it is the program's own. malloc then never uses brk: its heap is slower and scattered,
 * and never shrinks. */
#include "src/glibc/workarounds.h"

#include "src/objects/objects.h"

void early_malloc_prepare(void)
{
	void (*early_init)(bool initial) = (void *)libc_function("__libc_early_init");

	/* The loader's own call, a moment later, sets the same values again. */
	if (early_init)
		early_init(true);
}
