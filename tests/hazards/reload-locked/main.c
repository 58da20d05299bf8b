#include "../check.h"
#include <dlfcn.h>
#include <sys/prctl.h>

enum {
	SET_MDWE = 65,
	REFUSE_EXEC_GAIN = 1
};

static void use_library(void)
{
	void *library = dlopen(HERE "libcase.so", RTLD_NOW);
	CHECK(library);
	long (*work)(long) = (long (*)(long))dlsym(library, "work");
	REPEAT(work, 100);
	CHECK(dlclose(library) == 0);
}

int main(void)
{
	use_library();
	CHECK(prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) == 0);
	use_library();
	puts("ok");
}
