#include "../check.h"
#include <dlfcn.h>

long entry(long);

int main(void)
{
	void *copies[3];

	REPEAT(entry, 100);
	for (int i = 0; i < 3; i++) {
		CHECK((copies[i] = dlmopen(LM_ID_NEWLM, HERE "libcase.so", RTLD_LAZY)));
		long (*copy)(long) = (long (*)(long))dlsym(copies[i], "entry");
		CHECK(copy);
		REPEAT(copy, 100);
	}
	CHECK(dlclose(copies[1]) == 0);
	puts("ok");
}
