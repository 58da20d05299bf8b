#include "../check.h"
#include <dlfcn.h>

long work(long);
int is_work(long (*)(long));

int main(void)
{
	long (*found)(long) = (long (*)(long))dlsym(RTLD_DEFAULT, "work");
	long *answer = dlsym(RTLD_DEFAULT, "answer");
	Dl_info info;

	CHECK(found && answer && *answer == 42);
	REPEAT(found, 1000);
	CHECK(dlsym(RTLD_DEFAULT, "work") == (void *)found);
	CHECK(found == work);
	CHECK(is_work(found));
	CHECK(dladdr((void *)found, &info) && info.dli_sname);
	CHECK(strcmp(info.dli_sname, "work") == 0);
	puts("ok");
}
