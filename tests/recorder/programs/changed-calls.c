/* usage: changed-calls alone|threaded|sandboxed
 * Makes the calls in libcase.so hot. Prints how many bytes of its code that changed, and the code's
 * protection. */
#include "../../hazards/check.h"
#include "../../hazards/common/code.h"
#include "../../hazards/common/filter.h"
#include <pthread.h>

enum {
	SWEEPS = 20000,
	SITES = 128,
};

long sweep(long);

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void print_protection(const void *address)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char protection[5];
	uintptr_t start, end;

	while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, protection) == 3)
		if (start <= (uintptr_t)address && (uintptr_t)address < end)
			puts(protection);
}

int main(int argc, char **argv)
{
	struct code code = library_code();
	char *before = memcpy(malloc(code.size), code.start, code.size);
	pthread_t thread;
	int changed = 0;

	if (strcmp(argv[1], "threaded") == 0)
		CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
	if (strcmp(argv[1], "sandboxed") == 0)
		forbid(SYS_mprotect);
	for (long i = 0; i < SWEEPS; i++)
		CHECK(sweep(i) == SITES * MIX(i));
	for (size_t i = 0; i < code.size; i++)
		changed += before[i] != code.start[i];
	printf("%d\n", changed);
	print_protection(dlsym(RTLD_DEFAULT, "sweep"));
}
