#include "../check.h"
#include "../common/code.h"

long long_way(long);

int main(void)
{
	uintptr_t middle = (uintptr_t)dlsym(RTLD_DEFAULT, "long_way") + 100000;

	CHECK(mprotect((void *)(middle & -(uintptr_t)getpagesize()), 1, PROT_NONE) == 0);
	REPEAT(long_way, 1000);
	use_cpu(20);
	puts("ok");
}
