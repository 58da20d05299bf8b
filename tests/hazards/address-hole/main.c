#include "../check.h"
#include <dlfcn.h>
#include <sys/mman.h>

void __libc_free(void *);

static char *wanted;

static char *map_page(char *hint)
{
	return mmap(hint, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The loader frees memory right after it unmaps a library. This stands for another thread's mmap. */
void free(void *memory)
{
	if (wanted && map_page(wanted) == wanted)
		wanted = NULL;
	__libc_free(memory);
}

static char *use(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	Dl_info info;

	CHECK(plugin);
	long (*mix)(long) = (long (*)(long))dlsym(plugin, "mix");
	REPEAT(mix, 100);
	CHECK(dladdr((void *)mix, &info));
	wanted = info.dli_fbase;
	CHECK(dlclose(plugin) == 0);
	wanted = NULL;
	return info.dli_fbase;
}

int main(void)
{
	char *hole = use(HERE "libfirst.so");

	/* Fills every gap that the kernel would use before it. */
	for (int i = 0; i < 10000 && map_page(NULL) > hole + (1 << 20); i++)
		continue;
	use(HERE "libother.so");
	puts("ok");
}
