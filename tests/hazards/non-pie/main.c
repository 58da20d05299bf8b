#include "../check.h"
#include <dlfcn.h>

extern long answer;
long work(long);
int is_work(long (*)(long));

int main(void)
{
	long (*volatile pointer)(long) = work;

	REPEAT(work, 1000);
	REPEAT(pointer, 1000);
	CHECK(is_work(pointer));
	CHECK(is_work((long (*)(long))dlsym(RTLD_DEFAULT, "work")));
	CHECK(answer == 42 && dlsym(RTLD_DEFAULT, "answer") == &answer);
	puts("ok");
}
