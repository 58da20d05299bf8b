#include "../check.h"
#include "../common/code.h"

int main(void)
{
	long (*work)(long) = dlsym(dlopen("libcase.so", RTLD_NOW), "work");
	struct code code = library_code();

	CHECK(mprotect(code.start, code.size, PROT_EXEC) == 0);
	REPEAT(work, 1000);
	puts("ok");
}
