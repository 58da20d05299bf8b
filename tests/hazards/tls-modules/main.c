#include "../check.h"
#include <dlfcn.h>

long work(long);

int main(void)
{
	for (int i = 0; i < 60; i++) {
		char name[sizeof HERE + 32];
		snprintf(name, sizeof name, "%slibmodule%d.so", HERE, i);

		void *module = dlopen(name, RTLD_LAZY);
		CHECK(module);

		int (*next_count)(void) = (int (*)(void))dlsym(module, "next_count");
		CHECK(next_count && next_count() == 1);
		REPEAT(work, 10);
	}
	puts("ok");
}
