#include "../check.h"
#include "../common/code.h"

int answer(void);

int main(void)
{
	char *entry = dlsym(RTLD_DEFAULT, "answer");

	CHECK(answer() == 1);
#ifdef __x86_64__
	put_code(entry + 1, "\2", 1);
#else
	put_code(entry, "\x40", 1);
#endif
	CHECK(answer() == 2);
	puts("ok");
}
