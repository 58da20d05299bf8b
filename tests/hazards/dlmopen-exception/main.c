#include "../check.h"
#include <dlfcn.h>

int main(void)
{
	void *copy = dlmopen(LM_ID_NEWLM, HERE "libcase.so", RTLD_NOW);
	CHECK(copy);
	long (*survive)(long) = (long (*)(long))dlsym(copy, "survive");
	REPEAT(survive, 200);
	puts("ok");
}
