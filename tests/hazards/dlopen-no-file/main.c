#include "../check.h"
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

long work(long);

/* Copies ORIGINAL to FD, which PATH names, and loads that. */
static void use_copy(const char *original, int fd, const char *path)
{
	CHECK(sendfile(fd, open(original, O_RDONLY), NULL, 1 << 24) > 0);
	void *plugin = dlopen(path, RTLD_NOW);
	CHECK(plugin);
	close(fd);
	unlink(HERE "copy.so");

	long (*plugin_work)(long) = (long (*)(long))dlsym(plugin, "work");
	REPEAT(plugin_work, 100);
}

int main(void)
{
	char path[32];
	int memory = memfd_create("plugin", 0);

	snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
	use_copy(HERE "libmemory.so", memory, path);
	use_copy(HERE "libdeleted.so", creat(HERE "copy.so", 0755), HERE "copy.so");
	REPEAT(work, 100);
	puts("ok");
}
