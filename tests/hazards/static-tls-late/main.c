#include "../check.h"
#include <dlfcn.h>

long bump(long);

int main(void)
{
	for (long i = 0; i < 100; i++)
		CHECK(bump(7) == i);
	CHECK(dlopen(HERE "plugin.so", RTLD_NOW));
	puts("ok");
}
